"""How often each two values occur together in each class."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.errors import InputError
from minrisk.statistics.counts import CategoryCounts
from minrisk.statistics.labels import Labels, among_classes
from minrisk.tables.values.categories import Categories

MOST_PAIR_COUNTS = 1 << 26


@dataclass(frozen=True)
class PairCounts:
    """`singles` numbers the values of all the columns as cells, and `counts` is cells x cells x classes.

    Each pair is counted once, with the earlier column's cell first. Values merge by value.
    """

    singles: CategoryCounts
    counts: Array

    additive = ("counts",)

    @classmethod
    def of(cls, categories: Categories, labels: Labels) -> PairCounts:
        """Count every pair of columns."""
        singles = CategoryCounts.of(categories, labels)
        counts, cells = _zeros(singles), np.empty_like(categories.codes)
        for j, translation in enumerate(_cells_of(categories.levels, singles)):
            cells[j] = translation[categories.codes[j]]
        _count_pairs(cells, labels.codes, labels.weights, counts)
        return cls(singles, counts)

    def merged(self, other: PairCounts) -> PairCounts:
        """The counts of both sets of rows."""
        singles = self.singles.merged(other.singles)
        if self.singles.levels == other.singles.levels:
            return PairCounts(singles, self.counts + other.counts)
        counts = _zeros(singles)
        for side in (self, other):
            cells = np.concatenate(_cells_of(side.singles.levels, singles))
            counts[np.ix_(cells, cells)] += side.counts
        return PairCounts(singles, counts)

    def among_classes(self, positions: Array, n_classes: int) -> PairCounts:
        """The same counts in a longer or reordered list of classes."""
        counts = among_classes(self.counts, positions, n_classes, axis=2)
        return PairCounts(self.singles.among_classes(positions, n_classes), counts)

    def between(self, first: int, second: int) -> Array:
        """Values of one column x values of another x classes, over the rows that have both."""
        starts = self.singles.starts
        rows, columns = (slice(starts[j] + 1, starts[j + 1]) for j in (first, second))
        return self.counts[rows, columns] if first < second else self.counts[columns, rows].swapaxes(0, 1)

    def dependences(self) -> Array:
        """Columns x columns: mutual information given the class, times the weight of the rows with both."""
        firsts = self.singles.starts[:-1]
        counts = self.counts.copy()
        counts[firsts] = counts[:, firsts] = 0
        by_row, by_column = (np.add.reduceat(counts, firsts, axis) for axis in (1, 0))
        margins = (counts, 1), (by_row, -1), (by_column, -1), (np.add.reduceat(by_row, firsts), 1)
        nats = np.zeros((len(firsts), len(firsts)))
        for margin, sign in margins:
            own = (margin * np.log(np.where(margin > 0, margin, 1))).sum(axis=2)
            for axis in np.flatnonzero(np.array(own.shape) > len(firsts)):
                own = np.add.reduceat(own, firsts, axis)
            nats += sign * own
        return nats + nats.T


def _cells_of(levels: Any, singles: CategoryCounts) -> list[Array]:
    """For each column, the cell of each of `levels`. One that never occurs gets the missing cell."""
    found = []
    for own, known, start in zip(levels, singles.levels, singles.starts[:-1].tolist(), strict=True):
        position = {level: i for i, level in enumerate(known)}
        found.append(np.array([start + position.get(level, 0) for level in own], np.int32))
    return found


def _zeros(singles: CategoryCounts) -> Array:
    n_cells, n_classes = singles.counts.shape
    if n_cells**2 * n_classes > MOST_PAIR_COUNTS:
        widest = max(singles.levels, key=len)
        raise InputError(
            f"The column with values such as {widest[-1]!r} has grown to {len(widest) - 1:,} categories, "
            "too many to count in pairs with the others. Fit anew on all the rows, or set its kind to ignore."
        )
    return np.zeros((n_cells, n_cells, n_classes))


@kernel
def _count_pairs(cells: Array, codes: Array, weights: Array, counts: Array) -> None:
    for first in range(len(cells)):
        for second in range(first + 1, len(cells)):
            for i in range(len(codes)):
                a, b = np.uint32(cells[first, i]), np.uint32(cells[second, i])
                counts[a, b, np.uint32(codes[i])] += weights[i]
