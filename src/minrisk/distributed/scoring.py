"""Posteriors and decisions for a Dask DataFrame, partition by partition and not until they are asked for."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from dask import delayed

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.distributed.frames import as_frame, computed
from minrisk.errors import InputError, MinriskNote, note
from minrisk.models.classifier import Classifier
from minrisk.models.information.values import worth
from minrisk.models.policy import Policy
from minrisk.models.watching.feed import FeedCheck
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.table import Table

_NO_ARRAYS = (
    "An array of costs cannot follow the partitions of a Dask DataFrame. "
    "Put the costs in a column, and name it in the loss."
)


@dataclass(frozen=True)
class DaskTables:
    """A Dask collection as a `TableSource`. A worker joins the pieces, and only the result travels on."""

    collection: Any

    def gather[Piece, Whole](
        self, work: Callable[[Table], Piece], join: Callable[[list[Piece]], Whole]
    ) -> Whole:
        """Apply `work` to each partition, and `join` to the results in order."""
        shared = _shared(partial(_on_table, work))
        pieces = [
            delayed(_scored)(rows, shared, partition_info={"number": number})
            for number, rows in enumerate(as_frame(self.collection).to_delayed())
        ]
        return computed(delayed(partial(join))(pieces))


def lazy_posteriors(classifier: Classifier, X: Any) -> Any:
    """A Dask array of rows x classes, with one chunk for each partition."""
    frame, feed = as_frame(X), FeedCheck(classifier, unknown=classifier.unknown, say=note_to_client)
    checked = _on_spread(feed.check_all, frame)
    return _mapped(partial(_posteriors, classifier), frame, after=checked).to_dask_array()


def lazy_answers(answer: Callable[[Table], Array], X: Any) -> Any:
    """A Dask array of the rows x figures that `answer` gives for each partition."""
    return _mapped(partial(_answers, answer), as_frame(X)).to_dask_array()


def lazy_values(classifier: Classifier, tests: Any, loss: Loss | None, X: Any) -> Any:
    """A Dask array of rows x tests: the values of information."""
    if getattr(loss, "has_arrays", False):
        raise InputError(_NO_ARRAYS)
    return lazy_answers(partial(worth, classifier, tests, loss, n_jobs=1), X)


def lazy_decisions(policy: Policy, X: Any) -> Any:
    """A Dask DataFrame of the decisions' columns, aligned with X. Any pass to settle the policy runs now."""
    if policy.has_arrays:
        raise InputError(_NO_ARRAYS)
    frame = as_frame(X)
    checked = _on_spread(policy.feed.check_all, frame)
    if not (policy.rule.limits or policy.estimates_priors):
        return _mapped(partial(_decided, policy), frame, after=checked)
    computed(checked)
    decided = partial(_decided, policy.settled(DaskTables(frame)))
    if not policy.rule.limits:
        return _mapped(decided, frame)
    # Dask may fuse partitions differently in the second pass, so rows are found by their numbers.
    return _mapped(decided, frame, frame.map_partitions(_ones, meta=_ones(frame._meta)).cumsum() - 1)


def note_to_client(message: str) -> None:
    """A note from a task. On a cluster, a plain warning would stay in the worker's log."""
    if cluster := sys.modules.get("distributed"):
        with suppress(ValueError):  # which says that this is no worker
            cluster.get_worker()
            return cluster.warn(message, MinriskNote)
    note(message)


def _decided(policy: Policy, rows: Any, row_numbers: Any = ()) -> Any:
    table = as_table(rows).starting_at(int(row_numbers.iloc[0]) if len(row_numbers) else 0)
    decided = type(rows)(dict(policy.decide(table).columns()), rows.index)
    return decided.astype({"reasons": str}) if policy.n_reasons else decided


def _on_table[Piece](work: Callable[[Table], Piece], rows: Any) -> Piece:
    return work(as_table(rows))


def _posteriors(classifier: Classifier, rows: Any) -> Any:
    posterior = classifier.posterior(as_table(rows), n_jobs=1)  # Dask already runs a task on each core
    return type(rows)(posterior, rows.index, [f"p_{name}" for name in classifier.classes])


def _answers(answer: Callable[[Table], Array], rows: Any) -> Any:
    return type(rows)(answer(as_table(rows)), rows.index)


def _ones(rows: Any) -> Any:
    return type(rows)({"row": 1}, rows.index)["row"]


def _on_spread(look: Callable[[Iterable[Table]], Any], frame: Any) -> Any:
    """A task that looks at the first, middle and last partitions, which stand for the whole feed."""
    parts = frame.to_delayed()
    spread = [parts[number] for number in sorted({0, len(parts) // 2, len(parts) - 1})]
    return delayed(partial(_on_tables, look))(spread)


def _on_tables(look: Callable[[Iterable[Table]], Any], parts: list[Any]) -> Any:
    return look(map(as_table, parts))


def _mapped(score: Callable[..., Any], frame: Any, *aligned: Any, after: Any = None) -> Any:
    """Scoring no rows here gives the result's types, and refuses an absent column before any work starts.

    No partition is scored until the task `after` has run.
    """
    options = {"meta": score(frame._meta), "enforce_metadata": False, "align_dataframes": False}
    shared = _shared(score) if after is None else delayed(itemgetter(0))([_shared(score), after])
    return frame.map_partitions(_scored, shared, *aligned, **options)


def _shared(score: Callable[..., Any]) -> Any:
    """One node of the graph, so that the model reaches each worker once."""
    return delayed(partial(score), traverse=False)


def _scored(rows: Any, score: Callable[..., Any], *aligned: Any, partition_info: Any = None) -> Any:
    try:
        return score(rows, *aligned)
    except InputError as error:
        raise InputError(f"In partition {partition_info['number']}: {error}") from None
