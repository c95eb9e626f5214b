"""How rows that came after the plan move the location: a conjugate update of an additive function."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.quantities.parts.additive import Additive
from minrisk.models.quantities.parts.basis import Functions
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid


@dataclass(frozen=True, eq=False)
class Adjustment:
    """The coefficients are (precision + F'WF)^-1 F'Wr, for later rows' functions F and residuals r.

    F has a constant last. `precision` is what the planning rows left, and `sums` is F'W[F r], if any came.
    """

    functions: Functions
    precision: Array
    sums: Array | None = None

    def summed(self, grid: Grid, table: Table, residuals: Array, weights: Array) -> Array:
        """The `sums` of some rows."""
        design = self._design(grid, table)
        return (design * weights) @ np.vstack([design, residuals]).T

    def plus(self, sums: Array | None) -> Adjustment:
        """With more rows."""
        return self if sums is None else replace(self, sums=sums if self.sums is None else self.sums + sums)

    def leverages(self, grid: Grid, table: Table, weights: Array) -> Array:
        """For rows among the sums, the share of its own residual that each has fitted."""
        design = self._design(grid, table)
        return (weights * ((self._covariance @ design) * design).sum(axis=0)).clip(0, 0.9)

    @cached_property
    def shift(self) -> tuple[Additive, float] | None:
        """What to add to the location: a part and a constant."""
        if self.sums is None:
            return None
        coefficients = self._covariance @ self.sums[:, -1]
        return Additive(self.functions, coefficients[:-1]), float(coefficients[-1])

    def check(self, grid: Grid) -> None:
        """Raise ValueError unless the arrays suit the functions."""
        self.functions.check(grid)
        size = self.functions.kinds.size + 1
        checks.floats(self.precision, size, size)
        if self.sums is not None:
            checks.floats(self.sums, size, size + 1)
            checks.floats(self._covariance, size, size)

    @cached_property
    def _covariance(self) -> Array:
        return np.linalg.inv(self.precision + (0 if self.sums is None else self.sums[:, :-1]))

    def _design(self, grid: Grid, table: Table) -> Array:
        return np.vstack([self.functions.at(grid, table), np.ones(table.n_rows)])
