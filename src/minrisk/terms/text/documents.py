"""A text column in the default classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from minrisk.compute.jit import Array
from minrisk.tables.table import Table
from minrisk.tables.text.features import LENGTH, PHRASES, WORD_FORMS, lengths, text_features, words_and_pairs
from minrisk.tables.text.tokens import Tokeniser, tokenised_blocks
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Contingency
from minrisk.terms.text.features import FeatureBlock, FeaturesTerm
from minrisk.terms.text.words import by_word, unsplittable, whole_contribution


@dataclass(frozen=True, eq=False, kw_only=True)
class TextFeaturesTerm(FeaturesTerm):
    """The units are the words and punctuation marks of a document."""

    tokeniser: Tokeniser = field(default_factory=Tokeniser)

    kinds = (*PHRASES, *WORD_FORMS, LENGTH)

    def blocks(self, table: Table, size: int) -> Iterator[FeatureBlock]:
        for rows, tokens in tokenised_blocks(
            table.texts(self.columns[0]), self.tokeniser, size, punctuation=True
        ):
            yield FeatureBlock(rows, tokens, text_features(tokens, self.tokeniser), words_and_pairs(tokens))

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        yield whole_contribution(self, table, weights, n_classes)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        raise unsplittable(self.columns[0])

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        """Only whether there is a text."""
        empty = self.statistic.by_kind[-1].looked_up(lengths(np.zeros(2, np.int64)).hashes)[:, 0]
        yield Contingency(self.columns[0], np.stack([empty, np.maximum(totals - empty, 0)]), False)

    def words(self, table: Table, weights: Array) -> Iterator[tuple[str, list[tuple[list[str], Array]]]]:
        documents: list[tuple[list[str], Array]] = []
        for block in self.scoring_blocks(table):
            documents += by_word(block.units, self.unit_shares(block, len(block.units.hashes), weights))
        yield self.columns[0], documents
