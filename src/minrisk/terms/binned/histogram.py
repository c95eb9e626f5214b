"""Numbers of any shape: a histogram for each class, smoothed by a kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.counts import starts_of
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.shrunk import ShrunkTerm
from minrisk.terms.term import Parameter, Part

USUAL_WIDTH = 0.4
WIDTHS = (USUAL_WIDTH, 0.2, 0.1, 0.05, 0.02, 0.005)
_CHARGE_FOR_CHOOSING = 3.0  # nats


@dataclass(frozen=True, eq=False, kw_only=True)
class HistogramTerm(ShrunkTerm):
    """Bins stand at their ranks' normal scores, and lend each other exp(-distance / width) of their counts.

    With no `width`, each column takes the one of `WIDTHS` that best predicts a left-out row's class.
    """

    grid: Grid
    width: float | None = None
    missing_is_evidence: bool = False

    @property
    def parts(self) -> list[Part]:
        return [Part("kernel", (column,)) for column in self.columns]

    def cells(self, table: Table) -> Array:
        return self.grid.codes(table)[: len(self.columns)].astype(np.int32)

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.grid.sizes[: len(self.columns)])

    @cached_property
    def cell_counts(self) -> Array:
        counts, firsts = self.statistic.counts, self.starts[:-1]
        gaps = np.diff(normal_scores(counts.sum(axis=1), self.starts), prepend=0)
        # Nothing passes between columns, or to and from the missing cell.
        gaps[firsts] = gaps[firsts + 1] = np.inf
        widths = [self.width] if self.width else WIDTHS
        candidates = [_smoothed(counts, np.exp(-gaps / width)) for width in widths]
        fits = [np.add.reduceat(self._left_out_fit(smooth), firsts) for smooth in candidates]
        charges = _CHARGE_FOR_CHOOSING * (np.array(widths) != USUAL_WIDTH)[:, None]
        best = np.round(fits - charges, 6).argmax(axis=0)
        smooth = np.stack(candidates)[np.repeat(best, np.diff(self.starts)), np.arange(len(counts))]
        if not self.missing_is_evidence:
            seen = np.repeat(self.class_totals - counts[firsts], np.diff(self.starts), axis=0)
            smooth = np.where(seen > 0, smooth * self.class_totals / np.where(seen > 0, seen, 1), 0)
            smooth[firsts] = 0
        return smooth

    def parameters(self) -> Iterator[Parameter]:
        for j, column in enumerate(self.columns):
            ratios = np.exp(self.log_likelihoods[self.starts[j] + 1 : self.starts[j + 1]])
            for edge, ratio in zip([*self.grid.edges[j].tolist(), np.inf], ratios, strict=True):
                yield Parameter(column, "likelihood ratio up to", edge, ratio)

    def _left_out_fit(self, smooth: Array) -> Array:
        """For each cell, the log-probability of its rows' classes, each predicted without one row."""
        counts, shares = self.statistic.counts, self.class_totals / self.class_totals.sum()
        one = np.minimum(counts, 1)
        chances = (smooth - one + self.strength * shares) / (
            smooth.sum(axis=1, keepdims=True) - one + self.strength
        )
        return (counts * np.log(np.where(counts > 0, chances, 1))).sum(axis=1)


def normal_scores(sizes: Array, starts: Array) -> Array:
    """The normal quantile of each bin's mid-rank within its column, and 0 for the missing cell."""
    scores = np.zeros(len(sizes))
    for start, stop in zip(starts[:-1] + 1, starts[1:], strict=True):
        own = sizes[start:stop]
        ranks = (np.cumsum(own) - own / 2 + 0.5) / (own.sum() + 1)
        scores[start:stop] = np.interp(np.log(ranks) - np.log1p(-ranks), _LOG_ODDS, _QUANTILES)
    return scores


_LOG_ODDS = np.linspace(-16, 16, 129)
_QUANTILES = np.array([NormalDist().inv_cdf(p) for p in 1 / (1 + np.exp(-_LOG_ODDS))])


@kernel
def _smoothed(counts: Array, decay: Array) -> Array:
    """Each cell's count plus all the others', which fade by decay[c] in passing between cells c - 1 and c."""
    smooth = np.empty(counts.shape)
    for k in range(counts.shape[1]):
        carried = 0.0
        for c in range(len(counts)):
            carried = carried * decay[c] + counts[c, k]
            smooth[c, k] = carried
        carried = 0.0
        for c in range(len(counts) - 1, -1, -1):
            smooth[c, k] += carried
            carried = (carried + counts[c, k]) * decay[c]
    return smooth
