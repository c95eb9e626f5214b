"""Rows as bags of counted items, and each item's total in each class."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.instructions import add_four, prefetch, prefetch_address
from minrisk.compute.jit import Array, kernel
from minrisk.statistics.labels import Labels, among_classes

_AHEAD = np.uint64(40)


class Bags(NamedTuple):
    """Compressed sparse rows: row i has `amounts` of `items` from `bounds[i]` up to `bounds[i + 1]`.

    An item may recur in a row.
    """

    bounds: Array
    items: Array
    amounts: Array

    @classmethod
    def of(cls, counts: Any) -> Bags:
        """From rows x columns, a CSR array or dense."""
        if not isinstance(counts, np.ndarray):
            return cls(counts.indptr, counts.indices, counts.data)
        rows, items = np.nonzero(counts > 0)
        bounds = np.searchsorted(rows, np.arange(len(counts) + 1))
        return cls(bounds, items.astype(np.int32), counts[rows, items].astype(np.float64))

    def totals(self, labels: Labels, n_items: int) -> Array:
        """Classes x items: the sum over rows of weight * amount."""
        totals = np.zeros((labels.n_classes, n_items))
        # One class at a time, so that the totals being written stay in the processor's cache.
        _add_totals(*self, labels.order, labels.codes, labels.weights, totals)
        return totals

    def add_products(self, by_item: Array, weight: float, scores: Array) -> None:
        """Add weight * bags @ by_item (items x classes, `padded`) to `scores`, taking 0 * infinity as 0."""
        _add_products(*self, by_item, float(weight), scores)


@dataclass(frozen=True)
class BagCounts:
    """Classes x items: how much of each item the rows of each class had."""

    counts: Array

    additive = ("counts",)

    @classmethod
    def of(cls, counts: Any, labels: Labels) -> BagCounts:
        """Summarise rows x columns, a CSR array or dense."""
        if not isinstance(counts, np.ndarray):
            return cls(Bags.of(counts).totals(labels, counts.shape[1]))
        totals = np.zeros((labels.n_classes, counts.shape[1]))
        _add_dense_totals(counts, labels.codes, labels.weights, totals)
        return cls(totals)

    def merged(self, other: BagCounts) -> BagCounts:
        """The counts of both sets of rows."""
        return BagCounts(self.counts + other.counts)

    def among_classes(self, positions: Array, n_classes: int) -> BagCounts:
        """The same counts in a longer or reordered list of classes."""
        return BagCounts(among_classes(self.counts, positions, n_classes))


@kernel
def _add_totals(
    bounds: Array, items: Array, amounts: Array, order: Array, codes: Array, weights: Array, totals: Array
) -> None:
    for place, row in enumerate(order):
        coming = order[min(place + 2, len(order) - 1)]
        prefetch(items, bounds[coming], min(bounds[coming + 1] - bounds[coming], 256))
        prefetch(amounts, bounds[coming], min(bounds[coming + 1] - bounds[coming], 256))
        of_class, weight = totals[codes[row]], weights[row]
        for i in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            of_class[np.uint64(items[i])] += weight * amounts[i]


@kernel
def _add_dense_totals(counts: Array, codes: Array, weights: Array, totals: Array) -> None:
    for row in range(len(codes)):
        of_class, weight = totals[codes[row]], weights[row]
        for j in range(counts.shape[1]):
            of_class[j] += weight * counts[row, j]


@kernel
def _add_products(
    bounds: Array, items: Array, amounts: Array, by_item: Array, weight: float, scores: Array
) -> None:
    width, last = by_item.shape[1], np.uint64(len(items) - 1)
    sums, address = np.empty(width), np.int64(by_item.ctypes.data)
    for row in range(len(scores)):
        sums[:] = 0
        for i in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            amount, coming = weight * amounts[i], address + 8 * width * items[min(i + _AHEAD, last)]
            for k in range(0, width if amount > 0 else 0, 4):
                prefetch_address(coming + 8 * k)
                add_four(sums, k, by_item, items[i] * width + k, amount)
        for k in range(scores.shape[1]):
            scores[row, k] += sums[k]
