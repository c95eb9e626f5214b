"""The plans of a default classifier that must be monotone in some columns, or readable as a scorecard."""

from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.default.cut_points import cut_points
from minrisk.models.recipe import Recipe
from minrisk.statistics.keyed_counts import totals_by_cell
from minrisk.tables.schema import Schema
from minrisk.tables.values.equality import Matcher
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.monotone import MonotoneTerm

_EVEN_BINS = 8


def monotone_signs(recipe: Recipe, schema: Schema, classes: tuple[Any, ...]) -> dict[str, int]:
    """By column, 1 if its higher values favour the second class and -1 if the first."""
    if recipe.monotone and len(classes) != 2:
        raise InputError(
            f"Monotone columns need exactly two classes, and there are {len(classes):,}: {listed(classes)}. "
            "Group the classes into two, or leave the constraint out."
        )
    signs = {}
    for key, favoured in (recipe.monotone or {}).items():
        position = Matcher(schema.names)(key)
        position = key if position < 0 and isinstance(key, int) else position
        if not 0 <= position < len(schema.names):
            raise InputError(
                f"There is no column {key!r} to be monotone. The columns are: {listed(schema.names, 30)}."
            )
        if (kind := schema.kinds[name := schema.names[position]]) not in ("numeric", "kernel", "time"):
            raise InputError(
                f"A monotone column must be a number or a time, but {name!r} is of kind {kind}. "
                "Give it as numbers in the order that is meant, with the kind 'numeric'."
            )
        if (k := Matcher(classes)(favoured)) < 0:
            raise InputError(f"{name!r} cannot favour {favoured!r}: the classes are {listed(classes)}.")
        signs[name] = 2 * k - 1
    return dict(sorted(signs.items()))


def monotone_term(signs: dict[str, int], sample: Sample, is_readable: bool) -> MonotoneTerm:
    """The only term of the plan that reads these columns."""
    grid = Grid.planned(sample.table, sample.labels, tuple(signs))
    grid = readable(grid, sample) if is_readable else grid
    return MonotoneTerm(
        columns=grid.numeric, grid=grid, signs=tuple(signs.values()), missing_is_evidence=True
    )


def with_monotone_columns(grid: Grid, term: MonotoneTerm) -> tuple[Grid, Array]:
    """The grid that constrained trees read, and the sign of each of its columns."""
    signs = np.insert(np.zeros(len(grid.columns)), len(grid.numeric), term.signs)
    for name, edges in zip(term.grid.numeric, term.grid.edges, strict=True):
        grid = grid.with_view(name, None, edges)
    return replace(grid, complete=grid.complete + term.grid.complete), signs


def readable(grid: Grid, sample: Sample) -> Grid:
    """With edges only where the classes part and at a few quantiles, in no more digits than they need."""
    edges = []
    for j, (own, values) in enumerate(zip(grid.edges, grid.numbers(sample.table), strict=True)):
        counts = totals_by_cell(grid.codes(sample.table)[j].astype(np.int32), len(own) + 2, sample.labels)
        cuts, below = np.array(cut_points(counts), int) - 2, np.cumsum(counts[1:].sum(axis=1))
        even = np.searchsorted(below, below[-1] * np.arange(1, _EVEN_BINS) / _EVEN_BINS)
        is_apart = np.abs(below[even, None] - below[cuts]).min(axis=1, initial=np.inf) > below[-1] / (
            3 * _EVEN_BINS
        )
        kept = np.union1d(cuts, even[is_apart])
        own = own if len(own) < _EVEN_BINS else own[kept[kept < len(own)]]
        if j not in grid.views and len(own):
            ends = np.concatenate([[np.nanmin(values)], own, [np.nanmax(values)]])
            room = np.minimum(np.diff(ends)[1:], np.diff(ends)[:-1])
            digits = 1 - np.floor(np.log10(np.maximum(room, 1e-300))).astype(int)
            own = np.unique([round(edge, n) for edge, n in zip(own.tolist(), digits.tolist(), strict=True)])
        edges.append(np.ascontiguousarray(own))
    return replace(grid, edges=tuple(edges))
