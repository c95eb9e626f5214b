"""The terms of the textbook classifiers that are not naive. Columns that they cannot join stay naive."""

from dataclasses import replace

import numpy as np

from minrisk.errors import InputError, listed, note
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.textbook import columns_of_family, naive_terms
from minrisk.models.recipe import Recipe
from minrisk.statistics.counts import CategoryCounts, Counts, mutual_information, starts_of
from minrisk.tables.schema import Schema
from minrisk.tables.table import Names
from minrisk.terms.binned.grid import Grid
from minrisk.terms.dependence.augmented import AugmentedTerm
from minrisk.terms.dependence.averaged import AveragedTerm
from minrisk.terms.joint.multivariate import MultivariateTerm
from minrisk.terms.term import Term

MOST_COVARIANCES = 1 << 26
MOST_PAIRED_COLUMNS = 100
MOST_PAIRED_CATEGORIES = 256
# An eighth of what the statistic allows, which leaves room for the categories and classes that come late.
MOST_PLANNED_PAIR_COUNTS = 1 << 23
FEWEST_BINS, MOST_BINS = 5, 16


def dependent_terms(recipe: Recipe, schema: Schema, sample: Sample) -> list[Term]:
    """One term over the columns that the model joins, and the naive terms of the rest."""
    naive = naive_terms(recipe, schema, sample)
    joint = (
        _gaussian(recipe, schema, sample) if recipe.model == "gaussian" else _paired(recipe, schema, sample)
    )
    joined = set(joint.columns)
    rest = (replace(term, columns=tuple(c for c in term.columns if c not in joined)) for term in naive)
    return [term for term in (joint, *rest) if term.columns]


def _gaussian(recipe: Recipe, schema: Schema, sample: Sample) -> Term:
    columns = columns_of_family(schema, "gaussian")
    if len(columns) > (most := int((MOST_COVARIANCES / len(sample.classes)) ** 0.5)):
        raise InputError(
            f"With {len(sample.classes):,} classes, a Gaussian classifier joins at most {most:,} numeric "
            f"columns, and the table has {len(columns):,}. Leave columns out, or use the default classifier."
        )
    return MultivariateTerm(columns=columns, method=recipe.estimate, is_shared=recipe.covariance == "shared")


def _paired(recipe: Recipe, schema: Schema, sample: Sample) -> Term:
    worded, binary = schema.of_kind("categorical"), schema.of_kind("bernoulli")
    grid = _binned(sample, schema.of_kind("numeric", "time"), () if sample.table.is_sparse else binary)
    chosen = _affordable(sample, grid, worded)
    if left := [column for column in grid.numeric + worded if column not in chosen]:
        note(
            f"Treated {listed(map(repr, left))} as independent given the class: the model pairs at most "
            f"{MOST_PAIRED_COLUMNS} columns, of at most {MOST_PAIRED_CATEGORIES} categories each, "
            f"in {MOST_PLANNED_PAIR_COUNTS:,} counts."
        )
    edges = dict(zip(grid.numeric, grid.edges, strict=True))
    numeric = tuple(sorted(chosen & edges.keys()))
    return (AugmentedTerm if recipe.model == "tan" else AveragedTerm)(
        columns=tuple(sorted(chosen)),
        grid=Grid(numeric, tuple(edges[column] for column in numeric)),
        method=recipe.estimate,
        alpha=float(recipe.alpha),
    )


def _binned(sample: Sample, numeric: Names, binary: Names) -> Grid:
    """The cube root of the rows in bins, so that a table of two columns' bins still has rows in each cell."""
    bins = int(np.clip(round(sample.labels.weights.sum() ** (1 / 3)), FEWEST_BINS, MOST_BINS))
    edges = Grid.planned(sample.table, sample.labels, numeric, bins=bins).edges
    return Grid(numeric + binary, edges + (np.zeros(1),) * len(binary))


def _affordable(sample: Sample, grid: Grid, worded: Names) -> set[str]:
    """The columns to pair: those that say most about the class, while they fit within the limits."""
    starts = starts_of(grid.sizes)
    binned = Counts.of(grid.codes(sample.table).astype(np.int32), starts, sample.labels).counts
    counted = CategoryCounts.of(sample.table.categories(worded), sample.labels)
    tables = np.split(binned, starts[1:])[:-1] + np.split(counted.counts, counted.starts[1:])[:-1]
    counts = dict(zip(grid.numeric + worded, tables, strict=True))
    chosen: set[str] = set()
    room = (MOST_PLANNED_PAIR_COUNTS / len(sample.classes)) ** 0.5
    for column in sorted(counts, key=lambda name: (-round(mutual_information(counts[name][1:]), 12), name)):
        if len(counts[column]) <= min(room, MOST_PAIRED_CATEGORIES + 1) and len(chosen) < MOST_PAIRED_COLUMNS:
            chosen.add(column)
            room -= len(counts[column])
    return chosen
