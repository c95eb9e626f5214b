"""A user's data as columns of numbers, and its complete rows."""

from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed, note
from minrisk.tables.adapters.inputs import as_column, as_table, is_one_column


def numbers(data: Any, name: str = "The data") -> Array:
    """A column, or rows x columns, as floats. NaN is missing, and infinity an error that names its cell."""
    if np.isscalar(data) or data is None or getattr(data, "ndim", 1) not in (1, 2):
        raise InputError(f"{name} must be a column or a table of numbers, not of shape {np.shape(data)}.")
    is_column = is_one_column(data)
    try:
        table = as_column(data, name) if is_column else as_table(data)
        values = np.asarray(table.numbers(table.names), float)
    except InputError as error:
        raise InputError(
            f"{name} must be finite numbers, in a column or rows of equal length. {error}"
        ) from None
    return values[:, 0] if is_column else values


def as_frame(data: Any) -> Any:
    """Named columns as a pandas or Polars frame."""
    return as_table(data).data


def column_names(data: Any, values: Array) -> list[Any]:
    """A table's names for the columns of `values`; positions where it has none."""
    return list(getattr(None if is_one_column(data) else as_frame(data), "columns", range(values.shape[1])))


def by_name(data: Any, names: list[Any]) -> Any:
    """A table's columns in the order of `names`. Rows without names, or names that are positions, pass."""
    if is_one_column(data) or names == list(range(len(names))):
        return data
    table = as_table(data)
    if not table.is_named and not hasattr(data, "iloc"):
        return data
    if absent := [name for name in names if str(name) not in table.names]:
        raise InputError(f"The table lacks columns that were fitted: {listed(absent)}. Add them.")
    return table.select(tuple(map(str, names))).data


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
