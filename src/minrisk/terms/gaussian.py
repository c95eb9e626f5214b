"""Numbers that are Gaussian within each class, one column at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import lgamma

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, inline, kernel
from minrisk.errors import InputError
from minrisk.probability.conjugate import NormalInverseGamma
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Table
from minrisk.terms.term import Beliefs, Parameter, Part, Term

# A class with no spread gets this share of the column's variance, so that its density is finite.
LEAST_VARIANCE = 1e-12
# Caps on a squared distance, so that a sum of any number, or a product of eight, stays finite.
FARTHEST_GAUSSIAN, FARTHEST_STUDENT = 1e290, 1e36
_TILE = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianTerm(Term):
    """Gaussian by ML and MAP; Student's t, the posterior predictive, by Bayes.

    A missing value and a constant column give no evidence.
    """

    method: str = "bayes"
    beliefs: Beliefs = field(default_factory=dict)

    def summarise(self, table: Table, labels: Labels) -> Moments:
        return checked(Moments.of(table.numbers(self.columns, is_checked=False), labels), table, self.columns)

    @property
    def parts(self) -> list[Part]:
        return [Part("gaussian", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        _add_log_densities(
            table.numbers(self.columns), self.coefficients, self.method == "bayes", weights[0], scores
        )

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        values = table.numbers(self.columns)
        for j, column in enumerate(self.columns):
            scores, own = np.zeros((table.n_rows, n_classes)), self.coefficients[:, j : j + 1].copy()
            _add_log_densities(values[:, j : j + 1].copy(), own, self.method == "bayes", weights[0], scores)
            yield column, scores

    def parameters(self) -> Iterator[Parameter]:
        dof, mean, variance = self._estimates
        for j, column in enumerate(self.columns):
            yield Parameter(column, "mean", None, mean[:, j])
            yield Parameter(column, "variance" if dof is None else "squared scale", None, variance[:, j])
            if dof is not None:
                yield Parameter(column, "degrees of freedom", None, dof[:, j])

    def information(self) -> Iterator[tuple[Part, float]]:
        total, within = self.statistic.pooled().squares[0], self.statistic.squares.sum(axis=0)
        nats = -0.5 * np.log(
            np.maximum(np.where(total > 0, within, 1) / np.where(total > 0, total, 1), LEAST_VARIANCE)
        )
        return (
            (Part("gaussian", (column,)), n) for column, n in zip(self.columns, nats.tolist(), strict=True)
        )

    @cached_property
    def coefficients(self) -> Array:
        """Classes x columns x (centre, scale, constant, power). With z = (x - centre) * scale, the
        log-density is constant - power * z^2, or by Bayes constant - power * log(1 + z^2)."""
        dof, mean, variance = self._estimates
        total = self.statistic.pooled().variance()
        varies = total > 0
        # Relative to the column's own spread, the densities do not depend on its units.
        unit = np.sqrt(np.where(varies, total, 1))
        spread = np.sqrt(variance) / unit
        spread = np.where(spread > 0, spread, np.sqrt(LEAST_VARIANCE))
        if dof is None:
            constant, power = -np.log(spread), np.full_like(mean, 0.5)
        else:
            spread, power = spread * np.sqrt(dof), (dof + 1) / 2
            distinct, inverse = np.unique(dof, return_inverse=True)
            normalisers = np.array([lgamma((n + 1) / 2) - lgamma(n / 2) for n in distinct.tolist()])
            constant = normalisers[inverse].reshape(dof.shape) - np.log(spread)
        return np.stack([mean, varies / (spread * unit), varies * constant, power], axis=-1)

    @cached_property
    def _estimates(self) -> tuple[Array | None, Array, Array]:
        """Degrees of freedom (None for a Gaussian), mean and variance or squared scale."""
        own = self.statistic.borrowing()
        if self.method == "ml":
            return None, own.mean, own.variance()
        posterior = self._prior().updated(own.count, own.mean, own.squares)
        return posterior.predictive() if self.method == "bayes" else (None, *posterior.mode())

    def _prior(self) -> NormalInverseGamma:
        variance = within_class_variance(self.statistic)
        weak = NormalInverseGamma.weak(self.statistic.pooled().mean, variance)
        mean, strength = (
            np.broadcast_to(a, self.statistic.mean.shape).copy() for a in (weak.mean, weak.strength)
        )
        for k, j, belief in self.beliefs_by_index(self.beliefs):
            mean[k, j], strength[k, j] = belief.mean, max(variance[j] / belief.sd**2, 1e-300)
        return NormalInverseGamma(mean, strength, weak.dof, weak.squares)


def within_class_variance(moments: Moments) -> Array:
    """Each column's pooled variance, kept positive by a hundredth of a row of the total variance."""
    dof = np.maximum(moments.count - 1, 0).sum(axis=0)
    return (moments.squares.sum(axis=0) + 0.01 * moments.pooled().variance()[0]) / (dof + 0.01)


def checked(moments: Moments, table: Table, columns: tuple[str, ...]) -> Moments:
    """Refuse numbers that are infinite, or whose squares overflow."""
    if not (is_finite := np.isfinite(moments.squares + moments.mean).all(axis=0)).all():
        table.numbers(columns)
        raise InputError(
            f"Column '{columns[is_finite.argmin()]}' has values too large to square. Rescale it."
        )
    return moments


@kernel
def _add_log_densities(
    values: Array, coefficients: Array, is_student: bool, weight: float, scores: Array
) -> None:
    """Works on a tile of rows and one column at a time, copied so that any layout vectorises."""
    n_classes, n_columns = coefficients.shape[:2]
    scratch = np.empty((2 * n_classes + 1, min(len(values), _TILE) + 8))
    totals, products, column = scratch[:n_classes], scratch[n_classes:-1], scratch[-1]
    for start in range(0, len(values), _TILE):
        rows = values[start : start + _TILE]
        for k in range(n_classes):
            for i in range(len(rows) + 1):  # the last total is added to every row's
                totals[k, i], products[k, i] = 0.0, 1.0
        for j in range(n_columns):
            has_gaps = False
            for i in range(len(rows)):
                column[i] = rows[i, j]
                has_gaps |= np.isnan(column[i])
            for k in range(n_classes):
                centre, scale = coefficients[k, j, 0], coefficients[k, j, 1]
                constant, power = coefficients[k, j, 2], coefficients[k, j, 3]
                for i in range(len(rows) if has_gaps else 0):
                    totals[k, i] += 0.0 if np.isnan(column[i]) else constant
                totals[k, len(rows)] += 0.0 if has_gaps else constant
                if not is_student:
                    for i in range(len(rows)):
                        totals[k, i] -= power * _squared((column[i] - centre) * scale, FARTHEST_GAUSSIAN)
                    continue
                for i in range(len(rows)):
                    products[k, i] *= 1 + _squared((column[i] - centre) * scale, FARTHEST_STUDENT)
                # Neighbouring columns with the same power share one logarithm.
                if j % 8 == 7 or j + 1 == n_columns or coefficients[k, j + 1, 3] != power:
                    for i in range(len(rows)):
                        totals[k, i] -= power * log(products[k, i])
                        products[k, i] = 1.0
        for i in range(len(rows)):
            for k in range(n_classes):
                scores[start + i, k] += weight * (totals[k, i] + totals[k, len(rows)])


@inline
def _squared(z: float, cap: float) -> float:
    """0 for NaN. In this form, unlike with min and max, each bound is one vector instruction."""
    square = z * z if z * z > 0 else 0.0
    return square if square < cap else cap
