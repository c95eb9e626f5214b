"""The scatter of each component of each class's mixture."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels, among_classes
from minrisk.statistics.moments import Moments
from minrisk.statistics.scatter import Scatter


@dataclass(frozen=True)
class ComponentScatter:
    """Classes x components of: a weight, a mean, and a matrix of centred products."""

    count: Array
    mean: Array
    products: Array

    additive = ("count", "products")

    @classmethod
    def of(cls, points: Array, labels: Labels, components: Array, n_components: int) -> ComponentScatter:
        """Summarise rows x coordinates, with none missing, given each row's component within its class."""
        slots = Labels(
            labels.codes * n_components + components, labels.weights, labels.n_classes * n_components
        )
        return cls._by_class(Scatter.of(points, slots), labels.n_classes)

    def merged(self, other: ComponentScatter) -> ComponentScatter:
        """The scatter of both sets of rows."""
        return self._by_class(self._by_slot().merged(other._by_slot()), len(self.count))

    def without(self, other: ComponentScatter) -> ComponentScatter:
        """The scatter of the rows that are not the other's."""
        return self.merged(ComponentScatter(-other.count, other.mean, -other.products))

    def among_classes(self, positions: Array, n_classes: int) -> ComponentScatter:
        """The same scatter in a longer or reordered list of classes."""
        return ComponentScatter(
            *(among_classes(a, positions, n_classes) for a in (self.count, self.mean, self.products))
        )

    def moments(self) -> Moments:
        """Each coordinate alone, over all of a class's components."""
        count, squares = (
            np.broadcast_to(self.count[..., None], self.mean.shape),
            np.einsum("kcii->kci", self.products),
        )
        return reduce(
            Moments.merged,
            map(Moments, *(a.swapaxes(0, 1) for a in (count, self.mean, squares)), strict=True),
        )

    def check(self, n_classes: int, n_components: int, size: int) -> None:
        """Raise ValueError unless the shapes agree, and no sum of squares is negative but for rounding."""
        checks.counts(self.count, n_classes, n_components)
        checks.floats(self.mean, n_classes, n_components, size)
        checks.floats(self.products, n_classes, n_components, size, size)
        require(self.count.any() and np.abs(self.mean).max() <= checks.LARGEST_FACTOR, "coordinates")
        slack = 1e-9 * (1 + np.abs(self.products).max(axis=(-2, -1), keepdims=True))
        np.linalg.cholesky(self.products + slack * np.eye(size))

    @classmethod
    def _by_class(cls, scatter: Scatter, n_classes: int) -> ComponentScatter:
        shape = n_classes, len(scatter.count) // n_classes
        products = scatter.products.reshape(shape + scatter.products.shape[1:])
        return cls(scatter.count.reshape(shape), scatter.mean.reshape(*shape, -1), products)

    def _by_slot(self) -> Scatter:
        size = self.mean.shape[-1]
        return Scatter(
            self.count.reshape(-1, 1, 1),
            self.mean.reshape(-1, size, 1),
            self.products.reshape(-1, size, size),
        )


def nearest(points: Array, centres: Array) -> Array:
    """For each point, the index of the nearest centre. Of two equally near but for rounding, the first."""
    distances = points @ (-2 * centres.T)
    distances += (centres**2).sum(axis=1) + 1e-6 * np.arange(len(centres))
    return distances.argmin(axis=1)
