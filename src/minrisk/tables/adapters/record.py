"""One row, given as a dict, as a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.tables.adapters.frames import column_of_values
from minrisk.tables.table import Names, Table
from minrisk.tables.values.categories import Categories
from minrisk.tables.values.reading import Readings


class RecordTable(Table):
    """Plain numbers and strings skip the cost of building a frame, which is most of a one-row call."""

    def __init__(self, record: Mapping[Any, Any]) -> None:
        if not hasattr(record, "keys"):
            raise InputError(
                f"One row is a dict of values or a row of a pandas frame, not a {type(record).__name__}."
            )
        record = record if type(record) is dict else dict(record.items())
        self.data = list(record.values())
        self.names = tuple(record) if type(next(iter(record), "")) is str else tuple(map(str, record))
        self.n_rows, self.positions, self._derived, self._index = 1, range(1), {}, {}

    def is_numeric(self) -> Array:
        return np.array([self._column(j).dtype.is_numeric() for j in range(len(self.names))])

    def empty_columns(self) -> list[str]:
        return [name for name in self.names if self.column(name).has_nulls()]

    def renamed(self, names: Names) -> RecordTable:
        return RecordTable(dict(zip(names, self.data, strict=True)))

    def read_as(self, readings: Readings) -> RecordTable:
        if self.readings is not readings:
            self.readings, self._derived = readings, {}
        return self

    def _rows(self, which: slice | Array) -> Any:
        raise TypeError("A record has one row.")

    def _column(self, index: int) -> pl.Series:
        return column_of_values([self.data[index]])

    def _numbers(self, names: Names) -> Array:
        values = self._values(names)
        return np.array([values], float) if set(map(type, values)) <= _NUMBERS else super()._numbers(names)

    def _categories(self, names: Names) -> Categories:
        values = self._values(names)
        if not set(map(type, values)) <= _CATEGORIES:
            return super()._categories(names)
        return Categories(np.ones((len(names), 1), np.int32), [[None, value] for value in values])

    def _values(self, names: Names) -> list[Any]:
        return self.data if names == self.names else [self.data[j] for j in self.indices(names)]


_NUMBERS = {float, int, bool, type(None), np.float64, np.int64}
_CATEGORIES = {str, int, bool, type(None)}
