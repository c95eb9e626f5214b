"""How the grid reads a column of times: by its cycles, and by a trend too coarse to hold a passing spell."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.keyed_counts import totals_by_cell
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.clock import DAY, HOUR, SEASON, WEEKDAY, Clock
from minrisk.terms.binned.grid import MOST_BINS, Grid, even_edges

# A cycle needs this many days of training, and enough rows to tell it from chance.
_CYCLES, _FEWEST_ROWS = {HOUR: 1.5, WEEKDAY: 13, SEASON: 360}, 50
_YEAR, _MOST_YEARS = 365.25, 20
_RECENT_SHARE, _LAST_DAYS, _SHORTEST_STEP = 0.2, 14, 28


def with_times(grid: Grid, times: Names, sample: Table, labels: Labels) -> Grid:
    """The grid with these columns added. A few rows of times are plain numbers, as measurements are."""
    for name in times:
        grid = replace(grid, complete=grid.complete + Grid.planned(sample, labels, (name,), bins=2).complete)
        for clock, edges in _readings(sample.numbers((name,))[:, 0].astype(float), labels):
            grid = grid.with_view(name, clock, edges)
    return grid


def cycles_of(days: Array) -> list[Clock]:
    """Those that these times go round, and vary in."""
    days = days[~np.isnan(days)]
    if len(days) < _FEWEST_ROWS:
        return []
    return [clock for clock, span in _CYCLES.items() if np.ptp(days) >= span and np.ptp(clock.read(days))]


def trend_of(days: Array, weights: Array, bins: int) -> tuple[Clock, Array] | None:
    """A later date stands in the recent fifth of the rows, before the last days, which have their own bin."""
    present = days[~np.isnan(days)]
    if len(present) < _FEWEST_ROWS:
        return None
    last = np.floor(latest := float(present.max())) - _LAST_DAYS
    if (present < last - _SHORTEST_STEP).mean() < _RECENT_SHARE:
        return None
    recent = min(np.floor(np.quantile(present[present < last], 1 - _RECENT_SHARE)), last - _SHORTEST_STEP)
    steps = np.floor((recent - 0.5 - days) / _SHORTEST_STEP)
    earlier = np.ceil(even_edges(np.where(steps < 0, np.nan, steps), weights, bins - 2))
    edges = np.append(np.unique(recent - earlier * _SHORTEST_STEP), [recent, last]) - 0.5
    return Clock("trend", DAY, latest=latest, stand_in=float(recent + last) / 2), edges


def is_lasting(days: Array, labels: Labels) -> bool:
    """Whether a period's class shares foretold the next one's better than all the earlier periods did.

    The periods are years if there are three, so that seasons cancel, and otherwise fifths of the rows.
    """
    first, latest = np.nanmin(days), np.nanmax(days)
    years = np.arange(latest - _YEAR, first + 0.9 * _YEAR, -_YEAR)[:_MOST_YEARS][::-1]
    edges = years if len(years) > 1 else np.nanquantile(days, [0.2, 0.4, 0.6, 0.8])
    counts = _counted(days, edges, labels) + 0.5
    last, earlier = (np.log(a / a.sum(axis=1, keepdims=True))[:-1] for a in (counts, counts.cumsum(axis=0)))
    return bool((counts[1:] * (last - earlier)).sum() > 1)


def _readings(days: Array, labels: Labels) -> Iterator[tuple[Clock | None, Array]]:
    if np.count_nonzero(~np.isnan(days)) < _FEWEST_ROWS:
        yield None, even_edges(days, labels.weights, MOST_BINS)
        return
    for cycle in cycles_of(days):
        yield cycle, even_edges(cycle.read(days), labels.weights, MOST_BINS)
    if not (trend := trend_of(days, labels.weights, MOST_BINS)):
        yield Clock("gaps", DAY, DAY), np.zeros(0)  # too short a span leaves only whether there is a time
    elif is_lasting(days, labels):
        yield trend
    else:
        yield replace(trend[0], stand_in=_typical_day(days, trend[1], labels)), trend[1]


def _typical_day(days: Array, edges: Array, labels: Labels) -> float:
    """One of the bin, before the last, whose class shares are surest to be near the overall ones."""
    counts = _counted(days, edges, labels)[:-1]
    sizes = counts.sum(axis=1) + 1e-9
    misses = ((counts / sizes[:, None] - counts.sum(axis=0) / sizes.sum()) ** 2).sum(axis=1) + 1 / sizes
    return float(edges[misses.round(12).argmin()] - 0.5)


def _counted(days: Array, edges: Array, labels: Labels) -> Array:
    """Bins x classes."""
    cells = np.where(np.isnan(days), -1, np.searchsorted(edges, days)).astype(np.int32)
    return totals_by_cell(cells, len(edges) + 1, labels)
