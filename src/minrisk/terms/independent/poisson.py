"""Counts of events that are Poisson within each class."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import lgamma

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.probability.conjugate import GammaRate
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Table
from minrisk.terms.independent.gaussian import checked
from minrisk.terms.term import Beliefs, Parameter, Part, Term

LARGEST_COUNT = 1e290


@dataclass(frozen=True, eq=False, kw_only=True)
class PoissonTerm(Term):
    """Poisson by ML and MAP; negative binomial, the posterior predictive, by Bayes.

    A missing value and a column of zeros give no evidence.
    """

    method: str = "bayes"
    beliefs: Beliefs = field(default_factory=dict)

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

    def parameters(self) -> Iterator[Parameter]:
        for j, column in enumerate(self.columns):
            yield Parameter(column, "rate", None, self.rates[:, j])

    @cached_property
    def is_informative(self) -> Array:
        """For each column, whether any event was seen."""
        return self.statistic.mean.any(axis=0)

    @cached_property
    def posterior(self) -> GammaRate:
        """Belief about each rate: classes x columns."""
        own, weak = self.statistic.borrowing(), GammaRate.weak(self.statistic.pooled().mean)
        shape, exposure = (np.broadcast_to(a, own.mean.shape).copy() for a in (weak.shape, weak.exposure))
        for k, j, belief in self.beliefs_by_index(self.beliefs):
            shape[k, j], exposure[k, j] = belief.shape, belief.rate
        return GammaRate(shape, exposure).updated(own.count, own.mean)

    @cached_property
    def rates(self) -> Array:
        """Classes x columns."""
        if self.method == "ml":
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


@kernel
def _log_gamma(values: Array) -> Array:
    logs = np.empty(len(values))
    for i in range(len(values)):
        logs[i] = lgamma(values[i])
    return logs
