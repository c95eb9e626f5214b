"""Functions of one column each, in which the additive part is linear."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid

LINE, RAMP, LEVEL = range(3)
TREND = "trend"  # the view that stands a later date in the past, and so has no functions
_MOST_FUNCTIONS, _MOST_RAMPS = 700, 24
_REACH = 1.0  # how far a line goes on beyond the rows, in widths of their range


@dataclass(frozen=True, eq=False)
class Functions:
    """Function k reads the grid's `columns[k]`, and is centred by `means[k]`.

    A LINE or a RAMP is the number held between `lows[k]` and `highs[k]`, over `widths[k]`. A LEVEL is whether
    the code is `lows[k]`. A missing number, or a value that the grid does not know, gives 0.
    """

    kinds: Array
    columns: Array
    lows: Array
    highs: Array
    widths: Array
    means: Array

    @classmethod
    def planned(cls, grid: Grid, sample: Table) -> Functions:
        """A line and some ramps for each number, and the commonest levels and gaps."""
        found: list[tuple[float, ...]] = []
        n_ramps = min(
            _MOST_RAMPS, int(sample.n_rows**0.35), _MOST_FUNCTIONS // 2 // max(len(grid.numeric), 1)
        )
        for j, values in enumerate(grid.numbers(sample) if grid.numeric else ()):
            values = values[~np.isnan(values)]
            is_trend = j in grid.views and grid.views[j].name == TREND
            if len(values) and not is_trend and (low := values.min()) < (high := values.max()):
                first, last = np.quantile(values, [0.005, 0.995], method="nearest")
                first, last = (low, high) if first == last else (first, last)
                reach = _REACH * (last - first)
                spread = np.abs(values.clip(first, last) - np.median(values)).mean() + 0.1 * (last - first)
                found.append((LINE, j, first - reach, last + reach, spread))
                knots = np.unique(np.quantile(values, np.linspace(0, 1, n_ramps + 1), method="nearest"))
                distinct = np.unique(values[:2000])
                knots = np.union1d(knots, distinct) if len(distinct) <= 1.5 * n_ramps else knots
                found += [(RAMP, j, a, b, b - a) for a, b in pairwise(knots) if len(knots) > 2]
        levels = []
        for j, codes in enumerate(grid.codes(sample)):
            counts = np.bincount(codes)[: 1 if j < len(grid.numeric) else None]
            levels += [(-n, j, c) for c, n in enumerate(counts.tolist()) if n and not grid.is_unplanned[j, c]]
        found += [(LEVEL, j, c, c, 1) for _, j, c in sorted(levels)[: max(_MOST_FUNCTIONS - len(found), 200)]]
        kinds, columns, *rest = np.array(found, float).reshape(-1, 5).T.copy()
        made = cls(kinds.astype(np.int64), columns.astype(np.int64), *rest, np.zeros(len(found)))  # type: ignore[call-arg]
        some = sample.rows(np.arange(0, sample.n_rows, 1 + sample.n_rows // 4000))
        made.means[:] = np.nan_to_num(
            np.ma.masked_invalid(made.at(grid, some, np.nan)).mean(axis=1).filled(0)
        )
        return made

    def at(self, grid: Grid, table: Table, unknown: float = 0.0) -> Array:
        """Functions x rows."""
        values = np.empty((len(self.kinds), table.n_rows))
        numbers = grid.numbers(table) if grid.numeric else np.empty((0, 0))
        _evaluate(values, unknown, numbers, grid.codes(table), grid.unplanned(table), *self._arrays)
        return values

    def check(self, grid: Grid) -> None:
        """Raise ValueError unless each function reads a column that can give it."""
        checks.indices(self.kinds, np.int64, 3, self.kinds.size)
        checks.indices(self.columns, np.int64, len(grid.columns), self.kinds.size)
        checks.require((self.columns[self.kinds != LEVEL] < len(grid.numeric)).all(), "columns")
        for values in self._arrays[2:]:
            checks.floats(values, self.kinds.size)
        checks.require((self.widths > 0).all(), "widths")

    @cached_property
    def _arrays(self) -> tuple[Array, ...]:
        return self.kinds, self.columns, self.lows, self.highs, self.widths, self.means


@kernel
def _evaluate(
    values: Array,
    unknown: float,
    numbers: Array,
    codes: Array,
    unplanned: Array,
    kinds: Array,
    columns: Array,
    lows: Array,
    highs: Array,
    widths: Array,
    means: Array,
) -> None:
    for k in range(len(kinds)):
        j, low, high, width, mean = columns[k], lows[k], highs[k], widths[k], means[k]
        if kinds[k] == LEVEL:
            for i in range(values.shape[1]):
                values[k, i] = unknown if unplanned[j, i] else (codes[j, i] == low) - mean
        else:
            for i in range(values.shape[1]):
                held = (min(max(numbers[j, i], low), high) - low) / width - mean
                values[k, i] = held if codes[j, i] else unknown
