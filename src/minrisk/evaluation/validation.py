"""Cross-validation of anything that fits and predicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.capacity import row_limits
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import by_position
from minrisk.decision.shift import class_shares
from minrisk.errors import InputError, note
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.splits import Splits, make_splits
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.examples import Batches, Examples
from minrisk.models.fitting.fit import fit
from minrisk.models.recipe import Recipe
from minrisk.tables.adapters.inputs import as_column
from minrisk.tables.table import Table


class Prediction(NamedTuple):
    """Test rows x all the classes, and the model if it can give reasons."""

    posterior: Array
    model: Classifier | None = None


FitPredict = Callable[[Array, Array], Prediction]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How to test. `cv` is a number of folds, or the (training rows, test rows) of each.

    `groups` and `time` have a value per row. With `priors`, rows are weighted to those class shares.
    """

    cv: Any = 5
    groups: Any = None
    time: Any = None
    capacity: Mapping[Any, float] | None = None
    priors: Any = None
    seed: int | None = 0


def by_recipe(recipe: Recipe, examples: Examples, loss: Loss | None, n_jobs: int | None) -> FitPredict:
    """Fit one of minrisk's own classifiers on each fold."""

    def fit_predict(train: Array, test: Array) -> Prediction:
        weights = None if examples.weights is None else examples.weights[train]
        present, codes = np.unique(examples.codes[train], return_inverse=True)
        classes = tuple(examples.classes[k] for k in present)
        training = Examples(examples.table.rows(train), classes, codes.astype(np.int32), weights)
        model = fit(recipe, Batches.of(training), loss, n_jobs, examples.classes)
        return Prediction(model.posterior(examples.table.rows(test), n_jobs), model)

    return fit_predict


def cross_validate(
    fit_predict: FitPredict,
    examples: Examples,
    loss: Loss | None,
    protocol: Protocol,
    on_fold: Callable[[str], None] = lambda _: None,
) -> Evaluation:
    """Predict each fold's test rows from its training rows. All that can be checked is, before any fit."""
    table, labelled = examples.table, np.flatnonzero(examples.codes >= 0)
    if not len(labelled):
        raise InputError("There is nothing to evaluate: every row lacks a label or has weight zero.")
    if examples.n_unlabelled:
        note(f"Left out {examples.n_unlabelled:,} of {table.n_rows:,} rows, which have no label.")
    matched = as_loss(loss, examples.classes)
    if loss is not None:
        loss.check(examples.classes)
    groups = None if protocol.groups is None else _group_codes(protocol.groups, table.n_rows)
    splits = _splits(examples, labelled, groups, protocol)
    rows = np.concatenate([test for _, test in splits.folds])
    row_limits(by_position(protocol.capacity, matched.actions, "capacity"), matched.actions, len(rows))
    costs = _costs(matched, examples, rows)
    weights = _weights(examples, rows, protocol.priors)
    posteriors = []
    for number, (train, test) in enumerate(splits.folds, 1):
        on_fold(f"fold {number} of {len(splits.folds)}")
        posterior, model = fit_predict(train, test)
        posteriors.append(posterior)
    return Evaluation(
        loss_table=matched,
        costs=costs,
        posterior=np.concatenate(posteriors),
        truth=examples.codes[rows],
        weights=weights,
        rows=rows,
        clusters=rows if groups is None else groups[rows],
        method=splits.description + ("" if protocol.priors is None else ", weighted to the given priors"),
        capacity=protocol.capacity,
        table=table,
        columns=model.schema.used
        if model
        else tuple(n for n in table.names if n not in matched.cost_columns),
        last_model=model,
        last_fold=slice(len(rows) - len(posterior), len(rows)),
    )


def _costs(loss: Loss, examples: Examples, rows: Array) -> Array:
    """Costs are computed for the tested rows alone, since an unlabelled row may have none."""
    return loss.for_rows(rows, examples.table.n_rows).values(
        len(rows), loss.columns and examples.table.rows(rows)
    )


def _splits(examples: Examples, labelled: Array, groups: Array | None, protocol: Protocol) -> Splits:
    if isinstance(protocol.cv, list):
        is_labelled = examples.codes >= 0
        try:
            sides = [[np.arange(len(is_labelled))[side] for side in fold] for fold in protocol.cv]
            folds = [(train[is_labelled[train]], test[is_labelled[test]]) for train, test in sides]
        except (IndexError, TypeError, ValueError):
            folds = []
        if not folds or not all(len(train) and len(test) for train, test in folds):
            raise InputError(
                "cv must be a number of folds, a splitter, or pairs of (training rows, test rows)."
            )
        return Splits(folds, f"{len(folds)} given splits")
    time = None if protocol.time is None else _times(protocol.time, examples.table.n_rows, labelled)
    units = None if groups is None else np.unique(groups[labelled], return_inverse=True)[1]
    splits = make_splits(examples.codes[labelled], protocol.cv, units, time, protocol.seed)
    return splits._replace(folds=[(labelled[train], labelled[test]) for train, test in splits.folds])


def _group_codes(groups: Any, n_rows: int) -> Array:
    """A row without a group is a group of its own."""
    column = _one_per_row(groups, "groups", n_rows)
    codes = column.categories(column.names).codes[0]
    return np.where(codes > 0, codes, -1 - np.arange(n_rows))


def _times(time: Any, n_rows: int, labelled: Array) -> Array:
    column = _one_per_row(time, "time", n_rows).rows(labelled)
    values = column.numbers(column.names)
    if np.isnan(values).any():
        column.refuse(
            column.names, np.isnan(values), "is missing, so the row has no place in time. Fill it in."
        )
    return values[:, 0]


def _one_per_row(values: Any, what: str, n_rows: int) -> Table:
    column = as_column(values, what)
    if column.n_rows != n_rows:
        raise InputError(
            f"There are {n_rows:,} rows, but {what} has {column.n_rows:,} values. Give one a row."
        )
    return column


def _weights(examples: Examples, rows: Array, priors: Any) -> Array:
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    if priors is None:
        return weights
    truth = examples.codes[rows]
    return weights * class_shares(priors, examples.classes)[truth] / np.bincount(truth, weights)[truth]
