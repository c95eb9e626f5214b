"""Tables with some values taken out or filled in."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.tables.adapters.frames import PandasTable, PolarsTable
from minrisk.tables.adapters.record import RecordTable
from minrisk.tables.schema import Schema
from minrisk.tables.table import Names, Table
from minrisk.tables.values.categories import Categories
from minrisk.tables.values.equality import Matcher


class Filling(NamedTuple):
    """Row i gets `values[cells[i]]` where `is_filled[i]`. Numbers are an array, and categories a list."""

    values: Any
    cells: Array
    is_filled: Array


class CompletedTable(Table):
    """Row i is row `data[i]` of a block, with `fillings` by column. The block is parsed only once."""

    def __init__(self, block: Table, rows: Array, fillings: dict[str, Filling]) -> None:
        super().__init__(rows, block.names, np.asarray(block.positions)[rows])
        self.block, self.fillings, self.readings = block, fillings, block.readings

    def is_numeric(self) -> Array:
        return self.block.is_numeric()

    def empty_columns(self) -> list[str]:
        return [name for name in self.block.empty_columns() if name not in self.fillings]

    def rows(self, which: slice | Array) -> CompletedTable:
        fillings = {name: Filling(v, c[which], f[which]) for name, (v, c, f) in self.fillings.items()}
        return CompletedTable(self.block, self._rows(which), fillings)

    def unchecked_numbers(self, names: Names) -> Array:
        parsed = self.block.derived(("parsed", names), lambda: self.block.unchecked_numbers(names))
        values = parsed.T.astype(float, copy=False).take(self.data, axis=1)
        for own, name in zip(values, names, strict=True):
            if filling := self.fillings.get(name):
                np.copyto(own, filling.values.take(filling.cells), where=filling.is_filled)
        return values.T

    def _read_categories(self, names: Names) -> Categories:
        codes, levels = self.block.categories(names)
        codes, levels = codes.take(self.data, axis=1), list(levels)
        for j, name in enumerate(names):
            if filling := self.fillings.get(name):
                places = (filling.cells.astype(np.int32) + len(levels[j]) - 1) * (filling.cells > 0)
                np.copyto(codes[j], places, where=filling.is_filled)
                levels[j] = [*levels[j], *filling.values[1:]]
        return Categories(codes, levels)

    def _rows(self, which: slice | Array) -> Array:
        return self.data[which]

    def _column(self, index: int) -> pl.Series:
        return self.block.column(self.names[index]).gather(self.data)


def blanked(table: Table, names: Names) -> Table:
    """With nothing in these columns. Any that the table lacks are added."""
    wider = table.names + tuple(name for name in names if name not in table.names)
    if isinstance(table, RecordTable):
        return RecordTable(dict(zip(table.names, table.data, strict=True)) | dict.fromkeys(names))
    if isinstance(table, PandasTable):
        data = table.data.set_axis(table.names, axis=1).assign(**dict.fromkeys(names, np.nan))
    elif isinstance(table, PolarsTable):
        gaps = pl.Series([None], dtype=pl.Float64).new_from_index(0, table.n_rows)
        columns = dict(zip(table.names, table.data.get_columns(), strict=True)) | dict.fromkeys(names, gaps)
        data = pl.DataFrame(columns)
    else:
        data = np.where(np.isin(table.names, names), np.nan, table.data)
    return table._having(data, wider, table.positions)


def gaps_of(table: Table, name: str, kind: str) -> Array:
    """For each row, whether the value in a column of this kind is missing."""
    if kind == "text":
        return table.texts(name).is_null().to_numpy()
    if kind == "categorical":
        return missing_categories(table, (name,))[0]
    return np.isnan(table.numbers((name,))[:, 0])


def missing_categories(table: Table, names: Names) -> Array:
    """Columns x rows: whether the value is missing. A record gives even a gap the code 1."""
    codes, levels = table.categories(names)
    if table.n_rows == 1:
        return np.array([[own[code] is None] for own, code in zip(levels, codes[:, 0].tolist(), strict=True)])
    return codes == 0


def with_columns(table: Table, names: Names, schema: Schema) -> Table:
    """With empty columns for those of `names` that a table of named columns lacks."""
    is_named = table.is_named and (schema.is_named or set(schema.used) <= {*table.names, *names})
    absent = tuple(name for name in names if name not in table.names and Matcher(table.names)(name) < 0)
    return blanked(table, absent) if absent and is_named else table
