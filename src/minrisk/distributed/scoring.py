"""Posteriors and decisions for a Dask DataFrame, partition by partition and not until they are asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from dask import delayed

from minrisk.decision.capacity import row_limits
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import Decisions, by_position, decide_with_costs
from minrisk.distributed.capacity import Assignment, Contenders
from minrisk.distributed.frames import as_frame, computed
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.tables.adapters.inputs import as_table


def lazy_posteriors(classifier: Classifier, X: Any) -> Any:
    """A Dask array of rows x classes, with one chunk for each partition."""
    return _mapped(partial(_posteriors, classifier), as_frame(X)).to_dask_array()


def lazy_decisions(
    classifier: Classifier,
    X: Any,
    loss: Loss | None,
    capacity: Mapping[Any, float] | None,
    prices: Mapping[Any, float] | None,
) -> Any:
    """A Dask DataFrame aligned with X, of action, risk and p_<class>. A capacity takes a first pass now."""
    frame, loss = as_frame(X), as_loss(loss, classifier.classes)
    if any(isinstance(cost, np.ndarray) for row in loss.costs for cost in row):
        raise InputError(
            "An array of costs cannot follow the partitions of a Dask DataFrame. "
            "Put the costs in a column, and name it in the loss."
        )
    policy = _Policy(classifier, loss, prices)
    if not (caps := by_position(capacity, loss.actions, "capacity")):
        return _mapped(policy.decided, frame)
    row_limits(caps, loss.actions, 0)  # refuses a malformed cap before the pass
    contend = _shared(partial(policy.contenders, caps))
    contenders = [
        delayed(_scored)(rows, contend, partition_info={"number": n})
        for n, rows in enumerate(frame.to_delayed())
    ]
    assignment = computed(delayed(partial(Assignment.of, loss, caps))(contenders))
    # Dask may fuse partitions differently in the second pass, so rows are found by their numbers.
    row_numbers = frame.map_partitions(_ones, meta=_ones(frame._meta)).cumsum() - 1
    return _mapped(replace(policy, assignment=assignment).decided, frame, row_numbers)


@dataclass(frozen=True)
class _Policy:
    """How a partition, a pandas frame, is decided."""

    classifier: Classifier
    loss: Loss
    prices: Mapping[Any, float] | None
    assignment: Assignment | None = None

    def decided(self, rows: Any, row_numbers: Any = ()) -> Any:
        posteriors, decisions = self._uncapped(rows)
        if self.assignment is not None and len(rows):
            decisions = self.assignment.capped(decisions, int(row_numbers.iloc[0]))
        return posteriors.assign(action=decisions.action, risk=decisions.risk)[
            ["action", "risk", *posteriors]
        ]

    def contenders(self, caps: Mapping[int, Any], rows: Any) -> Contenders:
        return Contenders.of(caps, self._uncapped(rows)[1])

    def _uncapped(self, rows: Any) -> tuple[Any, Decisions]:
        posteriors, costs = _posteriors(self.classifier, rows), self.loss.values(len(rows), rows)
        return posteriors, decide_with_costs(posteriors.to_numpy(), self.loss, costs, prices=self.prices)


def _posteriors(classifier: Classifier, rows: Any) -> Any:
    posterior = classifier.posterior(as_table(rows), n_jobs=1)  # Dask already runs a task on each core
    return type(rows)(posterior, rows.index, [f"p_{name}" for name in classifier.classes])


def _ones(rows: Any) -> Any:
    return type(rows)({"row": 1}, rows.index)["row"]


def _mapped(score: Callable[..., Any], frame: Any, *aligned: Any) -> Any:
    """Scoring no rows here gives the result's types, and refuses an absent column before any work starts."""
    options = {"meta": score(frame._meta), "enforce_metadata": False, "align_dataframes": False}
    return frame.map_partitions(_scored, _shared(score), *aligned, **options)


def _shared(score: Callable[..., Any]) -> Any:
    """One node of the graph, so that the model reaches each worker once."""
    return delayed(partial(score), traverse=False)


def _scored(rows: Any, score: Callable[..., Any], *aligned: Any, partition_info: Any = None) -> Any:
    try:
        return score(rows, *aligned)
    except InputError as error:
        raise InputError(f"In partition {partition_info['number']}: {error}") from None
