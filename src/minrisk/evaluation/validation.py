"""Cross-validation of anything that fits and predicts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import Budget
from minrisk.decision.limits.capacity import row_limits
from minrisk.decision.limits.settings import by_position
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import DecisionRule
from minrisk.decision.shift import class_shares
from minrisk.errors import InputError, note
from minrisk.evaluation.buying import Buying
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.pieces import Fold, Pieces
from minrisk.evaluation.splits import Splits, make_splits
from minrisk.language.catalogue import sentence
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.findings import findings_of
from minrisk.models.fitting.fit import fit
from minrisk.models.observations.examples import Batches, Examples
from minrisk.models.recipe import Recipe
from minrisk.tables.adapters.inputs import as_column
from minrisk.tables.schema import Overrides
from minrisk.tables.table import Names, Table


class Prediction(NamedTuple):
    """Test rows x all the classes, and the model if it can give reasons."""

    posterior: Array
    model: Classifier | None = None


# A fold, and the columns to leave out.
FitPredict = Callable[[Fold, Names], Prediction]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """How to test. `cv` is a number of folds, or the (training rows, test rows) of each.

    `groups` and `time` have a value per row. With `priors`, rows are weighted to those class shares.
    `columns` gives the kinds by which rows are compared, to keep copies on one side of a split.
    Held-out rows lack the `unknown` columns, and those of `tests` until they are bought.
    """

    cv: Any = 5
    groups: Any = None
    time: Any = None
    capacity: Mapping[Any, float] | None = None
    budget: Budget | None = None
    priors: Any = None
    seed: int | None = 0
    columns: Overrides = None
    unknown: Any = None
    tests: Any = None


def by_recipe(recipe: Recipe, examples: Examples, loss: Loss | None, n_jobs: int | None) -> FitPredict:
    """Fit one of minrisk's own classifiers on each fold."""

    def fit_predict(fold: Fold, ignored: Names) -> Prediction:
        present, codes = np.unique(examples.codes[fold.train], return_inverse=True)
        classes, table = tuple(examples.classes[k] for k in present), examples.table.rows(fold.train)
        training = Examples(table, classes, codes.astype(np.int32), fold.weights, groups=fold.groups)
        model = fit(
            recipe.ignoring(ignored, table.names), Batches.of(training), loss, n_jobs, examples.classes
        )
        return Prediction(model.posterior(examples.table.rows(fold.test), n_jobs), model)

    return fit_predict


def cross_validate(
    fit_predict: FitPredict,
    examples: Examples,
    loss: Loss | None,
    protocol: Protocol,
    on_fold: Callable[[str], None] = lambda _: None,
) -> Evaluation:
    """Predict each fold's test rows from its training rows. All that can be checked is, before any fit.

    If a column leaks, the same folds are run again without it.
    """
    table = examples.table
    require_labels(examples)
    matched = as_loss(loss, examples.classes)
    if loss is not None:
        loss.check(examples.classes)
    if buying := Buying.of(protocol.tests, protocol.unknown, matched, table):
        matched = buying.tests.loss
    pieces, splits = dealt(examples, protocol)
    tested = np.concatenate([test for _, test in splits.folds])
    rows = pieces.rows[tested]
    row_limits(by_position(protocol.capacity, matched.actions, "capacity"), matched.actions, len(rows))
    DecisionRule.of(matched, budget=protocol.budget)
    budget = protocol.budget and protocol.budget.for_rows(rows, table)
    costs, truth = _costs(matched, examples, rows), examples.codes[rows]
    weights = np.ones(len(rows)) if pieces.weights is None else pieces.weights[tested]
    if protocol.priors is not None:
        weights = (
            weights
            * class_shares(protocol.priors, examples.classes)[truth]
            / np.bincount(truth, weights)[truth]
        )

    def run(ignored: Names) -> Evaluation:
        posteriors, models = [], []
        for number, (train, test) in enumerate(splits.folds, 1):
            on_fold(f"fold {number} of {len(splits.folds)}")
            posterior, model = fit_predict(pieces.fold(train, test), ignored)
            posteriors.append(posterior)
            models.append((model if buying else None, len(posterior)))
        found = [finding for finding in findings_of(model) if finding.kind != "repeats"] if model else []
        known = Evaluation(
            loss_table=matched,
            costs=costs,
            posterior=np.concatenate(posteriors),
            truth=truth,
            weights=weights,
            rows=rows,
            clusters=pieces.units[tested],
            method=splits.description
            if protocol.priors is None
            else sentence("findings.to_priors", method=splits.description),
            capacity=protocol.capacity,
            budget=budget,
            table=table,
            columns=model.schema.used
            if model
            else tuple(n for n in table.names if n not in matched.cost_columns),
            last_model=model,
            last_fold=slice(len(rows) - len(posterior), len(rows)),
            findings_=found + pieces.findings,
        )
        return buying.evaluated(known, models) if buying else known

    result = run(())
    return replace(result, without_leaks=run(result.leaks)) if result.leaks else result


def require_labels(examples: Examples) -> None:
    """Refuse rows of which none counts, and say how many have no label."""
    if not (examples.codes >= 0).any():
        raise InputError("There is nothing to evaluate: every row lacks a label or has weight zero.")
    if examples.n_unlabelled:
        note(f"Left out {examples.n_unlabelled:,} of {examples.table.n_rows:,} rows, which have no label.")


def dealt(examples: Examples, protocol: Protocol) -> tuple[Pieces, Splits]:
    """The examples' pieces, and their folds."""
    groups = None if protocol.groups is None else _group_keys(protocol.groups, examples.table.n_rows)
    pieces = Pieces.of(replace(examples, groups=groups), protocol.columns)
    return pieces, _splits(examples, pieces, protocol)


def _costs(loss: Loss, examples: Examples, rows: Array) -> Array:
    """Costs are computed for the tested rows alone, since an unlabelled row may have none."""
    loss.require_order_of(examples.table)
    return loss.for_rows(rows, examples.table.n_rows).values(
        len(rows), loss.columns and examples.table.rows(rows)
    )


def _splits(examples: Examples, pieces: Pieces, protocol: Protocol) -> Splits:
    """Folds of the pieces. Periods part only stated groups, since a customer who returns is a real case."""
    n_rows, has_groups = examples.table.n_rows, pieces.groups is not None
    if isinstance(protocol.cv, list):
        try:
            sides = [[np.arange(n_rows)[side] for side in fold] for fold in protocol.cv]
            folds = [(pieces.of_rows(train), pieces.of_rows(test)) for train, test in sides]
        except IndexError, TypeError, ValueError:
            folds = []
        if not folds or not all(len(train) and len(test) for train, test in folds):
            raise InputError(
                "cv must be a number of folds, a splitter, or pairs of (training rows, test rows)."
            )
        return Splits(folds, sentence("findings.given", n=len(folds)))
    time = None if protocol.time is None else _times(protocol.time, n_rows, pieces.rows)
    units = pieces.units if has_groups or (pieces.findings and time is None) else None
    kept = "groups" if has_groups else "repeats"
    return make_splits(examples.codes[pieces.rows], protocol.cv, units, time, protocol.seed, kept)


def _group_keys(groups: Any, n_rows: int) -> Array:
    """As `Examples.groups`."""
    column = _one_per_row(groups, "groups", n_rows)
    codes = column.categories(column.names).codes[0].astype(np.uint64)
    return (2 * codes + 1) * (codes > 0)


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
