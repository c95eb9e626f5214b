"""How much less is known of a row's location than of the held-out rows'."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.quantities.parts.additive import Additive
from minrisk.models.quantities.parts.basis import RAMP
from minrisk.models.quantities.parts.items import Items
from minrisk.models.quantities.parts.location import ADDITIVE, ITEMS, Location
from minrisk.statistics import checks
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import Grid

_CAUGHT_UP = 2 / 3  # a walk's mean over a spell is as far from its end as a third of the spell would take it


@dataclass(frozen=True, eq=False)
class Doubt:
    """Variances on the location's scale. A value that the plan never saw brings that of its column's part.

    That is `of_codes` for the grid's columns, and `of_items` for large categories and single days. By grid
    column, `walks` has a time's latest day, when its level was last known, and the variance a day adds.
    """

    of_codes: Array
    of_items: dict[str, float]
    walks: dict[int, tuple[float, float, float]]

    @classmethod
    def of(cls, location: Location, grid: Grid, times: Names, sample: Table) -> Doubt:
        """From a few of the plan's rows."""
        shares, n_readings = defaultdict[str, Array](lambda: np.zeros(1)), Counter(grid.columns)
        for column, own in location.contributions(grid, sample):
            shares[column] = shares[column] + own
        of_codes = np.array([shares[name].var() / n_readings[name] for name in grid.columns])
        of_items, walks = {}, {}
        if isinstance(items := location.parts.get(ITEMS), Items):
            parts = (
                part for part in items.contributions(grid, sample) if part[0] in items.categories + items.days
            )
            of_items = {name: float(own.var()) * location.weights[ITEMS] ** 2 for name, own in parts}
        if isinstance(additive := location.parts.get(ADDITIVE), Additive):
            f, steps = additive.functions, additive.coefficients * location.weights[ADDITIVE]
            for j in (j for j, name in enumerate(grid.numeric) if name in times and j not in grid.views):
                if (own := (f.columns == j) & (f.kinds == RAMP)).any():
                    rate = float((steps[own] ** 2).sum() / f.widths[own].sum())
                    walks[j] = (
                        float(f.highs[own][-1]),
                        float(f.lows[own][-1] + _CAUGHT_UP * f.widths[own][-1]),
                        rate,
                    )
        return cls(of_codes, of_items, walks)

    def variances(self, location: Location, grid: Grid, table: Table) -> Array:
        """One for each row. It is 0 for a row like those of the plan."""
        variances = self.of_codes @ grid.unplanned(table)
        if self.of_items and isinstance(items := location.parts[ITEMS], Items):
            for name, is_unseen in items.unseen(table):
                variances += self.of_items.get(name, 0.0) * is_unseen
        for j, (latest, start, rate) in self.walks.items():
            days = grid.numbers(table)[j]
            variances += np.where(days > latest, rate * (days - start), 0)
        return variances

    def after(self, grid: Grid, table: Table) -> Doubt:
        """Once these rows are learnt too. No ramp follows them, so they fix the level only in part."""
        walks = {}
        for j, (latest, start, rate) in self.walks.items():
            newest = float(np.fmax.reduce(grid.numbers(table)[j], initial=latest))
            walks[j] = newest, start + _CAUGHT_UP * (newest - latest), rate
        return replace(self, walks=walks)

    def merged(self, other: Doubt) -> Doubt:
        """Of two models with one plan."""
        return replace(self, walks={j: max(own, other.walks[j]) for j, own in self.walks.items()})

    def check(self, location: Location, grid: Grid) -> None:
        """Raise ValueError unless the variances suit the grid."""
        checks.counts(self.of_codes, len(grid.columns))
        checks.require(all(0 <= j < len(grid.numeric) for j in self.walks), "columns")
        rates = [*self.of_items.values(), *(own[-1] for own in self.walks.values())]
        checks.require(min(rates, default=0) >= 0 and (ITEMS in location.parts or not self.of_items), "doubt")
