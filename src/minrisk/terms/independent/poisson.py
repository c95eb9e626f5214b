"""Counts of events that are Poisson within each class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import lgamma

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.probability.conjugate import WITHOUT_PRIOR, GammaRate
from minrisk.probability.priors import Gamma
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Table
from minrisk.terms.averages import Averages
from minrisk.terms.formula.functions import (
    LARGEST_COUNT,
    log_gamma,
    repeated,
)
from minrisk.terms.formula.language import (
    Formula,
    choice,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.gaussian import checked
from minrisk.terms.term import Parameter, Part
from minrisk.terms.textbook import BelievingTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class PoissonTerm(BelievingTerm[Moments]):
    """Poisson by ML and MAP; negative binomial, the posterior predictive, by Bayes.

    A missing value and a column of zeros give no evidence.
    """

    belief_type = Gamma

    def summarise(self, table: Table, labels: Labels) -> Moments:
        return checked(Moments.of(self._counts(table), labels), self.columns)

    @property
    def parts(self) -> list[Part]:
        return [Part("poisson", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        for _, contribution in self.contributions(table, weights, scores.shape[1]):
            scores += contribution

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        values = self._counts(table)
        for j in np.flatnonzero(self.is_informative).tolist():
            # Counts repeat, so each distinct one is scored once.
            distinct, inverse = np.unique(values[:, j].astype(float), return_inverse=True)
            scores = self._log_likelihoods(np.minimum(distinct, LARGEST_COUNT)[:, None], j)
            scores[np.isnan(distinct)] = 0
            yield self.columns[j], weights[0] * scores[inverse]

    def log_constants(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(column, for each row what its log-likelihood leaves out): the factorial."""
        counts = np.nan_to_num(self._counts(table).astype(float)).clip(max=LARGEST_COUNT)
        for j in np.flatnonzero(self.is_informative).tolist():
            yield self.columns[j], -_log_gamma(counts[:, j] + 1)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """Poisson, or by Bayes negative binomial, without the factorial that all classes share."""
        for j in np.flatnonzero(self.is_informative):
            count, is_missing = row.count(self.columns[j]), row.number(self.columns[j]).is_missing()
            if self.method == "bayes":
                beliefs = zip(self.posterior.shape[:, j], self.posterior.exposure[:, j], strict=True)
                logs = [_negative_binomial(count, shape, exposure) for shape, exposure in beliefs]
            else:
                logs = [repeated(count, math.log(r) if r else -math.inf) - r for r in self.rates[:, j]]
            yield [choice((is_missing, 0.0), otherwise=log * weights[0]) for log in logs]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.statistic.check(n_classes, len(self.columns))
        require(self.statistic.mean.min() >= -1e-9 * abs(self.statistic.mean).max(), "rates")

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        return zip(self.columns, self.statistic.scales(), strict=True)

    def averages(self) -> Iterator[Averages]:
        yield Averages.of_numbers(self.columns, self.statistic)

    def parameters(self) -> Iterator[Parameter]:
        for j, column in enumerate(self.columns):
            yield Parameter(column, "rate", None, self.rates[:, j])

    @cached_property
    def is_informative(self) -> Array:
        """For each column, whether any event was seen."""
        return np.asarray(self.statistic.mean.any(axis=0))

    @cached_property
    def posterior(self) -> GammaRate:
        """Belief about each rate: classes x columns."""
        own, weak = self.statistic.borrowing(), GammaRate.weak(self.statistic.pooled().mean)
        shape, exposure = (np.broadcast_to(a, own.mean.shape).copy() for a in (weak.shape, weak.exposure))
        for k, j, belief in self.beliefs_by_index():
            shape[k, j], exposure[k, j] = belief.shape, belief.rate
        return GammaRate(shape, exposure).updated(own.count, own.mean)

    @cached_property
    def rates(self) -> Array:
        """Classes x columns."""
        if self.method in WITHOUT_PRIOR:
            return self.statistic.borrowing().mean
        return (
            self.posterior.mode() if self.method == "map" else self.posterior.shape / self.posterior.exposure
        )

    def _log_likelihoods(self, counts: Array, j: int) -> Array:
        if self.method == "bayes":
            shape, exposure = self.posterior.shape[:, j], self.posterior.exposure[:, j]
            rising = _log_gamma((counts + shape).ravel()).reshape(-1, len(shape)) - _log_gamma(shape.copy())
            return rising - shape * np.log1p(1 / exposure) - counts * np.log1p(exposure)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(counts > 0, counts * np.log(self.rates[:, j]), 0) - self.rates[:, j]

    def _counts(self, table: Table) -> Array:
        counts = table.counts(self.columns, may_be_missing=True)
        return counts.toarray().astype(float) if table.is_sparse else counts


def _negative_binomial(count: Formula, shape: float, exposure: float) -> Formula:
    constant = lgamma(shape) + shape * math.log1p(1 / exposure)
    return log_gamma(count + shape) - constant - count * math.log1p(exposure)


@kernel
def _log_gamma(values: Array) -> Array:
    logs = np.empty(len(values))
    for i in range(len(values)):
        logs[i] = lgamma(values[i])
    return logs
