"""How alike rows are, measured by how seldom their columns would agree so well by chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.bags import Bags
from minrisk.tables.schema import Schema
from minrisk.tables.table import Table
from minrisk.tables.text.tokens import Tokeniser, hash_runs, tokenised_blocks

_MOST_COLUMNS = 64
_SKETCHES = 8
_NATS_OF_AN_ITEM = 4.0  # about what a word adds to a text that is known up to there
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Likeness:
    """`keys` are hashes, equal for equal rows in any process. `log_chances` is the log-probability of each
    row if its columns were independent.

    `places` and `masses` are columns x rows. A value's mass is its share of the rows. A number's place is its
    rank as a share, and other values lie at least 1 apart. A random row comes as near to a value as the
    distance d with chance min(1, 2 d + mass).
    """

    keys: Array
    log_chances: Array
    places: Array
    masses: Array

    @classmethod
    def of(cls, table: Table, schema: Schema, weights: Array) -> Likeness:
        """Of the columns that a model reads. Of very many, some stand for all but in the keys."""
        shares, keys = weights / weights.sum(), np.zeros(table.n_rows, np.uint64)
        worded, texts = schema.of_kind("categorical"), schema.of_kind("text")
        bagged = schema.used if table.is_sparse else schema.of_kind("multinomial")
        numeric = tuple(sorted(set(schema.used).difference(worded, texts, bagged)))
        step = 1 + (len(numeric) + len(worded) - 1) // _MOST_COLUMNS
        compared = []
        for j, values in enumerate(table.numbers(numeric).T if numeric else ()):
            keys = mixed(keys, np.where(np.isnan(values), np.inf, values + 0.0).astype(float).view(np.uint64))
            compared += [_ranked(values, shares)] if j % step == 0 else []
        for j, (codes, levels) in enumerate(zip(*table.categories(tuple(sorted(worded))), strict=True)):
            keys = mixed(keys, np.array([crc32(ascii(level).encode()) for level in levels], np.uint64)[codes])
            compared += [(codes, np.bincount(codes, shares)[codes])] if j % step == 0 else []
        log_chances = sum((np.log(masses) for _, masses in compared), np.zeros(table.n_rows))
        for bounds, items in _bags(table, texts, bagged):
            keys = mixed(keys, hash_runs(items, bounds[:-1], bounds[1:]))
            log_chances -= _NATS_OF_AN_ITEM * np.diff(bounds)
            compared += _sketches(bounds, items, shares)
        both = np.array(compared, np.float32).reshape(-1, 2, table.n_rows)
        return cls(keys, log_chances, both[:, 0].copy(), both[:, 1].copy())

    @classmethod
    def of_strangers(cls, n_rows: int) -> Likeness:
        """Of rows that have nothing in common."""
        nothing = np.empty((0, n_rows), np.float32)
        return cls(np.arange(n_rows, dtype=np.uint64) * _ODD, np.full(n_rows, -100.0), nothing, nothing)

    def with_amounts(self, amounts: Array | None, weights: Array) -> Likeness:
        """Equal rows have equal amounts too, which are as surprising as any cell."""
        if amounts is None:
            return self
        log_chances = self.log_chances + np.log(_ranked(amounts, weights / weights.sum())[1])
        return Likeness(mixed(self.keys, amounts.view(np.uint64)), log_chances, self.places, self.masses)

    def rows(self, which: Array) -> Likeness:
        """Some of the rows."""
        places, masses = (values.take(which, axis=1) for values in (self.places, self.masses))
        return Likeness(self.keys[which], self.log_chances[which], places, masses)

    def chances_from(self, row: int) -> Array:
        """For each row, the chance that a random row is as near to this one in every column."""
        chances = np.ones(len(self.keys))
        _multiply_chances(self.places, self.masses, row, chances)
        return chances


def mixed(keys: Array, values: Array) -> Array:
    """Hashes that take in one more uint64 each."""
    keys = (keys ^ values) * _ODD + _ODD
    return keys ^ (keys >> np.uint64(29))


def _ranked(values: Array, shares: Array) -> tuple[Array, Array]:
    codes = np.unique(values, return_inverse=True)[1]
    masses = np.bincount(codes, shares)
    return np.where(np.isnan(values), -1, (np.cumsum(masses) - masses / 2)[codes]), masses[codes]


def _bags(table: Table, texts: tuple[str, ...], counted: tuple[str, ...]) -> Iterator[tuple[Array, Array]]:
    """The bounds and hashed items of each text column's pairs of words, and of the columns of counts."""
    for name in sorted(texts):
        blocks = [(np.diff(t.bounds), t.hashes) for _, t in tokenised_blocks(table.texts(name), Tokeniser())]
        sizes, words = map(np.concatenate, zip(*blocks, strict=True))
        bounds, before = np.append(0, np.cumsum(sizes)), np.roll(words, 1) * _ODD
        before[bounds[:-1][sizes > 0]] = 0
        yield bounds, mixed(before, words)
    if counted:
        bags = Bags.of(table.counts(counted, may_be_missing=True))
        amounts = bags.amounts.astype(float).view(np.uint64)
        yield bags.bounds.astype(np.int64), mixed(bags.items.astype(np.uint64) * _ODD, amounts)


def _sketches(bounds: Array, items: Array, shares: Array) -> Iterator[tuple[Array, Array]]:
    """Columns in which two bags agree about as often as they share items: their least under some hash."""
    is_filled = np.diff(bounds) > 0
    for _ in range(_SKETCHES):
        items, least = mixed(items, np.uint64(1)), np.zeros(len(shares), np.uint64)  # type: ignore[arg-type]
        least[is_filled] = np.minimum.reduceat(items, bounds[:-1][is_filled])
        codes = np.unique(least, return_inverse=True)[1]
        yield codes, np.bincount(codes, shares)[codes]


@kernel
def _multiply_chances(places: Array, masses: Array, row: int, chances: Array) -> None:
    for j in range(len(places)):
        place, mass = places[j, row], masses[j, row]
        for i in range(len(chances)):
            chance = 2 * abs(places[j, i] - place) + mass
            chances[i] *= chance if chance < 1 else 1
