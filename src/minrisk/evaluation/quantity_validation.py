"""Cross-validation of a model of a quantity, on the folds that classes get."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.decision.quantities import refuse_class_settings, require_columns
from minrisk.evaluation.pieces import Fold
from minrisk.evaluation.quantities import QuantityEvaluation
from minrisk.evaluation.validation import Protocol, dealt, require_labels
from minrisk.models.observations.examples import Batches, Examples
from minrisk.models.quantities.distribution import Distribution
from minrisk.models.quantities.fit import fit_quantity
from minrisk.models.quantities.forecast import Forecast
from minrisk.models.quantities.model import QuantityModel
from minrisk.models.quantities.policy import quantity_rule
from minrisk.models.recipe import Recipe
from minrisk.tables.table import Names, Table

# From training rows, and the columns to leave out.
Fitter = Callable[[Examples, Names], QuantityModel]


def fitter_of(recipe: Recipe, loss: Loss, n_jobs: int | None) -> Fitter:
    """Of the default regressor."""
    return lambda rows, ignored: fit_quantity(
        recipe.ignoring(ignored, rows.table.names), Batches.of(rows), loss, n_jobs
    )


def cross_validate_quantity(
    fit: Fitter,
    examples: Examples,
    loss: Loss,
    protocol: Protocol,
    on_fold: Callable[[str], None] = lambda _: None,
) -> QuantityEvaluation:
    """As `cross_validate`, for examples with amounts and a loss `about_quantity`."""
    table, amounts = examples.table, examples.amounts
    assert amounts is not None
    require_labels(examples)
    refuse_class_settings(priors=protocol.priors, unknown=protocol.unknown, tests=protocol.tests)
    require_columns(loss, table.names)
    loss.require_order_of(table)
    pieces, splits = dealt(examples, protocol)
    tested = np.concatenate([test for _, test in splits.folds])
    rows = pieces.rows[tested]
    matched, budget = (
        loss.for_rows(rows, table.n_rows),
        protocol.budget and protocol.budget.for_rows(rows, table),
    )
    rule = quantity_rule(matched, protocol.capacity, None, budget)

    def training(fold: Fold) -> Examples:
        codes, own = np.zeros(len(fold.train), np.int32), amounts[fold.train]
        return Examples(table.rows(fold.train), examples.classes, codes, fold.weights, 0, fold.groups, own)

    def run(ignored: Names) -> QuantityEvaluation:
        forecasts, ranks = [], []
        for number, (train, test) in enumerate(splits.folds, 1):
            on_fold(f"fold {number} of {len(splits.folds)}")
            fold = pieces.fold(train, test)
            model, cases = fit(training(fold), ignored), table.rows(fold.test)
            forecasts.append(Forecast.of(model, loss.for_rows(fold.test, table.n_rows), cases, cases, None))
            ranks.append(_ranks(model, cases, amounts[fold.test]))
        return QuantityEvaluation(
            loss_table=matched,
            rule=rule,
            forecast=Forecast._make(map(np.hstack, zip(*forecasts, strict=True))),
            outcomes=amounts[rows],
            ranks=np.vstack(ranks),
            weights=np.ones(len(rows)) if pieces.weights is None else pieces.weights[tested],
            rows=rows,
            clusters=pieces.units[tested],
            method=splits.description,
            table=table,
            data=table.rows(rows),
            last_model=model,
            last_fold=slice(len(rows) - len(fold.test), len(rows)),
            findings_=[own for own in model.findings() if own.kind != "repeats"] + pieces.findings,
        )

    result = run(())
    return replace(result, without_leaks=run(result.leaks)) if result.leaks else result


def _ranks(model: QuantityModel, cases: Table, outcomes: Array) -> Array:
    def of_block(outcome: Distribution, rows: slice) -> Array:
        return np.column_stack(
            [outcome.cdf(np.nextafter(outcomes[rows], -np.inf)), outcome.cdf(outcomes[rows])]
        )

    return model.answers(cases, of_block)
