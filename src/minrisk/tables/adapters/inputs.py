"""Whatever the user passes as X, as a `Table`."""

import re
import sys
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.tables.adapters.alignment import require_fixed_order
from minrisk.tables.adapters.arrays import ArrayTable, SparseTable, default_names
from minrisk.tables.adapters.frames import PandasTable, PolarsTable, column_of_values
from minrisk.tables.table import Table

# What pandas calls an unnamed index when it stores one.
STORED_INDEX = re.compile(r"__index_level_\d+__")


def as_table(data: Any) -> Table:
    """Wrap a pandas, Polars or Arrow table, an array, a sparse matrix, a dict of columns or texts."""
    if type(data) is np.ndarray:
        return _array_table(data)
    if isinstance(data, Table):
        return data
    if hasattr(type(data), "__dask_graph__"):
        raise InputError(
            "Only fit, predict_proba, decide and estimate_priors take a Dask collection. Pass X.compute()."
        )
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return _polars_table(data)
    if (pandas := sys.modules.get("pandas")) and isinstance(data, pandas.DataFrame):
        return _pandas_table(data)
    if (sparse := sys.modules.get("scipy.sparse")) and sparse.issparse(data):
        return _sparse_table(sparse.csr_array(data))
    if hasattr(data, "column_names") and hasattr(data, "__arrow_c_stream__"):
        return _arrow_table(data)
    if isinstance(data, Mapping):
        return _table_of_columns(data)
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return _table_of_columns({name: [row.get(name) for row in data] for name in names})
    if isinstance(data, np.ma.MaskedArray):
        return _array_table(np.ma.filled(data.astype(float), np.nan))
    if isinstance(data, pl.Series) and data.dtype == pl.String:
        return _unnamed([data])
    # As objects, a list's numbers stay numbers beside its strings.
    return _array_table(np.array(data, object) if isinstance(data, list | tuple) else np.asarray(data))


def is_one_column(data: Any) -> bool:
    """Whether this has one value a row, as a list of numbers or a Series has, and no second axis."""
    if hasattr(data, "__array__") and not any(hasattr(data, sign) for sign in ("ndim", "columns")):
        return bool(np.ndim(np.asarray(data[:1] if hasattr(data, "__getitem__") else data)) == 1)
    if isinstance(data, list | tuple):
        return not (data and isinstance(data[0], list | tuple | Mapping | np.ndarray))
    if hasattr(data, "ndim"):
        return bool(data.ndim == 1)
    return not isinstance(data, Mapping | Table | pl.DataFrame | pl.LazyFrame) and not hasattr(
        data, "column_names"
    )


def as_column(values: Any, what: str) -> Table:
    """One value a row, such as the labels, as a table of one column."""
    if isinstance(values, Table):
        return values
    if isinstance(values, pl.LazyFrame):
        require_fixed_order(values, what)
        values = values.collect()
    if type(values).__name__ == "Categorical":
        values = sys.modules["pandas"].Series(values)
    if isinstance(values, pl.Series) or (hasattr(values, "iloc") and values.ndim == 1):
        return as_table(values.to_frame())
    if type(values).__module__.startswith("pyarrow") and not hasattr(values, "column_names"):
        return as_table(pl.Series(values).to_frame())
    if isinstance(values, list | tuple):
        values = np.array(values, object)
    if not hasattr(values, "columns"):
        values = np.asanyarray(values)
        values = values[:, None] if values.ndim == 1 else values
    if len(values.shape) != 2 or values.shape[1] != 1:
        raise InputError(
            f"{what} should be a 1d array with one value for each row, not shape {values.shape}."
        )
    return as_table(values)


def _array_table(values: Array) -> Table:
    if values.ndim == 2 and values.dtype.kind in "iuf":
        return ArrayTable(values, default_names(values.shape[1]))
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported: give the real and imaginary parts as columns.")
    if values.ndim == 1 and any(isinstance(value, str) for value in values[:1000]):
        values = values[:, None]
    if values.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, or a list of texts, but has shape {values.shape}. "
            "Reshape your data: X.reshape(-1, 1) for one column, or X.reshape(1, -1) for one row."
        )
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]")
    if values.dtype.kind in "bUmM":
        return _unnamed([pl.Series(column) for column in values.T])
    return _unnamed([column_of_values(column) for column in values.T])


def _unnamed(columns: list[pl.Series]) -> Table:
    names = default_names(len(columns))
    table = PolarsTable(pl.DataFrame(dict(zip(names, columns, strict=True))), names)
    table.is_named = False
    return table


def _polars_table(frame: pl.DataFrame) -> Table:
    table = PolarsTable(frame, tuple(frame.columns))
    table.declared = frozenset(
        n for n, t in zip(table.names, frame.dtypes, strict=True) if type(t) in (pl.Categorical, pl.Enum)
    )
    return _without_stored_index(table)


def _arrow_table(data: Any) -> Table:
    table = as_table(pl.DataFrame([pl.Series(name, data[j]) for j, name in enumerate(data.column_names)]))
    table.declared = frozenset(field.name for field in data.schema if hasattr(field.type, "index_type"))
    return table


def _without_stored_index(table: Table) -> Table:
    if "__index_level_" not in "".join(table.names):
        return table
    return table.select(tuple(name for name in table.names if not STORED_INDEX.fullmatch(name)))


def _pandas_table(frame: Any) -> Table:
    labels = frame.columns.tolist()
    names = tuple(map(str, labels))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"The table has several columns named {listed(repeated)}. Give each its own name.")
    table = PandasTable(frame, names)
    table.is_named = labels != list(range(len(labels)))
    dtypes = zip(names, frame.dtypes.tolist(), strict=True)
    table.declared = frozenset(
        n for n, t in dtypes if t.kind == "O" and t.name.startswith(("category", "dictionary"))
    )
    return _without_stored_index(table)


def _sparse_table(matrix: Any) -> Table:
    if matrix.ndim != 2 or matrix.dtype.kind == "c":
        raise InputError("A sparse X must be a two-dimensional matrix of real numbers.")
    return SparseTable(matrix, default_names(matrix.shape[1]))


def _table_of_columns(columns: Mapping[Any, Any]) -> Table:
    series = [as_column(values, f"Column '{name}'") for name, values in columns.items()]
    if len({column.n_rows for column in series}) > 1:
        raise InputError(f"The columns differ in length: {listed(column.n_rows for column in series)}.")
    named = {str(name): one.column(one.names[0]) for name, one in zip(columns, series, strict=True)}
    table = as_table(pl.DataFrame(named))
    table.declared = frozenset(name for name, one in zip(named, series, strict=True) if one.declared)
    return table
