"""Reading stored columns as categories: a small code for each row, and the value of each code."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from minrisk.compute.jit import Array, kernel
from minrisk.compute.tiles import TILE, load_four_columns
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import Readings
from minrisk.tables.values.stored import in_microseconds, without_nan

_SMALL = 255
_SMALL_LEVELS: list[list[Any]] = [[None, *range(top)] for top in range(_SMALL + 2)]


class Categories(NamedTuple):
    """Columns x rows of int32 codes into each column's own `levels`.

    Level 0 is None, the missing value. A level need not occur.
    """

    codes: Array
    levels: list[list[Any]]

    def recoded(self, matchers: Sequence[Matcher]) -> Array:
        """Columns x rows of int32, not to be changed: what its column's matcher makes of each value."""
        translation: list[int] = []
        starts, is_same = [], True
        for levels, known in zip(self.levels, matchers, strict=True):
            starts.append(len(translation))
            translation += known.positions(levels)
            is_same = is_same and translation[starts[-1] :] == list(range(len(levels)))
        if is_same:
            return self.codes
        cells = np.empty_like(self.codes)
        _translate(self.codes, np.array(starts, np.int64), np.array(translation, np.int32), cells)
        return cells

    def read(self, names: Sequence[str], readings: Readings) -> Categories:
        """With words for missing at level 0, and the variants of a category as one level."""
        values = [readings[name].categories(levels) for name, levels in zip(names, self.levels, strict=True)]
        return self if all(map(operator.is_, values, self.levels, strict=True)) else self.renamed(values)

    def renamed(self, values: list[list[Any]]) -> Categories:
        """With another value for each level. Levels that get the same value become one."""
        levels = [list(dict.fromkeys(own)) for own in values]
        return Categories(Categories(self.codes, values).recoded(list(map(Matcher, levels))), levels)


def categories_of_columns(columns: Sequence[pl.Series], n_rows: int) -> Categories:
    """Code columns of any type."""
    codes = np.empty((len(columns), n_rows), np.int32)
    return Categories(codes, [code_column(column, row) for column, row in zip(columns, codes, strict=True)])


def categories_of_numbers(values: Array, codes: Array | None = None) -> Categories:
    """Code rows x columns of numbers. Small whole numbers, the usual codes, need no look-up."""
    codes = np.empty(values.shape[::-1], np.int32) if codes is None else codes
    highest = np.zeros(values.shape[1], np.int32)
    _code_small_numbers(values, codes, highest)
    levels = [
        _SMALL_LEVELS[top] if top <= _SMALL + 1 else _code_by_value(pl.Series(values[:, j]), codes[j])
        for j, top in enumerate(highest.tolist())
    ]
    return Categories(codes, levels)


def code_column(column: pl.Series, codes: Array) -> list[Any]:
    """Fill `codes` and return the levels."""
    if column.dtype == pl.Int64 and len(column) > TILE and not column.has_nulls():
        return categories_of_numbers(column.to_numpy()[:, None], codes[None]).levels[0]
    return _code_by_value(column, codes)


def time_as_category(time: Any) -> str | None:
    """A time in UTC, or a duration, as its level is written."""
    return None if time is None else str(time).removesuffix(" 00:00:00")


def _code_by_value(column: pl.Series, codes: Array) -> list[Any]:
    if column.dtype == pl.Object:
        known: dict[Any, int] = {None: 0}
        codes[:] = [known.setdefault(value, len(known)) for value in column]
        return list(known)
    if isinstance(column.dtype, pl.Decimal):
        column = column.cast(pl.Float64 if column.dtype.scale else pl.Int128)
    column = without_nan(column)
    # Equal 64-bit hashes are taken for equal values: among a million categories, a clash has odds of 3e-8.
    first_rows = np.empty(len(column), np.int64)
    n_levels = _code_hashes(column.hash().to_numpy(), codes, first_rows)
    distinct = column.gather(first_rows[:n_levels])
    if column.dtype.is_temporal():
        levels = list(map(time_as_category, in_microseconds(distinct).to_list()))
    else:
        levels = distinct.to_list()
    if column.has_nulls():
        codes[codes == levels.index(None) + 1] = 0
    return [None, *levels]


@kernel
def _translate(codes: Array, starts: Array, translation: Array, cells: Array) -> None:
    for j in range(len(codes)):
        own = translation[starts[j] :]
        for i in range(codes.shape[1]):
            cells[j, i] = own[np.uint32(codes[j, i])]


@kernel
def _code_small_numbers(values: Array, codes: Array, highest: Array) -> None:
    """Code v as v + 1. A column with any other value gets a `highest` code above the small ones."""
    tile = np.empty((4, TILE))
    for start in range(0, len(values), TILE):
        for j in range(values.shape[1]):
            if j % 4 == 0:
                load_four_columns(values, start, j, tile)
            top, row, column = highest[j], codes[j, start:], tile[j % 4]
            for i in range(min(TILE, len(row))):
                bounded = column[i] if column[i] > 0 else 0.0
                whole = np.int32(bounded if bounded < _SMALL else _SMALL)
                code = np.int32(whole + 1 if whole == column[i] else 0 if np.isnan(column[i]) else _SMALL + 2)
                row[i] = code
                top = code if code > top else top
            highest[j] = top


@kernel
def _code_hashes(hashes: Array, codes: Array, first_rows: Array) -> int:
    """Number the distinct hashes from 1, in order of appearance, with an open-addressed table."""
    size = 1024
    while size < 2 * len(hashes):
        size *= 2
    slots = np.zeros(size, np.int32)
    seen = np.empty(len(hashes) + 1, np.uint64)
    count = 0
    for i in range(len(hashes)):
        slot = np.int64(hashes[i] >> np.uint64(20)) & (size - 1)
        while slots[slot] and seen[slots[slot]] != hashes[i]:
            slot = (slot + 1) & (size - 1)
        if not slots[slot]:
            first_rows[count] = i
            count += 1
            slots[slot], seen[count] = count, hashes[i]
        codes[i] = slots[slot]
    return count
