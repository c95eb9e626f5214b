"""The default classifier's terms. docs/methods/classifier.md gives the whole method."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import in_threads, serial_blas
from minrisk.families import FAMILIES
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.default.calendar import with_times
from minrisk.models.plans.default.constraints import (
    monotone_signs,
    monotone_term,
    readable,
    with_monotone_columns,
)
from minrisk.models.plans.default.contrasts import with_contrasts
from minrisk.models.plans.default.densities import SHAPES, Candidates, density_term
from minrisk.models.plans.default.groups import group_term
from minrisk.models.plans.default.nesting import nested_term
from minrisk.models.plans.default.partitions import partition_terms
from minrisk.models.plans.default.screening import MOST_COLUMNS, screened, too_large, without_repeats
from minrisk.models.plans.default.text import plan_counts, plan_text
from minrisk.models.plans.textbook import naive_terms
from minrisk.models.recipe import Recipe
from minrisk.models.weighing.learning import worth_counting
from minrisk.models.weighing.solver import MOST_SCORES
from minrisk.tables.schema import Schema
from minrisk.tables.table import Names
from minrisk.terms.binned.categories import ShrunkCategoricalTerm
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.histogram import HistogramTerm
from minrisk.terms.independent.bernoulli import BernoulliTerm
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.term import Term
from minrisk.terms.tied import TiedTerm

_CATEGORY_STRENGTH = 4.0
Search = Callable[[], Term | None]


class Plan(NamedTuple):
    """The terms, and the sample as their held-out scores need it. A correction to them may read the `grid`,
    each column in the direction of its sign."""

    terms: list[Term]
    sample: Sample
    grid: Grid
    signs: Array


def searched_columns(schema: Schema) -> tuple[Names, Names, Names]:
    """The numbers, times and categories."""
    kinds = ("numeric", "kernel"), ("time",), ("categorical",)
    numeric, times, categorical = (tuple(sorted(schema.of_kind(*own))) for own in kinds)
    return numeric, times, categorical


def default_plan(
    recipe: Recipe, schema: Schema, sample: Sample, larger: Sample | None, n_jobs: int | None
) -> Plan:
    """Fine cells are searched for in the `larger` sample, if there is one."""
    monotone = monotone_signs(recipe, schema, sample.classes)
    numeric, times, categorical = (
        tuple(n for n in names if n not in monotone) for names in searched_columns(schema)
    )
    n_columns, texts = len(numeric) + len(categorical), schema.of_kind("text")
    n_parts = min(n_columns, MOST_COLUMNS) + 4 * len(times) + 40 * (1 + len(texts))
    sample = sample.thinned(MOST_SCORES // (n_parts * len(sample.classes)))
    terms = _stated_families(schema, sample)
    with serial_blas():
        if n_columns > MOST_COLUMNS:
            terms += _of_all_columns(numeric, categorical, sample) if recipe.interactions else []
            numeric, categorical = screened(numeric, categorical, sample.table, sample.labels)
        grid = Grid.planned(sample.table, sample.labels, numeric, categorical)
        large = too_large(grid, sample.table)
        grid = with_times(grid, times, sample.table, sample.labels)
        grid = grid.having([j for j, name in enumerate(grid.columns) if name not in large])
        grid = without_repeats(grid if recipe.interactions else readable(grid, sample), sample.table)
        sample = sample.rows(_shuffled(grid, sample, recipe.seed))
        if recipe.interactions:
            grid, fine = with_contrasts(grid, numeric + times, sample.table, sample.labels), larger or sample
            nested = partial(nested_term, numeric, times, grid.categorical + large, fine.table, fine.labels)
            terms += _searched(_singles(grid, large), grid, nested, sample, recipe.seed, n_jobs)
        else:
            terms += _singles(grid, large)
        if counts := schema.of_kind("multinomial"):
            terms += plan_counts(sample.table, sample.labels, counts)
        for name in texts:
            terms += plan_text(sample.table, sample.labels, name)
    signs = np.zeros(len(grid.columns))
    if monotone:
        terms.append(constrained := monotone_term(monotone, sample, not recipe.interactions))
        grid, signs = with_monotone_columns(grid, constrained) if recipe.interactions else (grid, signs)
    return Plan(worth_counting(terms, sample, n_jobs), sample, grid, signs)


def _singles(grid: Grid, large: Names) -> list[Term]:
    singles: list[Term] = [
        HistogramTerm(columns=grid.names_of(range(len(grid.numeric))), grid=grid, missing_is_evidence=True),
        ShrunkCategoricalTerm(columns=grid.categorical + large, strength=_CATEGORY_STRENGTH),
    ]
    return [term for term in singles if term.columns]


def _searched(
    singles: list[Term], grid: Grid, nested: Search, sample: Sample, seed: int, n_jobs: int | None
) -> list[Term]:
    table, labels, searches, partitions = sample.table, sample.labels, [nested], []
    if grid.columns:
        partitions = list(partition_terms(grid, table, labels, seed, n_jobs))
        candidates = Candidates.of(grid, table, labels)
        searches += [partial(group_term, singles, grid, table, labels)]
        searches += [partial(density_term, shape, candidates, grid, table, labels, seed) for shape in SHAPES]
    return [*singles, *partitions, *filter(None, in_threads(lambda search: search(), searches, n_jobs))]


def _stated_families(schema: Schema, sample: Sample) -> list[Term]:
    """A column whose family the user states is read as that family alone, unless the search reads it."""
    kinds = [kind for kind in FAMILIES if kind not in ("categorical", "kernel", "multinomial", "text")]
    stated = replace(schema, groups={kind: schema.of_kind(kind) for kind in kinds})
    return naive_terms(Recipe(), stated, sample, kinds)


def _of_all_columns(numeric: Names, categorical: Names, sample: Sample) -> list[Term]:
    """Naive terms with one weight each, which add up the evidence of many weak columns."""
    terms: list[Term] = [GaussianTerm(columns=numeric)] if numeric else []
    if (
        numeric
        and (sample.table.numbers(numeric) == 0).mean() > 0.5
        and not (sample.table.numbers(numeric) < 0).any()
    ):
        terms.append(BernoulliTerm(columns=numeric))
    if categorical:
        terms.append(
            TiedTerm(
                columns=categorical,
                plan=ShrunkCategoricalTerm(columns=categorical, strength=_CATEGORY_STRENGTH),
            )
        )
    return terms


def _shuffled(grid: Grid, sample: Sample, seed: int) -> np.ndarray:
    """A random order that follows from the rows' contents, so that the table's order does not matter."""
    random, labels = np.random.default_rng(seed), sample.labels
    keys = labels.codes.astype(np.uint64)
    for codes in grid.codes(sample.table):
        keys = keys * np.uint64(0x9E3779B97F4A7C15) + codes
    return np.argsort(keys, kind="stable")[random.permutation(len(keys))]
