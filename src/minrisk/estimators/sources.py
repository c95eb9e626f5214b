"""What an estimator accepts: a source of examples to fit on, or of tables to decide."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from sklearn.utils import column_or_1d

from minrisk.errors import InputError
from minrisk.files.reader import TableFile
from minrisk.models.fitted import Fitted
from minrisk.models.fitting.from_files import feed_of_updates, further_rows, labelled_rows
from minrisk.models.observations.examples import Batches, Examples, Source, label_counts, taken_out
from minrisk.models.observations.labelling import spellings_of_classes
from minrisk.models.policy import Policy, Tables, TableSource
from minrisk.tables.adapters.alignment import require_fixed_order
from minrisk.tables.adapters.inputs import as_column, as_table
from minrisk.tables.table import Table

_ROWS_OF_A_BATCH = 1 << 17


def is_dask(data: Any) -> bool:
    """Whether this is a Dask collection, without importing Dask."""
    return hasattr(type(data), "__dask_graph__")


def source_of(
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any = None,
    known: tuple[Any, ...] = (),
    fitted: Fitted | None = None,
) -> Source:
    """With a named table, `y`, `sample_weight` and `groups` may be the names of its columns.

    Labels match the `known` classes, or those of the `fitted` model that the rows are for.
    """
    parts, known = (y, sample_weight, groups), fitted.classes if fitted else known
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        parts = column_or_1d(y, warn=True), sample_weight, groups
    if is_dask(X):
        from minrisk.distributed.partitions import Partitions

        return Partitions.of(X, *parts, known=known)
    if isinstance(X, TableFile):
        if not (isinstance(y, str) and all(isinstance(part, str | None) for part in parts)):
            raise InputError("With an open file, give the labels, weights and groups as its columns' names.")
        return (
            further_rows(X, fitted, *parts) if fitted else labelled_rows(X.labelled(y), *parts, known=known)
        )
    if isinstance(X, pl.LazyFrame):
        return _lazy_source(X, parts, known)
    examples = Examples.of(*taken_out(X, *parts), known=known)
    if fitted:
        feed_of_updates(fitted).check(examples.table)
    return Batches.of(examples)


def tables_of(X: Any) -> TableSource:
    """Rows without labels, in memory or in Dask."""
    if is_dask(X):
        from minrisk.distributed.scoring import DaskTables

        return DaskTables(X)
    return Tables(lambda: [as_table(X)])


def decisions_for(
    X: Any, policy_of: Callable[..., Policy], n_jobs: int | None, table_of: Callable[[Any], Table] = as_table
) -> Any:
    """In memory, or lazily in Dask. `policy_of` takes the settings that depend on where the work is done."""
    if is_dask(X):
        from minrisk.distributed.scoring import lazy_decisions, note_to_client

        return lazy_decisions(policy_of(n_jobs=1, say=note_to_client), X)
    policy = policy_of(n_jobs=n_jobs)
    if isinstance(X, pl.LazyFrame) and policy.has_arrays:
        require_fixed_order(X, "X")
    policy.rule.loss.require_order_of(X)
    return policy.decide_all(table_of(X))


def _lazy_source(X: pl.LazyFrame, parts: tuple[Any, ...], known: tuple[Any, ...]) -> Source:
    given: list[Any] = [part if part is None or np.isscalar(part) else as_column(part, "y") for part in parts]
    if any(hasattr(part, "n_rows") for part in given):
        require_fixed_order(X, "X")
    y, counts = given[0], {}
    if hasattr(y, "n_rows"):
        counts = label_counts(y)
    elif isinstance(y, str) and X.collect_schema().get(y) == pl.String:
        counts = dict(
            X.select(label=y).drop_nulls().group_by("label").len().collect(engine="streaming").rows()
        )
    known = known if getattr(y, "declared", None) else spellings_of_classes(counts, known)
    return Batches(lambda: _streamed(X, given, known))


def _streamed(X: pl.LazyFrame, parts: list[Any], known: tuple[Any, ...]) -> Iterator[Examples]:
    start = 0
    for frame in X.collect_batches(chunk_size=_ROWS_OF_A_BATCH):
        rows = slice(start, start + frame.height)
        own = [part.rows(rows) if hasattr(part, "n_rows") else part for part in parts]
        yield Examples.of(*taken_out(frame, *own), known=known).starting_at(start)
        start += frame.height
    if start == 0 or any(getattr(part, "n_rows", start) != start for part in parts):
        raise InputError(f"The LazyFrame has {start:,} rows. It needs at least one, and a label for each.")
