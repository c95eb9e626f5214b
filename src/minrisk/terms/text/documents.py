"""A text column in the default classifier."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from minrisk.compute.jit import Array
from minrisk.tables.table import Table
from minrisk.tables.text.features import LENGTH, PHRASES, WORD_FORMS, text_features, words_and_pairs
from minrisk.tables.text.tokens import Tokeniser, tokenised_blocks
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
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

    def words(self, table: Table, weights: Array) -> Iterator[tuple[str, list[tuple[list[str], Array]]]]:
        documents: list[tuple[list[str], Array]] = []
        for block in self.scoring_blocks(table):
            documents += by_word(block.units, self.unit_shares(block, len(block.units.hashes), weights))
        yield self.columns[0], documents
