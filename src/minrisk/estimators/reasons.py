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
    **settings: Any,
) -> list[str] | Any:
    """For each row, in words, why `model.decide` chose its action: up to `n` columns, strongest first.

    `settings` are those of `decide`, such as `unknown`, `tests` or `budget`.
    """
    if not isinstance(model, BaseClassifier | BaseRegressor):
        raise InputError(f"Reasons need a minrisk classifier or regressor, not a {type(model).__name__}.")
    n = whole("The number of reasons", n, 1, 10**6)
    if isinstance(model, BaseRegressor):
        refuse_class_settings(**{name: settings.pop(name, None) for name in ("unknown", "tests", "priors")})
    return model.decide(X, loss, capacity, prices, **settings, reasons=n).reasons
