"""A text column as counts of its words: the textbook's multinomial model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from shlex import quote
from typing import Any, Self

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.statistics.labels import Labels
from minrisk.statistics.vocabulary import WordCounts, word_bags
from minrisk.tables.table import Names, Table
from minrisk.tables.text.tokens import Tokeniser, Tokens, tokenised_blocks
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.multinomial import BagTerm
from minrisk.terms.term import Parameter, Part, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class WordsTerm(BagTerm[WordCounts]):
    """The items are the words of the training documents. Other words give no evidence."""

    tokeniser: Tokeniser = field(default_factory=Tokeniser)

    @classmethod
    def planned(cls, columns: Names, sample: Table, labels: Labels, **settings: Any) -> list[Self]:
        return [cls(columns=(column,), **settings) for column in columns]

    def summarise(self, table: Table, labels: Labels) -> WordCounts:
        return reduce(WordCounts.merged, (WordCounts.of(t, labels[rows]) for rows, t in self._tokens(table)))

    @property
    def parts(self) -> list[Part]:
        return [Part("words", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        for rows, tokens in self._tokens(table):
            bags = word_bags(tokens, self.statistic.vocabulary)
            bags.add_products(self.lookup, weights[0], scores[rows])

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        yield whole_contribution(self, table, weights, n_classes)

    def words(self, table: Table, weights: Array) -> Iterator[tuple[str, list[tuple[list[str], Array]]]]:
        documents: list[tuple[list[str], Array]] = []
        for _, tokens in self._tokens(table):
            bags = word_bags(tokens, self.statistic.vocabulary)
            documents += by_word(tokens, self.shares(bags.items, weights[0] * bags.amounts))
        yield self.columns[0], documents

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        raise unsplittable(self.columns[0])

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.statistic.check(n_classes)

    def parameters(self) -> Iterator[Parameter]:
        """Each word's probability, the commonest word first."""
        words = self.statistic.spellings.strings()
        for i in np.argsort(-self.statistic.counts.sum(axis=0), kind="stable"):
            yield Parameter(self.columns[0], "probability", words[i], np.exp(self.log_probabilities[i]))

    def _tokens(self, table: Table) -> Iterator[tuple[slice, Tokens]]:
        return tokenised_blocks(table.texts(self.columns[0]), self.tokeniser)


def unsplittable(column: str) -> InputError:
    """Why a text column has no formula."""
    return InputError(
        f"A query cannot split the text in {column!r} into words. To export the model, fit it without: "
        f"columns={{{column!r}: 'ignore'}}, or --columns {quote(f'{column}=ignore')}. "
        "Otherwise decide in Python."
    )


def whole_contribution(term: Term, table: Table, weights: Array, n_classes: int) -> tuple[str, Array]:
    """A term's only column, and all that the term adds to the scores."""
    scores = np.zeros((table.n_rows, n_classes))
    term.add_scores(table, weights, scores)
    return term.columns[0], scores


def by_word(tokens: Tokens, shares: Array) -> Iterator[tuple[list[str], Array]]:
    """For each document, its distinct words and their totals of `shares` (tokens x classes)."""
    words = tokens.spellings.strings()
    for start, end in pairwise(tokens.bounds):
        distinct: dict[str, int] = {}
        positions = np.array([distinct.setdefault(word, len(distinct)) for word in words[start:end]], int)
        totals = np.zeros((len(distinct), shares.shape[1]))
        np.add.at(totals, positions, shares[start:end])
        yield list(distinct), totals
