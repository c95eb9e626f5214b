"""Columns of counts as one bag, drawn from a multinomial distribution in each class."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.instructions import padded
from minrisk.compute.jit import Array
from minrisk.probability.conjugate import category_probabilities
from minrisk.statistics import checks
from minrisk.statistics.bags import BagCounts, Bags
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.formula.functions import (
    repeated,
)
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Parameter, Part
from minrisk.terms.textbook import SmoothedTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class BagTerm[Statistic: Any](SmoothedTerm[Statistic]):
    """log P(bag | class) = sum over items of count * log p(item | class), where 0 * log 0 is 0.

    p is estimated from the statistic's `counts` (classes x items) under a Dirichlet(alpha) prior. By maximum
    likelihood, an item that a class never had scores minus infinity.
    """

    @cached_property
    def lookup(self) -> Array:
        """`log_probabilities`, `padded`."""
        logs = np.zeros((len(self.statistic.counts), self.statistic.counts.shape[1] + 1))
        with np.errstate(divide="ignore"):
            for own, counts in zip(logs, self.statistic.counts, strict=True):
                own[:-1] = np.log(category_probabilities(counts, self.alpha, self.method))
        return padded(logs.T)

    @property
    def log_probabilities(self) -> Array:
        """Items x classes, and then a row of zeros for any item that the statistic does not know."""
        return self.lookup[:, : len(self.statistic.counts)]

    def shares(self, items: Array, amounts: Array) -> Array:
        """Entries x classes: amount * log p(item | class)."""
        amounts = amounts[:, None]
        return amounts * np.where(amounts > 0, self.log_probabilities[items], 0)


@dataclass(frozen=True, eq=False, kw_only=True)
class MultinomialTerm(BagTerm[BagCounts]):
    """The items are the columns, dense or sparse."""

    def summarise(self, table: Table, labels: Labels) -> BagCounts:
        return BagCounts.of(table.counts(self.columns), labels)

    @property
    def parts(self) -> list[Part]:
        return [Part("multinomial", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        counts = table.counts(self.columns)
        if isinstance(counts, np.ndarray):
            with np.errstate(invalid="ignore"):
                products = weights[0] * (counts @ self.log_probabilities[:-1])
            if not np.isnan(products).any():  # else a count of 0 met log 0
                scores += products
                return
        Bags.of(counts).add_products(self.lookup, weights[0], scores)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        return by_column(self.columns, self.sparse_contributions(table, weights))

    def sparse_contributions(self, table: Table, weights: Array) -> list[Any]:
        """One CSR array of rows x columns per class."""
        bags = Bags.of(table.counts(self.columns))
        return by_class(bags, self.shares(bags.items, weights[0] * bags.amounts), self.columns)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """count * log p(column | class). A missing count is a fault."""
        for column, logs in zip(self.columns, weights[0] * self.log_probabilities[:-1], strict=True):
            count = row.count(column)
            row.faults.append(row.number(column).is_missing())
            yield [repeated(count, log) for log in logs.tolist()]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        checks.counts(self.statistic.counts, n_classes, len(self.columns))

    def parameters(self) -> Iterator[Parameter]:
        for column, probabilities in zip(self.columns, np.exp(self.log_probabilities[:-1]), strict=True):
            yield Parameter(column, "probability", None, probabilities)


def by_class(bags: Bags, shares: Array, columns: tuple[str, ...]) -> list[Any]:
    """Entries x classes as one CSR array of rows x columns per class."""
    from scipy.sparse import csr_array

    shape = len(bags.bounds) - 1, len(columns)
    return [csr_array((share, bags.items, bags.bounds), shape, copy=True) for share in shares.T]


def by_column(columns: tuple[str, ...], shares: list[Any]) -> Iterator[tuple[str, Array]]:
    """What `by_class` gives, as (column, rows x classes)."""
    for start in range(0, len(columns), 256):
        block = np.stack([share[:, start : start + 256].toarray().T for share in shares], axis=-1)
        yield from zip(columns[start : start + 256], block, strict=True)
