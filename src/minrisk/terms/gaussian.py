"""Numbers that are Gaussian within each class, one column at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import lgamma

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, kernel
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
_TILE = 128


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianTerm(Term):
    """Gaussian by ML and MAP; Student's t, the posterior predictive, by Bayes.

    A missing value and a constant column give no evidence.
    """

    method: str = "bayes"
    beliefs: Beliefs = field(default_factory=dict)

    def summarise(self, table: Table, labels: Labels) -> Moments:
        return checked(Moments.of(table.numbers(self.columns), labels), self.columns)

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


def checked(moments: Moments, columns: tuple[str, ...]) -> Moments:
    """Refuse numbers whose squares overflow."""
    if not (is_finite := np.isfinite(moments.squares + moments.mean).all(axis=0)).all():
        raise InputError(
            f"Column '{columns[is_finite.argmin()]}' has values too large to square. Rescale it."
        )
    return moments


@kernel
def _add_log_densities(
    values: Array, coefficients: Array, is_student: bool, weight: float, scores: Array
) -> None:
    """Works on tiles of rows, copied column by column so that any layout vectorises."""
    n_rows, n_columns = values.shape
    width = min(n_rows, _TILE)
    tile = np.empty((n_columns + 2, width))
    total, product = tile[n_columns], tile[n_columns + 1]
    for start in range(0, n_rows, _TILE):
        rows = values[start : start + _TILE]
        for j in range(n_columns):
            for i in range(len(rows)):
                tile[j, i] = rows[i, j]
        for k in range(len(coefficients)):
            for i in range(width):
                total[i], product[i] = 0.0, 1.0
            for j in range(n_columns):
                centre, scale = coefficients[k, j, 0], coefficients[k, j, 1]
                constant, power = coefficients[k, j, 2], coefficients[k, j, 3]
                if not is_student:
                    for i in range(len(rows)):
                        z = (tile[j, i] - centre) * scale
                        total[i] += constant - power * min(z * z, FARTHEST_GAUSSIAN) if z == z else 0.0
                    continue
                for i in range(len(rows)):
                    z = (tile[j, i] - centre) * scale
                    total[i] += constant if z == z else 0.0
                    product[i] *= 1 + min(z * z, FARTHEST_STUDENT) if z == z else 1.0
                # Neighbouring columns with the same power share one logarithm.
                if j % 8 == 7 or j + 1 == n_columns or coefficients[k, j + 1, 3] != power:
                    for i in range(len(rows)):
                        total[i] -= power * log(product[i])
                        product[i] = 1.0
            for i in range(len(rows)):
                scores[start + i, k] += weight * total[i]
