"""A Gaussian of unknown variance, whose mean has exactly the Normal prior that the user states."""

from functools import cached_property
from math import exp, inf, lgamma, log, pi, sqrt
from typing import Any

import numpy as np
from scipy import special, stats

from minrisk.compute.jit import Array
from minrisk.probability.families.gaussian import SQUARES_PER_VARIANCE, Gaussian
from minrisk.probability.families.mixture import gaussian_mixture
from minrisk.probability.rule import normalised

_POINTS = 2001
_NEGLIGIBLE = 45.0  # in log density, below the peak


class StatedMeanGaussian(Gaussian):
    """mean ~ N(m, s^2), and apart from it variance ~ InvGamma(1/2, 3 v / 2).

    v is the sample's variance plus s^2 / 4^(n - 1): the stated sd speaks for the spread only until rows do,
    so equal values have an answer, and one close to that of nearly equal values. Given the variance all is
    Gaussian, and the variance is integrated out on a grid of its logarithm.
    """

    @property
    def priors(self) -> dict[Any, Any]:
        variance = stats.invgamma(0.5, scale=self._prior_squares / 2)
        return {"mean": stats.norm(self.stated.mean, self.stated.sd), "variance": variance}

    @cached_property
    def posteriors(self) -> dict[Any, Any]:
        logs, shares = self._grid
        means, doubts = self._given(np.exp(logs))
        edges = np.exp(np.append(logs, 2 * logs[-1] - logs[-2]) - (logs[1] - logs[0]) / 2)
        variance = stats.rv_histogram((shares, edges), density=False)()
        return {"mean": gaussian_mixture(shares, means, np.sqrt(doubts)), "variance": variance}

    @property
    def predictive(self) -> Any:
        if self.method != "bayes":
            return super().predictive
        logs, shares = self._grid
        means, doubts = self._given(np.exp(logs))
        return gaussian_mixture(shares, means, np.sqrt(doubts + np.exp(logs)))

    @property
    def log_evidence(self) -> float:
        logs, _ = self._grid
        return float(special.logsumexp(self._log_joint(logs))) + log(logs[1] - logs[0])

    def _point(self) -> tuple[float, float]:
        if self.method == "bayes":
            logs, shares = self._grid
            mean = float(shares @ self._given(np.exp(logs))[0])
            return mean, float(shares @ np.exp(logs)) if self.count > 1 else inf
        if self.method == "map":
            logs = np.linspace(self._grid[0][0], self._grid[0][-1], 100 * _POINTS)
            peaks = self._log_joint(logs) - logs - np.log(self._given(np.exp(logs))[1]) / 2
            variance = exp(logs[peaks.argmax()])
            return float(self._given(variance)[0]), variance
        return super()._point()

    def _given(self, variance: Any) -> tuple[Any, Any]:
        """The posterior mean and variance of the mean."""
        mean, noise = self.statistics.mean.item(), variance / self.count
        pull = noise / (noise + self.stated.sd**2)
        return mean + pull * (self.stated.mean - mean), pull * self.stated.sd**2

    def _log_joint(self, logs: Array) -> Array:
        """log p(the data, log variance), with the mean integrated out."""
        n, variance, squares = self.count, np.exp(logs), self._prior_squares
        prior = (log(squares / 2) - logs - squares / variance) / 2 - lgamma(0.5)
        spread = -((n - 1) * (log(2 * pi) + logs) + log(n) + self.statistics.squares.item() / variance) / 2
        doubt = np.sqrt(self.stated.sd**2 + variance / n)
        return np.asarray(
            prior + spread + stats.norm.logpdf(self.statistics.mean.item(), self.stated.mean, doubt)
        )

    @cached_property
    def _grid(self) -> tuple[Array, Array]:
        """Log variances, narrowed to where the posterior lies, and the probability of each."""
        least = (self._prior_squares + self.statistics.squares.item()) / self.count
        gap = abs(self.statistics.mean.item() - self.stated.mean)
        low, high = log(least) - 8, min(2 * log(max(sqrt(least), gap, self.stated.sd)) + _NEGLIGIBLE, 700)
        for _ in range(3):
            logs = np.linspace(low, high, _POINTS)
            joint = self._log_joint(logs)
            kept = np.flatnonzero(joint > joint.max() - _NEGLIGIBLE)
            low, high = logs[max(kept[0] - 1, 0)], logs[min(kept[-1] + 1, _POINTS - 1)]
        return logs, normalised(joint)

    @property
    def _prior_squares(self) -> float:
        seen = self.statistics.squares.item() / max(self.count - 1, 1)
        return float(SQUARES_PER_VARIANCE * (seen + self.stated.sd**2 / 4 ** min(self.count - 1, 40)))
