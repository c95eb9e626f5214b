"""Terms in which a column depends on the class and on one other column, its parent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.probability.conjugate import category_probabilities, pseudo_counts
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import mutual_information
from minrisk.statistics.labels import Labels
from minrisk.statistics.pairs import PairCounts
from minrisk.tables.table import Table
from minrisk.tables.values.categories import Categories
from minrisk.tables.values.equality import Matcher, in_order
from minrisk.terms.averages import Averages
from minrisk.terms.binned.grid import Grid
from minrisk.terms.formula.language import (
    Formula,
    kept,
    looked_up,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Contingency, Parameter, Part
from minrisk.terms.textbook import SmoothedTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class PairedTerm(SmoothedTerm[PairCounts]):
    """P(value | parent's value, class) = (count + pseudo-count) / total, over the rows that have both.

    `columns` are in the order of their names. Those of `grid` are numbers, whose values are its codes.
    A missing or unseen value is summed out, and a column that has had one value plays no part.
    """

    grid: Grid

    def summarise(self, table: Table, labels: Labels) -> PairCounts:
        return PairCounts.of(self._categories(table), labels)

    @property
    def values(self) -> tuple[tuple[Any, ...], ...]:
        """Each column's values, after None for missing."""
        return self.statistic.singles.levels

    @property
    def starts(self) -> Array:
        """Each column's first cell, the missing one, and then the number of cells."""
        return self.statistic.singles.starts

    @cached_property
    def varying(self) -> list[int]:
        """The columns that have had two values or more."""
        return [j for j, levels in enumerate(self.values) if len(levels) > 2]

    def cells(self, table: Table) -> Array:
        """Rows x columns of int32: where each value is among its column's `values`, or 0 if it is not."""
        return np.maximum(self._categories(table).recoded(self._matchers).T, 0, order="C")

    def probabilities(self, child: int, parent: int = -1) -> Array:
        """Parent's values x child's values x classes. Without a parent, the first axis has length 1."""
        counts = self.counts(child, parent)
        extra = pseudo_counts(float(self.alpha), self.method)
        if self.columns[child] in self.grid.numeric:
            # A tiny table has a bin for each row, and a full pseudo-count in each would drown the rows.
            extra *= min(1, self.counts(child).sum() / counts.shape[1] / 2)
        return category_probabilities(counts, extra, "bayes", axis=1)

    def counts(self, child: int, parent: int = -1) -> Array:
        """What `probabilities` are estimated from, in the same shape."""
        if parent >= 0:
            return self.statistic.between(parent, child)
        return self.statistic.singles.counts[None, self.starts[child] + 1 : self.starts[child + 1]]

    def cell_formula(self, j: int, row: Row) -> Formula:
        """As `cells`."""
        if self.columns[j] not in self.grid.numeric:
            return row.category(self.columns[j], self.values[j])
        source = self.grid.numeric.index(self.columns[j])
        places = list(map(Matcher(self.values[j]), range(self.grid.sizes[source])))
        return kept(looked_up(row.code(self.grid, source), np.maximum(places, 0)))

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.grid.check()
        require(set(self.grid.numeric) <= set(self.columns) and not self.grid.categorical, "columns")
        self.statistic.singles.check(n_classes, len(self.columns))
        checks.counts(self.statistic.counts, self.starts[-1], self.starts[-1], n_classes)
        for column, size in zip(self.grid.numeric, self.grid.sizes, strict=True):
            codes = self.values[self.columns.index(column)][1:]
            require(all(type(code) is int and 0 < code < size for code in codes), "bins")

    def levels(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        return (
            named
            for named in zip(self.columns, self.values, strict=True)
            if named[0] not in self.grid.numeric
        )

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        return self.grid.scales()

    def bins(self) -> Iterator[tuple[str, Array, Array]]:
        for column, edges in zip(self.grid.numeric, self.grid.edges, strict=True):
            j = self.columns.index(column)
            counts = self.statistic.singles.counts[self.starts[j] : self.starts[j + 1]].sum(axis=1)
            yield column, edges, np.bincount([0, *self.values[j][1:]], counts, len(edges) + 2)

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        by_column = np.split(self.statistic.singles.counts, self.starts[1:-1])
        return (
            Contingency(c, own, c in self.grid.numeric)
            for c, own in zip(self.columns, by_column, strict=True)
        )

    def respelled(self, statistic: PairCounts) -> PairCounts:
        return PairCounts(statistic.singles.spelled_as(self.statistic.singles), statistic.counts)

    def averages(self) -> Iterator[Averages]:
        yield Averages.of_cells(self.contingencies(np.empty(0)), lambda table: self.cells(table).T)

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        cells = self._categories(table).recoded(self._matchers)
        named = zip(self.columns, cells < 0, strict=True)
        return ((column, mask) for column, mask in named if column not in self.grid.numeric)

    def _parameters(self, child: int, parent: int = -1) -> Iterator[Parameter]:
        given = [(0, "")]
        if parent >= 0:
            given = [
                (i, f" given {self.columns[parent]} = {value}") for i, value in self._named_values(parent)
            ]
        probabilities, values = self.probabilities(child, parent), self._named_values(child)
        for i, condition in given:
            for v, value in values:
                yield Parameter(self.columns[child], f"probability{condition}", value, probabilities[i, v])

    def _information(self, child: int, parent: int = -1) -> tuple[Part, float]:
        """Between the child and the class, given the parent."""
        counts = self.counts(child, parent)
        nats = sum(own.sum() * mutual_information(own) for own in counts) / max(counts.sum(), 1e-300)
        if parent < 0:
            return Part("categories", (self.columns[child],)), float(nats)
        return Part("given its parent", (self.columns[child], self.columns[parent])), float(nats)

    def _named_values(self, j: int) -> list[tuple[int, Any]]:
        """(position, value) in order of value. A bin is written as its interval."""
        ordered = [(self._matchers[j](value) - 1, value) for value in in_order(self.values[j][1:])]
        if self.columns[j] not in self.grid.numeric:
            return ordered
        edges = [-np.inf, *self.grid.edges[self.grid.numeric.index(self.columns[j])].tolist(), np.inf]
        return [(position, f"({edges[code - 1]:.12g}, {edges[code]:.12g}]") for position, code in ordered]

    def _categories(self, table: Table) -> Categories:
        worded = tuple(column for column in self.columns if column not in self.grid.numeric)
        codes, levels = table.categories(worded) if worded else (np.empty((0, table.n_rows), np.int32), [])
        levels = [[None, *range(1, size)] for size in self.grid.sizes.tolist()] + levels
        names = self.grid.numeric + worded
        order = sorted(range(len(names)), key=names.__getitem__)
        return Categories(np.concatenate([self.grid.codes(table), codes])[order], [levels[j] for j in order])

    @cached_property
    def _matchers(self) -> list[Matcher]:
        return [Matcher(levels) for levels in self.values]


def may_be(cell: Formula, value: int) -> Formula:
    """Whether a cell is this value, or is missing and so may be any."""
    return cell.equals(value) | cell.equals(0)
