"""How much weight each class has in each cell of some partitions of the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.errors import InputError
from minrisk.statistics import checks
from minrisk.statistics.labels import Labels, among_classes
from minrisk.tables.values.categories import Categories
from minrisk.tables.values.equality import spelled_as

MOST_CATEGORIES = 1_000_000


def starts_of(sizes: Any) -> Array:
    """Where each partition's cells begin when they are laid end to end, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def mutual_information(counts: Array) -> float:
    """Between the cell and the class, in nats, from cells x classes."""
    joint = counts / max(counts.sum(), 1e-300)
    independent = joint.sum(axis=1, keepdims=True) * joint.sum(axis=0)
    return float((joint[joint > 0] * np.log(joint[joint > 0] / independent[joint > 0])).sum())


@dataclass(frozen=True)
class Counts:
    """Cells x classes, the cells of all partitions laid end to end."""

    counts: Array

    additive = ("counts",)

    @classmethod
    def of(cls, cells: Array, starts: Array, labels: Labels) -> Counts:
        """Count partitions x rows of cell numbers."""
        counts = np.zeros((starts[-1], labels.n_classes))
        _count(cells, starts, labels.codes, labels.weights, counts)
        return cls(counts)

    def merged(self, other: Counts) -> Counts:
        """The counts of both sets of rows."""
        return Counts(self.counts + other.counts)

    def without(self, other: Counts) -> Counts:
        """The counts of the rows that are not the other's."""
        return Counts(np.maximum(self.counts - other.counts, 0))

    def among_classes(self, positions: Array, n_classes: int) -> Counts:
        """The same counts in a longer or reordered list of classes."""
        return Counts(among_classes(self.counts, positions, n_classes, axis=-1))


@dataclass(frozen=True)
class CategoryCounts:
    """Counts whose cells are each column's values, so that categories merge by value. Level 0 is missing."""

    levels: tuple[tuple[Any, ...], ...]
    counts: Array

    additive = ("counts",)

    @classmethod
    def of(cls, categories: Categories, labels: Labels) -> CategoryCounts:
        """Count the levels that occur."""
        starts = starts_of([len(levels) for levels in categories.levels])
        counts = Counts.of(categories.codes, starts, labels).counts
        occurs: Any = counts.any(axis=1)
        occurs[starts[:-1]] = True
        flags = iter(occurs.tolist())
        return cls(
            tuple(tuple(v for v in levels if next(flags)) for levels in categories.levels), counts[occurs]
        )

    @cached_property
    def starts(self) -> Array:
        """Where each column's levels begin in `counts`."""
        return starts_of([len(levels) for levels in self.levels])

    def check(self, n_classes: int, n_columns: int) -> None:
        """Raise ValueError unless there is a row of counts for each level."""
        checks.levels(self.levels, n_columns)
        checks.counts(self.counts, sum(map(len, self.levels)), n_classes)

    def spelled_as(self, known: CategoryCounts) -> CategoryCounts:
        """The same counts, with each value that matches a known one in its spelling."""
        return CategoryCounts(tuple(map(spelled_as, self.levels, known.levels, strict=True)), self.counts)

    def merged(self, other: CategoryCounts) -> CategoryCounts:
        """The counts of both sets of rows. New levels go after the known ones."""
        if self.levels == other.levels:
            return CategoryCounts(self.levels, self.counts + other.counts)
        united, ours, theirs, start = [], [], [], 0
        for known, arriving in zip(self.levels, other.levels, strict=True):
            cell_of = dict(zip(known, range(start, start + len(known)), strict=True))
            ours.append(np.arange(start, start + len(known)))
            theirs += [cell_of.setdefault(level, start + len(cell_of)) for level in arriving]
            united.append(tuple(cell_of))
            start += len(cell_of)
            if len(cell_of) > MOST_CATEGORIES + 1:
                raise InputError(
                    f"The column with values such as {arriving[-1]!r} has over {MOST_CATEGORIES:,} "
                    "categories, which is the limit. Set its kind to ignore, numeric or text."
                )
        counts = np.zeros((start, self.counts.shape[1]))
        counts[np.concatenate(ours)] = self.counts
        np.add.at(counts, theirs, other.counts)
        return CategoryCounts(tuple(united), counts)

    def among_classes(self, positions: Array, n_classes: int) -> CategoryCounts:
        """The same counts in a longer or reordered list of classes."""
        return CategoryCounts(self.levels, among_classes(self.counts, positions, n_classes, axis=1))


@kernel
def _count(cells: Array, starts: Array, codes: Array, weights: Array, counts: Array) -> None:
    for j in range(len(cells)):
        own = counts[starts[j] :]
        for i in range(len(codes)):
            own[np.uint32(cells[j, i]), np.uint32(codes[i])] += weights[i]
