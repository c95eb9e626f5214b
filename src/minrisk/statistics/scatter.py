"""Means and co-moments of several columns in each class."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from minrisk.compute.instructions import prefetch
from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import starts_of
from minrisk.statistics.labels import Labels, among_classes, totals_by_code
from minrisk.statistics.moments import Moments

_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Scatter:
    """For each class and pair of columns (i, j), over the rows that have both:

    `count` is their weight, `mean` the mean of column i, and `products` sum w (x_i - mean_i)(x_j - mean_j).
    `products` is classes x columns x columns. While no value is missing, `count` is classes x 1 x 1 and
    `mean` classes x columns x 1, which broadcast to the same shape.
    """

    count: Array
    mean: Array
    products: Array

    additive = ("count", "products")

    @classmethod
    def of(cls, values: Array, labels: Labels) -> Scatter:
        """Summarise rows x columns of floats. NaN is missing."""
        order, (n_rows, n_columns) = labels.order, values.shape
        bounds = starts_of(totals_by_code(labels.codes, None, labels.n_classes)).tolist()
        origin, total = np.zeros((2, labels.n_classes, n_columns))
        products = np.zeros((labels.n_classes, n_columns, n_columns))
        centred = np.empty((min(n_rows, _ROWS_AT_ONCE), n_columns))
        for k, (start, stop) in enumerate(pairwise(bounds)):
            for first in range(start, stop, _ROWS_AT_ONCE):
                rows = order[first : min(first + _ROWS_AT_ONCE, stop)]
                if not _centre(values, rows, labels.weights, first == start, origin[k], total[k], centred):
                    return cls._of_incomplete(values, labels, np.split(order, bounds[1:-1]))
                products[k] += centred[: len(rows)].T @ centred[: len(rows)]
        count, total = labels.totals[:, None, None], total[..., None]
        shift = total / np.where(count > 0, count, 1)
        return cls(count, origin[..., None] + shift, products - total * shift.swapaxes(1, 2))

    @classmethod
    def _of_incomplete(cls, values: Array, labels: Labels, members: list[Array]) -> Scatter:
        parts = [_of_one_class(values[rows].astype(float), labels.weights[rows]) for rows in members]
        return cls(*map(np.stack, zip(*parts, strict=True)))

    def merged(self, other: Scatter) -> Scatter:
        """The scatter of both sets of rows."""
        count = self.count + other.count
        share = other.count / np.where(count > 0, count, 1)
        gap = other.mean - self.mean
        products = self.products + other.products + (self.count * share * gap) * gap.swapaxes(1, 2)
        return Scatter(count, self.mean + share * gap, products)

    def check(self, n_classes: int, size: int) -> None:
        """Raise ValueError unless the arrays are a scatter of this many columns."""
        width = 1 if self.count.size == n_classes else size
        checks.counts(self.count, n_classes, width, width)
        checks.floats(self.mean, n_classes, size, width)
        checks.floats(self.products, n_classes, size, size)
        require(self.moments().squares.min() >= -1e-9 * self.products.max(), "variances")
        checks.moments(self.count, self.mean, self.products)

    def moments(self) -> Moments:
        """Each column alone."""
        arrays = np.broadcast_arrays(self.count, self.mean, self.products)
        return Moments(*(np.diagonal(array, axis1=1, axis2=2) for array in arrays))

    def standardised(self, columns: Array, origin: Array, unit: Array) -> Scatter:
        """The scatter of (x - origin) / unit, for the columns at these positions."""
        count, mean, products = (
            array[:, columns if array.shape[1] > 1 else [0]][:, :, columns if array.shape[2] > 1 else [0]]
            for array in (self.count, self.mean, self.products)
        )
        mean = np.where(count > 0, mean - origin[:, None], 0) / unit[:, None]
        return Scatter(count, mean, products / unit[:, None] / unit)

    def widened(self, n_more: int) -> Scatter:
        """With more columns, which none of these rows has."""
        arrays = np.broadcast_arrays(self.count, self.mean, self.products)
        return Scatter(*(np.pad(array, [(0, 0), (0, n_more), (0, n_more)]) for array in arrays))

    def among_classes(self, positions: Array, n_classes: int) -> Scatter:
        """The same scatter in a longer or reordered list of classes."""
        return Scatter(
            *(among_classes(a, positions, n_classes) for a in (self.count, self.mean, self.products))
        )


def _of_one_class(values: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Count, mean and products, each columns x columns, of rows that may have gaps."""
    present, columns = ~np.isnan(values), np.arange(values.shape[1])
    origin = np.nan_to_num(values[present.argmax(axis=0), columns]) if len(values) else 0.0 * columns
    values, weighted = np.where(present, values - origin, 0.0), present * weights[:, None]
    count, total = weighted.T @ present, values.T @ weighted
    values *= np.sqrt(weights)[:, None]
    shift = total / np.where(count > 0, count, 1)
    return count, np.where(count > 0, origin[:, None] + shift, 0), values.T @ values - total * shift.T


@kernel
def _centre(
    values: Array, rows: Array, weights: Array, are_first: bool, origin: Array, total: Array, centred: Array
) -> bool:
    """Fill `centred` with sqrt(w) (x - origin), and add w (x - origin) to `total`. False if a value is NaN.

    The origin is the class's first row: deviations from it keep their digits far from zero.
    """
    for j in range(len(origin) if are_first else 0):
        origin[j] = values[rows[0], j]
    for i in range(len(rows)):
        prefetch(values, rows[min(i + 8, len(rows) - 1)] * len(origin), min(len(origin), 64))
        row, root = np.uint64(rows[i]), np.sqrt(weights[rows[i]])
        for j in range(len(origin)):
            deviation = root * (values[row, j] - origin[j])
            centred[i, j] = deviation
            total[j] += root * deviation
    has_gaps = False
    for j in range(len(total)):
        has_gaps |= np.isnan(total[j])
    return not has_gaps
