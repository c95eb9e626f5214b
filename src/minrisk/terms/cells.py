"""Terms whose parts each put a row in a cell and look up that cell's log-likelihood."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.counts import Counts, mutual_information
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.term import Part, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class CellTerm(Term):
    """A term with one partition of the rows for each part."""

    @abstractmethod
    def cells(self, table: Table) -> Array:
        """Parts x rows of int32: each row's cell, numbered within the part. -1 gives no evidence."""

    @property
    @abstractmethod
    def starts(self) -> Array:
        """Where each part's cells begin in `log_likelihoods`, and where the last one ends."""

    @property
    @abstractmethod
    def log_likelihoods(self) -> Array:
        """Cells x classes."""

    def summarise(self, table: Table, labels: Labels) -> Any:
        return Counts.of(self.cells(table), self.starts, labels)

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        add_looked_up(self.cells(table), *self._lookup, weights, scores)

    def part_scores(self, table: Table, n_classes: int) -> Array:
        starts, lookup = self._lookup
        return lookup[:, :n_classes][self.cells(table) + starts[:, None]]

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        for part, weight, scores in zip(self.parts, weights, self.part_scores(table, n_classes), strict=True):
            yield part.columns[0], weight * scores

    def information(self) -> Iterator[tuple[Part, float]]:
        by_part = np.split(self.statistic.counts, self.starts[1:-1])
        return zip(self.parts, map(mutual_information, by_part), strict=True)

    @cached_property
    def _lookup(self) -> tuple[Array, Array]:
        """The log-likelihoods with a row of zeros before each part, for cell -1."""
        firsts = self.starts[:-1]
        return firsts + np.arange(1, len(firsts) + 1), padded(
            np.insert(self.log_likelihoods, firsts, 0, axis=0)
        )


def padded(by_class: Array) -> Array:
    """Cells x classes, with columns of zeros up to the multiple of four that `add_looked_up` takes."""
    wide = np.zeros((len(by_class), -(-by_class.shape[1] // 4) * 4))
    wide[:, : by_class.shape[1]] = by_class
    return wide


@kernel
def add_looked_up(cells: Array, starts: Array, lookup: Array, weights: Array, scores: Array) -> None:
    """scores[i] += sum over j of weights[j] * lookup[starts[j] + cells[j, i]], four classes at a time."""
    n_classes, width, flat = scores.shape[1], lookup.shape[1], lookup.reshape(-1)
    sums = np.empty((256, width))
    for start in range(0, len(scores), 256):
        size = min(256, len(scores) - start)
        for i in range(size):
            for k in range(width):
                sums[i, k] = 0
        for j in range(len(cells)):
            weight, own = weights[j], cells[j, start : start + size]
            for k in range(0, width, 4):
                first, total = starts[j] * width + k, sums.reshape(-1)[k:]
                for i in range(size):
                    source, target = np.uint64(first + own[i] * width), np.uint64(i * width)
                    for step in range(np.uint64(4)):
                        total[target + step] += weight * flat[source + step]
        for i in range(size):
            for k in range(n_classes):
                scores[start + i, k] += sums[i, k]
