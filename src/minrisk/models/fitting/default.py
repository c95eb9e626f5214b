"""Fitting the default classifier: survey, plan, accumulate, weigh and correct."""

from dataclasses import replace
from functools import partial

import numpy as np

from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.passes import accumulated, with_statistics
from minrisk.models.fitting.survey import Survey
from minrisk.models.observations.examples import Examples, Source
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.completions import completions_terms
from minrisk.models.plans.default.plan import default_plan, searched_columns
from minrisk.models.plans.default.screening import MOST_COLUMNS
from minrisk.models.plans.textbook import naive_terms
from minrisk.models.weighing.additive import with_points
from minrisk.models.weighing.correction import Scored, corrected
from minrisk.models.weighing.held_out import with_held_out
from minrisk.models.weighing.learning import weighed
from minrisk.tables.schema import Overrides, Schema
from minrisk.terms.term import Term

_MOST_ROWS, _MOST_CELLS = 500_000, 1 << 23  # of the larger sample


def fitted_default(
    unfitted: Classifier, overrides: Overrides, sample: Sample, source: Source, n_jobs: int | None
) -> Classifier:
    """Without two classes of two observations nothing can be held out, so the terms are naive Bayes's."""
    recipe = unfitted.recipe
    survey = Survey.of(sample, unfitted.schema, recipe.seed)
    schema = survey.without_names_of_units(unfitted.schema, sample, overrides)

    def counted(terms: list[Term]) -> Classifier:
        summed = accumulated(tuple(terms), schema, source, n_jobs, survey.scales)
        planned = replace(unfitted, schema=schema, terms=tuple(terms), census=survey.census(summed))
        return with_statistics(planned, summed)

    if np.count_nonzero(survey.sample.population > 1.5) < 2:
        if recipe.monotone or not recipe.interactions:
            raise InputError(
                "A monotone or additive model needs two classes of two rows or more. Bring more rows."
            )
        return counted(naive_terms(recipe, schema, survey.sample))
    larger = _larger(schema, survey, sample, source, recipe.seed) if recipe.interactions else None
    terms, sample, grid, signs = default_plan(recipe, schema, survey.sample, larger, n_jobs)
    if not terms:
        return counted(terms)
    fitted, scores = weighed(counted(terms + completions_terms(schema, grid, sample)), sample, n_jobs)
    fitted = with_held_out(fitted, sample.labels, scores, sample.table)
    rows = Scored(grid.codes(sample.table), sample.labels, scores, sample.table)
    if not recipe.interactions:
        return with_points(fitted, grid, rows.balanced(fitted.observed))
    more = None
    if larger and set(schema.used) <= set(larger.table.names):
        is_new = ~np.isin(np.asarray(larger.table.positions), sample.table.positions, kind="table")
        more = larger.rows(np.flatnonzero(is_new))
    return corrected(fitted, grid, signs, rows, more, n_jobs)


def _larger(schema: Schema, survey: Survey, sample: Sample, source: Source, seed: int) -> Sample | None:
    """Of the columns that are searched, if the table has many more rows and each is an observation."""
    searched = set[str]().union(*searched_columns(schema))
    names = tuple(name for name in schema.names if name in searched)
    is_plain = survey.sample.table is sample.table and not sample.table.is_sparse
    if not is_plain or not 0 < len(names) <= MOST_COLUMNS:
        return None
    size = min(_MOST_ROWS, _MOST_CELLS // max(len(names), len(sample.classes)))
    if min(size, sample.population.sum()) < 1.3 * len(sample.labels):
        return None
    larger = source.fold(partial(_drawn, schema, names, size, seed), Sample.merged)
    scales = np.array([survey.scales[name] for name in larger.classes])
    labels = replace(larger.labels, weights=larger.labels.weights * scales[larger.labels.codes])
    return replace(larger, labels=labels)


def _drawn(
    schema: Schema, names: tuple[str, ...], size: int, seed: int, batch: Examples, number: int
) -> Sample:
    return Sample.of(replace(batch, table=schema.aligned(batch.table).select(names)), number, size, seed + 1)
