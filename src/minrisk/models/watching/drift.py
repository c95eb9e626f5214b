"""How far each column of some new rows has moved from training.

A shift is the population stability index, the sum over cells of (new share - old) ln(new share / old).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.models.fitted import Fitted
from minrisk.models.watching.glance import sampled
from minrisk.models.watching.profiles import LevelProfile, NumberProfile, Profile, has_no_value, profiles_of
from minrisk.tables.table import Table

_ROWS_OF_A_BATCH, _BINS, _LEVELS = 20_000, 10, 50
_FALSE_ALARMS = 0.002  # the chance of any, where nothing has moved
_LEAST_SHIFT = 0.05  # as when a Gaussian moves by 0.22 sd
_FARTHEST = 5.0  # sds; one wild value is no drift
_FEWEST_FOR_MOMENTS = 20
_SCHEMA = {"column": str, "shift": float, "missing": float, "unseen": float, "alarm": bool}


class Change(NamedTuple):
    """A shift, and the chance of one as large if nothing had moved."""

    shift: float
    chance: float


@dataclass(frozen=True)
class DriftCounts:
    """Of `n_rows`, judged by `n_read` of them. By column: the unseen, the gaps, then the rows in each cell.

    Where training kept only moments, the cells hold the sums of z^0, z, z^2 and z^4.
    """

    by_column: Mapping[str, Array]
    n_rows: int
    n_read: int

    @classmethod
    def of(cls, model: Fitted, batch: Table) -> DriftCounts:
        """Of one batch."""
        if batch.is_sparse:
            raise InputError("Drift is measured on a table's columns, not on a sparse matrix of counts.")
        rows = sampled(model.schema.aligned(batch), _ROWS_OF_A_BATCH)
        profiles, scale = profiles_of(model), batch.n_rows / max(1, rows.n_rows)
        found = {name: scale * _counted(rows, name, own, model.kinds[name]) for name, own in profiles.items()}
        return cls(found, batch.n_rows, rows.n_rows)

    def merged(self, other: DriftCounts) -> DriftCounts:
        """Of both sets of rows."""
        by_column = {name: own + other.by_column[name] for name, own in self.by_column.items()}
        return DriftCounts(by_column, self.n_rows + other.n_rows, self.n_read + other.n_read)


def drift_table(model: Fitted, batches: Iterable[DriftCounts]) -> pl.DataFrame:
    """A row for each column that the model reads. `missing` and `unseen` are shares of the new rows.

    An alarm needs a change in the values, the gaps or the unseen that is both beyond chance and material.
    A figure is null where the model holds nothing to compare with.
    """
    new, profiles = reduce(DriftCounts.merged, batches), profiles_of(model)
    if not new.n_rows:
        raise InputError("There are no rows to compare with training. Check the table and its filters.")
    level, rows = _FALSE_ALARMS / (2 * len(profiles) or 1), list[tuple[object, ...]]()
    for name in model.schema.used:
        if (profile := profiles.get(name)) is None:
            rows.append((name, None, None, None, False))
            continue
        unseen, missing, *_ = counts = new.by_column[name] * new.n_read / new.n_rows
        n_values, values = max(0, new.n_read - missing), _of_values(profile, counts[2:])
        changes = [
            values,
            _change(np.array([profile.counts[0], profile.n_values]), np.array([missing, n_values])),
        ]
        if isinstance(profile, LevelProfile) and unseen * profile.n_values > profile.n_novel * n_values:
            before = np.array([profile.n_novel, profile.n_values - profile.n_novel])
            changes.append(_change(before, np.array([unseen, n_values - unseen])))
        alarm = any(each and each.shift >= _LEAST_SHIFT and each.chance < level for each in changes)
        rows.append((name, values and values.shift, missing / new.n_read, unseen / new.n_read, alarm))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def _counted(rows: Table, name: str, profile: Profile, kind: str) -> Array:
    if isinstance(profile, LevelProfile):
        return np.bincount(profile.cells(rows, name) + 1, minlength=len(profile.levels) + 1)
    if not isinstance(profile, NumberProfile):
        return np.array([0, has_no_value(rows, name, kind).sum()])
    values = rows.numbers((name,))[:, 0].astype(float)
    values = values[~np.isnan(values)]
    if len(profile.edges):
        cells = np.diff(
            np.searchsorted(np.sort(values), profile.edges, "right"), prepend=0, append=len(values)
        )
    else:
        unit = profile.sd or 1e-9 * abs(profile.mean) or 1e-9
        z = (values - profile.mean).clip(-_FARTHEST * unit, _FARTHEST * unit) / unit
        cells = np.array([len(z), ((values - profile.mean) / unit).sum(), z @ z, (z * z) @ (z * z)])
    return np.append([0, rows.n_rows - len(values)], cells)


def _of_values(profile: Profile, new: Array) -> Change | None:
    old = profile.counts[1:]
    if isinstance(profile, LevelProfile):
        # Cells chosen by their counts would be the ones that training overstates.
        cells = np.arange(len(old)) % _LEVELS
    elif not isinstance(profile, NumberProfile):
        return None
    elif len(profile.edges):
        ranks = (np.cumsum(old) - old / 2) / max(old.sum(), 1e-300)
        cells = np.arange(len(old)) if len(old) <= _BINS else (_BINS * ranks).astype(int)
    else:
        return _of_moments(profile.n_values, *new)
    return _change(np.bincount(cells, old), np.bincount(cells, new))


def _change(old: Array, new: Array) -> Change | None:
    """By the G-test of two samples. Half a row is added for each cell, so no shift is infinite."""
    from scipy.special import chdtrc, xlogy

    counts = np.stack([old, new])[:, old + new > 1e-9].clip(0)
    if not (sizes := counts.sum(axis=1, keepdims=True)).all():
        return None
    together, n_cells = counts.sum(axis=0) / sizes.sum(), counts.shape[1]
    before, after = (counts + n_cells * together / 2) / (sizes + n_cells / 2)
    statistic = 2 * xlogy(counts, counts / (sizes * together)).sum()
    # Thin cells make the statistic larger than chi-squared would have it.
    chance = chdtrc(max(1, n_cells - 1), max(0, statistic) / 1.15)
    return Change(float((after - before) @ np.log(after / before)), float(chance))


def _of_moments(n_old: float, count: float, total: float, squares: float, fourths: float) -> Change | None:
    """As between two Gaussians, in training's sds. A narrower spread may be a long tail's luck."""
    from scipy.special import ndtr

    if not count or not n_old:
        return None
    mean, square = total / count, squares / count
    variance, thinness = max(1.0, square - mean**2), 1 / count + 1 / n_old
    moved = min(abs(mean), square**0.5) / np.sqrt(variance * thinness)
    widened = (square - 1) / np.sqrt(max(2.0, fourths / count - square**2) * thinness)
    chance = 3 * ndtr(-max(moved, widened)) if count >= _FEWEST_FOR_MOMENTS else 1.0
    return Change(float(mean**2 + (variance - 1) ** 2 / (2 * variance)), float(chance))
