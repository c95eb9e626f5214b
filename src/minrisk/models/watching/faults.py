"""The ways in which a feed breaks: a column is wholly empty, wholly unseen, or on another scale."""

import math
from collections.abc import Iterator, Mapping
from shlex import quote
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import listed
from minrisk.models.watching.profiles import LevelProfile, NumberProfile, Profile, has_no_value
from minrisk.tables.table import Table

_SCALE_FACTOR = 8  # a slip of unit is a factor of 10 or more, and drift is far less
_LEAST_SHARE = 0.05  # gaps and new values come in runs, however rare they were in training
_MANY_LEVELS = 50


class Fault(NamedTuple):
    """Of `n_rows`, `n_odd` are as only a `share` of training's were. `kind` is empty, unseen or scale."""

    column: str
    kind: str
    n_odd: float
    n_rows: float
    share: float
    description: str

    @property
    def surprise(self) -> float:
        """At least -ln P(so many, by chance), by Chernoff's bound."""
        seen = min(1.0, self.n_odd / self.n_rows)
        if seen <= self.share:
            return 0.0
        others = (1 - seen) * math.log((1 - seen) / (1 - self.share)) if seen < 1 else 0.0
        return self.n_rows * (seen * math.log(seen / max(self.share, 1e-300)) + others)


def faults_in(table: Table, profiles: Mapping[str, Profile], kinds: Mapping[str, str]) -> Iterator[Fault]:
    """What looks like a fault in an aligned table that has rows, whether or not chance explains it."""
    numeric = {name: own for name, own in profiles.items() if isinstance(own, NumberProfile)}
    for name, profile in profiles.items():
        if name not in numeric and has_no_value(table, name, kinds[name]).all():
            yield _empty(name, profile, table.n_rows)
        elif isinstance(profile, LevelProfile) and (profile.cells(table, name) <= 0).all():
            yield _unseen(table, name, profile)
    if not numeric:
        return
    names, sizes = tuple(numeric), np.abs(table.numbers(tuple(numeric)), dtype=float)
    low, high = np.array([own.usual_sizes for own in numeric.values()]).T
    n_positive = (sizes > 0).sum(axis=0)
    is_large = 2 * (sizes / _SCALE_FACTOR > high).sum(axis=0) > n_positive
    is_small = 2 * ((sizes > 0) & (sizes < low / _SCALE_FACTOR)).sum(axis=0) > n_positive
    for j in np.flatnonzero(np.isnan(sizes).all(axis=0)):
        yield _empty(names[j], numeric[names[j]], table.n_rows)
    for j in np.flatnonzero(is_large | is_small):
        yield from _off_scale(names[j], numeric[names[j]], sizes[sizes[:, j] >= 0, j], is_large[j])


def unseen_values(table: Table, name: str, profile: LevelProfile) -> list[str]:
    """Those of a column that training never had, in order of appearance."""
    (codes,), (levels,) = table.categories((name,))
    return [repr(levels[code]) for code in dict.fromkeys(codes[profile.cells(table, name) < 0].tolist())]


def _empty(name: str, profile: Profile, n_rows: int) -> Fault:
    description = (
        f"is empty in every row, though {1 - profile.gaps:.0%} of the training rows had a value. "
        f"If its values are not known, say so with unknown=[{name!r}], or --unknown {quote(name)}."
    )
    return Fault(name, "empty", n_rows, n_rows, max(profile.gaps, _LEAST_SHARE), description)


def _unseen(table: Table, name: str, profile: LevelProfile) -> Fault:
    """Among many levels, as with customers, the rows of one new value are one event."""
    values, is_many = unseen_values(table, name, profile), len(profile.levels) > _MANY_LEVELS
    count = len(values) if is_many else int(np.count_nonzero(profile.cells(table, name)))
    description = (
        f"has only values that training never saw, such as {listed(values, 3)}, where it had "
        f"{listed(map(repr, profile.levels[1:]), 3)}. Check how its values are coded."
    )
    share = max(profile.n_novel / max(profile.n_values, 1e-300), _LEAST_SHARE)
    return Fault(name, "unseen", count, count, share, description)


def _off_scale(name: str, profile: NumberProfile, sizes: Array, is_large: bool) -> Iterator[Fault]:
    """A selection of the largest or smallest cases is narrow, whereas another unit keeps the spread."""
    low, high = profile.usual_sizes
    quartiles = np.quantile(sizes[sizes > 0], [0.0, 0.25, 0.5, 0.75, 1.0], method="nearest")
    usual = high if is_large else low
    description = (
        f"is on another scale than in training: about {quartiles[2]:.3g} here, {usual:.3g} there. "
        "Check its unit, such as 6 for 6% or cents for dollars."
    )
    if is_large:
        bars = np.maximum(quartiles[:3], _SCALE_FACTOR * high)
        tails = [((sizes >= bar).sum(), profile.share_above(bar)) for bar in bars]
    else:
        bars = np.minimum(quartiles[:1:-1], low / _SCALE_FACTOR)
        tails = [((sizes <= bar).sum(), profile.share_below(bar)) for bar in bars]
    is_narrow = np.log(quartiles[3] / quartiles[1]) < 0.7 * profile.spread
    if not (is_narrow and tails[-1][1] > 0.01):
        doubt = 0.1 / (profile.n_values + 1)  # training had only so many rows
        faults = (Fault(name, "scale", n, len(sizes), share + doubt, description) for n, share in tails)
        yield max(faults, key=lambda fault: fault.surprise)
