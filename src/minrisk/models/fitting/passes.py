"""The passes over a source: drawing a sample, and summing the statistics."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from minrisk.errors import InputError, listed, note
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.observations.examples import Examples, Source
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.textbook import with_beliefs
from minrisk.models.recipe import Recipe
from minrisk.tables.schema import Schema
from minrisk.terms.term import Term

PLANNING_ROWS = 40_000
_ROWS_FOR_KINDS = 4000


def drawn(recipe: Recipe, source: Source) -> Sample:
    """The planning sample. Naive Bayes needs only enough rows to tell the columns' kinds, unless it bins."""
    kinds = recipe.columns.values() if isinstance(recipe.columns, Mapping) else [recipe.columns]
    size = (
        _ROWS_FOR_KINDS if recipe.model in ("naive", "gaussian") and "kernel" not in kinds else PLANNING_ROWS
    )
    return source.fold(partial(Sample.of, size=size, seed=recipe.seed), Sample.merged)


def accumulated(
    terms: tuple[Term, ...], schema: Schema, source: Source, n_jobs: int | None, scales: dict[Any, float]
) -> Statistics:
    """The terms' statistics over a source, with the weights of each class in `scales` multiplied by that."""
    plan = tuple(term if term.statistic is None else term.with_statistic(None) for term in terms)
    summed = source.fold(partial(_statistics_of_batch, plan, schema, scales, n_jobs), Statistics.merged)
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
    if classifier.recipe.monotone and len(summed.classes) > 2:
        raise InputError(
            f"Monotone columns need exactly two classes, and these rows make them: {listed(summed.classes)}."
        )
    terms = tuple(
        term.with_statistic(statistic)
        for term, statistic in zip(classifier.terms, summed.by_term, strict=True)
    )
    weights = classifier.weights and classifier.weights.among_classes(classifier.classes, summed.classes)
    terms = with_beliefs(terms, classifier.recipe, classifier.schema, summed.classes)
    return replace(classifier, classes=summed.classes, totals=summed.totals, terms=terms, weights=weights)


def _statistics_of_batch(
    terms: tuple[Term, ...],
    schema: Schema,
    scales: dict[Any, float],
    n_jobs: int | None,
    batch: Examples,
    _: int,
) -> Statistics:
    return Statistics.of(replace(batch, table=schema.aligned(batch.table)), terms, scales, n_jobs)
