"""Polars and pandas frames as tables."""

import datetime
import numbers
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.tables.adapters.arrays import floats
from minrisk.tables.table import Names, Table
from minrisk.tables.values.categories import Categories, categories_of_numbers, code_column, time_as_category
from minrisk.tables.values.equality import in_utc
from minrisk.tables.values.stored import require_threads, without_nan

_MOST_COLUMNS_WITHOUT_THREADS = 200


class PolarsTable(Table):
    """A Polars DataFrame."""

    def is_numeric(self) -> Array:
        return np.array([dtype.is_numeric() for dtype in self.data.dtypes], bool)

    def empty_columns(self) -> list[str]:
        columns = zip(self.names, map(without_nan, self.data.get_columns()), strict=True)
        return [name for name, column in columns if column.null_count() == self.n_rows]

    def _rows(self, which: slice | Array) -> Any:
        if isinstance(which, slice):
            return self.data[which]
        if 0 < len(self.names) <= _MOST_COLUMNS_WITHOUT_THREADS:  # which a forked process lacks
            rows = pl.Series(np.flatnonzero(which) if which.dtype == bool else which, dtype=pl.UInt32)
            return pl.DataFrame([column.gather(rows) for column in self.data.get_columns()])
        require_threads()
        return self.data[which]

    def _columns(self, indices: list[int]) -> Any:
        return pl.DataFrame([self.data.to_series(j) for j in indices], height=self.n_rows)

    def _column(self, index: int) -> pl.Series:
        column = self.data.to_series(index)
        if column.dtype.is_nested() or column.dtype == pl.Binary:
            raise InputError(f"Column '{column.name}' holds {column.dtype} values. Set its kind to ignore.")
        return without_nan(column)

    def _numbers(self, names: Names) -> Array:
        columns = self.data.get_columns()
        chosen = [columns[index] for index in self.indices(names)]
        if not all(column.dtype.is_float() or column.dtype.is_integer() for column in chosen):
            return super()._numbers(names)
        values = np.empty((self.n_rows, len(names)), order="F")
        for j, column in enumerate(chosen):
            values[:, j] = column.to_numpy()
        return values


class PandasTable(Table):
    """A pandas DataFrame."""

    def is_numeric(self) -> Array:
        return np.array([dtype.kind in "iuf" for dtype in self.data.dtypes], bool)

    def empty_columns(self) -> list[str]:
        return [self.names[j] for j in np.flatnonzero(self.data.isna().to_numpy().all(axis=0))]

    def _rows(self, which: slice | Array) -> Any:
        return self.data.iloc[which]

    def _columns(self, indices: list[int]) -> Any:
        return self.data.iloc[:, indices]

    def _column(self, index: int) -> pl.Series:
        column = self.data.iloc[:, index]
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
            return pl.Series(column.to_numpy(), nan_to_null=True)
        if getattr(column.dtype, "storage", None) == "pyarrow":
            return pl.Series(column)
        if column.dtype.kind == "M":
            return pl.Series(column.to_numpy("datetime64[us]"))
        if column.dtype.kind == "m":
            return pl.Series(column.to_numpy("timedelta64[us]"))
        return column_of_values(column.astype(object).to_numpy(object, na_value=None))

    def _numbers(self, names: Names) -> Array:
        frame = self._selected(names)
        if all(dtype.kind in "biuf" for dtype in set(frame.dtypes)):
            values = frame.to_numpy()
            return floats(frame.to_numpy(float, na_value=np.nan) if values.dtype == object else values)
        return super()._numbers(names)

    def _categories(self, names: Names) -> Categories:
        frame = self._selected(names)
        if all(isinstance(dtype, np.dtype) and dtype.kind == "i" for dtype in set(frame.dtypes)) and names:
            return categories_of_numbers(frame.to_numpy())
        codes, levels = np.empty((len(names), self.n_rows), np.int32), []
        for name, (_, column), row in zip(names, frame.items(), codes, strict=True):
            if column.dtype.kind in "mM":
                levels.append(code_column(self.column(name), row))
                continue
            positions, values = column.array.factorize()
            np.add(positions, 1, out=row, casting="unsafe")
            levels.append([None, *map(_category, values.tolist())])
        return Categories(codes, levels)

    def _selected(self, names: Names) -> Any:
        return self.data if names == self.names else self.data.iloc[:, self.indices(names)]


def column_of_values(values: Sequence[Any] | Array) -> pl.Series:
    """Python objects as a typed column. Numbers mixed with words keep their own types."""
    cells = values.tolist() if isinstance(values, np.ndarray) and values.dtype == object else list(values)
    if not (types := set(map(type, cells)) - {type(None)}) <= {str, int, bool}:
        cells = list(map(_cell, cells))
        types = set(map(type, cells)) - {type(None)}
    if types == {int, float}:
        return pl.Series(cells, dtype=pl.Float64)
    if types == {int} and max(map(abs, filter(None, cells)), default=0) >= 2**63:
        return pl.Series([cell if cell is None else str(cell) for cell in cells])
    return pl.Series(cells, dtype=None if len(types) < 2 else pl.Object)


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of several tables with the same columns, as one."""
    names = tables[0].names
    require_threads()
    positions = np.concatenate([np.asarray(table.positions, np.int64) for table in tables])
    if all(isinstance(table, PolarsTable) and table.data.schema == tables[0].data.schema for table in tables):
        frame = pl.concat([table.data for table in tables])
    else:
        frame = pl.DataFrame([_joined([table.column(name) for table in tables]) for name in names])
    whole = PolarsTable(frame, names, positions)
    whole.readings, whole.declared = tables[0].readings, tables[0].declared
    return whole


def _joined(columns: list[pl.Series]) -> pl.Series:
    if any(column.dtype == pl.Object for column in columns):
        return column_of_values([cell for column in columns for cell in column]).alias(columns[0].name)
    return pl.concat([column.to_frame() for column in columns], how="vertical_relaxed").to_series()


def _cell(value: Any) -> Any:
    """None, a bool, an int, a float, a string or a time."""
    if value is None or type(value) is str:
        return value
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        return _cell(value.item())
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, datetime.datetime):
        return in_utc(value)
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return int(value)
    if isinstance(value, int | datetime.date | datetime.timedelta):
        return value
    if isinstance(value, numbers.Real | Decimal):
        return None if value != value else float(value)
    return str(value)


def _category(value: Any) -> Any:
    if type(value) is str:
        return value
    cell = _cell(value)
    if hasattr(cell, "to_pytimedelta"):
        cell = cell.to_pytimedelta()
    return time_as_category(cell) if isinstance(cell, datetime.date | datetime.timedelta) else cell
