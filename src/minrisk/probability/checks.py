"""Turning what a user passes into numbers, or saying why that cannot be done."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed, note


def finite(name: str, value: Any) -> float:
    """A number that is neither infinite nor NaN."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite number above 0."""
    if finite(name, value) <= 0:
        raise InputError(f"{name} must be above 0, not {value}.")
    return float(value)


def probability(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    if not 0 <= finite(name, value) <= 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise InputError(f"{name} must be from 0 to 1, not {value:g}.{hint}")
    return float(value)


def whole(name: str, value: Any, least: int, most: int) -> int:
    """A whole number in a closed range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def tails(level: float) -> Array:
    """The two quantile levels that bound a central interval."""
    if probability("level", level) in (0, 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    return np.array([1 - level, 1 + level]) / 2


def numbers(data: Any, name: str = "The data") -> Array:
    """A column, or rows x columns, as floats. NaN is missing, and infinity an error that names its cell."""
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


def column_names(data: Any, values: Array) -> list[Any]:
    """A table's names for the columns of `values`; positions where it has none."""
    return list(getattr(data, "column_names", getattr(data, "columns", range(values.shape[1]))))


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
