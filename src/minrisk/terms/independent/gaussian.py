"""Numbers that are Gaussian within each class, one column at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, pi

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.probability.conjugate import WITHOUT_PRIOR, NormalInverseGamma, bessel_factor
from minrisk.probability.priors import Normal
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Table
from minrisk.terms.averages import Averages
from minrisk.terms.formula.functions import (
    standardised,
)
from minrisk.terms.formula.language import (
    Formula,
    call,
    choice,
    kept,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.gaussian_kernel import (
    FAR,
    FARTHEST_GAUSSIAN,
    FARTHEST_STUDENT,
    add_log_densities,
    beyond_nearest,
)
from minrisk.terms.term import Contingency, Parameter, Part
from minrisk.terms.textbook import BelievingTerm

# A class with no spread gets this share of the column's variance, so that its density is finite.
LEAST_VARIANCE = 1e-12
_FARTHEST = FARTHEST_GAUSSIAN**0.5


@dataclass(frozen=True, eq=False, kw_only=True)
class GaussianTerm(BelievingTerm[Moments]):
    """Gaussian by ML and MAP; Student's t, the posterior predictive, by Bayes.

    A missing value and a constant column give no evidence.
    """

    least_variance: float = LEAST_VARIANCE

    belief_type = Normal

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
        self._add(table, table.unchecked_numbers(self.columns), self.coefficients, weights[0], scores)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        values = table.numbers(self.columns)
        for j, column in enumerate(self.columns):
            scores, own = np.zeros((table.n_rows, n_classes)), self.coefficients[:, j : j + 1].copy()
            self._add(table, values[:, j : j + 1].copy(), own, weights[0], scores)
            yield column, scores

    def log_constants(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(column, for each row what its log-likelihood leaves out): pi, and the column's own spread."""
        is_present, total = ~np.isnan(table.numbers(self.columns)), self.statistic.pooled().variance()[0]
        circle = pi if self.method == "bayes" else 2 * pi
        for j in np.flatnonzero(self.is_gaussian).tolist():
            yield self.columns[j], is_present[:, j] * -np.log(circle * total[j]) / 2

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """As `coefficients` describes."""
        is_student, weight = self.method == "bayes", float(weights[0])
        farthest = (FARTHEST_STUDENT if is_student else FARTHEST_GAUSSIAN) ** 0.5

        def log_density(x: Formula, centre: float, scale: float, constant: float, power: float) -> Formula:
            square = call("power", standardised(x, centre, scale, farthest), 2.0)
            distance = call("ln", square + 1.0) if is_student else square
            return choice((x.is_missing(), 0.0), otherwise=distance * (-weight * power) + weight * constant)

        def far_or_near(x: Formula, by_class: Array) -> Iterator[Formula]:
            """Far out, the square that the widest class has is taken from all, as in `beyond_nearest`."""
            origin, unit = by_class[by_class[:, 1].argmin(), :2].tolist()
            z = kept(standardised(x, origin, unit, farthest * unit / by_class[:, 1].max()))
            for centre, scale, constant, power in by_class.tolist():
                ratio, shift = scale / unit, (centre - origin) * scale
                far = (z * (ratio - 1) - shift) * (z * (ratio + 1) - shift) * (
                    -weight / 2
                ) + weight * constant
                yield choice(
                    (call("abs", z) > FAR**0.5, far), otherwise=log_density(x, centre, scale, constant, power)
                )

        for column, by_class in zip(self.columns, self.coefficients.swapaxes(0, 1), strict=True):
            if by_class[:, 1].any() and is_student:
                yield [log_density(row.number(column), *own) for own in by_class.tolist()]
            elif by_class[:, 1].any():
                yield list(far_or_near(row.number(column), by_class))

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.statistic.check(n_classes, len(self.columns))
        checks.moments(self.statistic.count, self.statistic.mean, self.statistic.squares)
        require(self.least_variance > 0, "least variance")

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        return zip(self.columns, self.statistic.scales(), strict=True)

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        return (
            Contingency(name, self.statistic.binned(j, totals), True) for j, name in enumerate(self.columns)
        )

    def averages(self) -> Iterator[Averages]:
        yield Averages.of_numbers(self.columns, self.statistic)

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

    @property
    def is_gaussian(self) -> Array:
        """Which columns have a density. A constant one has none."""
        return np.asarray(self.statistic.pooled().variance()[0] > 0)

    @cached_property
    def coefficients(self) -> Array:
        """Classes x columns x (centre, scale, constant, power). With z = (x - centre) * scale, the
        log-density is constant - power * z^2, or by Bayes constant - power * log(1 + z^2)."""
        dof, mean, variance = self._estimates
        total, varies = self.statistic.pooled().variance(), self.is_gaussian
        # Relative to the column's own spread, the densities do not depend on its units.
        unit = np.sqrt(np.where(varies, total, 1))
        spread = np.sqrt(variance) / unit
        spread = np.where(spread > 0, spread, np.sqrt(self.least_variance))
        if dof is None:
            constant, power = -np.log(spread), np.full_like(mean, 0.5)
        else:
            spread, power = spread * np.sqrt(dof), (dof + 1) / 2
            distinct, inverse = np.unique(dof, return_inverse=True)
            normalisers = np.array([lgamma((n + 1) / 2) - lgamma(n / 2) for n in distinct.tolist()])
            constant = normalisers[inverse].reshape(dof.shape) - np.log(spread)
        return np.stack([mean, varies / (spread * unit), varies * constant, power], axis=-1)

    def _add(self, table: Table, values: Array, coefficients: Array, weight: float, scores: Array) -> None:
        is_far = np.empty(len(values), bool)
        if not add_log_densities(values, coefficients, self.method == "bayes", weight, scores, is_far):
            table.refuse_infinity(self.columns, values)
        if is_far.any():
            (centres, scales, constants, _), far = (
                np.moveaxis(coefficients, 2, 0),
                values[is_far].astype(float),
            )
            is_present, reach = ~np.isnan(far), _FARTHEST / np.maximum(scales.max(axis=0), 1e-200)
            scaled = np.nan_to_num(far - centres[0]).clip(-reach, reach)[:, None] * scales
            distances = beyond_nearest(scaled, is_present[:, None] * (centres - centres[0]) * scales)
            scores[is_far] += weight * (is_present @ constants.T - distances / 2)

    @cached_property
    def _estimates(self) -> tuple[Array | None, Array, Array]:
        """Degrees of freedom (None for a Gaussian), mean and variance or squared scale."""
        own = self.statistic.borrowing()
        if self.method in WITHOUT_PRIOR:
            return None, own.mean, own.variance() * bessel_factor(own.count, self.method)
        posterior = self._prior().updated(own.count, own.mean, own.squares)
        return posterior.predictive() if self.method == "bayes" else (None, *posterior.mode())

    def _prior(self) -> NormalInverseGamma:
        variance = within_class_variance(self.statistic)
        weak = NormalInverseGamma.weak(self.statistic.pooled().mean, variance)
        mean, strength = (
            np.broadcast_to(a, self.statistic.mean.shape).copy() for a in (weak.mean, weak.strength)
        )
        for k, j, belief in self.beliefs_by_index():
            mean[k, j], strength[k, j] = belief.mean, max(variance[j] / belief.sd**2, 1e-300)
        return NormalInverseGamma(mean, strength, weak.dof, weak.squares)


def within_class_variance(moments: Moments) -> Array:
    """Each column's pooled variance, kept positive by a hundredth of a row of the total variance."""
    dof = np.maximum(moments.count - 1, 0).sum(axis=0)
    return (moments.squares.sum(axis=0) + 0.01 * moments.pooled().variance()[0]) / (dof + 0.01)


def checked(moments: Moments, columns: tuple[str, ...]) -> Moments:
    """Refuse numbers whose squares overflow, or vanish."""
    sizes = np.abs(moments.mean).max(axis=0)
    if (is_tiny := sizes < 1e-153).any() and (
        is_tiny := is_tiny & (np.ptp(moments.borrowing().mean, axis=0) > 0)
    ).any():
        raise InputError(f"Column '{columns[is_tiny.argmax()]}' has values too small to square. Rescale it.")
    if not (is_finite := (np.isfinite(moments.squares) & (np.abs(moments.mean) < 1e154)).all(axis=0)).all():
        raise InputError(
            f"Column '{columns[is_finite.argmin()]}' has values too large to square. Rescale it."
        )
    return moments
