"""Groups of columns read together: one cell for each combination of their coarse values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from minrisk.compute.jit import Array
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
        codes, sizes = self.grid.codes(table), self.sizes
        values = {j: self.coarse[j].take(codes[j]) for j in set().union(*self.groups)}
        cells = np.zeros((len(self.groups), table.n_rows), np.int32)
        for group, own in zip(self.groups, cells, strict=True):
            for j in group:
                own *= sizes[j]
                own += values[j]
        return cells

    def telling_cells(self, table: Table) -> Array:
        """A group says nothing of a row that has an unplanned value in it."""
        cells, unplanned = self.cells(table), self.grid.unplanned(table)
        for group, own in zip(self.groups, cells, strict=True) if unplanned.any() else ():
            own[unplanned[list(group)].any(axis=0)] = -1
        return cells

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

        def digit(j: int, later: tuple[int, ...]) -> Formula:
            coarse = self.coarse[j, : self.grid.sizes[j]].astype(int)
            return looked_up(row.code(self.grid, j), coarse * prod(self.sizes[other] for other in later))

        def cell(group: tuple[int, ...]) -> Formula:
            is_silent = total(row.unplanned(self.grid, j) for j in group) > 0
            number = total(digit(j, group[i + 1 :]) for i, j in enumerate(group))
            return kept(choice((is_silent, prod(self.sizes[j] for j in group)), otherwise=number))

        return map(cell, self.groups)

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
