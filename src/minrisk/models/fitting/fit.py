"""Fitting in three steps: plan on a sample, accumulate over all rows, and weigh."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.shift import class_shares
from minrisk.errors import InputError, listed, note
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.examples import Examples, Source, united_classes
from minrisk.models.fitting.sample import Sample
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.plans.textbook import naive_terms, with_beliefs
from minrisk.models.recipe import Recipe
from minrisk.tables.schema import Overrides, Schema
from minrisk.tables.values.equality import Matcher
from minrisk.terms.term import Term

PLANNING_ROWS = 40_000
_ROWS_FOR_KINDS = 4000
_FEWEST_ROWS_TO_WEIGH = 24
NOTHING_TO_LEARN = "There is nothing to learn from: no row has both a label and a weight above zero."


def fit(
    recipe: Recipe,
    source: Source,
    loss: Loss | None = None,
    n_jobs: int | None = None,
    classes: tuple[Any, ...] = (),
) -> Classifier:
    """Go through the source twice. `classes` may name classes that have no rows yet."""
    sample = drawn(recipe, source)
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
    schema = Schema.inferred(
        sample.table, _overrides(recipe, loss, sample), sample.is_sorted_by_class, sample.labels.codes
    )
    sample = replace(sample, table=schema.aligned(sample.table))
    for reason in dict.fromkeys(schema.left_out.values()):
        names = [repr(name) for name, why in schema.left_out.items() if why == reason]
        note(f"Left out {listed(names)}: {reason}. Give a column a kind to keep it.")
    is_weighed = recipe.model == "auto" and can_be_weighed(np.bincount(sample.labels.codes))
    if is_weighed:
        from minrisk.models.plans.default.plan import default_plan

        planned, sample = default_plan(schema, sample, recipe.seed, n_jobs)
    else:
        planned = _textbook_terms(recipe, schema, sample)
    terms = tuple(planned)
    summed = accumulated(terms, schema, source, n_jobs)
    fitted = with_statistics(
        Classifier(recipe, schema, (), summed.totals, terms, float(summed.totals.sum()), loss=loss), summed
    )
    if is_weighed and terms:
        from minrisk.models.weighing.learning import weighed

        fitted = weighed(fitted, sample, n_jobs)
    return (
        fitted
        if known == fitted.classes
        else with_statistics(fitted, statistics_of(fitted).merged(Statistics.empty(known, len(fitted.terms))))
    )


def can_be_weighed(rows_by_class: Array) -> bool:
    """Whether there are rows to hold out, and two classes that still have a row when one is held out."""
    return bool(rows_by_class.sum() >= _FEWEST_ROWS_TO_WEIGH and (rows_by_class >= 2).sum() >= 2)


def drawn(recipe: Recipe, source: Source) -> Sample:
    """The planning sample. Naive Bayes needs only enough rows to tell the columns' kinds, unless it bins."""
    kinds = recipe.columns.values() if isinstance(recipe.columns, Mapping) else [recipe.columns]
    size = (
        _ROWS_FOR_KINDS if recipe.model in ("naive", "gaussian") and "kernel" not in kinds else PLANNING_ROWS
    )
    return source.fold(partial(Sample.of, size=size, seed=recipe.seed), Sample.merged)


def accumulated(terms: tuple[Term, ...], schema: Schema, source: Source, n_jobs: int | None) -> Statistics:
    """The terms' statistics over a source."""
    plan = tuple(term if term.statistic is None else term.with_statistic(None) for term in terms)
    summed = source.fold(partial(_statistics_of_batch, plan, schema, n_jobs), Statistics.merged)
    if count := summed.n_unlabelled:
        note(f"Left out {count:,} {'row' if count == 1 else 'rows'} without a label.")
    return summed


def statistics_of(classifier: Classifier) -> Statistics:
    """The statistics that a classifier holds."""
    return Statistics(
        classifier.classes, classifier.totals, tuple(term.statistic for term in classifier.terms)
    )


def with_statistics(classifier: Classifier, summed: Statistics) -> Classifier:
    """The classifier's plan and weights, with these statistics."""
    terms = tuple(
        term.with_statistic(statistic)
        for term, statistic in zip(classifier.terms, summed.by_term, strict=True)
    )
    weights = classifier.weights and classifier.weights.among_classes(classifier.classes, summed.classes)
    terms = with_beliefs(terms, classifier.recipe, classifier.schema, summed.classes)
    return replace(classifier, classes=summed.classes, totals=summed.totals, terms=terms, weights=weights)


def _statistics_of_batch(
    terms: tuple[Term, ...], schema: Schema, n_jobs: int | None, batch: Examples, _: int
) -> Statistics:
    return Statistics.of(replace(batch, table=schema.aligned(batch.table)), terms, n_jobs)


def _textbook_terms(recipe: Recipe, schema: Schema, sample: Sample) -> list[Term]:
    if recipe.model in ("auto", "naive"):
        return naive_terms(recipe, schema, sample)
    from minrisk.models.plans.dependent import dependent_terms

    return dependent_terms(recipe, schema, sample)


def _overrides(recipe: Recipe, loss: Loss | None, sample: Sample) -> Overrides:
    """The user's kinds. A column that is itself a cost is no feature, unless the user gives it a kind."""
    if loss is None or not loss.cost_columns:
        return recipe.columns
    names, columns = sample.table.names, recipe.columns
    costs = [names[j] for j in map(Matcher(names), loss.cost_columns) if j >= 0]
    stated = Matcher(columns if isinstance(columns, Mapping) else ())
    ignored = {name: "ignore" for name in costs if stated(name) < 0}
    if ignored:
        note(
            f"Left out {listed(map(repr, ignored))}: the loss reads it as a cost. "
            "Give a column a kind to keep it."
        )
    return (
        dict.fromkeys(names, columns) | ignored
        if isinstance(columns, str)
        else {**ignored, **(columns or {})}
    )
