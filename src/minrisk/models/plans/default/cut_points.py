"""A few values for each column, so that several columns can be read together."""

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.counts import Counts, starts_of
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid

_MOST_CUT_POINTS = 7
_MOST_LEVELS = 16


def coarse_values(grid: Grid, sample: Table, labels: Labels) -> Array:
    """Columns x codes of uint8: a number's side of its cut points, or one of the commonest categories."""
    starts = starts_of(grid.sizes)
    counts = Counts.of(grid.codes(sample).astype(np.int32), starts, labels).counts
    coarse = np.zeros((len(grid.columns), 256), np.uint8)
    for j, own in enumerate(np.split(counts, starts[1:-1])):
        sizes = own.sum(axis=1)
        if j < len(grid.numeric):
            median = min(np.searchsorted(np.cumsum(sizes[1:]), sizes[1:].sum() / 2) + 2, len(sizes) - 1)
            coarse[j, 1:] = np.searchsorted(cut_points(own) or [median], np.arange(1, 256), "right") + (
                sizes[0] > 0
            )
        else:
            commonest = np.argsort(-sizes, kind="stable")[: min(_MOST_LEVELS, np.count_nonzero(sizes))]
            coarse[j] = len(commonest) - 1
            coarse[j, commonest] = np.arange(len(commonest))
    return coarse


def cut_points(counts: Array) -> list[int]:
    """The codes at which new intervals start, from codes x classes, of which code 0 is missing.

    An interval is cut where that most lowers the classes' entropy, if the gain pays for describing the cut:
    the log of the number of places, plus a share of log(rows) for each free class share.
    """
    cuts: list[int] = []
    intervals = [(1, len(counts))]
    while intervals and len(cuts) < _MOST_CUT_POINTS:
        start, stop = intervals.pop(0)
        if stop - start < 2:
            continue
        below = np.cumsum(counts[start:stop], axis=0)
        entropies = _entropy(np.stack([below, below[-1] - below])).sum(axis=0)
        best = int(np.round(entropies, 9).argmin())
        charge = np.log(stop - start - 1) + (np.count_nonzero(below[-1]) - 1) / 3 * np.log(
            max(below[-1].sum(), 2)
        )
        if entropies[-1] - entropies[best] > charge + 1e-6:
            cuts.append(start + best + 1)
            intervals += [(start, cuts[-1]), (cuts[-1], stop)]
    return sorted(cuts)


def _entropy(counts: Array) -> Array:
    """Rows times the entropy of their classes, along the last axis."""
    sizes = counts.sum(axis=-1)
    return sizes * np.log(np.maximum(sizes, 1e-300)) - (counts * np.log(np.maximum(counts, 1e-300))).sum(
        axis=-1
    )
