"""The sufficient statistics of a regression, kept as a square root so that they lose no digits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.statistics.labels import Labels
from minrisk.statistics.scatter import Scatter

_BLOCK_ROWS = 2048
_WORST_CONDITION = 1e5  # squaring the data may cost 5 digits of 16, and no more


@dataclass(frozen=True)
class Triangle:
    """The weight of the rows, the mean of each column, and an upper triangle with root' root = scatter.

    The columns are the features and then the target.
    """

    count: float
    mean: Array
    root: Array

    @classmethod
    def of(cls, features: Callable[[slice], Array], target: Array, weights: Array) -> Triangle:
        """Summarise rows of positive weight. `features` gives a block of them, so memory stays small.

        Many well-conditioned rows take one matrix product. All others take QR, which is slower.
        """

        def block(rows: slice) -> tuple[Array, Array]:
            return np.column_stack([features(rows), target[rows]]), weights[rows]

        parts = blocks(len(target), max(_BLOCK_ROWS, 4 * features(slice(1)).shape[1]))
        if len(parts) > 1 and (quick := _by_products(block, parts)) is not None:
            return quick
        with np.errstate(invalid="ignore"):  # a value that is not finite shows in the result
            return reduce(cls.merged, in_threads(lambda rows: _by_qr(*block(rows)), parts))

    def merged(self, other: Triangle) -> Triangle:
        """The statistics of both sets of rows."""
        count, gap = self.count + other.count, other.mean - self.mean
        share = other.count / count
        stacked = np.vstack([self.root, other.root, np.sqrt(self.count * share) * gap])
        return Triangle(count, self.mean + share * gap, upper_root(stacked))

    def first(self, n_features: int) -> Triangle:
        """The statistics of the leading features and the target."""
        columns = [*range(n_features), -1]
        return Triangle(self.count, self.mean[columns], upper_root(self.root[:, columns]))

    def about_zero(self) -> Array:
        """The root of the raw sums of products, with a column of ones put first."""
        ones = np.sqrt(self.count) * np.append(1, self.mean)
        return np.vstack([ones, np.pad(self.root, ((0, 0), (1, 0)))])


def upper_root(rows: Array) -> Array:
    """The square upper triangle R with R'R = rows' rows."""
    root = np.linalg.qr(rows, mode="r")
    return np.pad(root, ((0, rows.shape[1] - len(root)), (0, 0)))


def _by_qr(values: Array, weights: Array) -> Triangle:
    count = float(weights.sum())
    with np.errstate(invalid="ignore"):
        deviations = values - values[0]  # a constant column becomes exactly zero
        shift = weights @ deviations / count
        return Triangle(
            count, values[0] + shift, upper_root((deviations - shift) * np.sqrt(weights)[:, None])
        )


def _by_products(block: Callable[[slice], tuple[Array, Array]], parts: list[slice]) -> Triangle | None:
    """The Cholesky factor of the scatter, or None if the features are too ill-conditioned for that."""

    def scatter_of(rows: slice) -> Scatter:
        values, weights = block(rows)
        with np.errstate(all="ignore"):
            return Scatter.of(values, Labels.one_class(len(weights), weights))

    with np.errstate(all="ignore"):
        scatter = reduce(Scatter.merged, in_threads(scatter_of, parts))
    products, mean = scatter.products[0], scatter.mean[0, :, 0]
    size = np.sqrt(np.diag(products))
    if scatter.count.size > 1 or not (size.min() > 1e-140 and size.max() < 1e140):
        return None
    spectrum = np.linalg.eigvalsh((products / np.outer(size, size))[:-1, :-1])
    if spectrum[0] * _WORST_CONDITION < spectrum[-1]:
        return None

    root = np.zeros_like(products)
    root[:-1, :-1] = np.linalg.cholesky(products[:-1, :-1], upper=True)
    root[:-1, -1] = np.linalg.solve(root[:-1, :-1].T, products[:-1, -1])
    unexplained = products[-1, -1] - root[:, -1] @ root[:, -1]
    if unexplained * _WORST_CONDITION < products[-1, -1]:  # a close fit: the subtraction lost its digits
        contrast = np.append(-np.linalg.solve(root[:-1, :-1], root[:-1, -1]), 1)

        def residual_squares(rows: slice) -> float:
            values, weights = block(rows)
            values -= mean
            return weights @ (values @ contrast) ** 2

        unexplained = sum(in_threads(residual_squares, parts))
    root[-1, -1] = np.sqrt(unexplained)
    return Triangle(scatter.count.item(), mean, root)
