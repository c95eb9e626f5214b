"""A polynomial in one variable, of a given degree or averaged over degrees by their evidence."""

from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.display import Printable, text_table
from minrisk.errors import InputError
from minrisk.models.regression.basis import Basis
from minrisk.models.regression.inference import Inference, Settings
from minrisk.models.regression.predictive import LinearFit, Predictive
from minrisk.models.regression.rows import require_finite, usable_rows
from minrisk.models.regression.triangle import Triangle
from minrisk.probability.checks import whole
from minrisk.probability.rule import normalised

MOST_DEGREE = 50
MOST_AUTO_DEGREE = 15


@dataclass(frozen=True)
class Points:
    """The statistics of (x, y) in a basis, and enough distinct values of x to tell which degrees they fix."""

    basis: Basis
    statistics: Triangle
    distinct: Array

    @classmethod
    def of(cls, x: Array, y: Any, weights: Any, degree: int | str) -> Points:
        """Summarise points for a curve of this degree, which may be "auto"."""
        degree = (
            MOST_AUTO_DEGREE if degree == "auto" else whole("degree, if not 'auto',", degree, 0, MOST_DEGREE)
        )
        require_finite(x[:, None], ["x"])
        x, y, weights = usable_rows(x, y, weights)
        basis = Basis(float(x.min()), float(x.max()), max(degree, 1))
        statistics = Triangle.of(lambda rows: basis.at(x[rows])[:, 1:], y, weights)
        return cls(basis, statistics, np.unique(x)[: basis.degree + 2])

    def merged(self, other: Points) -> Points:
        """Both sets of points, in the basis that spans them all."""
        ours, theirs = self.basis, other.basis
        if ours.degree != theirs.degree:
            raise InputError("The degree cannot change between batches. Call fit to start again.")
        basis = Basis(min(ours.low, theirs.low), max(ours.high, theirs.high), ours.degree)
        distinct = np.union1d(self.distinct, other.distinct)[: basis.degree + 2]
        return Points(basis, self._restated(basis).merged(other._restated(basis)), distinct)

    def _restated(self, basis: Basis) -> Triangle:
        if basis == self.basis:
            return self.statistics
        change = np.eye(basis.degree + 2)  # the constant, the other polynomials, y
        change[:-1, :-1] = basis.in_terms_of(self.basis)
        mean = np.append(1, self.statistics.mean) @ change
        return Triangle(self.statistics.count, mean[1:], self.statistics.root @ change[1:, 1:])


@dataclass(frozen=True, repr=False)
class Curve(Printable):
    """The curve through some points. It is solved on first use, so points may arrive one at a time.

    A given prior precision applies to every raw coefficient. Otherwise the constant is free, and the other
    Legendre coefficients share a precision that is learnt. ML and MAP keep only the most probable degree.
    """

    points: Points
    degree: int | str
    settings: Settings

    @cached_property
    def fits(self) -> dict[int, LinearFit]:
        """The fit of each degree that is in question."""
        return {degree: self._inference(degree).fit() for degree in self._degrees()}

    @property
    def log_evidences(self) -> dict[int, float]:
        """log p(y | x, degree)."""
        return {degree: fit.log_evidence for degree, fit in self.fits.items()}

    @cached_property
    def degree_probabilities(self) -> dict[int, float]:
        """The posterior over the degrees, all being equally likely at first."""
        shares = normalised(np.nan_to_num(list(self.log_evidences.values())))
        return dict(zip(self.fits, shares.tolist(), strict=True))

    @property
    def best_degree(self) -> int:
        """The most probable degree."""
        return max(self.fits, key=self.degree_probabilities.__getitem__)

    @property
    def log_evidence(self) -> float:
        """log p(y | x), averaged over the degrees."""
        best = self.best_degree
        return self.log_evidences[best] - float(np.log(len(self.fits) * self.degree_probabilities[best]))

    @property
    def noise_sd(self) -> float:
        """The estimated standard deviation of the noise."""
        return sum(share * self.fits[degree].noise_sd for degree, share in self._mixture.items())

    @property
    def coefficients(self) -> Array:
        """The mean curve in rising powers of x, constant first."""
        return self._raw(self._mixture)

    def predictive(self, x: Array) -> Predictive:
        """The distribution of a new y at each x."""
        require_finite(x[:, None], ["x"])
        basis = Basis(self.points.basis.low, self.points.basis.high, max(self._mixture))
        fits, shares = [self.fits[degree] for degree in self._mixture], np.array([*self._mixture.values()])
        return Predictive(fits, shares, basis.at(x)[:, 0 if self._raw_prior else 1 :])

    def __str__(self) -> str:
        best = self.best_degree
        summary = f"Degree {best}{' is the most probable' * (len(self.fits) > 1)}."
        curves = {f"degree {best}": self._raw({best: 1.0})}
        if len(self._mixture) > 1:
            summary += " Predictions average over the degrees."
            curves["average"] = self.coefficients
        parts = [f"{summary}\nNoise sd {self.noise_sd:.4g}, log evidence {self.log_evidence:.6g}."]
        if len(self.fits) > 1:
            rows = [(k, self.log_evidences[k], round(p, 3)) for k, p in self.degree_probabilities.items()]
            parts.append(text_table(["degree", "log evidence", "probability"], rows, digits=6))
        powers = zip_longest(range(max(self._mixture) + 1), *curves.values())
        return "\n\n".join([*parts, text_table(["power of x", *curves], powers, digits=12)])

    def _raw(self, mixture: dict[int, float]) -> Array:
        size = max(mixture) + 1
        legendre = np.zeros(size)
        for degree, share in mixture.items():
            fit = self.fits[degree]
            constant = [] if self._raw_prior else [fit.intercept]
            legendre[: degree + 1] += share * np.append(constant, fit.weights)
        with np.errstate(over="ignore", invalid="ignore"):
            return self.points.basis.to_powers()[:size, :size] @ legendre

    @cached_property
    def _mixture(self) -> dict[int, float]:
        """The degrees that predict. One that is all but ruled out would still swamp the rest far away."""
        if self.settings.estimate != "bayes":
            return {self.best_degree: 1.0}
        kept = {degree: share for degree, share in self.degree_probabilities.items() if share > 1e-4}
        return {degree: share / sum(kept.values()) for degree, share in kept.items()}

    @property
    def _raw_prior(self) -> bool:
        return self.settings.prior_precision is not None

    def _degrees(self) -> range:
        distinct = len(self.points.distinct)
        if isinstance(self.degree, str):
            if self.settings.estimate == "ml" and self.points.statistics.count < 3:
                raise InputError("Choosing a degree needs at least 3 points. Give more, or give the degree.")
            # A curve that can pass through every point would leave nothing to judge the noise by.
            return range(
                max(min(MOST_AUTO_DEGREE, distinct - 1, int(self.points.statistics.count) - 2), 0) + 1
            )
        if self.degree >= distinct and (self.settings.estimate == "ml" or not self._raw_prior):
            raise InputError(
                f"Degree {self.degree} needs at least {self.degree + 1} points with different x, and there "
                f"are {distinct}. Use degree {distinct - 1} or less, 'auto', or the Bayes estimate with a "
                "given prior precision."
            )
        return range(self.degree, self.degree + 1)

    def _inference(self, degree: int) -> Inference:
        statistics = self.points.statistics.first(degree)
        if not self._raw_prior:
            return Inference(statistics, self.settings, "flat", np.ones(degree))
        powers = self.points.basis.to_powers()[: degree + 1, : degree + 1]
        if not (np.abs(powers).max() < 1e200 and np.diag(powers).min() > 1e-200):
            raise InputError(
                f"At this scale of x, a prior on the raw powers up to {degree} overflows. "
                "Rescale x, or leave the prior precision out."
            )
        return Inference(statistics, self.settings, "feature", powers)
