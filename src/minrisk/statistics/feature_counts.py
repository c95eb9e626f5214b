"""How much of each hashed feature each class had, in bounded memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels, among_classes
from minrisk.statistics.vocabulary import Vocabulary
from minrisk.tables.text.features import Features

MOST_CELLS = 1 << 22
CLASS_BITS = 20
CLASS_MASK = np.uint64((1 << CLASS_BITS) - 1)


@dataclass(frozen=True)
class FeatureCounts:
    """The sum of weight * amount for each (feature, class) that has occurred, and for each class in all.

    A cell's key is the leading `bits` of the feature's hash, then the class. When there would be more than
    `MOST_CELLS`, bits are dropped and features share cells. That depends only on the rows seen, not on their
    batches, so statistics still merge exactly. `occurrences` is the sum of the entries' weights.
    """

    cells: Vocabulary
    amounts: Array
    class_amounts: Array
    occurrences: float
    bits: int

    additive = ("amounts", "class_amounts", "occurrences")

    @classmethod
    def of(cls, features: Features, labels: Labels) -> FeatureCounts:
        """Summarise some rows."""
        present = features.is_first
        entries = labels[features.rows[present]]
        amounts = entries.weights * features.amounts[present]
        keys = features.hashes[present] & ~CLASS_MASK | entries.codes.astype(np.uint64)
        by_class = np.bincount(entries.codes, amounts, labels.n_classes).astype(np.float64)
        return cls._collected(keys, amounts, by_class, float(entries.weights.sum()), 64 - CLASS_BITS)

    def merged(self, other: FeatureCounts) -> FeatureCounts:
        """The counts of both sets of rows."""
        return self._collected(
            np.append(self.cells.hashes, other.cells.hashes),
            np.append(self.amounts, other.amounts),
            self.class_amounts + other.class_amounts,
            self.occurrences + other.occurrences,
            min(self.bits, other.bits),
            sort="stable",  # which merges sorted runs in linear time
        )

    def among_classes(self, positions: Array, n_classes: int) -> FeatureCounts:
        """The same counts in a longer or reordered list of classes."""
        keys = self.cells.hashes
        keys = keys & ~CLASS_MASK | np.asarray(positions, np.uint64)[keys & CLASS_MASK]
        by_class = among_classes(self.class_amounts, positions, n_classes)
        return self._collected(keys, self.amounts, by_class, self.occurrences, self.bits, sort="stable")

    def check(self, n_classes: int) -> None:
        """Raise ValueError unless each key has an amount, and ends in the number of a class."""
        self.cells.check()
        checks.counts(self.amounts, len(self.cells))
        checks.counts(self.class_amounts, n_classes)
        require((self.cells.hashes & CLASS_MASK < n_classes).all(), "classes")
        require(0 < self.bits <= 64 - CLASS_BITS and self.occurrences >= 0, "feature counts")

    def looked_up(self, hashes: Array) -> Array:
        """Classes x features of amounts."""
        amounts = np.zeros((len(self.class_amounts), len(hashes)))
        _look_up(self.cells.hashes, self.amounts, *self.cells.buckets, hashes & _leading(self.bits), amounts)
        return amounts

    @classmethod
    def _collected(
        cls, keys: Array, amounts: Array, by_class: Array, occurrences: float, bits: int, sort: Any = None
    ) -> FeatureCounts:
        """Add up the amounts that have the same key, with as many bits as there is room for."""
        while True:
            keys = keys & (_leading(bits) | CLASS_MASK)
            order = np.argsort(keys, kind=sort)
            keys = keys[order]
            firsts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
            keys, amounts = keys[firsts], np.add.reduceat(amounts[order], firsts)
            if len(keys) <= MOST_CELLS:
                return cls(Vocabulary(keys), amounts, by_class, occurrences, bits)
            bits, sort = min(bits - 1, MOST_CELLS.bit_length() + 2), "stable"


def _leading(bits: int) -> np.uint64:
    return np.uint64((1 << 64) - (1 << (64 - bits)))


@kernel
def _look_up(
    keys: Array, amounts: Array, shift: np.uint64, buckets: Array, hashes: Array, found: Array
) -> None:
    for i in range(len(hashes)):
        bucket = np.int64(hashes[i] >> shift)
        for j in range(buckets[bucket], buckets[bucket + 1]):
            if keys[j] ^ hashes[i] <= CLASS_MASK:
                found[keys[j] & CLASS_MASK, i] = amounts[j]
