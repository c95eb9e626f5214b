"""The ways in which a feed breaks: a column is wholly empty, wholly unseen, or on another scale."""

import math
from shlex import quote
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import listed
from minrisk.models.watching.profiles import LevelProfile, NumberProfile, Profile, has_no_value
from minrisk.tables.table import Table

SCALE_FACTOR = 8  # a slip of unit is a factor of 10 or more, and drift is far less
_GLARING_FACTOR = 20
_SURE_FACTOR = 40  # one segment of a long-tailed column may be this far from the rest
_LEAST_SHARE = 0.05  # gaps and new values come in runs, however rare they were in training
_MANY_LEVELS = 50


class Fault(NamedTuple):
    """Of `n_rows`, `n_odd` are as only a `share` of training's were. `kind` is empty, unseen or scale.

    Another scale is off by about `factor`. Rows that are sorted by it may be one end of a long table.
    """

    column: str
    kind: str
    n_odd: float
    n_rows: float
    share: float
    description: str
    factor: float = 1.0
    is_sorted: bool = False

    @property
    def surprise(self) -> float:
        """At least -ln P(so many, by chance), by Chernoff's bound."""
        seen = min(1.0, self.n_odd / self.n_rows)
        if seen <= self.share:
            return 0.0
        others = (1 - seen) * math.log((1 - seen) / (1 - self.share)) if seen < 1 else 0.0
        return self.n_rows * (seen * math.log(seen / max(self.share, 1e-300)) + others)

    @property
    def is_beyond_chance(self) -> bool:
        """Whether ordinary rows would look so less than once in a billion times."""
        return self.surprise > math.log(1e9)

    @property
    def is_unlikely(self) -> bool:
        """Whether it is worth a note. Two rows will do if they are far off, where training seldom was."""
        is_glaring = self.factor >= _GLARING_FACTOR and self.n_odd == self.n_rows >= 2 and self.share < 0.2
        return is_glaring or self.surprise > math.log(1e4)


def fault_in(table: Table, name: str, profile: Profile, kind: str) -> Fault | None:
    """What looks like one in a column of an aligned table, whether or not chance explains it."""
    if isinstance(profile, NumberProfile):
        sizes = np.abs(table.numbers((name,))[:, 0], dtype=float)
        sizes = sizes[~np.isnan(sizes)]
        return _off_scale(name, profile, sizes) if len(sizes) else _empty(name, profile, table.n_rows)
    if has_no_value(table, name, kind).all():
        return _empty(name, profile, table.n_rows)
    if isinstance(profile, LevelProfile) and (profile.cells(table, name) <= 0).all():
        return _unseen(table, name, profile)
    return None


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


def _off_scale(name: str, profile: NumberProfile, sizes: Array) -> Fault | None:
    """A selection of the largest or smallest cases is narrow, whereas another unit keeps the spread."""
    (low, high), positive = profile.usual_sizes, sizes[sizes > 0]
    is_large = 2 * (positive / SCALE_FACTOR > high).sum() > len(positive)
    if not is_large and 2 * (positive < low / SCALE_FACTOR).sum() <= len(positive):
        return None
    quartiles = np.quantile(positive, [0.0, 0.25, 0.5, 0.75, 1.0], method="nearest")
    usual = high if is_large else low
    description = (
        f"is on another scale than in training: about {quartiles[2]:.3g} here, {usual:.3g} there. "
        "Check its unit, such as 6 for 6% or cents for dollars."
    )
    doubt = 0.1 / (profile.n_values + 1)  # training had only so many rows
    if not is_large and profile.is_count and _is_shrunken_count(sizes):
        # The bins cannot tell these values from the zeros, which are the same in any unit.
        return Fault(name, "scale", len(positive), len(sizes), doubt, description, 1 / quartiles[0])
    if is_large:
        bars = np.maximum(quartiles[:3], SCALE_FACTOR * high)
        tails = [((sizes >= bar).sum(), profile.share_above(bar)) for bar in bars]
    else:
        bars = np.minimum(quartiles[:1:-1], low / SCALE_FACTOR)
        tails = [((sizes <= bar).sum(), profile.share_below(bar)) for bar in bars]
    is_narrow = np.log(quartiles[3] / quartiles[1]) < 0.7 * profile.spread
    factor, share = max(quartiles[2] / usual, usual / quartiles[2]), tails[-1][1]
    is_in_range = factor < _SURE_FACTOR and profile.spans(quartiles[2])
    is_top = is_large and not profile.is_count and profile.spans(quartiles[2] / 2)
    if is_in_range or (is_narrow and (share > 0.01 or is_top)):
        return None
    steps = np.diff(sizes)
    is_sorted = bool(np.count_nonzero(steps) > 10) and bool((steps >= 0).all() or (steps <= 0).all())
    faults = (
        Fault(name, "scale", n, len(sizes), share + doubt, description, factor, is_sorted)
        for n, share in tails
    )
    return max(faults, key=lambda fault: fault.surprise)


def _is_shrunken_count(sizes: Array) -> bool:
    """Whether they are zeros and multiples of one small step. With ones, a fraction has filled the gaps."""
    steps = sizes / sizes[sizes > 0].min()
    return bool((sizes == 0).any() and (sizes != 1).all() and np.allclose(steps, steps.round(), atol=0.02))
