"""How the grid reads a column of times: by its cycles, and by a trend too coarse to hold a passing spell."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.clock import DAY, HOUR, SEASON, WEEKDAY, Clock
from minrisk.terms.binned.grid import MOST_BINS, Grid, even_edges

# A cycle needs this many days of training, and enough rows to tell it from chance.
_CYCLES, _FEWEST_ROWS = {HOUR: 1.5, WEEKDAY: 13, SEASON: 360}, 50
_RECENT_SHARE, _LAST_DAYS, _SHORTEST_STEP = 0.2, 14, 28


def with_times(grid: Grid, times: Names, sample: Table, labels: Labels) -> Grid:
    """The grid with these columns added. A few rows of times are plain numbers, as measurements are."""
    for name in times:
        grid = replace(grid, complete=grid.complete + Grid.planned(sample, labels, (name,), bins=2).complete)
        for clock, edges in _readings(sample.numbers((name,))[:, 0].astype(float), labels.weights):
            grid = grid.with_view(name, clock, edges)
    return grid


def cycles_of(days: Array) -> list[Clock]:
    """Those that these times go round, and vary in."""
    days = days[~np.isnan(days)]
    if len(days) < _FEWEST_ROWS:
        return []
    return [clock for clock, span in _CYCLES.items() if np.ptp(days) >= span and np.ptp(clock.read(days))]


def _readings(days: Array, weights: Array) -> Iterator[tuple[Clock | None, Array]]:
    """A later date stands in the recent fifth of the rows, before the last days, which have their own bin."""
    present = days[~np.isnan(days)]
    if len(present) < _FEWEST_ROWS:
        yield None, even_edges(days, weights, MOST_BINS)
        return
    for cycle in cycles_of(days):
        yield cycle, even_edges(cycle.read(days), weights, MOST_BINS)
    latest = float(present.max())
    last = np.floor(latest) - _LAST_DAYS
    if (present < last - _SHORTEST_STEP).mean() < _RECENT_SHARE:  # which leaves only whether there is a time
        yield Clock("gaps", DAY, DAY), np.zeros(0)
        return
    recent = min(np.floor(np.quantile(present[present < last], 1 - _RECENT_SHARE)), last - _SHORTEST_STEP)
    earlier = even_edges(np.floor((recent - 0.5 - days) / _SHORTEST_STEP).clip(0), weights, MOST_BINS - 2)
    edges = np.append(np.unique(recent - np.ceil(earlier) * _SHORTEST_STEP), [recent, last]) - 0.5
    yield Clock("trend", DAY, latest=latest, stand_in=float(recent + last) / 2), edges
