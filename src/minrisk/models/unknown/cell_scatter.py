"""How often each column's cells occur in each class, and how the columns vary together."""

from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.counts import Counts
from minrisk.statistics.labels import Labels, among_classes


@dataclass(frozen=True)
class CellScatter:
    """`counts` is cells x classes. `products` is the upper triangle of the weighted sum of z z', where z are
    a row's coordinates: classes x entries, or just the entries if the classes are not kept apart."""

    counts: Array
    products: Array

    additive = ("counts", "products")

    @classmethod
    def of(
        cls, cells: Array, starts: Array, coordinates: Array, labels: Labels, by_class: bool
    ) -> CellScatter:
        """From columns x rows of cell numbers, and rows x coordinates."""
        upper = np.triu_indices(coordinates.shape[1])
        if (labels.weights != 1).any():
            coordinates = coordinates * np.sqrt(labels.weights)[:, None]
        groups = (coordinates[labels.codes == k] for k in range(labels.n_classes))
        products = np.array([(z.T @ z)[upper] for z in (groups if by_class else [coordinates])])
        return cls(Counts.of(cells, starts, labels).counts, products if by_class else products[0])

    def merged(self, other: CellScatter) -> CellScatter:
        """The statistic of both sets of rows."""
        return CellScatter(self.counts + other.counts, self.products + other.products)

    def among_classes(self, positions: Array, n_classes: int) -> CellScatter:
        """The same in a longer or reordered list of classes."""
        products = among_classes(self.products, positions, n_classes) if self.products.ndim > 1 else None
        counts = among_classes(self.counts, positions, n_classes, axis=-1)
        return CellScatter(counts, self.products if products is None else products)
