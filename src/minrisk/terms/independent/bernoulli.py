"""Columns that are present or absent."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.probability.conjugate import category_probabilities
from minrisk.probability.priors import Beta
from minrisk.statistics import checks
from minrisk.statistics.bags import BagCounts
from minrisk.statistics.counts import Counts, mutual_information
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Table
from minrisk.terms.averages import Averages
from minrisk.terms.formula.language import (
    Formula,
    choice,
    kept,
    looked_up,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Contingency, Parameter, Part
from minrisk.terms.textbook import BelievingTerm, SmoothedTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class BernoulliTerm(SmoothedTerm[Counts], BelievingTerm[Counts]):
    """A value above 0 is present and any other is absent. A missing value gives no evidence.

    The statistic counts (absent, present) x columns x classes.
    """

    belief_type = Beta

    def summarise(self, table: Table, labels: Labels) -> Counts:
        present, missing = self._indicators(table)
        ones, totals = BagCounts.of(present, labels).counts, labels.totals[:, None]
        zeros = totals - ones if missing is None else totals - ones - BagCounts.of(missing, labels).counts
        # Subtraction can leave a trace of rounding where no row is absent, and by ML that would matter.
        zeros *= zeros > 1e-12 * totals
        return Counts(np.stack([zeros.T, ones.T]))

    @property
    def parts(self) -> list[Part]:
        return [Part("bernoulli", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        present, missing = self._indicators(table)
        sums = [
            base + present @ gains - (0 if missing is None else missing @ absent)
            for base, gains, absent in self._sums
        ]
        scores += weights[0] * sums[0]
        if len(sums) > 1:
            scores[sums[1] > 0] = -np.inf

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        values = table.numbers(self.columns)
        for j, column in enumerate(self.columns):
            scores = self.log_likelihoods[(values[:, j] > 0).astype(int), j]
            yield column, np.where(np.isnan(values[:, j, None]), 0, weights[0] * scores)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """The outcomes are absent, present and missing."""
        for j, column in enumerate(self.columns):
            number = row.number(column)
            outcome = kept(choice((number.is_missing(), 2), (number > 0.0, 1), otherwise=0))
            yield [
                looked_up(outcome, np.append(weights[0] * logs, 0)) for logs in self.log_likelihoods[:, j].T
            ]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        checks.counts(self.statistic.counts, 2, len(self.columns), n_classes)

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        for column, counts in zip(self.columns, self.statistic.counts.swapaxes(0, 1), strict=True):
            yield Contingency(column, np.vstack([np.maximum(totals - counts.sum(axis=0), 0), counts]), False)

    def averages(self) -> Iterator[Averages]:
        def presences(table: Table, which: Array) -> Array:
            return np.sign(table.numbers(tuple(self.columns[j] for j in which))).clip(0)

        count, ones = self.statistic.counts.sum(axis=0).T, self.statistic.counts[1].T
        yield Averages(self.columns, Moments.of_indicators(count, ones), presences)

    def parameters(self) -> Iterator[Parameter]:
        for column, log_present in zip(self.columns, self.log_likelihoods[1], strict=True):
            yield Parameter(column, "probability", "present", np.exp(log_present))

    def information(self) -> Iterator[tuple[Part, float]]:
        for j, column in enumerate(self.columns):
            yield Part("bernoulli", (column,)), mutual_information(self.statistic.counts[:, j])

    @cached_property
    def log_likelihoods(self) -> Array:
        """(absent, present) x columns x classes."""
        alpha = np.full(self.statistic.counts.shape, float(self.alpha))
        for k, j, belief in self.beliefs_by_index():
            alpha[:, j, k] = belief.b, belief.a
        with np.errstate(divide="ignore"):
            return np.log(category_probabilities(self.statistic.counts, alpha, self.method, axis=0))

    @cached_property
    def _sums(self) -> list[tuple[Array, Array, Array]]:
        """For the finite log-likelihoods, and any impossible ones as a count: what a row of absences sums to,
        what each presence adds to that, and each absence's own."""
        is_impossible = np.isinf(self.log_likelihoods)
        tables = [np.where(is_impossible, 0, self.log_likelihoods)]
        if is_impossible.any():
            tables.append(is_impossible.astype(float))
        return [(no.sum(axis=0), np.ascontiguousarray(yes - no), no) for no, yes in tables]

    def _indicators(self, table: Table) -> tuple[Any, Array | None]:
        """Rows x columns of 0 and 1: present, and missing if any value is."""
        if table.is_sparse:
            counts = table.counts(self.columns)
            if not counts.has_canonical_format:  # a cell may have several entries
                counts = counts.astype(float, copy=True)
                counts.sum_duplicates()
            return type(counts)(((counts.data > 0) * 1.0, counts.indices, counts.indptr), counts.shape), None
        values = table.numbers(self.columns)
        missing = np.isnan(values)
        return (values > 0).astype(float), missing.astype(float) if missing.any() else None
