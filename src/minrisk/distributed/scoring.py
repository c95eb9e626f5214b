"""Posteriors and decisions for a Dask DataFrame, partition by partition and not until they are asked for."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import decide_with_costs
from minrisk.distributed.frames import as_frame
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.tables.inputs import as_table

Columns = dict[Any, Array]


def lazy_posteriors(classifier: Classifier, X: Any) -> Any:
    """A Dask array of rows x classes, with one chunk for each partition."""
    return _mapped(partial(_posteriors, classifier), X).to_dask_array()


def lazy_decisions(
    classifier: Classifier,
    X: Any,
    loss: Loss | None,
    capacity: Mapping[Any, float] | None,
    prices: Mapping[Any, float] | None,
) -> Any:
    """A Dask DataFrame with X's index and the columns action, risk and p_<class>."""
    if capacity:
        raise InputError(
            "A capacity compares all the rows, and Dask decides each partition alone. Find the prices "
            "of the caps, as shares, on a sample, and then follow them: "
            "prices = model.decide(X.sample(frac=0.01).compute(), loss, capacity).prices; "
            "model.decide(X, loss, prices=prices)."
        )
    loss = as_loss(loss, classifier.classes)
    if any(isinstance(cost, np.ndarray) for row in loss.costs for cost in row):
        raise InputError(
            "An array of costs cannot follow the partitions of a Dask DataFrame. "
            "Put the costs in a column, and name it in the loss."
        )
    return _mapped(partial(_decisions, classifier, loss, prices), X)


def _mapped(score: Callable[[Any], Columns], X: Any) -> Any:
    """Scoring no rows here gives the result's types, and refuses an absent column before any work starts."""
    from dask import delayed

    frame = as_frame(X)
    shared = delayed(partial(score), traverse=False)
    return frame.map_partitions(_scored, shared, meta=_scored(frame._meta, score), enforce_metadata=False)


def _scored(rows: Any, score: Callable[[Any], Columns], partition_info: Any = None) -> Any:
    try:
        return type(rows)(score(rows), index=rows.index)
    except InputError as error:
        if partition_info is None:
            raise
        raise InputError(f"In partition {partition_info['number']}: {error}") from None


def _posteriors(classifier: Classifier, rows: Any) -> Columns:
    return dict(enumerate(classifier.posterior(as_table(rows), n_jobs=1).T))


def _decisions(classifier: Classifier, loss: Loss, prices: Mapping[Any, float] | None, rows: Any) -> Columns:
    posterior = classifier.posterior(as_table(rows), n_jobs=1)
    decisions = decide_with_costs(posterior, loss, loss.values(len(rows), rows), prices=prices)
    shares = {f"p_{name}": column for name, column in zip(classifier.classes, posterior.T, strict=True)}
    return {"action": decisions.action, "risk": decisions.risk, **shares}
