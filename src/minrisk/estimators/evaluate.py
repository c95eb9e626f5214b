"""Cross-validated loss of minrisk's estimators and of any scikit-learn classifier."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from inspect import signature
from secrets import randbits
from typing import Any

import numpy as np
import polars as pl
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.posteriors import as_posterior, truth_codes
from minrisk.decision.quantities import about_quantity
from minrisk.decision.shift import shift_priors
from minrisk.errors import InputError, note
from minrisk.estimators.base import BaseModel, name_of
from minrisk.estimators.classifier import BaseClassifier
from minrisk.estimators.quantities import BaseRegressor
from minrisk.evaluation.pieces import Fold
from minrisk.evaluation.quantity_validation import cross_validate_quantity
from minrisk.evaluation.validation import FitPredict, Prediction, Protocol, by_recipe, cross_validate
from minrisk.models.observations.examples import Examples, taken_out
from minrisk.statistics.amounts import QUANTITY
from minrisk.tables.adapters.alignment import require_fixed_order, require_same_order
from minrisk.tables.table import Names
from minrisk.tables.values.equality import Matcher


def evaluate(
    model: Any,
    X: Any,
    y: Any,
    loss: Loss | None = None,
    cv: Any = 5,
    groups: Any = None,
    random_state: int | None = 0,
    *,
    time: Any = None,
    capacity: Mapping[Any, float] | None = None,
    budget: Budget | None = None,
    priors: Any = None,
    sample_weight: Any = None,
    unknown: Any = None,
    tests: Any = None,
) -> Any:
    """What the model's minimum-risk decisions cost on held-out rows. The model itself is left as it is.

    `loss` defaults to the model's own, then to 0-1 or the squared loss. `cv` is a number of folds, a
    splitter, or (train, test) pairs. Each of `groups` stays on one side of a split, and so do repeats of a
    row; with `time`, each period is predicted from earlier ones. `priors` evaluates for a population
    with those class shares. `y`, `groups`, `time` and `sample_weight` may name columns of X, which are then
    not features. The `unknown` columns are hidden from the held-out rows. So are those of `tests`, which are
    as in `decide`, until a row buys them; the loss then includes the prices.
    """
    limits = {"capacity": capacity, "budget": budget, "priors": priors, "unknown": unknown, "tests": tests}
    return evaluations([model], X, y, loss, cv, groups, random_state, time, sample_weight, **limits)[0]


def evaluations(
    models: list[Any],
    X: Any,
    y: Any,
    loss: Loss | None,
    cv: Any,
    groups: Any = None,
    random_state: int | None = 0,
    time: Any = None,
    sample_weight: Any = None,
    **settings: Any,
) -> list[Any]:
    """`evaluate` for each model, on the same folds. `settings` are further fields of the `Protocol`."""
    known, target = QUANTITY if isinstance(models[0], BaseRegressor) else (), name_of(y)
    if len(models) > 1 and any(isinstance(model, BaseRegressor) for model in models):
        raise InputError(
            "compare is for classifiers. Evaluate each model of a quantity: the folds are the same."
        )
    X, y, sample_weight, groups, time = taken_out(in_memory(X, y), y, sample_weight, groups, time)
    for what, part in ("groups", groups), ("time", time):
        require_same_order(X, part, what)
    examples = Examples.of(X, y, sample_weight, known=known)
    loss, priors = loss_of(models, loss), settings.get("priors")
    fits, kinds = [], getattr(models[0], "columns", None) if known else None
    for model in () if known else models:
        if isinstance(model, BaseClassifier):
            recipe = model._recipe() if priors is None else replace(model._recipe(), priors=priors)
            fits.append(by_recipe(recipe, examples, loss, model.n_jobs))
            kinds = kinds or recipe.columns
        else:
            fits.append(_by_estimator(model, _without_costs(X, examples, loss), examples, priors))
    if hasattr(cv, "get_n_splits"):
        try:
            cv = list(cv.split(X, examples.codes, groups))
        except ValueError as error:
            raise InputError(f"{type(cv).__name__} cannot split these rows: {error}") from None
    cv = list(cv) if isinstance(cv, Iterable) else cv
    seed = randbits(32) if random_state is None else random_state
    protocol = Protocol(cv=cv, groups=groups, time=time, seed=seed, columns=kinds, **settings)
    with _each_warning_once():
        if known:
            costs = about_quantity(loss, target)
            return [cross_validate_quantity(models[0]._fitter(costs), examples, costs, protocol)]
        return [cross_validate(fit_predict, examples, loss, protocol) for fit_predict in fits]


def loss_of(models: list[Any], loss: Loss | None) -> Loss | None:
    """The given loss, or else the first that one of the models has."""
    own = (model.loss for model in models if isinstance(model, BaseModel))
    return next((each for each in (loss, *own) if each is not None), None)


def in_memory(X: Any, y: Any) -> Any:
    """X, collected if it is lazy."""
    if not isinstance(X, pl.LazyFrame):
        return X
    if not isinstance(y, str | None):
        require_fixed_order(X, "X")
    return X.collect()


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """Every fold would repeat the same notes."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            yield
    finally:
        for each in {(each.category, str(each.message)): each for each in caught}.values():
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _without_costs(X: Any, examples: Examples, loss: Loss | None) -> Any:
    names = examples.table.names
    costs = set(map(Matcher(names), as_loss(loss, examples.classes).cost_columns)) - {-1}
    return _safe_indexing(X, [j for j in range(len(names)) if j not in costs], axis=1) if costs else X


def _by_estimator(model: Any, X: Any, examples: Examples, priors: Any) -> FitPredict:
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise InputError(f"The model must be a classifier such as BayesClassifier(), not {model!r}.")
    classes, labels = examples.classes, np.array(examples.classes)
    X = X.tocsr() if hasattr(X, "tocsr") else X

    def fit_predict(fold: Fold, _: Names) -> Prediction:
        train, weights, test = fold.train, fold.weights, fold.test
        fitted = _fitted(model, _safe_indexing(X, train), labels[examples.codes[train]], weights)
        rows, posterior = _safe_indexing(X, test), np.zeros((len(test), len(classes)))
        if hasattr(fitted, "predict_proba"):
            probabilities, known = as_posterior(fitted.predict_proba(rows), fitted.classes_)
            posterior[:, truth_codes(known, classes, len(known))] = probabilities
        else:
            note(f"{type(model).__name__} gives no probabilities, so its predictions are taken as certain.")
            posterior[np.arange(len(test)), truth_codes(fitted.predict(rows), classes, len(test))] = 1
        if priors is not None:
            totals = np.bincount(examples.codes[train], weights, len(classes))
            posterior = shift_priors(posterior, totals / totals.sum(), priors, classes)
        return Prediction(posterior)

    return fit_predict


def _fitted(model: Any, X: Any, y: Array, weights: Array | None) -> Any:
    """A fitted copy. A pipeline's weights go to its last step, unless metadata routing directs them."""
    copy = last = clone(model, safe=False)
    prefix = ""
    while hasattr(last, "steps") and not get_config()["enable_metadata_routing"]:
        step, last = last.steps[-1]
        prefix += f"{step}__"
    if weights is not None and not _takes_weights(last):
        raise InputError(f"{type(last).__name__} takes no sample weights. Leave them out, or repeat rows.")
    copy.fit(X, y, **({} if weights is None else {f"{prefix}sample_weight": weights}))
    return copy


def _takes_weights(model: Any) -> bool:
    parameters = signature(model.fit).parameters.values()
    return any(each.name == "sample_weight" or each.kind is each.VAR_KEYWORD for each in parameters)
