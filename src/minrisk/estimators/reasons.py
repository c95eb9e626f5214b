"""Reasons for an estimator's decisions."""

from typing import Any

from minrisk.decision.loss import Loss
from minrisk.decision.quantities import refuse_class_settings
from minrisk.errors import InputError
from minrisk.estimators.classifier import BaseClassifier
from minrisk.estimators.quantities import BaseRegressor
from minrisk.probability.checks import whole


def reasons(
    model: BaseClassifier | BaseRegressor,
    X: Any,
    n: int = 3,
    loss: Loss | None = None,
    capacity: Any = None,
    prices: Any = None,
    *,
    unknown: Any = None,
    tests: Any = None,
) -> list[str] | Any:
    """For each row, in words, why `model.decide` chose its action: up to `n` columns, strongest first."""
    if not isinstance(model, BaseClassifier | BaseRegressor):
        raise InputError(f"Reasons need a minrisk classifier or regressor, not a {type(model).__name__}.")
    n = whole("The number of reasons", n, 1, 10**6)
    if isinstance(model, BaseRegressor):
        refuse_class_settings(unknown=unknown, tests=tests)
        return model.decide(X, loss, capacity, prices, reasons=n).reasons
    return model.decide(X, loss, capacity, prices, unknown=unknown, tests=tests, reasons=n).reasons
