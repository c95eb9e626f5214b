"""Counts of words by class. Words are matched by their hashes, so statistics of any rows merge."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.bags import Bags
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels, among_classes
from minrisk.tables.text.tokens import Spellings, Tokens


@dataclass(frozen=True)
class Vocabulary:
    """Distinct 64-bit hashes in rising order."""

    hashes: Array

    @classmethod
    def of(cls, *hashes: Array) -> Vocabulary:
        """The hashes that occur in any of the arrays."""
        ordered = np.sort(np.concatenate(hashes))
        return cls(np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))

    def __len__(self) -> int:
        return len(self.hashes)

    def check(self) -> None:
        """Raise ValueError unless the hashes are distinct and in order."""
        checks.indices(self.hashes, np.uint64, 1 << 64, self.hashes.size)
        checks.rising(self.hashes)

    def positions(self, hashes: Array) -> Array:
        """Where each hash is (int32), or the vocabulary's length for one that is not there."""
        positions = np.empty(len(hashes), np.int32)
        _find(self.hashes, *self.buckets, hashes, positions)
        return positions

    @cached_property
    def buckets(self) -> tuple[np.uint64, Array]:
        """Hashes are uniform, so `hash >> shift` names a short run of them: (shift, the runs' bounds)."""
        bits = len(self).bit_length() + 1
        shift = np.uint64(64 - bits)
        sizes = np.bincount((self.hashes >> shift).astype(np.int64) + 1, minlength=(1 << bits) + 1)
        return shift, np.cumsum(sizes, dtype=np.int32)


@dataclass(frozen=True)
class WordCounts:
    """The words seen, and classes x words of how often."""

    vocabulary: Vocabulary
    spellings: Spellings
    counts: Array

    additive = ("counts",)

    @classmethod
    def of(cls, tokens: Tokens, labels: Labels) -> WordCounts:
        """Summarise some documents."""
        vocabulary = Vocabulary.of(tokens.hashes)
        bags = word_bags(tokens, vocabulary)
        spellings = tokens.spellings.taken(_an_occurrence(bags.items, len(vocabulary)))
        return cls(vocabulary, spellings, bags.totals(labels, len(vocabulary)))

    def merged(self, other: WordCounts) -> WordCounts:
        """The counts of both sets of documents."""
        vocabulary = Vocabulary.of(self.vocabulary.hashes, other.vocabulary.hashes)
        ours, theirs = (vocabulary.positions(side.vocabulary.hashes) for side in (self, other))
        counts = np.zeros((len(self.counts), len(vocabulary)))
        for total, our_counts, their_counts in zip(counts, self.counts, other.counts, strict=True):
            total[ours] = our_counts
            total[theirs] += their_counts
        source = _an_occurrence(np.append(ours, theirs), len(vocabulary))
        return WordCounts(vocabulary, self.spellings.followed_by(other.spellings).taken(source), counts)

    def check(self, n_classes: int) -> None:
        """Raise ValueError unless each word has counts, and a spelling in Unicode characters."""
        self.vocabulary.check()
        checks.counts(self.counts, n_classes, len(self.vocabulary))
        characters, bounds = self.spellings.characters, self.spellings.bounds
        checks.indices(characters, np.uint32, 0x110000, characters.size)
        require(not ((characters >= 0xD800) & (characters < 0xE000)).any(), "characters")
        checks.indices(bounds, np.int64, characters.size + 1, len(self.vocabulary) + 1)
        require((np.diff(bounds) >= 0).all(), "order")

    def among_classes(self, positions: Array, n_classes: int) -> WordCounts:
        """The same counts in a longer or reordered list of classes."""
        return replace(self, counts=among_classes(self.counts, positions, n_classes))


def word_bags(tokens: Tokens, vocabulary: Vocabulary) -> Bags:
    """One entry per word in order. All unknown words are the item after the vocabulary's last."""
    return Bags(tokens.bounds, vocabulary.positions(tokens.hashes), np.ones(len(tokens.hashes)))


def _an_occurrence(items: Array, n_items: int) -> Array:
    """For each item, an index in `items` where it is."""
    occurrence = np.empty(n_items, np.int64)
    occurrence[items] = np.arange(len(items))
    return occurrence


@kernel
def _find(known: Array, shift: np.uint64, buckets: Array, hashes: Array, positions: Array) -> None:
    for i in range(len(hashes)):
        bucket = np.int64(hashes[i] >> shift)
        position = len(known)
        for j in range(buckets[bucket], buckets[bucket + 1]):
            if known[j] == hashes[i]:
                position = j
                break
        positions[i] = position
