"""The default model of a quantity: outcome = scale.backward(location + residual), or else an atom."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.losses.amounts import figure
from minrisk.language.catalogue import sentence
from minrisk.models.explaining.findings import Finding, leak, left_out, repeats
from minrisk.models.observations.census import Census
from minrisk.models.quantities.distribution import Histograms
from minrisk.models.quantities.model import Card, QuantityModel
from minrisk.models.quantities.parts.adjustment import Adjustment
from minrisk.models.quantities.parts.doubt import Doubt
from minrisk.models.quantities.parts.location import ITEMS, Location
from minrisk.models.quantities.scale import Scale
from minrisk.models.quantities.spread import N_BINS, Spread
from minrisk.models.watching.profiles import Profile, grid_profiles
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid

_LEAST_EXPLAINED = 3.0  # over the observations: a share of the variance that chance seldom gives
_SCALES = {1.0: "plain", 0.5: "square-root", 0.25: "fourth-root", 0.0: "logarithmic"}


@dataclass(frozen=True, eq=False, kw_only=True)
class Regressor(QuantityModel):
    """With a `leaning`, which locates the atom that a row is at, `location` is of the other outcomes.

    The statistics are the adjustment's sums and the spread's counts, and the rest is the plan. `total` is
    the rows' weight, and `planned_total` the plan's observations. The plan found the `leaks`, each with
    whether it leaks by its gaps, the share of held-out variance that is `explained`, the rows at each of the
    grid's codes, and each column's share of the `influence`.
    """

    grid: Grid
    scale: Scale
    location: Location
    leaning: Location | None
    adjustment: Adjustment
    spread: Spread
    doubt: Doubt
    total: float
    planned_total: float
    census: Census
    leaks: dict[str, bool]
    explained: float
    code_counts: tuple[Array, ...]
    influence: dict[str, float]

    @property
    def terms(self) -> tuple[Any, ...]:
        return (self,)

    @property
    def n_observations(self) -> float:
        """How many the statistics hold."""
        return sum(self.census.observations.values())

    def levels(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        """(Categorical column, its values)."""
        return zip(self.grid.categorical, self.grid.levels, strict=True)

    def profiles(self) -> dict[str, Profile]:
        """Each column in the plan's rows, to hold new rows against."""
        return grid_profiles(self.grid, self.code_counts)

    def card(self) -> Card:
        scale = self.scale
        ends = [
            f" {word} {figure(at)}"
            for word, at in (("from", scale.low), ("up to", scale.high))
            if at is not None
        ]
        masses = "".join(f", and often exactly {figure(atom)}" for atom in scale.atoms if atom is not None)
        facts = [
            f"The outcome is a {'whole ' * scale.whole}number{''.join(ends)}{masses}",
            f"On a {_SCALES[scale.power]} scale, the columns explained {max(self.explained, 0):.0%} of its "
            "held-out variance at the fit",
        ]
        return Card("Default regressor", self.total, facts, self.influence, self.location.weights)

    def findings(self) -> list[Finding]:
        found = [leak(*own) for own in self.leaks.items()]
        if self.explained < _LEAST_EXPLAINED / max(self.planned_total, 30):
            found.append(Finding("no_signal", (), sentence("quantities.no_signal")))
        if copies := sum(self.census.copies.values()):
            found.append(repeats(copies, self.n_observations))
        return [*found, *left_out(self)]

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

    def widening(self, table: Table) -> Array:
        """By row, the factor on the residuals that adds the doubt's variance to theirs."""
        return np.sqrt(1 + self.doubt.variances(self.location, self.grid, table) / self.spread.variance)

    def distribution(self, table: Table) -> Histograms:
        if not table.n_rows:
            return Histograms(np.zeros((0, N_BINS + 5)), np.zeros((0, N_BINS + 4)), self.scale.whole)
        signals = self.signals(table)
        masses = self.spread.masses(signals, self.grid.codes(table), self.grid.unplanned(table))
        centre, widening = self.spread.centre, self.widening(table)[:, None]
        edges = self.scale.edges(signals[0, :, None] + centre + widening * (self.spread.edges - centre))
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
        checks.require(self.total > 0 and self.planned_total > 0 and self.scale.power in _SCALES, "totals")
        self.adjustment.check(self.grid)
        self.doubt.check(self.location, self.grid)
        for location in filter(None, [self.location, self.leaning]):
            location.check(self.grid)
            read = getattr(location.parts.get(ITEMS), "columns", ())
            checks.require(set(read) <= set(self.schema.used), "columns")
        for counts, size in zip(self.code_counts, self.grid.sizes.tolist(), strict=True):
            checks.counts(counts, size)
        self.spread.check(2 + bool(self.leaning), len(self.grid.columns))
