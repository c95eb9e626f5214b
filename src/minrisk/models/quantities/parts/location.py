"""Where a row's outcome lies: a weighted sum of parts, weighed on their held-out predictions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.quantities.parts.additive import Design
from minrisk.models.quantities.parts.forests import boosted, partitioned
from minrisk.models.quantities.parts.items import Items
from minrisk.models.quantities.parts.part import Addend, Learnt, Lesson
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid

ADDITIVE, ITEMS, BOOSTED, PARTITIONS = "additive", "items", "boosted trees", "random partitions"
_USUAL = {ADDITIVE: 0.6, ITEMS: 0.8, BOOSTED: 0.6, PARTITIONS: 0.35}
_PRIOR_PRECISION, _LEAST_WEIGHT, _MOST_WOBBLE = 10.0, 0.02, 0.5


@dataclass(frozen=True, eq=False)
class Location:
    """constant + the sum of weight * part, with `parts` and `weights` by name."""

    constant: float
    parts: dict[str, Addend]
    weights: dict[str, float]

    def signals(self, grid: Grid, table: Table) -> Array:
        """2 x rows: the location, and how far the partitions differ from the other parts."""
        values = {name: part.values(grid, table) for name, part in self.parts.items()}
        return self.combined(values, table.n_rows)

    def combined(self, values: dict[str, Array], n_rows: int) -> Array:
        """`signals`, from the parts' values."""
        zero = np.zeros(n_rows)
        location = self.constant + sum((weight * values[name] for name, weight in self.weights.items()), zero)
        rivals = (values[name] * (-1 if name == PARTITIONS else 1) for name in self.parts)
        return np.stack([location, np.abs(sum(rivals, zero)) if PARTITIONS in self.parts else zero])

    def contributions(self, grid: Grid, table: Table) -> Iterator[tuple[str, Array]]:
        """(Column, its share of each row's location less the constant). A column may recur."""
        for name, part in self.parts.items():
            yield from ((column, self.weights[name] * own) for column, own in part.contributions(grid, table))

    def check(self, grid: Grid) -> None:
        """Raise ValueError unless the parts can score."""
        checks.require(self.parts.keys() == self.weights.keys(), "parts")
        for part in self.parts.values():
            part.check(grid)


def located(lesson: Lesson, design: Design, items: Items, z: Array) -> tuple[Location, Array, float]:
    """The location of z, its held-out `signals`, and the size of a new row's residual over a held-out one's.

    Items and boosted trees mend the additive part.
    """
    additive, by_fold = design.learnt(z)
    learnt: dict[str, Learnt | None] = {ADDITIVE: additive}
    residuals = z - by_fold
    if items.columns and (mended := items.learnt(lesson, z - additive.held_out)):
        learnt[ITEMS], residuals = mended[0], residuals - mended[1] * (items.columns != items.days)
    if lesson.grid.columns:
        learnt[BOOSTED] = boosted(lesson, residuals)
        learnt[PARTITIONS] = partitioned(lesson, z.clip(*np.quantile(z[lesson.weights > 0], [0.002, 0.998])))
    found = {name: own for name, own in learnt.items() if own}
    values = {name: own.held_out - own.constant for name, own in found.items()}
    constant, weights = _weighed(lesson, values, z)
    location = Location(constant, {name: found[name].part for name in weights}, weights)
    signals = location.combined(values, len(z))
    wobble = sum((weight * found[name].wobble for name, weight in weights.items()), np.zeros(len(z)))
    share = lesson.mean(np.abs(wobble)) / (lesson.mean(np.abs(z - signals[0])) + 1e-300)
    return location, signals, (1 - min(share, _MOST_WOBBLE) ** 2) ** 0.5


def _weighed(lesson: Lesson, values: dict[str, Array], z: Array) -> tuple[float, dict[str, float]]:
    """Non-negative least squares about the usual weights, with outliers weighted down."""
    from scipy.optimize import nnls

    parts, usual = np.column_stack(list(values.values())), np.array([_USUAL[name] for name in values])
    weights, solved = lesson.weights, usual
    for _ in range(3):
        residuals = z - parts @ solved
        residuals = np.abs(residuals - np.average(residuals, weights=weights))
        typical = lesson.mean(residuals) + 1e-12
        weights = lesson.weights * 2 * typical / np.maximum(residuals, 2 * typical)
        centres, level = np.average(parts, 0, weights), np.average(z, weights=weights)
        root, pull = np.sqrt(weights), typical * _PRIOR_PRECISION**0.5
        system = np.vstack([root[:, None] * (parts - centres), pull * np.eye(len(usual))])
        solved = nnls(system, np.append(root * (z - level), pull * usual))[0]
    solved[solved < _LEAST_WEIGHT] = 0
    kept = {name: weight for name, weight in zip(values, solved.tolist(), strict=True) if weight}
    return float(level - centres @ solved), kept
