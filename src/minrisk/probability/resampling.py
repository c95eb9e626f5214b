"""Statistics on resampled rows, and with each row left out.

A resample is a pure function of its 64-bit key, so neither threads nor the kind of statistic change it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from minrisk.compute.jit import Array, kernel

_JACKKNIFE_GROUPS = 1000


class Statistic(Protocol):
    """A statistic of given data. Results have one leading entry per key, or per row left out."""

    def estimate(self) -> Any: ...
    def resampled(self, keys: Array) -> Array: ...
    def jackknifed(self) -> Array: ...


class Moment:
    """The mean, variance or sd of a column. The variance divides by N, as the plug-in principle has it."""

    def __init__(self, values: Array, name: str) -> None:
        self.name = name
        self.mean = values[0] + (values - values[0]).mean()
        self.unit = np.ptp(values) or 1.0  # keeps the squares in range
        self.deviations = (values - self.mean) / self.unit

    def estimate(self) -> Any:
        return self._from_sums(0.0, self.deviations @ self.deviations, len(self.deviations))

    def resampled(self, keys: Array) -> Array:
        totals, squares = np.zeros((2, len(keys)))
        _sum_resamples(self.deviations, keys, self.name != "mean", totals, squares)
        return self._from_sums(totals, squares, len(self.deviations))

    def jackknifed(self) -> Array:
        squares = self.deviations**2
        return self._from_sums(-self.deviations, squares.sum() - squares, len(squares) - 1)

    def _from_sums(self, total: Any, squares: Any, count: int) -> Any:
        if self.name == "mean":
            return self.mean + self.unit * total / count
        variance = np.maximum(squares / count - (total / count) ** 2, 0)
        return variance * self.unit**2 if self.name == "variance" else np.sqrt(variance) * self.unit


class Quantile:
    """The quantile q of a column, interpolated as by `numpy.quantile`. The values are sorted only once."""

    def __init__(self, values: Array, q: float) -> None:
        self.q = q
        self.order = np.argsort(values)
        self.sorted = values[self.order]

    def estimate(self) -> Any:
        return self._between(*self._neighbours(len(self.sorted)))

    def resampled(self, keys: Array) -> Array:
        ranks, share = self._neighbours(len(self.sorted))
        found = np.empty((2, len(keys)), np.int64)
        _rank_resamples(self.order, keys, ranks, found)
        return self._between(found, share)

    def jackknifed(self) -> Array:
        ranks, share = self._neighbours(len(self.sorted) - 1)
        left_out = np.arange(len(self.sorted))
        return self._between(ranks[:, None] + (left_out <= ranks[:, None]), share)

    def _neighbours(self, count: int) -> tuple[Array, float]:
        """The two ranks around the quantile among `count` values, and how far it lies between them."""
        below, share = divmod(self.q * (count - 1), 1)
        return np.array([below, min(below + 1, count - 1)], np.int64), share

    def _between(self, ranks: Array, share: float) -> Any:
        low, high = self.sorted[ranks]
        return low + share * (high - low)


@dataclass(frozen=True)
class RowFunction:
    """Any statistic, given as a function of the positions of the rows that it is to use."""

    of_rows: Callable[[Array], Any]
    n_rows: int

    def estimate(self) -> Any:
        return self.of_rows(np.arange(self.n_rows))

    def resampled(self, keys: Array) -> Array:
        return np.array([self.of_rows(self._resample(key)) for key in keys])

    def jackknifed(self) -> Array:
        """Many rows are left out in random groups: skewness adds over rows, and time stays linear."""
        groups = np.random.default_rng(0).permutation(self.n_rows) % _JACKKNIFE_GROUPS
        return np.array([self.of_rows(np.flatnonzero(groups != group)) for group in range(groups.max() + 1)])

    def _resample(self, key: np.uint64) -> Array:
        rows = np.empty(self.n_rows + 1, np.uint32)
        _draw_rows(key, rows)
        return rows[:-1].astype(np.int64)


@kernel
def _draw_rows(key: np.uint64, rows: Array) -> None:
    """Draw n of n rows, two from each SplitMix64 number. `rows` has one spare place, for an odd n."""
    n, half = np.uint64(np.uint32(len(rows) - 1)), np.uint64(32)
    pairs = rows[: len(rows) // 2 * 2].view(np.uint64)
    for i in range(len(pairs)):
        key += np.uint64(0x9E3779B97F4A7C15)
        bits = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        bits ^= bits >> np.uint64(31)
        first, second = (bits >> half) * n >> half, (bits & np.uint64(0xFFFFFFFF)) * n >> half
        pairs[i] = first << half | second


@kernel
def _sum_resamples(values: Array, keys: Array, with_squares: bool, totals: Array, squares: Array) -> None:
    rows = np.empty(len(values) + 1, np.uint32)
    for b in range(len(keys)):
        _draw_rows(keys[b], rows)
        total = square = 0.0
        for i in range(len(values)):
            total += values[rows[i]]
            if with_squares:
                square += values[rows[i]] ** 2
        totals[b], squares[b] = total, square


@kernel
def _rank_resamples(order: Array, keys: Array, ranks: Array, found: Array) -> None:
    """For each resample, where its values of the given rising `ranks` stand among the sorted data."""
    rows, copies = np.empty(len(order) + 1, np.uint32), np.empty(len(order), np.uint32)
    for b in range(len(keys)):
        _draw_rows(keys[b], rows)
        for i in range(len(order)):
            copies[i] = 0
        for i in range(len(order)):
            copies[rows[i]] += 1
        position, passed = -1, 0
        for r in range(len(ranks)):
            while passed <= ranks[r]:
                position += 1
                passed += copies[order[position]]
            found[r, b] = position
