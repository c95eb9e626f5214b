"""A user's data as columns of numbers, and its complete rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed, note


def numbers(data: Any, name: str = "The data") -> Array:
    """A column, or rows x columns, as floats. NaN is missing, and infinity an error that names its cell."""
    data = as_frame(data)
    try:
        if getattr(getattr(data, "dtype", None), "kind", "") == "c":
            raise ValueError("Complex data not supported")
        if isinstance(data, np.ma.MaskedArray):
            data = np.ma.filled(data.astype(float), np.nan)
        pandas_like = hasattr(data, "iloc")  # its nullable types refuse a plain conversion
        values = data.to_numpy(float, na_value=np.nan) if pandas_like else np.asarray(data, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numbers, in a column or rows of equal length: {error}.") from None
    if values.ndim not in (1, 2):
        raise InputError(f"{name} must be a column or a table of numbers, not of shape {values.shape}.")
    if np.isinf(values).any():
        row, *column = np.argwhere(np.isinf(values))[0]
        where = f" of column {column_names(data, values)[column[0]]!r}" if column else ""
        raise InputError(f"{name} has an infinite value in row {row + 1:,}{where}. Correct or remove it.")
    return values


def as_frame(data: Any) -> Any:
    """An Arrow table or a dict of columns as a Polars table, and anything else as it is."""
    is_dict = isinstance(data, Mapping) and not hasattr(data, "shape")  # one kind of sparse matrix is a dict
    if not (is_dict or hasattr(data, "column_names")):
        return data
    import polars as pl

    try:
        return pl.DataFrame(data, strict=False)
    except (TypeError, ValueError, pl.exceptions.PolarsError):
        raise InputError("A dict of columns takes names as its keys, and lists of one length.") from None


def column_names(data: Any, values: Array) -> list[Any]:
    """A table's names for the columns of `values`; positions where it has none."""
    return list(getattr(as_frame(data), "columns", range(values.shape[1])))


def by_name(data: Any, names: list[Any]) -> Any:
    """A table's columns in the order of `names`. Rows without names, or names that are positions, pass."""
    data = as_frame(data)
    if not hasattr(data, "columns") or names == list(range(len(names))):
        return data
    if absent := [name for name in names if name not in data.columns]:
        raise InputError(f"The table lacks columns that were fitted: {listed(absent)}. Add them.")
    return data[names]


def complete(missing: Array) -> Array:
    """Which rows to keep, given which rows (or cells) are missing. Says once how many are left out."""
    keep: Any = ~(missing.any(axis=1) if missing.ndim == 2 else missing)
    if not keep.any() or missing.size == 0:
        cause = "Every row has a missing value" if missing.size else "The data is empty"
        raise InputError(f"{cause}. Give at least one complete row.")
    if not keep.all():
        note(f"Left out {len(keep) - keep.sum():,} of {len(keep):,} rows for a missing value.")
    return keep


def complete_rows(table: Any) -> Any:
    """The rows of a Polars table that have every value."""
    if empty := [repr(column.name) for column in table if 0 < len(column) == column.null_count()]:
        raise InputError(f"Every cell of column {listed(empty)} is missing. Fill it in, or name another.")
    return table.filter(complete(np.column_stack([column.is_null() for column in table])))
