"""Groups of columns read together: one cell for each combination of their coarse values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import Counts, starts_of
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import N_CODES, Grid
from minrisk.terms.binned.shrunk import ShrunkTerm, shrunk_ratios
from minrisk.terms.formula.language import (
    Formula,
    choice,
    kept,
    looked_up,
    total,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Part, Role


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupsTerm(ShrunkTerm[Counts]):
    """`coarse[j, code]` is the coarse value of the grid's column j: for a number, its side of the cut points.

    Each group lists columns of the grid in the order of their names. A group of one is its cut points.
    """

    grid: Grid
    coarse: Array
    groups: tuple[tuple[int, ...], ...]

    role = Role(tie=15.0, is_searched=True)

    def summarise(self, table: Table, labels: Labels) -> Counts:
        return Counts.of(self.cells(table), self.starts, labels)

    @property
    def columns_read(self) -> Names:
        return self.grid.names_of(range(len(self.grid.columns)))

    @property
    def parts(self) -> list[Part]:
        return [
            Part("group" if len(group) > 1 else "cut points", self.grid.names_of(group))
            for group in self.groups
        ]

    def cells(self, table: Table) -> Array:
        codes, cells = self.grid.codes(table), np.zeros((len(self.groups), table.n_rows), np.int32)
        _add_digits(codes, *self._digits, cells)
        return cells

    def telling_cells(self, table: Table) -> Array:
        """A group says nothing of a row that has an unplanned value in it."""
        cells, unplanned = self.cells(table), self.grid.unplanned(table)
        for group, own in zip(self.groups, cells, strict=True) if np.count_nonzero(unplanned) else ():
            own[unplanned[list(group)].any(axis=0)] = -1
        return cells

    @cached_property
    def _digits(self) -> tuple[Array, Array]:
        """For each column of each group: the group and the column, and what each code adds to the cell."""
        places = [(g, j, group[i + 1 :]) for g, group in enumerate(self.groups) for i, j in enumerate(group)]
        values = [
            self.coarse[j].astype(np.int32) * prod(self.sizes[k] for k in later) for _, j, later in places
        ]
        return np.array([place[:2] for place in places]), np.array(values)

    @cached_property
    def sizes(self) -> list[int]:
        """How many coarse values each column has."""
        return (self.coarse.max(axis=1).astype(int) + 1).tolist()

    @cached_property
    def starts(self) -> Array:
        return starts_of([prod(self.sizes[j] for j in group) for group in self.groups])

    @property
    def cell_counts(self) -> Array:
        return self.statistic.counts

    def cell_formulas(self, row: Row) -> Iterator[Formula]:
        """A cell's number has one digit for each column's coarse value."""

        def cell(g: int, group: tuple[int, ...]) -> Formula:
            places, values = self._digits
            digits = zip(group, values[places[:, 0] == g].astype(int), strict=True)
            is_silent = total(row.unplanned(self.grid, j) for j in group) > 0
            number = total(looked_up(row.code(self.grid, j), own[: self.grid.sizes[j]]) for j, own in digits)
            return kept(choice((is_silent, prod(self.sizes[j] for j in group)), otherwise=number))

        return (cell(g, group) for g, group in enumerate(self.groups))

    def check(self, n_classes: int) -> None:
        self.grid.check()
        n_columns = len(self.grid.columns)
        checks.indices(self.coarse, np.uint8, N_CODES, n_columns, N_CODES)
        require(
            self.groups and all(0 <= min(group) <= max(group) < n_columns for group in self.groups), "groups"
        )
        super().check(n_classes)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """By the chain rule: a column adds what it changes once the columns before it are known."""
        for g, (group, cells) in enumerate(zip(self.groups, self.telling_cells(table), strict=True)):
            counts, before = self.cell_counts[self.starts[g] : self.starts[g + 1]], 0.0
            for position, j in enumerate(group):
                later = int(np.prod([self.sizes[other] for other in group[position + 1 :]]))
                known = counts.reshape(-1, later, n_classes).sum(axis=1)
                after = np.log(shrunk_ratios(known, self.class_totals, self.strength))[cells // later]
                after[cells < 0] = 0
                yield from self.grid.credited(j, weights[g] * (after - before))
                before = after


@kernel
def _add_digits(codes: Array, places: Array, values: Array, cells: Array) -> None:
    for d in range(len(places)):
        own, column, value_of = cells[places[d, 0]], codes[places[d, 1]], values[d]
        for i in range(len(own)):
            own[i] += value_of[column[i]]
