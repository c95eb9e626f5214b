"""A Dask DataFrame as a source of examples. Rows stay on the workers, and only summaries travel."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from dask import delayed, is_dask_collection

from minrisk.distributed.frames import as_frame, computed
from minrisk.errors import InputError
from minrisk.models.fitting.examples import Examples, Summary, taken_out
from minrisk.tables.adapters.inputs import as_column

_MERGED_AT_ONCE = 4


@dataclass(frozen=True)
class Partitions:
    """For each partition that has rows: its first row's number, and its X, y, weights and groups, still lazy."""

    pieces: list[tuple[Any, ...]]

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Partitions":
        """The others are column names, Dask Series partitioned like X, or values in memory.

        This counts the rows, since spotting an ID column and naming a bad row both need the rows' numbers.
        """
        if y is None:
            raise InputError("A classifier needs labels. Pass as y the name of the column that holds them.")
        frame = as_frame(X)
        taken_out(frame._meta, y, sample_weight, groups)
        # Optimised apart, X and y could have their partitions fused differently.
        is_alone = not any(map(is_dask_collection, (y, sample_weight, groups)))
        tables = frame.to_delayed(optimize_graph=is_alone)
        bounds = [0, *accumulate(computed([delayed(len)(table) for table in tables]))]
        if bounds[-1] == 0:
            raise InputError("The Dask DataFrame has no rows. Check the files that it reads and its filters.")
        labels, weights = _split(y, "y", bounds), _split(sample_weight, "sample_weight", bounds)
        pieces = zip(pairwise(bounds), tables, labels, weights, _split(groups, "groups", bounds), strict=True)
        return cls([(start, *piece) for (start, stop), *piece in pieces if stop > start or not is_alone])

    def fold(
        self, work: Callable[[Examples, int], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Apply `work` to each partition and its number, and join neighbours by a tree of merges.

        Every task is a pure function of its inputs, so Dask can repeat those of a lost worker.
        """
        shared = delayed(partial(_summarised, work), traverse=False)
        level = [delayed(_call)(shared, number, *piece) for number, piece in enumerate(self.pieces)]
        while len(level) > 1:
            groups = (level[i : i + _MERGED_AT_ONCE] for i in range(0, len(level), _MERGED_AT_ONCE))
            level = [delayed(_merged)(merge, *group) for group in groups]
        return computed(level[0])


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


def _call(function: Callable[..., Summary], *arguments: Any) -> Summary:
    """Taken as an argument, the function and the plan that it holds reach each worker once."""
    return function(*arguments)


def _summarised(
    work: Callable[[Examples, int], Summary], number: int, start: int, X: Any, *parts: Any
) -> Summary | None:
    try:
        examples = Examples.of(*taken_out(X, *parts))
    except InputError as error:
        raise InputError(f"In the partition that starts at index {start:,}: {error}") from None
    return work(examples.starting_at(start), number) if len(X) else None


def _merged(merge: Callable[[Summary, Summary], Summary], *summaries: Summary | None) -> Summary | None:
    found = [summary for summary in summaries if summary is not None]
    return reduce(merge, found) if found else None
