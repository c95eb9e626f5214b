"""Numbers of any shape: a histogram for each class, smoothed by a kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.checks import require
from minrisk.statistics.counts import Counts, starts_of
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.averages import Averages
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.shrunk import ShrunkTerm
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Contingency, Parameter, Part


@dataclass(frozen=True, eq=False, kw_only=True)
class HistogramTerm(ShrunkTerm[Counts]):
    """Bins stand at their ranks' normal scores, and lend each other exp(-distance / width) of their counts.

    Each column takes the one of `widths` that best predicts a left-out row's class. To be chosen, any but the
    first must gain `charge` nats.
    """

    grid: Grid
    widths: tuple[float, ...] = (0.4, 0.2, 0.1, 0.05, 0.02, 0.005)
    charge: float = 3.0
    missing_is_evidence: bool = False

    @classmethod
    def planned(cls, columns: Names, sample: Table, labels: Labels, **settings: Any) -> list[Self]:
        """The term for the columns of kind "kernel". It has no use for a method of estimation."""
        return [cls(columns=columns, grid=Grid.planned(sample, labels, columns))]

    def summarise(self, table: Table, labels: Labels) -> Counts:
        return Counts.of(self.cells(table), self.starts, labels)

    @property
    def columns_read(self) -> Names:
        return self.grid.names_of(range(len(self.grid.columns)))

    @property
    def parts(self) -> list[Part]:
        views = self.grid.views
        return [
            Part(views[j].name if j in views else "kernel", self.grid.sources(j))
            for j in range(len(self.grid.numeric))
        ]

    def cells(self, table: Table) -> Array:
        return self.grid.codes(table)[: len(self.grid.numeric)].astype(np.int32)

    @cached_property
    def starts(self) -> Array:
        return starts_of(self.grid.sizes[: len(self.grid.numeric)])

    @cached_property
    def cell_counts(self) -> Array:
        counts, firsts = self.statistic.counts, self.starts[:-1]
        gaps = np.diff(normal_scores(counts.sum(axis=1), self.starts), prepend=0)
        # Nothing passes between columns, or to and from the missing cell.
        gaps[firsts] = gaps[firsts + 1] = np.inf
        candidates = [_smoothed(counts, np.exp(-gaps / width)) for width in self.widths]
        fits = [np.add.reduceat(self._left_out_fit(smooth), firsts) for smooth in candidates]
        charges = self.charge * (np.arange(len(self.widths)) > 0)[:, None]
        best = np.round(fits - charges, 6).argmax(axis=0)
        smooth = np.stack(candidates)[np.repeat(best, np.diff(self.starts)), np.arange(len(counts))]
        if not self.missing_is_evidence:
            seen = np.repeat(self.class_totals - counts[firsts], np.diff(self.starts), axis=0)
            smooth = np.where(seen > 0, smooth * self.class_totals / np.where(seen > 0, seen, 1), 0)
            smooth[firsts] = 0
        return smooth

    def cell_formulas(self, row: Row) -> Iterator[Formula]:
        return (row.code(self.grid, j) for j in range(len(self.grid.numeric)))

    def cell_names(self) -> Iterator[tuple[str, list[Any]]]:
        return map(self.grid.code_names, range(len(self.grid.numeric)))

    def check(self, n_classes: int) -> None:
        self.grid.check()
        super().check(n_classes)
        require(set(self.grid.numeric) <= set(self.columns), "columns")
        require(min(self.widths) > 0, "width")

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        return self.grid.scales()

    def bins(self) -> Iterator[tuple[str, Array, Array]]:
        for j, counts in enumerate(self.by_part):
            if j not in self.grid.views:
                yield self.grid.numeric[j], self.grid.edges[j], counts.sum(axis=1)

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        return (
            Contingency(column, own, True)
            for column, own in zip(self.grid.numeric, self.by_part, strict=True)
        )

    def averages(self) -> Iterator[Averages]:
        yield Averages.of_cells(self.contingencies(np.empty(0)), self.cells)

    def parameters(self) -> Iterator[Parameter]:
        for j, column in enumerate(map(self.grid.label, range(len(self.grid.numeric)))):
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
