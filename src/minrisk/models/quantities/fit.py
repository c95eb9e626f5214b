"""Fitting a quantity: survey a sample, plan the scale, location and spread on it, and add the other rows."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import serial_blas
from minrisk.decision.loss import Loss
from minrisk.decision.quantities import about_quantity
from minrisk.errors import InputError
from minrisk.models.fitting.fit import NOTHING_TO_LEARN, overrides_of
from minrisk.models.fitting.survey import Survey
from minrisk.models.history import History
from minrisk.models.observations.census import Census
from minrisk.models.observations.examples import Source
from minrisk.models.observations.sample import Sample
from minrisk.models.quantities.columns import leaking, planned_columns
from minrisk.models.quantities.model import shares_of
from minrisk.models.quantities.parts.additive import Design
from minrisk.models.quantities.parts.adjustment import Adjustment
from minrisk.models.quantities.parts.basis import Functions
from minrisk.models.quantities.parts.doubt import Doubt
from minrisk.models.quantities.parts.location import Location, located
from minrisk.models.quantities.parts.part import Lesson
from minrisk.models.quantities.regressor import Regressor
from minrisk.models.quantities.scale import Scale
from minrisk.models.quantities.spread import Spread
from minrisk.models.quantities.updating import Tally, with_rows
from minrisk.models.recipe import Recipe
from minrisk.models.watching.glance import sampled
from minrisk.statistics.amounts import Amounts
from minrisk.tables.schema import Schema

PLANNING_ROWS = 100_000
_SHARE_FOR_A_LEANING, _ROWS_OFF_THE_ATOMS, _ROWS_FOR_INFLUENCE = 0.05, 20, 200


def fit_quantity(
    recipe: Recipe, source: Source, loss: Loss | None = None, n_jobs: int | None = None, target: Any = None
) -> Regressor:
    """The source's examples have amounts. `target` is their column's name."""
    if replace(recipe, columns=None, seed=0) != Recipe():
        raise InputError(
            "Of a classifier's settings, a quantity takes only the columns' kinds and the seed. Leave the "
            "others out, or give --target-kind class."
        )
    costs = loss and about_quantity(loss, target)
    tally = source.fold(partial(Tally.of, size=PLANNING_ROWS, seed=recipe.seed), Tally.merged)
    sample, overrides = tally.sample, overrides_of(recipe, costs, tally.sample)
    if not sample.table.names:
        raise InputError(f"X has 0 feature(s) (shape={sample.n_rows, 0}) while a minimum of 1 is required.")
    if not len(sample.labels):
        raise InputError(NOTHING_TO_LEARN)
    tally.announce()
    assert isinstance(sample.labels, Amounts)
    steps = np.diff(sample.labels.values)
    schema = Schema.inferred(sample.table, overrides, bool((steps >= 0).all() or (steps <= 0).all()))
    sample = replace(sample, table=schema.aligned(sample.table))
    survey = Survey.of(sample, schema, recipe.seed)
    schema = survey.without_names_of_units(schema, sample, overrides)
    with serial_blas():
        plan = _planned(survey.sample, schema, tally.extremes, recipe.seed, n_jobs)
    census = Census({0: tally.total * survey.scales[0]}, survey.copies, survey.batches)
    given = {"recipe": recipe, "schema": schema, "loss": loss, "target": target, "total": tally.total}
    model = Regressor(**plan | given, census=census, history=History().begun(tally.total), influence={})
    effects = model.effects(sampled(survey.sample.table, _ROWS_FOR_INFLUENCE))
    model = replace(
        model, influence=shares_of({name: np.abs(own).mean().item() for name, own in effects.items()})
    )
    if len(sample.labels) == sample.population.sum() or survey.copies:  # a copy would vouch for its twin
        return model
    return with_rows(model, source, survey.scales[0], n_jobs, np.asarray(sample.table.positions))


def _planned(
    sample: Sample, schema: Schema, extremes: Array, seed: int, n_jobs: int | None
) -> dict[str, Any]:
    assert isinstance(sample.labels, Amounts)
    grid, items = planned_columns(schema, sample.table, sample.labels)
    # An order that follows from the rows' contents, so that the table's order does not matter.
    order = np.lexsort((*grid.codes(sample.table)[:8], sample.labels.values))
    order = order[np.random.default_rng(seed).permutation(len(order))]
    table, labels = sample.table.rows(order), sample.labels[order]
    units = np.arange(len(labels)) if labels.units is None else labels.units
    units = np.argsort(np.argsort(np.unique(units, return_index=True)[1]))[
        np.unique(units, return_inverse=True)[1]
    ]
    if (n_units := units.max() + 1) < 2:
        raise InputError("There is 1 sample or group, which shows no spread. Give at least 2, and better 30.")
    n_folds = min(n_units, 10 if n_units < 400 else 5 if n_units < 15_000 else 3)
    lesson = Lesson(grid, table, labels.weights, units, units % n_folds, seed, n_jobs)

    scales, functions = Scale.candidates(labels.values, extremes), Functions.planned(grid, table)
    sides, design, inner = scales[0].sides(labels.values), Design(functions, lesson), lesson
    leaning: Location | None = None
    leanings = np.empty((0, len(sides)))
    if lesson.mean(sides != 0) > _SHARE_FOR_A_LEANING and len(set(units[sides == 0])) >= _ROWS_OFF_THE_ATOMS:
        leaning, leanings, _ = located(lesson, design, items, sides)
        inner = lesson._replace(weights=lesson.weights * (sides == 0))
        design = Design(functions, inner)
    scale = _likeliest(scales, labels.values, inner, design)
    location, signals, gain = located(inner, design, items, scale.forward(labels.values))
    residuals = gain * (scale.forward(scale.smoothed(labels.values, np.arange(len(sides)))) - signals[0])
    explained = _explained(inner, scale.forward(labels.values), signals[0])
    return {
        "grid": grid,
        "scale": scale,
        "location": location,
        "leaning": leaning,
        "adjustment": Adjustment(functions, design.precision),
        "spread": Spread.learnt(lesson, np.vstack([signals, leanings[:1]]), residuals, sides),
        "doubt": Doubt.of(location, grid, schema.of_kind("time"), sampled(table, _ROWS_FOR_INFLUENCE)),
        "planned_total": float(n_units),
        "code_counts": tuple(
            np.bincount(codes, lesson.weights, size)
            for codes, size in zip(grid.codes(table), grid.sizes, strict=True)
        ),
        "leaks": leaking(lesson, labels.values, sides),
        "explained": max(explained, _explained(lesson, sides, leanings[0]) if leaning else -1.0),
    }


def _likeliest(scales: list[Scale], values: Array, lesson: Lesson, design: Design) -> Scale:
    """By the Laplace likelihood of the additive part's held-out residuals. A tie goes to the plainer."""
    values = values.clip(max=np.sort(values)[-2])  # one mistyped outcome would speak for the logarithm
    residuals = design.residuals(np.column_stack([scale.forward(values) for scale in scales]))
    logs = [
        lesson.mean(scale.log_slopes(values)) - np.log(lesson.mean(np.abs(own)) + 1e-12)
        for scale, own in zip(scales, residuals.T, strict=True)
    ]
    logs[0] += 1 / lesson.weights.sum()
    return scales[int(np.argmax(logs))]


def _explained(lesson: Lesson, z: Array, held_out: Array) -> float:
    return 1 - (lesson.mean((z - held_out) ** 2) + 1e-30) / (lesson.mean((z - lesson.mean(z)) ** 2) + 1e-30)
