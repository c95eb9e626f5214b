"""An estimator's decisions as a list to work down."""

from typing import Any

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.estimators.classifier import BaseClassifier
from minrisk.estimators.sources import is_dask
from minrisk.models import worklist as lists
from minrisk.models.policy import Policy
from minrisk.tables.adapters.inputs import as_table


def worklist(
    model: BaseClassifier, X: Any, loss: Loss | None = None, *, reasons: int = 0, **options: Any
) -> pl.DataFrame:
    """rank, row (its position in X), the action and its expected saving, best first.

    `options` are those of `model.decide`, such as `capacity` and `budget`.
    """
    if not isinstance(model, BaseClassifier) or is_dask(X):
        raise InputError(
            "A list needs a minrisk classifier and a table in memory. Compute a Dask frame first."
        )
    X = X.collect() if isinstance(X, pl.LazyFrame) else X
    loss, table = model.loss if loss is None else loss, as_table(X)
    policy = Policy.of(model._core, loss, n_reasons=reasons, n_jobs=model.n_jobs, **options)
    rows = pl.DataFrame({"row": pl.int_range(table.n_rows, eager=True)})
    return lists.worklist(policy, [(table, policy.decide_all(table), rows)])
