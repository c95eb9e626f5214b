"""Categories, matched by value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.probability.conjugate import category_probabilities
from minrisk.probability.priors import Dirichlet
from minrisk.statistics.counts import CategoryCounts
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher, in_order
from minrisk.terms.averages import Averages
from minrisk.terms.cells import CellTerm
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Contingency, Parameter, Part
from minrisk.terms.textbook import BelievingTerm, SmoothedTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoricalTerm(CellTerm[CategoryCounts], SmoothedTerm[CategoryCounts], BelievingTerm[CategoryCounts]):
    """P(value | class) = (count + pseudo-count) / total. A missing or unseen value gives no evidence."""

    belief_type = Dirichlet

    def summarise(self, table: Table, labels: Labels) -> CategoryCounts:
        return CategoryCounts.of(table.categories(self.columns), labels)

    @property
    def parts(self) -> list[Part]:
        return [Part("categories", (column,)) for column in self.columns]

    def cells(self, table: Table) -> Array:
        return table.categories(self.columns).recoded(self._matchers)

    @property
    def starts(self) -> Array:
        return self.statistic.starts

    @cached_property
    def log_likelihoods(self) -> Array:
        logs = np.zeros_like(self.statistic.counts)
        with np.errstate(divide="ignore"):
            for j in range(len(self.columns)):
                logs[self.starts[j] + 1 : self.starts[j + 1]] = np.log(self._probabilities(j))
        return logs

    def cell_formulas(self, row: Row) -> Iterator[Formula]:
        return (row.category(column, levels, unseen=len(levels)) for column, levels in self.levels())

    def check(self, n_classes: int) -> None:
        self.statistic.check(n_classes, len(self.columns))
        super().check(n_classes)

    def levels(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        return zip(self.columns, self.statistic.levels, strict=True)

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        return (
            Contingency(column, own, False) for column, own in zip(self.columns, self.by_part, strict=True)
        )

    def respelled(self, statistic: CategoryCounts) -> CategoryCounts:
        return statistic.spelled_as(self.statistic)

    def averages(self) -> Iterator[Averages]:
        yield Averages.of_cells(self.contingencies(np.empty(0)), self.cells)

    def parameters(self) -> Iterator[Parameter]:
        for j, (column, levels) in enumerate(zip(self.columns, self.statistic.levels, strict=True)):
            by_level = dict(zip(levels[1:], self._probabilities(j), strict=True))
            for level in in_order(by_level):
                yield Parameter(column, "probability", level, by_level[level])

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        return zip(self.columns, self.cells(table) < 0, strict=True)

    def _probabilities(self, j: int) -> Array:
        """Values x classes for column j."""
        counts = self.statistic.counts[self.starts[j] + 1 : self.starts[j + 1]]
        alpha = np.full(counts.shape, float(self.alpha))
        for k, belief in self.beliefs.get(self.columns[j], {}).items():
            for value, amount in belief.concentration.items():
                if (level := self._matchers[j](value)) > 0:
                    alpha[level - 1, k] = amount
        return category_probabilities(counts, alpha, self.method, axis=0)

    @cached_property
    def _matchers(self) -> list[Matcher]:
        return [Matcher(levels) for levels in self.statistic.levels]
