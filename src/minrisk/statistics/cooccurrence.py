"""Which items occur together: the first two moments of bags, as vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.bags import Bags
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels, among_classes


@dataclass(frozen=True)
class Cooccurrence:
    """The weight of each class, its sum of w x (classes x items), and the sum of w x x' over all classes.

    `products` is the lower triangle, row by row. Amounts lie in [0, 1] and are mostly 0, so these sums
    need no centring to keep their digits.
    """

    count: Array
    sums: Array
    products: Array

    additive = ("count", "sums", "products")

    @classmethod
    def of(cls, bags: Bags, labels: Labels, n_items: int) -> Cooccurrence:
        """Summarise some rows, in which no item recurs."""
        products = np.zeros(n_items * (n_items + 1) // 2)
        _add_products(*bags, labels.weights, products)
        return cls(labels.totals, bags.totals(labels, n_items), products)

    def merged(self, other: Cooccurrence) -> Cooccurrence:
        """The moments of both sets of rows."""
        return Cooccurrence(self.count + other.count, self.sums + other.sums, self.products + other.products)

    def among_classes(self, positions: Array, n_classes: int) -> Cooccurrence:
        """The same moments in a longer or reordered list of classes."""
        count, sums = (among_classes(a, positions, n_classes) for a in (self.count, self.sums))
        return Cooccurrence(count, sums, self.products)

    def check(self, n_classes: int, n_items: int) -> None:
        """Raise ValueError unless the arrays have this shape, and no sum exceeds the rows' weight."""
        checks.counts(self.count, n_classes)
        checks.counts(self.sums, n_classes, n_items)
        checks.counts(self.products, n_items * (n_items + 1) // 2)
        largest = max(self.sums.max(initial=0), self.products.max(initial=0))
        require(self.count.any() and largest <= 2 * self.count.sum(), "co-occurrences")

    @cached_property
    def mean(self) -> Array:
        """The mean of each item over all classes."""
        return self.sums.sum(axis=0) / self.count.sum()

    def scatter(self) -> Array:
        """Items x items: the sum of w (x - mean) (x - mean)'."""
        lower = np.tri(self.sums.shape[1], dtype=bool)
        products = np.empty(lower.shape)
        products[lower] = products.T[lower] = self.products
        return products - np.outer(self.sums.sum(axis=0), self.mean)


@kernel
def _add_products(bounds: Array, items: Array, amounts: Array, weights: Array, products: Array) -> None:
    for row in range(len(weights)):
        for i in range(bounds[row], bounds[row + 1]):
            for j in range(bounds[row], i + 1):
                high, low = max(items[i], items[j]), min(items[i], items[j])
                products[high * (high + 1) // 2 + low] += weights[row] * amounts[i] * amounts[j]
