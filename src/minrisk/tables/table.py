"""One interface to every kind of table. Terms ask it for the columns they need, as arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Self

import numpy as np
import polars as pl

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import blocks
from minrisk.errors import InputError
from minrisk.tables.values.categories import Categories, categories_of_columns
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.inference import type_shown
from minrisk.tables.values.parsing import MisfitError, parse_column
from minrisk.tables.values.reading import MEASURED, UNREAD, WORDED, Reading, Readings
from minrisk.tables.values.stored import (
    as_floats,
    as_text,
    numbers_and_text,
    require_threads,
    stored_type,
    without_words,
)

Names = tuple[str, ...]

BLOCK_CELLS = 1 << 21
BLOCK_ROWS = 1 << 16
LARGEST_FLOAT = float(np.finfo(float).max)


class Table(ABC):
    """Rows with named columns. Nothing is copied until asked for, so ask block by block.

    `positions` says where each row stood in the user's table, for messages. `readings` say what the cells
    mean, and `declared` has the columns that are stored as categories.
    """

    is_named = True
    is_sparse = False
    readings = UNREAD
    declared: frozenset[str] = frozenset()

    def __init__(self, data: Any, names: Names, positions: range | Array | None = None) -> None:
        self.data = data
        self.names = names
        self.n_rows: int = data.shape[0]
        self.positions = range(self.n_rows) if positions is None else positions
        self._derived: dict[Hashable, Any] = {}
        self._index: dict[str, int] = {}

    @abstractmethod
    def _rows(self, which: slice | Array) -> Any:
        """Some rows of `data`."""

    def _columns(self, indices: list[int]) -> Any:
        """Some columns of `data`."""
        return self.data[:, indices]

    @abstractmethod
    def _column(self, index: int) -> pl.Series:
        """One column of `data`."""

    @abstractmethod
    def is_numeric(self) -> Array:
        """For each column, whether it is stored as numbers."""

    @abstractmethod
    def empty_columns(self) -> list[str]:
        """The columns that have no value in any row."""

    def rows(self, which: slice | Array) -> Self:
        """A block of rows, or the rows at some indices."""
        if isinstance(which, slice) and which == slice(0, self.n_rows):
            return self._having(self.data, self.names, self.positions)
        if isinstance(self.positions, range) and not isinstance(which, slice):
            return self._having(self._rows(which), self.names, self.positions.start + which)
        positions: Any = self.positions
        return self._having(self._rows(which), self.names, positions[which])

    def blocks(self) -> list[slice]:
        """Slices of rows small enough to copy."""
        return blocks(self.n_rows, min(BLOCK_ROWS, max(64, BLOCK_CELLS // max(1, len(self.names)))))

    def renamed(self, names: Names) -> Self:
        """The same columns under other names."""
        return self._having(self.data, names, self.positions)

    def is_plain(self, readings: Readings) -> bool:
        """Whether these readings are sure to change nothing."""
        return False

    def read_as(self, readings: Readings) -> Self:
        """The same cells under a model's readings, unless a file's reader has made values of them already."""
        if self.readings is readings or self.readings.applied:
            return self
        table = self._having(self.data, self.names, self.positions)
        table.readings = readings
        return table

    def select(self, names: Names) -> Self:
        """Some of the columns."""
        return self._having(self._columns(self.indices(names)), names, self.positions)

    def starting_at(self, first_row: int) -> Self:
        """The same rows as a batch of a longer table."""
        return self._having(self.data, self.names, range(first_row, first_row + self.n_rows))

    def column(self, name: str) -> pl.Series:
        """One column as it is stored, with null for missing."""
        return self._column(self.indices([name])[0]).alias(name)

    def numbers(self, names: Names) -> Array:
        """Rows x columns of float32 or float64, in any layout and perhaps read-only. NaN is missing."""
        values = self.unchecked_numbers(names)
        self.refuse_infinity(names, values)
        return values

    def unchecked_numbers(self, names: Names) -> Array:
        """`numbers`, for a caller whose result shows any infinity, and who then calls `refuse_infinity`."""
        return self._numbers(names) if self.readings.take_any_number(names) else Table._numbers(self, names)

    def refuse_infinity(self, names: Names, values: Array) -> None:
        """Raise for the first infinite one of these columns' numbers, if there is any."""
        if has_misfit(values, -LARGEST_FLOAT, may_be_missing=True):
            self.refuse(names, np.isinf(values), "is infinite. Give a number, or leave the cell empty.")

    def counts(self, names: Names, may_be_missing: bool = False) -> Any:
        """Rows x columns of checked counts: a SciPy CSR array if the table is sparse, else as `numbers`."""
        values = self.unchecked_numbers(names)
        if has_misfit(values, 0.0, may_be_missing):
            is_bad = np.isinf(values) | (values < 0 if may_be_missing else ~(values >= 0))
            self.refuse(names, is_bad, NOT_A_COUNT)
        return values

    def categories(self, names: Names) -> Categories:
        """The columns as categories."""
        return self.derived(("categories", names), lambda: self._read_categories(names))

    def texts(self, name: str) -> pl.Series:
        """One column as strings, null where missing."""
        texts = as_text(self.column(name))
        words = () if self.readings.applied else self.readings[name].missing_categories
        return without_words(texts, words) if words else texts

    def conventions(self) -> Conventions:
        """What the strings of these rows show about decimal marks and dates."""

        def strings() -> list[pl.DataFrame]:
            names = (
                name for name, is_numeric in zip(self.names, self.is_numeric(), strict=True) if not is_numeric
            )
            columns = [self._strings(name) for name in names if self.readings[name].type not in WORDED]
            return [pl.DataFrame(columns)]

        return Conventions(cache(strings))

    def derived[Derived](self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Compute something from these rows once, such as bins or tokens that several terms share."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]

    def indices(self, names: Sequence[str]) -> list[int]:
        """Where these columns are."""
        if not self._index:
            self._index = {name: j for j, name in enumerate(self.names)}
        return [self._index[name] for name in names]

    def row_name(self, row: int) -> str:
        """A row for a message, as both Python and a spreadsheet's user would count."""
        return f"data row {self.positions[row] + 1} (index {self.positions[row]})"

    def refuse(self, names: Names, is_bad: Array, complaint: str) -> None:
        """Raise for the first cell marked in rows x columns."""
        row, column = np.argwhere(is_bad)[0]
        raise InputError(f"The value in column '{names[column]}', {self.row_name(row)}, {complaint}")

    def _numbers(self, names: Names) -> Array:
        values, conventions = np.empty((self.n_rows, len(names)), order="F"), self.conventions()
        for j, name in enumerate(names):
            values[:, j] = as_floats(self._values_of(self.column(name), conventions))
        return values

    def _values_of(self, cells: pl.Series, conventions: Conventions) -> pl.Series:
        reading = Reading() if self.readings.applied else self.readings[cells.name]
        if (stored := stored_type(cells.dtype)) in (None, "category"):
            if cells.null_count() == len(cells):
                return pl.Series([None] * len(cells), dtype=pl.Float64)
            require_threads()
        if reading.type not in MEASURED:
            shown = (
                stored
                if stored in (*MEASURED, "boolean")
                else type_shown(cells, replace(reading, type=None), conventions)
            )
            reading = replace(reading, type=shown)
        try:
            return parse_column(cells, reading, conventions)
        except MisfitError as misfit:
            row = misfit.marked.arg_true()[0]
            raise InputError(
                f"Column '{cells.name}', {self.row_name(row)}: {str(cells[row])[:60]!r} {misfit.fault} "
                f"{misfit.by_hand or misfit.by_flag}"
            ) from None

    def _strings(self, name: str) -> pl.Series:
        return numbers_and_text(self.column(name))[1]

    def _read_categories(self, names: Names) -> Categories:
        stored = self._categories(names)
        return (
            stored if self.readings.applied or self.readings is UNREAD else stored.read(names, self.readings)
        )

    def _categories(self, names: Names) -> Categories:
        return categories_of_columns([self.column(name) for name in names], self.n_rows)

    def _having(self, data: Any, names: Names, positions: range | Array) -> Self:
        table = object.__new__(type(self))
        vars(table).update(vars(self))
        Table.__init__(table, data, names, positions)
        return table


NOT_A_COUNT = (
    "is not a count: it is negative, infinite or missing (NaN). Mend it, or give the column another kind."
)


def has_misfit(values: Array, lowest: float, may_be_missing: bool) -> bool:
    """Whether a value is below `lowest` or infinite, or is NaN where none may be."""
    if not values.flags.forc and values.strides[0] == values.itemsize:  # some rows of a column-major array
        return any(has_misfit(column, lowest, may_be_missing) for column in values.T)
    return _has_misfit(values.ravel("K"), lowest, may_be_missing)


@kernel
def _has_misfit(values: Array, lowest: float, may_be_missing: bool) -> bool:
    count = 0
    for i in range(len(values)):
        value = values[i]
        count += (value < lowest) | (value > LARGEST_FLOAT) | ((value != value) & (not may_be_missing))
    return count > 0
