"""Numbers that are Gaussian within each class, one column at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import lgamma

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, inline, kernel
from minrisk.compute.tiles import TILE, load_four_columns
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


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianTerm(Term):
    """Gaussian by ML and MAP; Student's t, the posterior predictive, by Bayes.

    A missing value and a constant column give no evidence.
    """

    method: str = "bayes"
    beliefs: Beliefs = field(default_factory=dict)

    def summarise(self, table: Table, labels: Labels) -> Moments:
        values = table.unchecked_numbers(self.columns)
        moments = Moments.of(values, labels)
        if not np.isfinite(moments.mean).all():
            table.refuse_infinity(self.columns, values)
        return checked(moments, self.columns)

    @property
    def parts(self) -> list[Part]:
        return [Part("gaussian", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        values = table.unchecked_numbers(self.columns)
        if not _add_log_densities(values, self.coefficients, self.method == "bayes", weights[0], scores):
            table.refuse_infinity(self.columns, values)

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
    if not (is_finite := (np.isfinite(moments.squares) & (np.abs(moments.mean) < 1e154)).all(axis=0)).all():
        raise InputError(
            f"Column '{columns[is_finite.argmin()]}' has values too large to square. Rescale it."
        )
    return moments


@kernel
def _add_log_densities(
    values: Array, coefficients: Array, is_student: bool, weight: float, scores: Array
) -> bool:
    """Works on a tile of rows and four columns at a time. False if a value may be infinite."""
    n_classes, n_columns = coefficients.shape[:2]
    scratch, is_finite = np.empty((4 + 2 * n_classes, min(len(values), TILE) + 8)), True
    tile, totals, products = scratch[:4], scratch[4 : 4 + n_classes], scratch[4 + n_classes :]
    for start in range(0, len(values), TILE):
        size = min(TILE, len(values) - start)
        for k in range(n_classes):
            for i in range(size + 1):  # the last total is added to every row's
                totals[k, i], products[k, i] = 0.0, 1.0
        for j in range(0, n_columns, 4):
            load_four_columns(values, start, j, tile)
            reach, stop = 0.0, min(j + 4, n_columns)
            for i in range(size):
                reach += abs(tile[0, i]) + abs(tile[1, i]) + abs(tile[2, i]) + abs(tile[3, i])
            is_finite &= reach < np.inf
            for k in range(n_classes):
                own, power = coefficients[k], coefficients[k, j, 3]
                if _are_plain(own, j, reach):
                    _take_four(tile, size, own, j, is_student, totals[k], products[k])
                else:
                    for column in range(j, stop):
                        _take_one(tile[column - j], size, own[column], is_student, totals[k])
                # Eight columns with the same power share one logarithm.
                if is_student and (j % 8 or stop == n_columns or own[stop, 3] != power):
                    for i in range(size):
                        totals[k, i] -= power * log(products[k, i])
                        products[k, i] = 1.0
        for i in range(size):
            for k in range(n_classes):
                scores[start + i, k] += weight * (totals[k, i] + totals[k, size])
    return is_finite


@inline
def _are_plain(own: Array, j: int, reach: float) -> bool:
    """Whether there are four columns with one power, and no value is missing or near the caps."""
    are_plain = j + 4 <= len(own)
    for c in range(j, min(j + 4, len(own))):
        are_plain &= (own[c, 3] == own[j, 3]) & (
            ((reach + abs(own[c, 0])) * own[c, 1]) ** 2 < FARTHEST_STUDENT
        )
    return are_plain


@inline
def _take_four(
    tile: Array, size: int, own: Array, j: int, is_student: bool, totals: Array, products: Array
) -> None:
    centres = own[j, 0], own[j + 1, 0], own[j + 2, 0], own[j + 3, 0]
    scales = own[j, 1], own[j + 1, 1], own[j + 2, 1], own[j + 3, 1]
    totals[size] += own[j, 2] + own[j + 1, 2] + own[j + 2, 2] + own[j + 3, 2]
    for i in range(size):
        a, b = (tile[0, i] - centres[0]) * scales[0], (tile[1, i] - centres[1]) * scales[1]
        c, d = (tile[2, i] - centres[2]) * scales[2], (tile[3, i] - centres[3]) * scales[3]
        if is_student:
            products[i] *= (1 + a * a) * (1 + b * b) * (1 + c * c) * (1 + d * d)
        else:
            totals[i] -= 0.5 * (a * a + b * b + c * c + d * d)


@inline
def _take_one(column: Array, size: int, own: Array, is_student: bool, totals: Array) -> None:
    centre, scale, constant, power = own[0], own[1], own[2], own[3]
    cap = FARTHEST_STUDENT if is_student else FARTHEST_GAUSSIAN
    for i in range(size):
        # Written without min and max, which do not vectorise well. NaN gives a square of 0.
        square = ((column[i] - centre) * scale) ** 2
        square = square if square > 0 else 0.0
        square = square if square < cap else cap
        distance = log(1 + square) if is_student else square
        totals[i] += (0.0 if np.isnan(column[i]) else constant) - power * distance
