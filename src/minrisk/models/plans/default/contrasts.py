"""Pairs of columns so alike that what they say is in their difference, which cuts on either would miss."""

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.counts import mutual_information
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import MOST_BINS, Grid, even_edges
from minrisk.terms.binned.views import LARGEST, Contrast

_FEWEST_ROWS, _MOST_ROWS, _FEWEST_VALUES = 200, 5000, 20
_LEAST_CORRELATION, _MOST_CANDIDATES, _MOST_CONTRASTS = 0.9, 12, 3
_LEAST_NATS = 0.01  # a row


def with_contrasts(grid: Grid, names: Names, sample: Table, labels: Labels) -> Grid:
    """Those that say most about the class, given the first column's quarter."""
    if len(labels) < _FEWEST_ROWS or len(names) < 2:
        return grid
    rows = np.arange(0, len(labels), 1 + len(labels) // _MOST_ROWS)
    values, some, found = sample.rows(rows).numbers(names).T.astype(float), labels[rows], []
    for i, j in _alike(values):
        is_present = ~np.isnan(values[i] + values[j])
        x, y = values[j, is_present], values[i, is_present]
        if len(x) >= _FEWEST_ROWS and 1 / LARGEST < abs(slope := _slope(x, y)) < LARGEST:
            rest = y - slope * x
            if np.ptp(rest) > 1e-6 * np.ptp(y):
                found.append((_gain(rest, y, some[is_present]), names[i], Contrast(names[j], slope)))
    for gain, name, view in sorted(found, key=lambda each: -round(each[0], 9))[:_MOST_CONTRASTS]:
        if gain > _LEAST_NATS:
            rest = view.of(sample.numbers((name,))[:, 0].astype(float), sample)
            grid = grid.with_view(name, view, even_edges(rest, labels.weights, MOST_BINS))
    return grid


def _alike(values: Array) -> list[tuple[int, int]]:
    """The pairs of most correlation, with outliers drawn in."""
    ordered, counts = np.sort(values, axis=1), (~np.isnan(values)).sum(axis=1, keepdims=True)
    low, middle, high = np.take_along_axis(ordered, (counts * [0.02, 0.5, 0.98]).astype(int), axis=1).T[
        ..., None
    ]
    is_measured = ((np.diff(ordered) > 0).sum(axis=1) >= _FEWEST_VALUES) & (high > low)[:, 0]
    if len(kept := np.flatnonzero(is_measured & (np.abs(high) + np.abs(low) < LARGEST)[:, 0])) < 2:
        return []
    scaled = np.nan_to_num((values[kept].clip(low[kept], high[kept]) - middle[kept]) / (high - low)[kept])
    strengths = np.tril(np.abs(np.corrcoef(scaled)), -1).round(9)
    best = np.argsort(-strengths.ravel(), kind="stable")[:_MOST_CANDIDATES]
    return [
        (kept[i], kept[j])
        for i, j in zip(*np.divmod(best, len(kept)), strict=True)
        if strengths[i, j] > _LEAST_CORRELATION
    ]


def _slope(x: Array, y: Array) -> float:
    """By least squares, again and again without the rows that lie farthest from the line."""
    is_near, slope = np.ones(len(x), bool), 0.0
    for _ in range(3):
        across, up = x - x[is_near].mean(), y - y[is_near].mean()
        slope = float(across[is_near] @ up[is_near] / max(float(across[is_near] @ across[is_near]), 1e-300))
        misses = np.abs(up - slope * across)
        is_near = misses <= 2 * np.quantile(misses, 0.9)
    return slope


def _gain(rest: Array, first: Array, labels: Labels) -> float:
    """Conditional mutual information, less twice what chance gives."""
    quarter, eighth = (
        np.searchsorted(even_edges(a, labels.weights, n), a) for a, n in ((first, 4), (rest, 8))
    )
    counts = np.zeros((4, 8, labels.n_classes))
    np.add.at(counts, (quarter, eighth, labels.codes), labels.weights)
    return (
        sum(own.sum() * mutual_information(own) for own in counts) - 28 * (labels.n_classes - 1)
    ) / counts.sum()
