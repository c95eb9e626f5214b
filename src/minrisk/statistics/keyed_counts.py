"""How much weight each class has in the cells that occur, out of far more than could be laid out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, inline, kernel
from minrisk.statistics import checks
from minrisk.statistics.labels import Labels, among_classes

MOST_COUNTS = 1 << 21


@dataclass(frozen=True)
class KeyedCounts:
    """Distinct int64 `keys` in no order, and keys x classes. Past `MOST_COUNTS`, the lightest cells go."""

    keys: Array
    counts: Array

    additive = ("counts",)

    @classmethod
    def of(cls, keys: Array, labels: Labels) -> KeyedCounts:
        """From each row's key. A negative one is no cell."""
        distinct, cells = numbered(keys)
        return cls._bounded(distinct, totals_by_cell(cells, len(distinct), labels))

    def merged(self, other: KeyedCounts) -> KeyedCounts:
        """The counts of both sets of rows."""
        keys, cells = numbered(np.append(self.keys, other.keys))
        counts = np.zeros((len(keys), self.counts.shape[1]))
        counts[: len(self.keys)] = self.counts
        counts[cells[len(self.keys) :]] += other.counts
        return self._bounded(keys, counts)

    def among_classes(self, positions: Array, n_classes: int) -> KeyedCounts:
        """The same counts in a longer or reordered list of classes."""
        return KeyedCounts(self.keys, among_classes(self.counts, positions, n_classes, axis=1))

    def cells(self, keys: Array) -> Array:
        """Where each key is, or -1."""
        cells = np.empty(len(keys), np.int32)
        _find(keys, self.keys, self._slots, cells)
        return cells

    def check(self, n_classes: int) -> None:
        """Raise ValueError unless each key is distinct and has its counts."""
        checks.indices(self.keys, np.int64, 1 << 53, self.keys.size)
        checks.counts(self.counts, self.keys.size, n_classes)
        checks.require(np.count_nonzero(self._slots >= 0) == self.keys.size, "cells")

    @cached_property
    def _slots(self) -> Array:
        slots = _empty_slots(len(self.keys))
        _number(self.keys, np.empty_like(self.keys), slots, np.empty(len(self.keys), np.int32))
        return slots

    @classmethod
    def _bounded(cls, keys: Array, counts: Array) -> KeyedCounts:
        if counts.size <= MOST_COUNTS:
            return cls(keys, counts)
        kept = np.argsort(-counts.sum(axis=1), kind="stable")[: MOST_COUNTS // counts.shape[1]]
        return cls(keys[kept], counts[kept])


def numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order of appearance, and each one's place among them, or -1 if it is negative."""
    distinct, cells = np.empty_like(keys), np.empty(len(keys), np.int32)
    count = _number(keys, distinct, _empty_slots(min(len(keys), int(keys.max(initial=0)) + 1)), cells)
    return distinct[:count].copy(), cells


def totals_by_cell(cells: Array, n_cells: int, labels: Labels) -> Array:
    """Cells x classes. Cell -1 counts for none."""
    counts = np.zeros((n_cells, labels.n_classes))
    _add(cells, labels.codes, labels.weights, counts)
    return counts


def _empty_slots(n_keys: int) -> Array:
    return np.full(2 << n_keys.bit_length(), -1, np.int32)


@inline
def _slot(key: int, known: Array, slots: Array) -> int:
    """Where the key is in an open-addressed table, or the free slot where it would be."""
    slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(33)) & (len(slots) - 1)
    while slots[slot] >= 0 and known[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot  # type: ignore[return-value]


@kernel
def _number(keys: Array, distinct: Array, slots: Array, cells: Array) -> int:
    count = 0
    for i in range(len(keys)):
        slot = _slot(keys[i], distinct, slots)
        if slots[slot] < 0 and keys[i] >= 0:
            slots[slot], distinct[count] = count, keys[i]
            count += 1
        cells[i] = slots[slot]
    return count


@kernel
def _find(keys: Array, known: Array, slots: Array, cells: Array) -> None:
    for i in range(len(keys)):
        cells[i] = slots[_slot(keys[i], known, slots)]


@kernel
def _add(cells: Array, codes: Array, weights: Array, counts: Array) -> None:
    for i in range(len(cells)):
        if cells[i] >= 0:
            counts[cells[i], codes[i]] += weights[i]
