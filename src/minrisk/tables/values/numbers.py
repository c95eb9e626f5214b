"""Reading a stored column as numbers."""

from collections.abc import Callable

import polars as pl

from minrisk.compute.jit import Array
from minrisk.errors import InputError

ISO_DATE = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?$"
MISSING_WORDS = ["", "?", "na", "n/a", "#n/a", "nan", "null", "none", "-"]
_MICROSECONDS_PER_DAY = 86_400e6


def as_numbers(column: pl.Series, row_name: Callable[[int], str]) -> Array:
    """Floats with NaN for missing. A time is days since 1970; text must spell a number or an ISO date."""
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.epoch("us") / _MICROSECONDS_PER_DAY
    elif column.dtype in (pl.Duration, pl.Time):
        column = column.cast(pl.Duration("us")).cast(pl.Int64) / _MICROSECONDS_PER_DAY
    elif column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Object):
        return _parsed(written(column), row_name)
    return column.cast(pl.Float64).to_numpy()


def without_nan(column: pl.Series) -> pl.Series:
    """With null for NaN. Polars' `fill_nan` needs its threads, and would hang in a forked process."""
    return pl.Series(column.name, column.to_numpy(), nan_to_null=True) if column.dtype.is_float() else column


def written(column: pl.Series) -> pl.Series:
    """Cells as trimmed text, null where they say that a number is missing."""
    if column.dtype == pl.Object:
        column = pl.Series(column.name, [None if v is None else str(v) for v in column], pl.String)
    text = column.cast(pl.String).str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(MISSING_WORDS).fill_null(False), None)


def _parsed(text: pl.Series, row_name: Callable[[int], str]) -> Array:
    parsed = text.cast(pl.Float64, strict=False)
    if parsed.null_count() == len(text) and text.str.contains(ISO_DATE).any():
        parsed = _iso_times(text)
    stray = (parsed.is_null() & text.is_not_null()).arg_true()
    if len(stray):
        raise InputError(
            f"Column '{text.name}' holds numbers or dates, but {row_name(stray[0])} has {text[stray[0]]!r}. "
            "Mend or empty that cell, or fit with the column's kind set to categorical."
        )
    return as_numbers(parsed, row_name)


def _iso_times(text: pl.Series) -> pl.Series:
    cell = pl.first().str.replace(" ", "T", literal=True)
    formats = "%F", "%FT%R", "%FT%T%.f", "%FT%T%.f%#z"
    readings = [cell.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False) for form in formats]
    return text.to_frame().select(pl.coalesce(readings)).to_series()
