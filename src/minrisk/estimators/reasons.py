"""Reasons for an estimator's decisions."""

from typing import Any

from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import decide
from minrisk.errors import InputError
from minrisk.estimators.classifier import BaseClassifier
from minrisk.models.explaining.reasons import reasons_for
from minrisk.tables.adapters.inputs import as_table


def reasons(
    model: BaseClassifier,
    X: Any,
    n: int = 3,
    loss: Loss | None = None,
    capacity: Any = None,
    prices: Any = None,
) -> list[str]:
    """For each row, in words, why `model.decide` chose its action: up to `n` columns, strongest first."""
    if not isinstance(model, BaseClassifier):
        raise InputError(f"Reasons need a minrisk classifier, not a {type(model).__name__}.")
    table = as_table(X)
    posterior = model.predict_proba(table)
    loss = as_loss(model.loss if loss is None else loss, model.classes_)
    decisions = decide(posterior, loss, model.classes_, table, capacity, prices)
    return reasons_for(model.classifier_, table, posterior, loss.values(table.n_rows, table), decisions, n)
