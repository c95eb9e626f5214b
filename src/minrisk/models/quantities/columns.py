"""Which columns the grid reads, which are items, and which give a quantity away."""

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.explaining.leaks import leaks
from minrisk.models.plans.default.calendar import with_times
from minrisk.models.plans.default.contrasts import with_contrasts
from minrisk.models.plans.default.screening import MOST_COLUMNS, screened, without_repeats
from minrisk.models.quantities.parts.basis import TREND
from minrisk.models.quantities.parts.items import Items
from minrisk.models.quantities.parts.part import Lesson
from minrisk.statistics.amounts import Amounts, levels_of
from minrisk.statistics.labels import Labels
from minrisk.tables.schema import Schema
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import MOST_BINS, Grid
from minrisk.terms.term import Contingency

_LEAKING_CORRELATION, _FEWEST_ROWS = 0.998, 20
_FEWEST_CODES, _SURE_SDS = 20, 4


def planned_columns(schema: Schema, sample: Table, labels: Amounts) -> tuple[Grid, Items]:
    """The items have no coefficients yet. Of very many columns, the grid keeps those that surely matter."""
    counts = schema.of_kind("multinomial") if sample.is_sparse else ()
    times, texts, categorical = (
        tuple(sorted(schema.of_kind(kind))) for kind in ("time", "text", "categorical")
    )
    numeric = tuple(sorted(set(schema.used).difference(times, texts, categorical, counts)))
    if len(counts) <= MOST_COLUMNS:
        numeric, counts = numeric + counts, ()
    halves = Labels(levels_of(labels), labels.weights, 2)
    if len(numeric) + len(categorical) > MOST_COLUMNS:
        numeric, categorical = screened(numeric, categorical, sample, halves)
    grid = Grid.planned(sample, labels, numeric, categorical)
    large = tuple(
        name for name, own in zip(categorical, grid.levels, strict=True) if len(own) >= MOST_BINS - 1
    )
    ranks = np.searchsorted(np.sort(labels.values), labels.values)
    large += tuple(
        name for name in numeric if not sample.is_sparse and _are_codes(sample.numbers((name,))[:, 0], ranks)
    )
    fifths = np.searchsorted(np.quantile(labels.values, [0.2, 0.4, 0.6, 0.8]), labels.values)
    bands = Labels(fifths.astype(np.int32), labels.weights, 5)
    grid = with_times(grid, times, sample, bands)
    grid = with_contrasts(grid, numeric + times, sample, bands)
    grid = grid.having([j for j, name in enumerate(grid.columns) if name in numeric or name not in large])
    grid = without_repeats(grid, sample)
    # The additive part follows a trend in the time itself. That has no bins, so no tree can cut it.
    for name in [grid.numeric[j] for j, view in grid.views.items() if view.name == TREND]:
        grid = grid.with_view(name, None, np.zeros(0))
    return grid, Items(large, texts, times, counts, np.zeros(0), np.zeros(0))


def _are_codes(values: Array, ranks: Array) -> bool:
    """Whether whole numbers, such as shops', tell more one by one than any curve through them does.

    The mean ranks of neighbouring values must differ by more than the scatter within values explains.
    """
    is_present = ~np.isnan(values)
    values, ranks = values[is_present], ranks[is_present]
    if (values != np.floor(values)).any():
        return False
    _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if not _FEWEST_CODES <= len(sizes) <= len(values) / 1.5:
        return False
    means, n_spare = np.bincount(codes, ranks) / sizes, len(values) - len(sizes)
    within = ((ranks - means[codes]) ** 2).sum() / n_spare
    between = np.mean(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
    # Without an effect their ratio is about 1, with this standard deviation.
    return bool(between > within * (1 + _SURE_SDS * np.sqrt(3 / len(sizes) + 2 / n_spare)))


def leaking(lesson: Lesson, values: Array, sides: Array) -> dict[str, bool]:
    """Columns that all but rank the outcomes or tell those at an atom, each with whether its gaps do it."""
    grid, found = lesson.grid, {}
    if len(set(grid.columns)) < 2 or len(values) < _FEWEST_ROWS or not np.ptp(values):
        return {}
    ordered, tables = np.sort(values), []
    ranks = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    for j, codes in enumerate(grid.codes(lesson.table)):
        counts = np.bincount(2 * codes.astype(int) + (sides != 0), minlength=2 * grid.sizes[j]).reshape(-1, 2)
        tables.append(Contingency(grid.columns[j], counts.astype(float), j < len(grid.numeric)))
        places = np.cumsum(counts.sum(axis=1)) - counts.sum(axis=1) / 2
        is_ordered = j < len(grid.numeric) and np.ptp(codes)
        if is_ordered and abs(np.corrcoef(places[codes], ranks)[0, 1]) > _LEAKING_CORRELATION:
            found[grid.columns[j]] = False
    return found | dict(leaks(tables))
