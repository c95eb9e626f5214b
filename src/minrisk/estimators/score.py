"""Judging fitted models, and comparing two."""

from collections.abc import Mapping
from typing import Any

from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss
from minrisk.decision.posteriors import as_posterior
from minrisk.errors import InputError, listed
from minrisk.estimators.classifier import BaseClassifier
from minrisk.estimators.evaluate import evaluations, in_memory, loss_of
from minrisk.estimators.sources import is_dask
from minrisk.evaluation.comparison import Comparison
from minrisk.evaluation.saved.monitoring import Outlook, Score
from minrisk.evaluation.saved.scoring import Predicted, Trial
from minrisk.models.observations.examples import Examples, taken_out
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_column, as_table
from minrisk.tables.values.equality import Matcher


def score(
    model: Any,
    X: Any,
    y: Any = None,
    loss: Loss | None = None,
    by: Any = None,
    *,
    capacity: Mapping[Any, float] | None = None,
    budget: Budget | None = None,
    sample_weight: Any = None,
    groups: Any = None,
) -> Score | Outlook:
    """What a fitted model's decisions cost on these rows. Without `y`, the drift and the loss that it claims.

    `by` splits the figures into `segments`. It, `y`, `sample_weight` and `groups` may name columns of X.
    `loss` defaults to the model's own. Any fitted classifier with `predict_proba` will do.
    """
    return _scored([model], X, y, loss, by, capacity, budget, sample_weight, groups)[0]


def compare(
    a: Any, b: Any, X: Any, y: Any, loss: Loss | None = None, cv: Any = 5, **settings: Any
) -> Comparison:
    """Two models on the same folds, with a paired interval on the difference in loss.

    `settings` are those of `evaluate`. With `cv=None` the models are taken as fitted, as by `score`.
    `loss` defaults to the first that either model has.
    """
    if cv is None and y is not None:
        first, second = _scored([a, b], X, y, loss, **settings)
    else:
        first, second = evaluations([a, b], X, y, loss, cv, **settings)
    return Comparison(first, second, (f"a ({type(a).__name__})", f"b ({type(b).__name__})"))


def _scored(
    models: list[Any],
    X: Any,
    y: Any,
    loss: Loss | None,
    by: Any = None,
    capacity: Mapping[Any, float] | None = None,
    budget: Budget | None = None,
    sample_weight: Any = None,
    groups: Any = None,
) -> list[Any]:
    if is_dask(X):
        raise InputError(
            "Scoring holds every row's posterior. Pass X.compute(), or X.sample(frac=0.1).compute()."
        )
    X = in_memory(X, y)
    table = as_table(X)
    if isinstance(by, str):
        if (position := Matcher(table.names)(by)) < 0:
            raise InputError(
                f"There is no column {by!r} to split by. The columns are: {listed(table.names, 30)}."
            )
        by = table.select((table.names[position],))
    elif by is not None:
        require_same_order(X, by, "by")
        by = as_column(by, "by")
    trial = Trial(table=table, loss=loss_of(models, loss), by=by, capacity=capacity, budget=budget)
    features, *parts = taken_out(X, y, sample_weight, groups)
    predicted = [_predicted(model, X, features) for model in models]
    if y is None:
        return list(map(trial.outlook, predicted))
    return trial.scores(Examples.of(features, *parts, known=predicted[0].classes), *predicted)


def _predicted(model: Any, X: Any, features: Any) -> Predicted:
    """A model that finds its columns by name may also read those of the weights and the groups."""
    if isinstance(model, BaseClassifier):
        return Predicted.by(
            model._core, as_table(X if model._core.schema.is_named else features), model.n_jobs
        )
    if not (hasattr(model, "predict_proba") and hasattr(model, "classes_")):
        raise InputError(
            f"Scoring needs a fitted classifier that gives probabilities, not this {type(model).__name__}. "
            "Use evaluate, which fits it on folds."
        )
    return Predicted(*as_posterior(model.predict_proba(features), model.classes_))
