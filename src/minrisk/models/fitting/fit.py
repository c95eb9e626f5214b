"""Fitting in three steps: plan on a sample, accumulate over all rows, and weigh."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.shift import class_shares
from minrisk.errors import InputError, listed
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.ageing import Aged, recounted, require_order_of_time
from minrisk.models.fitting.passes import accumulated, drawn, statistics_of, with_statistics
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.observations.census import Census
from minrisk.models.observations.examples import Source, united_classes
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.textbook import naive_terms
from minrisk.models.recipe import Recipe
from minrisk.probability.conjugate import WITHOUT_PRIOR
from minrisk.tables.schema import Overrides, Schema
from minrisk.tables.values.equality import Matcher

NOTHING_TO_LEARN = "There is nothing to learn from: no row has both a label and a weight above zero."


def fit(
    recipe: Recipe,
    source: Source,
    loss: Loss | None = None,
    n_jobs: int | None = None,
    classes: tuple[Any, ...] = (),
    remember: bool = False,
) -> Classifier:
    """Go through the source twice. `classes` may name classes that have no rows yet.

    With `remember`, even a textbook model takes the time to know these rows again.
    """
    if recipe.half_life is None:
        fitted = _fitted(recipe, source, loss, n_jobs, classes, remember)
        return replace(fitted, history=fitted.history.begun(fitted.totals.sum()))
    rows, sample = Aged.of(source), drawn(recipe, source)
    recent = rows.recent(recipe.half_life, recipe.seed)
    fitted = _fitted(recipe, recent, loss, n_jobs, united_classes(rows.classes, classes)[0], remember)
    require_order_of_time(sample, fitted.schema, recipe.half_life)
    return recounted(fitted, rows, sample, n_jobs)


def _fitted(
    recipe: Recipe,
    source: Source,
    loss: Loss | None,
    n_jobs: int | None,
    classes: tuple[Any, ...],
    remember: bool,
) -> Classifier:
    sample = drawn(recipe, source)
    known = _checked(recipe, loss, sample, classes)
    overrides = overrides_of(recipe, loss, sample)
    schema = Schema.inferred(sample.table, overrides, sample.is_sorted_by_class, sample.labels.codes)
    sample = replace(sample, table=schema.aligned(sample.table))
    unfitted = Classifier(recipe, schema, (), np.zeros(0), (), 0.0, loss=loss)
    if recipe.model == "auto":
        from minrisk.models.fitting.default import fitted_default

        fitted = fitted_default(unfitted, overrides, sample, source, n_jobs)
    else:
        fitted = _textbook(unfitted, sample, source, n_jobs, remember)
    fitted = replace(fitted, planned_total=float(fitted.observed.sum()))
    if known == fitted.classes:
        return fitted
    return with_statistics(fitted, statistics_of(fitted).merged(Statistics.empty(known, len(fitted.terms))))


def _checked(recipe: Recipe, loss: Loss | None, sample: Sample, classes: tuple[Any, ...]) -> tuple[Any, ...]:
    """All the classes, once the settings are seen to suit them."""
    if not sample.table.names:
        shape = sample.n_rows, 0
        raise InputError(
            f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required. Add a column."
        )
    if not len(sample.labels):
        raise InputError(NOTHING_TO_LEARN)
    known = united_classes(sample.classes, classes)[0] if classes else sample.classes
    if recipe.priors is not None:
        class_shares(recipe.priors, known)
    for by_class in (recipe.parameter_priors or {}).values():
        if unknown := [name for name in getattr(by_class, "keys", tuple)() if Matcher(known)(name) < 0]:
            raise InputError(
                f"parameter_priors names the class {unknown[0]!r}, but the classes are: {listed(known)}."
            )
    if loss is not None:
        as_loss(loss, known)
    return known


def _textbook(
    unfitted: Classifier, sample: Sample, source: Source, n_jobs: int | None, remember: bool
) -> Classifier:
    recipe, schema = unfitted.recipe, unfitted.schema
    if recipe.model == "naive":
        terms = naive_terms(recipe, schema, sample)
    else:
        from minrisk.models.plans.dependent import dependent_terms

        terms = dependent_terms(recipe, schema, sample)
    summed = accumulated(tuple(terms), schema, source, n_jobs, {})
    total = summed.totals.sum()
    if total < len(summed.classes) * (1 - 1e-9) and recipe.estimate not in WITHOUT_PRIOR:
        raise InputError(
            f"The weights add up to {total:.3g}, less than one row for each class. A textbook model reads a "
            "weight as a count of rows, so its prior would drown them. Multiply the weights so that they add "
            "up to the number of cases, or use the default classifier."
        )
    if remember:
        from minrisk.models.fitting.survey import fingerprint, likeness_of

        unfitted = replace(unfitted, census=Census(batches=fingerprint(sample, likeness_of(sample, schema))))
    return with_statistics(replace(unfitted, terms=tuple(terms)), summed)


def overrides_of(recipe: Recipe, loss: Loss | None, sample: Sample) -> Overrides:
    """The user's kinds. A column that is itself a cost is no feature, unless the user gives it a kind."""
    if loss is None or not loss.cost_columns:
        return recipe.columns
    names, columns = sample.table.names, recipe.columns
    costs = [names[j] for j in map(Matcher(names), loss.cost_columns) if j >= 0]
    stated = Matcher(columns if isinstance(columns, Mapping) else ())
    ignored = {name: "ignore" for name in costs if stated(name) < 0}
    return (
        dict.fromkeys(names, columns) | ignored
        if isinstance(columns, str)
        else {**ignored, **(columns or {})}
    )
