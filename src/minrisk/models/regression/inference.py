"""From the statistics of a regression to its ML, MAP or full Bayesian fit.

alpha is the prior precision of the weights and beta the precision of the noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, lgamma, log, nan, pi, sqrt

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, require_one_of
from minrisk.models.regression.predictive import LinearFit
from minrisk.models.regression.ridge import DiagonalRidge, Ridge, TriangularRidge
from minrisk.models.regression.triangle import Triangle, upper_root
from minrisk.probability.checks import positive
from minrisk.probability.conjugate import METHODS
from minrisk.probability.rule import normalised

_ROUNDING = 1e-14  # residuals smaller than this share of the targets are not evidence of anything
_SIGNAL_TO_NOISE = 5.0  # scale of the half-Cauchy prior on (sd of a weight) / (sd of the noise)
_NODES = 48


@dataclass(frozen=True)
class Settings:
    """The kind of estimate, and the precisions that the user gave."""

    estimate: str = "bayes"
    prior_precision: float | None = None
    noise_precision: float | None = None

    def __post_init__(self) -> None:
        require_one_of("estimate", self.estimate, METHODS)
        for name in ("prior_precision", "noise_precision"):
            if getattr(self, name) is not None:
                positive(name, getattr(self, name))


class Inference:
    """One set of features and one prior. Inside, targets are in a `unit` that keeps their squares in range.

    `constant` is "flat" (an intercept that the prior leaves free), "absent", or "feature" (a leading column
    of ones, treated like any other). `prior` is B in Bw ~ N(0, I / alpha): a triangle, a diagonal, or None
    for the spread of each feature, which makes the fit independent of its units.
    """

    def __init__(self, statistics: Triangle, settings: Settings, constant: str, prior: Array | None) -> None:
        self.settings, self.count, self.flat = settings, statistics.count, constant == "flat"
        self.mean, root = statistics.mean, statistics.root.copy()
        if not self.flat:
            root = (
                statistics.about_zero()
                if constant == "feature"
                else upper_root(statistics.about_zero()[:, 1:])
            )
            self.mean = np.zeros(len(root))
        self.unit = float(np.hypot.reduce(root[:, -1]) or abs(statistics.mean[-1]) or 1)
        for precision in filter(None, (settings.prior_precision, settings.noise_precision)):
            if abs(log(precision) + 2 * log(self.unit)) > 500:
                raise InputError(f"A precision of {precision:g} is far out of scale with y. Leave it out.")
        root[:, -1] /= self.unit
        self.root, self.prior = root, prior
        self.spreads = np.hypot.reduce(root[:, :-1]) / sqrt(self.count)
        self.dof = self.count - self.flat

    def fit(self) -> LinearFit:
        """The fit that the settings ask for."""
        return {"ml": self._ml, "map": self._map, "bayes": self._bayes}[self.settings.estimate]()

    @cached_property
    def log_evidence(self) -> float:
        """log p(targets | features), over the weights and any precision that was not given."""
        return float(np.logaddexp.reduce(self._penalties[1]))

    @cached_property
    def least_squares(self) -> DiagonalRidge:
        """The solver on standardised features, which knows their rank."""
        return DiagonalRidge(self.root, self.spreads)

    def _ml(self) -> LinearFit:
        solver = self.least_squares
        squares = solver.residual + (solver.target[~solver.determined] ** 2).sum()
        evidence = self.log_evidence if self._noise_is_knowable else nan
        return self._point(solver.solutions(np.zeros(1))[0], squares / self.count, evidence)

    def _map(self) -> LinearFit:
        penalties, log_mass = self._penalties
        best = np.exp([normalised(log_mass) @ np.log(penalties)])
        return self._point(self._ridge.solutions(best)[0], self._noise(best)[0], self.log_evidence)

    def _point(self, weights: Array, noise: float, log_evidence: float) -> LinearFit:
        """A fit that takes its weights as certain."""
        beta = self.settings.noise_precision
        sd = self.unit * sqrt(noise) if beta is None else beta**-0.5
        no_doubt = np.zeros((len(weights), 0))
        return LinearFit(
            self.mean[:-1], self.mean[-1], self.unit * weights, no_doubt, sd, inf, sd, log_evidence
        )

    def _bayes(self) -> LinearFit:
        """Average over the penalties: one Student's t with the mixture's exact mean and variance."""
        penalties, log_mass = self._penalties
        shares, solutions = normalised(log_mass), self._ridge.solutions(penalties)
        dof = self.dof if self.settings.noise_precision is None else inf
        scale_per_variance = 1 - 2 / max(dof, 2.5)
        noise = shares * self._noise(penalties)
        if self.settings.prior_precision is not None:  # each part is then Gaussian, and not yet a t
            noise *= scale_per_variance
        weights = shares @ solutions
        between = (solutions - weights).T * np.sqrt(shares * scale_per_variance)
        root = np.hstack([self._ridge.inverse_root(penalties, noise), between])
        point = self._point(weights, noise.sum(), self.log_evidence)
        return replace(
            point, root=self.unit * root, floor=point.floor * sqrt(1 + self.flat / self.count), dof=dof
        )

    @cached_property
    def _ridge(self) -> Ridge:
        if self.prior is None:
            return self.least_squares
        return (DiagonalRidge if self.prior.ndim == 1 else TriangularRidge)(self.root, self.prior)

    @property
    def _noise_is_knowable(self) -> bool:
        return self.count >= 3 or self.settings.noise_precision is not None

    @cached_property
    def _penalties(self) -> tuple[Array, Array]:
        """Values of alpha / beta, and the log of each one's part in the evidence."""
        alpha, beta = self.settings.prior_precision, self.settings.noise_precision
        if not self._noise_is_knowable:
            raise InputError(
                f"The noise cannot be learnt from {self.count:g} sample(s). Give at least 3 points "
                "(a weight counts as that many points), or give the noise precision."
            )
        if alpha is not None and beta is not None:
            return np.array([alpha / beta]), self._log_likelihood(np.array([alpha / beta]))

        def log_density(logs: Array) -> Array:
            # With alpha given the penalty stands for the noise, whose prior is flat on the log scale.
            log_prior = -np.log(2 * pi * np.cosh(logs / 2 + log(_SIGNAL_TO_NOISE))) if alpha is None else 0
            return self._log_likelihood(np.exp(logs)) + log_prior

        middle = 0 if alpha is None else log(alpha) + 2 * log(self.unit)
        logs, log_mass = _quadrature(log_density, middle - 100, middle + 40)
        return np.exp(logs), log_mass

    def _noise(self, penalties: Array) -> Array:
        """The noise variance that goes with each penalty."""
        alpha, beta = self.settings.prior_precision, self.settings.noise_precision
        if beta is not None:
            return np.full(len(penalties), (beta**-0.5 / self.unit) ** 2)
        if alpha is not None:
            return penalties / (sqrt(alpha) * self.unit) ** 2
        return (self._ridge.misfit(penalties)[0] + _ROUNDING**2) / self.dof

    def _log_likelihood(self, penalties: Array) -> Array:
        """log p(targets | penalty). Where neither precision is given, the noise is integrated out."""
        misfit, complexity = self._ridge.misfit(penalties)
        misfit, half = misfit + _ROUNDING**2, self.dof / 2
        if self.settings.prior_precision is None and self.settings.noise_precision is None:
            fit = lgamma(half) - half * np.log(pi * misfit)
        else:
            noise = self._noise(penalties)
            fit = -misfit / (2 * noise) - half * np.log(2 * pi * noise)
        return fit - complexity / 2 - self.flat * log(self.count) / 2 - self.dof * log(self.unit)


def _quadrature(log_density: Callable[[Array], Array], low: float, high: float) -> tuple[Array, Array]:
    """Even nodes, narrowed to where the density is not negligible, and the log of the mass at each."""
    while True:
        nodes, step = np.linspace(low, high, _NODES, retstep=True)
        heights = log_density(nodes)
        inside = np.flatnonzero(heights >= np.nanmax(heights) - 16)
        if inside[-1] - inside[0] >= 0.6 * _NODES or step < 1e-9:
            return nodes, heights + log(step)
        low, high = nodes[max(inside[0] - 1, 0)], nodes[min(inside[-1] + 1, _NODES - 1)]
