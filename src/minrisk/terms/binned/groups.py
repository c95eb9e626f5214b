"""Groups of columns read together: one cell for each combination of their coarse values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.counts import starts_of
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.shrunk import ShrunkTerm, shrunk_ratios
from minrisk.terms.term import Part


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupsTerm(ShrunkTerm):
    """`coarse[j, code]` is the coarse value of the grid's column j: for a number, its side of the cut points.

    Each group lists columns of the grid in the order of their names. A group of one is its cut points.
    """

    grid: Grid
    coarse: Array
    groups: tuple[tuple[int, ...], ...]

    @property
    def parts(self) -> list[Part]:
        return [
            Part("group" if len(group) > 1 else "cut points", tuple(self.grid.columns[j] for j in group))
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
        return starts_of([np.prod([self.sizes[j] for j in group]) for group in self.groups])

    @property
    def cell_counts(self) -> Array:
        return self.statistic.counts

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """By the chain rule: a column adds what it changes once the columns before it are known."""
        for g, (group, cells) in enumerate(zip(self.groups, self.telling_cells(table), strict=True)):
            counts, before = self.cell_counts[self.starts[g] : self.starts[g + 1]], 0.0
            for position, j in enumerate(group):
                later = int(np.prod([self.sizes[other] for other in group[position + 1 :]]))
                known = counts.reshape(-1, later, n_classes).sum(axis=1)
                after = np.log(shrunk_ratios(known, self.class_totals, self.strength))[cells // later]
                after[cells < 0] = 0
                yield self.grid.columns[j], weights[g] * (after - before)
                before = after
