"""The default model of a quantity: outcome = scale.backward(location + residual), or else an atom."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.observations.census import Census
from minrisk.models.quantities.adjustment import Adjustment
from minrisk.models.quantities.distribution import Histograms
from minrisk.models.quantities.location import Location
from minrisk.models.quantities.model import QuantityModel
from minrisk.models.quantities.scale import Scale
from minrisk.models.quantities.spread import N_BINS, Spread
from minrisk.models.recipe import Recipe
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid


class _Values(NamedTuple):
    grid: Grid

    def levels(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        return zip(self.grid.categorical, self.grid.levels, strict=True)

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        return self.grid.scales()


@dataclass(frozen=True, eq=False, kw_only=True)
class Regressor(QuantityModel):
    """With a `leaning`, which locates the atom that a row is at, `location` is of the other outcomes.

    The statistics are the adjustment's sums and the spread's counts, and the rest is the plan. `total` is
    the rows' weight, and `planned_total` the plan's observations. The plan found the `leaks`, each with
    whether it leaks by its gaps, and the share of held-out variance that is `explained`.
    """

    recipe: Recipe
    grid: Grid
    scale: Scale
    location: Location
    leaning: Location | None
    adjustment: Adjustment
    spread: Spread
    total: float
    planned_total: float
    census: Census
    leaks: dict[str, bool]
    explained: float

    @property
    def terms(self) -> tuple[Any, ...]:
        return (_Values(self.grid),)

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        table, first = self.schema.aligned(table), len(self.grid.numeric)
        is_new = self.grid.unplanned(table)[first:] & (self.grid.codes(table)[first:] > 0)
        return zip(self.grid.categorical, is_new, strict=True)

    def signals(self, table: Table, adjusted: bool = True) -> Array:
        """Signals x rows, which the spread's partitions cut: the location first, and any leaning last."""
        signals = self.location.signals(self.grid, table)
        if adjusted and (shift := self.adjustment.shift):
            signals[0] += shift[0].values(self.grid, table) + shift[1]
        return np.vstack([signals, self.leaning.signals(self.grid, table)[:1]]) if self.leaning else signals

    def distribution(self, table: Table) -> Histograms:
        if not table.n_rows:
            return Histograms(np.zeros((0, N_BINS + 5)), np.zeros((0, N_BINS + 4)), self.scale.whole)
        signals = self.signals(table)
        masses = self.spread.masses(signals, self.grid.codes(table), self.grid.unplanned(table))
        edges = self.scale.edges(signals[0, :, None] + self.spread.edges)
        # The gaps between the atoms and the bins have no mass.
        masses = np.insert(masses, [1, N_BINS + 1], 0, axis=1)
        return Histograms.ordered(edges, masses, self.scale.whole)

    def effects(self, table: Table) -> dict[str, Array]:
        """The change in the typical outcome that each column's share of the location and leaning makes."""
        signals, grid = self.signals(table), self.grid
        shares = defaultdict[str, Array](lambda: np.zeros((2, table.n_rows)))
        shift = self.adjustment.shift[0].contributions(grid, table) if self.adjustment.shift else ()
        for column, own in (*self.location.contributions(grid, table), *shift):
            shares[column][0] += own
        for column, own in self.leaning.contributions(grid, table) if self.leaning else ():
            shares[column][1] += own
        both = np.stack([signals[0], signals[-1] * bool(self.leaning)])
        typical = self.scale.typical(*both)
        return {column: typical - self.scale.typical(*(both - own)) for column, own in shares.items()}

    def check(self) -> None:
        self.grid.check()
        checks.require(set(self.grid.columns) <= set(self.schema.used) and self.scale.unit > 0, "columns")
        checks.require(self.total > 0 and self.planned_total > 0 and 0 <= self.scale.power <= 1, "totals")
        for piece in (self.location, self.adjustment, *filter(None, [self.leaning])):
            piece.check(self.grid)  # type: ignore[attr-defined]
        self.spread.check(2 + bool(self.leaning), len(self.grid.columns))
