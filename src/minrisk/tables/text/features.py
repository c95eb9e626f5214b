"""The features of documents and of rows of counts: hashed, so that no dictionary has to be planned."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.tables.text.tokens import DIGIT, LOWER, PUNCTUATION, SINGLE, Tokeniser, Tokens, hash_runs

PHRASES = ("words", "word pairs", "word triples")
WORD_FORMS = ("stems", "word pieces", "word shapes")
LENGTH = "length"


@dataclass(frozen=True)
class Features:
    """One kind of feature in some rows. Row i has the entries from `bounds[i]` up to `bounds[i + 1]`.

    An entry comes from the units (words, or cells of a table) from `starts` up to `ends`. Its count is how
    much of the feature the row has. A feature may recur in a row: only its first entry `is_first`.
    """

    bounds: Array
    hashes: Array
    counts: Array
    is_first: Array
    starts: Array
    ends: Array

    @classmethod
    def counted(cls, bounds: Array, hashes: Array, starts: Array, ends: Array) -> Features:
        """From each occurrence of a feature."""
        firsts, longest = np.empty(len(hashes), np.int64), int(np.diff(bounds).max(initial=0))
        _find_firsts(bounds, hashes, np.full(4 << longest.bit_length(), -1), firsts)
        counts = np.bincount(firsts).astype(np.float64)[firsts]
        return cls(bounds, hashes, counts, firsts == np.arange(len(hashes)), starts, ends)

    def where(self, kept: Array) -> Features:
        """Only some of the entries."""
        at = np.flatnonzero(kept)
        entries = self.hashes, self.counts, self.is_first, self.starts, self.ends
        return Features(np.searchsorted(at, self.bounds), *(values[at] for values in entries))

    @cached_property
    def rows(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @cached_property
    def amounts(self) -> Array:
        """sqrt(count / the row's total): a repeat says less than news, and each row is a unit vector."""
        return np.sqrt(self.counts / self.row_totals(self.counts))

    @cached_property
    def first_amounts(self) -> Array:
        """The amounts, with 0 where a feature recurs."""
        return self.amounts * self.is_first

    def row_totals(self, values: Array) -> Array:
        """For each entry, the sum of `values` over the distinct features of its row."""
        return np.bincount(self.rows, values * self.is_first)[self.rows]


def text_features(tokens: Tokens, rules: Tokeniser) -> dict[str, Features]:
    """Every kind of feature of some documents. Each kind in `PHRASES` has one entry per word."""
    features = {kind: _phrases(tokens, tokens.hashes, n) for n, kind in enumerate(PHRASES, start=1)}
    forms = _stems(tokens, rules.stem), _pieces(tokens, rules.piece), _shapes(tokens, rules.longest_number)
    others = zip(WORD_FORMS, forms, strict=True)
    features |= {kind: found.where(found.is_first) for kind, found in others}
    return features | {LENGTH: lengths(tokens.bounds)}


def words_and_pairs(tokens: Tokens) -> Features:
    """Both as one kind."""
    ends = np.repeat(np.arange(len(tokens.hashes)) + 1, 2)
    starts = ends - np.tile([1, 2], len(tokens.hashes))
    starts = np.maximum(starts, np.repeat(tokens.bounds[:-1], 2 * np.diff(tokens.bounds)))
    return Features.counted(2 * tokens.bounds, hash_runs(tokens.hashes, starts, ends), starts, ends)


def single_features(bounds: Array, codes: Array, counts: Array) -> Features:
    """One entry for each unit, which is known by a whole number such as its column."""
    units = np.arange(len(codes))
    hashes = hash_runs(codes.astype(np.uint64), units, units + 1)
    return Features(bounds, hashes, counts, np.ones(len(units), bool), units, units + 1)


def lengths(bounds: Array) -> Features:
    """One entry for each row: its number of units, in steps of half a doubling."""
    sizes = np.diff(bounds)
    steps = np.floor(2 * np.log2(1 + sizes)).astype(np.int64)
    found = single_features(np.arange(len(bounds)), steps, np.ones(len(sizes)))
    return replace(found, starts=bounds[:-1], ends=bounds[1:])


def _phrases(tokens: Tokens, values: Array, n_words: int) -> Features:
    """The run of `values` that ends at each word: shorter at the start of a document, which marks it."""
    ends = np.arange(len(values)) + 1
    starts = np.maximum(ends - n_words, np.repeat(tokens.bounds[:-1], np.diff(tokens.bounds)))
    return Features.counted(tokens.bounds, hash_runs(values, starts, ends), starts, ends)


def _stems(tokens: Tokens, size: int) -> Features:
    """The first few characters of each word."""
    characters, bounds = tokens.spellings.characters, tokens.spellings.bounds
    hashes = hash_runs(characters, bounds[:-1], np.minimum(bounds[:-1] + size, bounds[1:]))
    words = np.arange(len(hashes))
    return Features.counted(tokens.bounds, hashes, words, words + 1)


def _pieces(tokens: Tokens, size: int) -> Features:
    """Runs of a few characters within each word, counting a space at either end."""
    bounds = tokens.spellings.bounds
    spaced = np.insert(tokens.spellings.characters, bounds, ord(" "))
    n_pieces = np.maximum(np.diff(bounds) + 3 - size, 0)
    before, words = np.append(0, np.cumsum(n_pieces)), np.repeat(np.arange(len(n_pieces)), n_pieces)
    starts = (bounds + np.arange(len(bounds)) - before)[words] + np.arange(len(words))
    hashes = hash_runs(spaced, starts, starts + size)
    return Features.counted(before[tokens.bounds], hashes, words, words + 1)


def _shapes(tokens: Tokens, longest_number: int) -> Features:
    """Pairs of patterns of capitals, lengths of numbers or punctuation marks, unless both words are plain."""
    digits = np.minimum(np.diff(tokens.spellings.bounds), longest_number) * (tokens.shapes & DIGIT > 0)
    shapes = (tokens.shapes + 256 * digits).astype(np.uint64)
    pairs = _phrases(tokens, np.where(tokens.shapes == PUNCTUATION, tokens.hashes, shapes), 2)
    is_plain = (tokens.shapes == LOWER) | (tokens.shapes == SINGLE)
    return pairs.where(~(is_plain & is_plain[pairs.starts]))


@kernel
def _find_firsts(bounds: Array, hashes: Array, slots: Array, firsts: Array) -> None:
    """`slots` is a hash table of entries, in which those of earlier rows count as free."""
    last = len(slots) - 1
    for row in range(len(bounds) - 1):
        for i in range(bounds[row], bounds[row + 1]):
            slot = np.int64(hashes[i] >> np.uint64(24)) & last
            while slots[slot] >= bounds[row] and hashes[slots[slot]] != hashes[i]:
                slot = (slot + 1) & last
            if slots[slot] < bounds[row]:
                slots[slot] = i
            firsts[i] = slots[slot]
