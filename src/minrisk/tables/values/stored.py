"""Columns by how they are stored, and the threads that Polars needs to read strings."""

import os
from collections.abc import Collection
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.tables.values.times import DURATION, TIME

_MICROSECONDS_PER_DAY = 86_400e6
_SECONDS_FOR_A_THREAD_TO_ANSWER = 3


def stored_type(dtype: Any) -> str | None:
    """A reading's type for a column that is stored so, or None if its cells must tell."""
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "time" if dtype in (pl.Date, pl.Datetime) else "duration"
    if dtype in (pl.Categorical, pl.Enum):
        return "category"
    return "boolean" if dtype == pl.Boolean else None


def in_microseconds(column: pl.Series) -> pl.Series:
    """Times in UTC without a zone, or durations. A time of day is the time since midnight."""
    if column.dtype in (pl.Duration, pl.Time):
        return column.cast(DURATION)
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        column = column.cast(pl.Int64).cast(pl.Datetime(column.dtype.time_unit))
    return column.cast(TIME, strict=False)


def as_floats(values: pl.Series) -> Array:
    """With NaN for missing. A duration is in days, and a time in days since 1970."""
    if values.dtype.is_temporal():
        return in_microseconds(values).cast(pl.Int64).to_numpy() / _MICROSECONDS_PER_DAY
    return values.cast(pl.Float64).to_numpy()


def without_nan(column: pl.Series) -> pl.Series:
    """With null for NaN. Polars' `fill_nan` needs its threads, and would hang in a forked process."""
    return pl.Series(column.name, column.to_numpy(), nan_to_null=True) if column.dtype.is_float() else column


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as a CSV file would hold it."""
    if cells.dtype.is_float():
        return without_nan(cells).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series(cells.name, [v if v is None else str(v) for v in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def without_words(texts: pl.Series, words: Collection[str]) -> pl.Series:
    """With null for these words. Comparing hashes needs none of Polars' threads."""
    hashes = pl.Series(list(words), dtype=pl.String).hash().to_numpy()
    rows = np.flatnonzero(np.isin(texts.hash().to_numpy(), hashes))
    return texts.clone().scatter(rows, None) if len(rows) else texts


def numbers_and_text(cells: pl.Series) -> tuple[pl.Series | None, pl.Series]:
    """The true numbers in a column of mixed objects, to which no decimal mark applies, and the rest."""
    if cells.dtype != pl.Object:
        return None, as_text(cells)
    values = cells.to_list()
    numbers = [float(value) if type(value) in (int, float) else None for value in values]
    text = [str(v) if n is None and v is not None else None for v, n in zip(values, numbers, strict=True)]
    return pl.Series(cells.name, numbers, pl.Float64), pl.Series(cells.name, text, pl.String)


def require_threads() -> None:
    """Refuse work that would wait for ever: a forked process inherits Polars' pool, but not its threads."""
    if not _has_threads(os.getpid()):
        raise InputError(
            "Polars cannot work on this table in a process that was forked after Polars had run. "
            "Start processes with multiprocessing.get_context('spawn'), or use threads."
        )


@cache
def _has_threads(_process: int) -> bool:
    probe = Thread(target=pl.Series(["b", "a"] * 5000).sort, daemon=True)
    probe.start()
    probe.join(_SECONDS_FOR_A_THREAD_TO_ANSWER)
    return not (probe.is_alive() and _lacks_workers())


def _lacks_workers() -> bool:
    """A pool that is slow to answer may only be busy. Linux, where processes fork by default, can tell."""
    try:
        names = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
    except OSError:
        return False
    return not any(name.startswith("polars-") for name in names)
