"""Reasons for an estimator's decisions, as data."""

from typing import Any

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.estimators.classifier import BaseClassifier
from minrisk.estimators.sources import is_dask
from minrisk.models.policy import Policy, Tables
from minrisk.tables.adapters.inputs import as_table


def reason_codes(
    model: BaseClassifier,
    X: Any,
    n: int = 4,
    loss: Loss | None = None,
    *,
    toward: Any = None,
    **settings: Any,
) -> pl.DataFrame:
    """Row (from 0), rank, column, value and odds of up to `n` columns that spoke for each row's action.

    `toward` names a class to give the reasons for instead, whatever the action. Reasons too weak to matter
    are left out. `settings` are those of `decide`, such as `capacity`.
    """
    if not isinstance(model, BaseClassifier):
        raise InputError(f"Reasons need a minrisk classifier, not a {type(model).__name__}.")
    if is_dask(X):
        raise InputError("Reason codes are one table in memory. Pass X.compute(), or a partition at a time.")
    loss, table = model.loss if loss is None else loss, as_table(X)
    policy = Policy.of(model._core, loss, n_jobs=model.n_jobs, **settings)
    return policy.checked([table]).settled(Tables(lambda: [table])).reason_codes(table, n, toward)
