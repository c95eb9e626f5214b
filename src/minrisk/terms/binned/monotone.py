"""Numbers whose evidence may only move one way."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.histogram import HistogramTerm
from minrisk.terms.binned.shrunk import shrunk_ratios
from minrisk.terms.term import Role, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class MonotoneTerm(HistogramTerm):
    """For two classes. The log odds of the second rise along a column of sign 1, and fall along one of -1.

    They are the nearest such to the histogram's, by least squares over the rows, whatever counts it has.
    """

    signs: tuple[int, ...]

    role = Role(tie=5.0, usual_weight=0.8, is_monotone=True)

    @cached_property
    def log_likelihoods(self) -> Array:
        from scipy.optimize import isotonic_regression

        odds = np.diff(np.log(shrunk_ratios(self.cell_counts, self.class_totals, self.strength)))[:, 0]
        sizes = self.statistic.counts.sum(axis=1) + 1e-6
        for start, stop, sign in zip(self.starts[:-1] + 1, self.starts[1:], self.signs, strict=True):
            odds[start:stop] = isotonic_regression(
                odds[start:stop], weights=sizes[start:stop], increasing=sign > 0
            ).x
        return np.outer(odds, [-0.5, 0.5])

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        return Term.left_out_scores(self, sample, labels)

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        require(n_classes == 2 and len(self.signs) == len(self.grid.numeric), "signs")
