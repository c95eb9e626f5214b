"""Means and co-moments of several columns in each class."""

from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.labels import Labels, among_classes
from minrisk.statistics.moments import Moments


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

    @classmethod
    def of(cls, values: Array, labels: Labels) -> "Scatter":
        """Summarise rows x columns of floats. NaN is missing."""
        members = (np.flatnonzero(labels.codes == k) for k in range(labels.n_classes))
        parts = [
            _of_one_class(values[rows].astype(float, copy=False), labels.weights[rows]) for rows in members
        ]
        return cls(*(np.stack(np.broadcast_arrays(*arrays)) for arrays in zip(*parts, strict=True)))

    def merged(self, other: "Scatter") -> "Scatter":
        """The scatter of both sets of rows."""
        count = self.count + other.count
        share = other.count / np.where(count > 0, count, 1)
        gap = other.mean - self.mean
        products = self.products + other.products + (self.count * share * gap) * gap.swapaxes(1, 2)
        return Scatter(count, self.mean + share * gap, products)

    def moments(self) -> Moments:
        """Each column alone."""
        arrays = np.broadcast_arrays(self.count, self.mean, self.products)
        return Moments(*(np.diagonal(array, axis1=1, axis2=2) for array in arrays))

    def standardised(self, columns: Array, origin: Array, unit: Array) -> "Scatter":
        """The scatter of (x - origin) / unit, for the columns at these positions."""
        count, mean, products = (
            array[:, columns if array.shape[1] > 1 else [0]][:, :, columns if array.shape[2] > 1 else [0]]
            for array in (self.count, self.mean, self.products)
        )
        mean = np.where(count > 0, mean - origin[:, None], 0) / unit[:, None]
        return Scatter(count, mean, products / unit[:, None] / unit)

    def among_classes(self, positions: Array, n_classes: int) -> "Scatter":
        """The same scatter in a longer or reordered list of classes."""
        return Scatter(
            *(among_classes(a, positions, n_classes) for a in (self.count, self.mean, self.products))
        )


def _of_one_class(values: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Count, mean and products of one class. `values` is scratch space."""
    n_rows, n_columns = values.shape
    if n_rows == 0:
        return np.zeros((1, 1)), np.zeros((n_columns, 1)), np.zeros((n_columns, n_columns))
    if np.isnan(weights @ values).any():
        present = ~np.isnan(values)
        origin = np.nan_to_num(values[present.argmax(axis=0), np.arange(n_columns)])
        values = np.where(present, values - origin, 0.0)
        weighted = present * weights[:, None]
        count, total = weighted.T @ present, values.T @ weighted
    else:
        origin = values[0].copy()
        values -= origin
        count, total = np.full((1, 1), weights.sum()), (weights @ values)[:, None]
    if (weights != 1).any():
        values *= np.sqrt(weights)[:, None]
    shift = total / np.where(count > 0, count, 1)
    return count, np.where(count > 0, origin[:, None] + shift, 0), values.T @ values - total * shift.T
