"""A Dask DataFrame as a source of examples. Rows stay on the workers, and only summaries travel."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from dask import delayed, is_dask_collection

from minrisk.distributed.frames import as_frame, computed
from minrisk.errors import InputError
from minrisk.models.observations.examples import Examples, label_counts, taken_out
from minrisk.models.observations.labelling import spellings_of_classes
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_column
from minrisk.tables.table import Table

_MERGED_AT_ONCE = 4


@dataclass(frozen=True)
class Partitions:
    """For each partition that has rows: its first row's number, and its lazy X, y, weights and groups."""

    pieces: list[tuple[Any, ...]]
    known: tuple[Any, ...]

    @classmethod
    def of(
        cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, known: tuple[Any, ...] = ()
    ) -> Partitions:
        """The others are column names, Dask Series partitioned like X, or values in memory.

        This counts the rows, since spotting an ID column and naming a bad row both need the rows' numbers.
        It counts the labels too, so that all partitions spell the classes alike.
        """
        if y is None:
            raise InputError("A classifier needs labels. Pass as y the name of the column that holds them.")
        frame = as_frame(X)
        taken_out(frame._meta, y, sample_weight, groups)
        parts = {"y": y, "sample_weight": sample_weight, "groups": groups}
        # Optimised apart, X and y could have their partitions fused differently.
        is_alone = not any(map(is_dask_collection, parts.values()))
        tables = frame.to_delayed(optimize_graph=is_alone)
        bounds, labels = _first_pass(tables, parts)
        if bounds[-1] == 0:
            raise InputError("The Dask DataFrame has no rows. Check the files that it reads and its filters.")
        if labels and set(labels) <= {"True", "False"}:  # Dask turns a column of objects into strings
            known = known or (False, True)
        split = [_split(part, what, bounds) for what, part in parts.items()]
        pieces = zip(pairwise(bounds), tables, *split, strict=True)
        filled = [(start, *piece) for (start, stop), *piece in pieces if stop > start or not is_alone]
        return cls(filled, spellings_of_classes(labels, known))

    def fold[Summary](
        self, work: Callable[[Examples, int], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Apply `work` to each partition and its number, and join neighbours by a tree of merges.

        Every task is a pure function of its inputs, so Dask can repeat those of a lost worker.
        """
        shared = delayed(partial(_summarised, work, self.known), traverse=False)
        level = [delayed(_call)(shared, number, *piece) for number, piece in enumerate(self.pieces)]
        while len(level) > 1:
            groups = (level[i : i + _MERGED_AT_ONCE] for i in range(0, len(level), _MERGED_AT_ONCE))
            level = [delayed(_merged)(merge, *group) for group in groups]
        return computed(level[0])


def _first_pass(tables: list[Any], parts: dict[str, Any]) -> tuple[list[int], Counter[Any]]:
    """Where each partition starts, and the labels' counts. A pandas Series must follow the rows' index."""
    y, in_memory = parts["y"], {what: part for what, part in parts.items() if not is_dask_collection(part)}
    is_beside = "y" in in_memory and not isinstance(y, str)
    with_index = any(hasattr(part, "iloc") for part in in_memory.values())
    labels = _split(None if is_beside else y, "y", [0] * (len(tables) + 1))
    glances = [delayed(_glance)(*each, with_index) for each in zip(tables, labels, strict=True)]
    sizes, counts, indexes = zip(*computed(glances), strict=True)
    if with_index:
        rows = indexes[0].append(list(indexes[1:])).to_series()
        for what, part in in_memory.items():
            require_same_order(rows, part, what)
    return [0, *accumulate(sizes)], _loose_labels(as_column(y, "y")) if is_beside else sum(counts, Counter())


def _glance(X: Any, y: Any, with_index: bool) -> tuple[int, Counter[Any], Any]:
    """A partition's length, its labels' counts, and perhaps its index."""
    counts = Counter() if y is None else _loose_labels(as_column(X[y] if isinstance(y, str) else y, "y"))
    return len(X), counts, X.index if with_index else None


def _loose_labels(labels: Table) -> Counter[Any]:
    """Those that may be spelled in several ways."""
    return Counter({} if labels.declared or labels.is_numeric()[0] else label_counts(labels))


def _split(values: Any, what: str, bounds: list[int]) -> list[Any]:
    """One piece for each partition of X."""
    n_partitions = len(bounds) - 1
    if values is None or np.isscalar(values):
        return [values] * n_partitions
    if is_dask_collection(values):
        pieces = as_frame(values).to_delayed(optimize_graph=False)
        if len(pieces) != n_partitions:
            raise InputError(
                f"X has {n_partitions:,} partitions but {what} has {len(pieces):,}. "
                f"Make {what} a column of the same Dask DataFrame, and pass its name."
            )
        return pieces
    column = as_column(values, what)
    if column.n_rows != bounds[-1]:
        raise InputError(
            f"X has {bounds[-1]:,} rows but {what} has {column.n_rows:,}. Give one for each row."
        )
    return [column.rows(np.arange(start, stop)) for start, stop in pairwise(bounds)]


def _call[Summary](function: Callable[..., Summary], *arguments: Any) -> Summary:
    """Taken as an argument, the function and the plan that it holds reach each worker once."""
    return function(*arguments)


def _summarised[Summary](
    work: Callable[[Examples, int], Summary],
    known: tuple[Any, ...],
    number: int,
    start: int,
    X: Any,
    *parts: Any,
) -> Summary | None:
    try:
        examples = Examples.of(*taken_out(X, *parts), known=known)
    except InputError as error:
        raise InputError(f"In the partition that starts at index {start:,}: {error}") from None
    return work(examples.starting_at(start), number) if len(X) else None


def _merged[Summary](
    merge: Callable[[Summary, Summary], Summary], *summaries: Summary | None
) -> Summary | None:
    found = [summary for summary in summaries if summary is not None]
    return reduce(merge, found) if found else None
