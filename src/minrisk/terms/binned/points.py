"""A correction to an additive model: points for each column's codes, fitted to the held-out residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics import checks
from minrisk.statistics.counts import starts_of
from minrisk.statistics.labels import Classes
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.learnt import LearntTerm
from minrisk.terms.cells import CellTerm
from minrisk.terms.formula.language import Formula
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Part


@dataclass(frozen=True, eq=False, kw_only=True)
class PointsTerm(LearntTerm, CellTerm[Classes]):
    """There is a step for each code of each of the grid's columns."""

    grid: Grid

    @property
    def columns_read(self) -> Names:
        return self.grid.columns

    @property
    def parts(self) -> list[Part]:
        return [Part("points", (column,)) for column in self.grid.columns]

    def cells(self, table: Table) -> Array:
        return self.grid.codes(table).astype(np.int32)

    def cell_formulas(self, row: Row) -> Iterator[Formula]:
        return (row.code(self.grid, j) for j in range(len(self.grid.columns)))

    def cell_names(self) -> Iterator[tuple[str, list[Any]]]:
        return map(self.grid.code_names, range(len(self.grid.columns)))

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.grid.sizes)

    @cached_property
    def log_likelihoods(self) -> Array:
        return self.placed_steps

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.grid.check()
        checks.require(len(self.steps) == self.starts[-1], "steps")
