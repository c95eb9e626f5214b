"""What `fit` accepts, as a source of examples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils import column_or_1d

from minrisk.errors import InputError
from minrisk.models.fitting.examples import Batches, Examples, Source, taken_out
from minrisk.tables.adapters.inputs import as_column

_ROWS_OF_A_BATCH = 1 << 17


def is_dask(data: Any) -> bool:
    """Whether this is a Dask collection, without importing Dask."""
    return hasattr(type(data), "__dask_graph__")


def source_of(X: Any, y: Any, sample_weight: Any, groups: Any = None) -> Source:
    """With a named table, `y`, `sample_weight` and `groups` may be the names of its columns."""
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = column_or_1d(y, warn=True)
    if is_dask(X):
        from minrisk.distributed.partitions import Partitions

        return Partitions.of(X, y, sample_weight, groups)
    if isinstance(X, pl.LazyFrame):
        return Batches(lambda: _streamed(X, y, sample_weight, groups))
    return Batches.of(Examples.of(*taken_out(X, y, sample_weight, groups)))


def _streamed(X: pl.LazyFrame, *parts: Any) -> Iterator[Examples]:
    given = [part.collect() if isinstance(part, pl.LazyFrame) else part for part in parts]
    columns = [part if part is None or isinstance(part, str) else as_column(part, "y") for part in given]
    start = 0
    for frame in X.collect_batches(chunk_size=_ROWS_OF_A_BATCH):
        rows = slice(start, start + frame.height)
        own = [part if part is None or isinstance(part, str) else part.rows(rows) for part in columns]
        yield Examples.of(*taken_out(frame, *own)).starting_at(start)
        start += frame.height
    if start == 0 or any(getattr(part, "n_rows", start) != start for part in columns):
        raise InputError(f"The LazyFrame has {start:,} rows. It needs at least one, and a label for each.")
