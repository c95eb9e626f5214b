"""Count, mean and spread of each column in each class."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minrisk.compute.instructions import prefetch
from minrisk.compute.jit import Array, inline, kernel
from minrisk.compute.tiles import row_major
from minrisk.statistics import checks
from minrisk.statistics.labels import Labels, among_classes

_Sums = tuple[float, float, float]


@dataclass(frozen=True)
class Moments:
    """Arrays of classes x columns: the weight of the values present, their mean, and sum w (x - mean)^2.

    A class with no values has zeros. Infinite input gives moments that are not finite.
    """

    count: Array
    mean: Array
    squares: Array

    additive = ("count", "squares")

    @classmethod
    def of(cls, values: Array, labels: Labels) -> Moments:
        """Summarise rows x columns of floats, in any layout. NaN is missing."""
        origin, count, total, squares = np.zeros((4, labels.n_classes, values.shape[1]))
        _first_values(values, labels.codes, labels.totals > 0, origin)
        for rows, tile in row_major(values):
            _sum_deviations(tile, labels.codes[rows], labels.weights[rows], origin, count, total, squares)
        with np.errstate(invalid="ignore", over="ignore"):
            shift = total / np.where(count > 0, count, 1)
            return cls(count, origin + shift, np.maximum(squares - total * shift, 0))

    @classmethod
    def of_indicators(cls, count: Array, ones: Array) -> Moments:
        """Of values that are 0 or 1."""
        mean = ones / np.where(count > 0, count, 1)
        return cls(count, mean, ones * (1 - mean))

    def merged(self, other: Moments) -> Moments:
        """The moments of both sets of rows."""
        count = self.count + other.count
        share = other.count / np.where(count > 0, count, 1)
        gap = other.mean - self.mean
        squares = self.squares + other.squares + (self.count * share * gap) * gap
        return Moments(count, self.mean + share * gap, squares)

    def without(self, other: Moments) -> Moments:
        """The moments of the rows that are not the other's."""
        rest = self.merged(Moments(-other.count, other.mean, -other.squares))
        has_rows = rest.count > 1e-9 * self.count
        return Moments(has_rows * rest.count, has_rows * rest.mean, has_rows * np.maximum(rest.squares, 0))

    def pooled(self) -> Moments:
        """All classes as one: arrays of 1 x columns."""
        count = self.count.sum(axis=0, keepdims=True)
        # Measuring from one class's mean keeps a constant column's spread at exactly zero.
        origin = np.take_along_axis(self.mean, self.count.argmax(axis=0, keepdims=True), axis=0)
        mean = origin + (self.count / np.where(count > 0, count, 1) * (self.mean - origin)).sum(axis=0)
        gap = self.mean - mean
        return Moments(count, mean, (self.squares + self.count * gap * gap).sum(axis=0, keepdims=True))

    def borrowing(self) -> Moments:
        """These moments, with the pooled ones standing in wherever a class has no value in a column."""
        pooled, has_values = self.pooled(), self.count > 0
        pairs = (self.count, pooled.count), (self.mean, pooled.mean), (self.squares, pooled.squares)
        return Moments(*(np.where(has_values, own, borrowed) for own, borrowed in pairs))

    def variance(self) -> Array:
        """The maximum-likelihood variance: squares / count, or 0 without values."""
        return self.squares / np.where(self.count > 0, self.count, 1)

    def check(self, n_classes: int, n_columns: int) -> None:
        """Raise ValueError unless the arrays are moments of this shape."""
        checks.counts(self.count, n_classes, n_columns)
        checks.counts(self.squares, n_classes, n_columns, most=np.inf)
        checks.floats(self.mean, n_classes, n_columns)

    def binned(self, j: int, totals: Array) -> Array:
        """Cells x classes for column j: the missing, then what Gaussians put between the classes' means."""
        from scipy.special import ndtr

        means = np.unique(self.mean[self.count[:, j] > 0, j])
        edges = np.concatenate([[-np.inf], means[:-1] + np.diff(means) / 2, [np.inf]])
        sds = np.sqrt(self.squares[:, j] / np.maximum(self.count[:, j], 1e-300))
        with np.errstate(over="ignore"):
            below = ndtr((edges[:, None] - self.mean[:, j]) / np.maximum(sds, 1e-300))
        return np.vstack(
            [np.maximum(totals - self.count[:, j], 0), self.count[:, j] * np.diff(below, axis=0)]
        )

    def scales(self) -> Iterator[tuple[float, float]]:
        """Each column's mean and standard deviation over all classes."""
        pooled = self.pooled()
        return zip(pooled.mean[0].tolist(), np.sqrt(pooled.variance()[0]).tolist(), strict=True)

    def among_classes(self, positions: Array, n_classes: int) -> Moments:
        """The same moments in a longer or reordered list of classes."""
        return Moments(
            *(among_classes(a, positions, n_classes) for a in (self.count, self.mean, self.squares))
        )


@kernel
def _first_values(values: Array, codes: Array, occurs: Array, origin: Array) -> None:
    """Each class's first value in each column: deviations from it keep their digits far from zero."""
    found = np.zeros(origin.shape, np.bool_)
    wanted = 0
    for k in range(len(occurs)):
        wanted += occurs[k] * values.shape[1]
    for i in range(len(codes)):
        if wanted == 0:
            return
        for j in range(values.shape[1]):
            if not found[codes[i], j] and not np.isnan(values[i, j]):
                origin[codes[i], j] = values[i, j]
                found[codes[i], j] = True
                wanted -= 1


@kernel
def _sum_deviations(
    values: Array, codes: Array, weights: Array, origin: Array, count: Array, total: Array, squares: Array
) -> None:
    """Rows wait until their class has four, so that the sums are read and written a quarter as often."""
    waiting, sizes = np.zeros((len(count), 4), np.uint64), np.zeros(len(count), np.uint8)
    shares = np.zeros((len(count), 4))
    for i in range(len(codes) + len(count)):
        k = np.uint32(codes[i] if i < len(codes) else i - len(codes))
        if i < len(codes):
            prefetch(values, (i + 16) * values.shape[1], min(values.shape[1], 64))
            waiting[k, sizes[k]], shares[k, sizes[k]] = i, weights[i]
            sizes[k] += 1
        if sizes[k] < (4 if i < len(codes) else 1):
            continue
        for place in range(sizes[k], 4):  # after the last row, weightless repeats fill the places
            waiting[k, place], shares[k, place] = waiting[k, 0], 0.0
        a, b, c, d = waiting[k, 0], waiting[k, 1], waiting[k, 2], waiting[k, 3]
        of_a, of_b, of_c, of_d, sizes[k] = shares[k, 0], shares[k, 1], shares[k, 2], shares[k, 3], 0
        for j in range(values.shape[1]):
            sums = _with(values[a, j], origin[k, j], of_a, (count[k, j], total[k, j], squares[k, j]))
            sums = _with(values[b, j], origin[k, j], of_b, sums)
            sums = _with(values[c, j], origin[k, j], of_c, sums)
            count[k, j], total[k, j], squares[k, j] = _with(values[d, j], origin[k, j], of_d, sums)


@inline
def _with(value: float, origin: float, weight: float, sums: _Sums) -> _Sums:
    deviation = 0.0 if np.isnan(value) else value - origin
    weight = 0.0 if np.isnan(value) else weight
    return sums[0] + weight, sums[1] + weight * deviation, sums[2] + weight * deviation * deviation
