"""Conjugate priors: a posterior is a pure function of a prior and sufficient statistics.

Fields are arrays that broadcast, so one object serves a single estimate or every class and column of a term.
"""

from dataclasses import dataclass
from math import lgamma, log, log1p, pi
from typing import Any

import numpy as np

from minrisk.compute.jit import Array

METHODS = ("ml", "map", "bayes")
WITHOUT_PRIOR = ("ml", "unbiased")  # they differ only in dividing variances by N or by N - 1
CLASSIFIER_METHODS = (*WITHOUT_PRIOR, "map", "bayes")


def pseudo_counts(alpha: Any, method: str) -> Any:
    """What a Dirichlet(alpha) prior adds to each count: 0 by ML, alpha - 1 by MAP, alpha by Bayes."""
    return 0 * alpha if method in WITHOUT_PRIOR else {"map": alpha - 1, "bayes": alpha}[method]


def bessel_factor(count: Array, method: str, n_means: int = 1) -> Array:
    """From a variance by ML to the method's: N / (N - the means fitted), if "unbiased" and N allows."""
    is_corrected = (count > n_means) & (method == "unbiased")
    return np.divide(count, count - n_means, out=np.ones(np.shape(count)), where=is_corrected)


def category_probabilities(counts: Array, alpha: Any, method: str, axis: int = -1) -> Array:
    """(count + pseudo-count) / total along `axis`. With nothing to go on, all are equally likely."""
    mass = np.maximum(counts + pseudo_counts(alpha, method), 0)
    mass = np.where(mass.sum(axis=axis, keepdims=True) > 0, mass, 1.0)
    return mass / mass.sum(axis=axis, keepdims=True)


def log_rising(start: float, steps: float) -> float:
    """log Gamma(start + steps) - log Gamma(start). For a large start, Stirling's series keeps the digits."""
    if start < 1e4:
        return lgamma(start + steps) - lgamma(start)
    end = start + steps
    return (start - 0.5) * log1p(steps / start) + steps * (log(end) - 1) + (1 / end - 1 / start) / 12


def dirichlet_log_evidence(alpha: Array, counts: Array) -> float:
    """log p(a sequence with these counts) under a Dirichlet(alpha) prior."""
    return float(sum(map(log_rising, alpha, counts, strict=True)) - log_rising(alpha.sum(), counts.sum()))


@dataclass(frozen=True)
class GammaRate:
    """Belief about a Poisson rate: as if `shape` events had been seen in `exposure` observations."""

    shape: Any
    exposure: Any

    @classmethod
    def weak(cls, mean: Any) -> GammaRate:
        """The default: one event, in the exposure that makes `mean` (or 1, if that is 0) the mean rate."""
        return cls(1.0, 1 / np.where(mean > 0, mean, 1.0))

    def updated(self, count: Any, mean: Any) -> GammaRate:
        """The posterior. Its predictive is negative binomial: n = shape, p = exposure / (exposure + 1)."""
        return GammaRate(self.shape + count * mean, self.exposure + count)

    def mode(self) -> Any:
        """The most probable rate."""
        return np.maximum(self.shape - 1, 0) / self.exposure

    def log_evidence(self, count: float, total: float) -> float:
        """Of `count` counts with this `total`, under a single belief, before dividing by their factorials."""
        shrinkage = self.shape * log1p(count / self.exposure)
        return log_rising(self.shape, total) - shrinkage - total * log(self.exposure + count)


@dataclass(frozen=True)
class NormalInverseGamma:
    """A Gaussian's variance ~ InvGamma(dof / 2, squares / 2), and its mean ~ N(mean, variance / strength)."""

    mean: Any
    strength: Any
    dof: Any
    squares: Any

    @classmethod
    def weak(cls, mean: Any, variance: Any) -> NormalInverseGamma:
        """The default, in the data's units: a hundredth of a row for the mean, one row for the variance."""
        return cls(mean, 0.01, 1.0, variance)

    def updated(self, count: Any, mean: Any, squares: Any) -> NormalInverseGamma:
        """The posterior after `count` values with this mean and sum of squared deviations."""
        strength = self.strength + count
        gap, share = mean - self.mean, count / strength
        between = (self.strength * share * gap) * gap
        return NormalInverseGamma(
            self.mean + share * gap, strength, self.dof + count, self.squares + squares + between
        )

    def mode(self) -> tuple[Any, Any]:
        """The jointly most probable mean and variance."""
        return self.mean, self.squares / (self.dof + 3)

    def predictive(self) -> tuple[Any, Any, Any]:
        """Student's t for a new value: degrees of freedom, location and squared scale."""
        return self.dof, self.mean, self.squares / self.dof * (1 + 1 / self.strength)

    def log_normaliser(self) -> float:
        """Of a single belief, with the likelihood's powers of 2 pi folded in."""
        return lgamma(self.dof / 2) - (self.dof * log(pi * self.squares) + log(self.strength)) / 2


@dataclass(frozen=True)
class NormalInverseWishart:
    """A Gaussian's covariance ~ InvWishart(dof, products), and its mean ~ N(mean, covariance / strength).

    `mean` is ... x columns and `products` ... x columns x columns; `strength` and `dof` are of shape ....
    """

    mean: Array
    strength: Any
    dof: Any
    products: Array

    @classmethod
    def weak(cls, mean: Array, variances: Array) -> NormalInverseWishart:
        """The default: uncorrelated columns, each with the marginal `NormalInverseGamma.weak`."""
        return cls(mean, 0.01, float(len(variances)), np.diag(variances))

    def updated(self, count: Any, mean: Array, products: Array) -> NormalInverseWishart:
        """The posterior after `count` rows with this mean and scatter."""
        strength = np.asarray(self.strength + count)
        gap = mean - self.mean
        step = (count / strength)[..., None] * gap
        between = (np.asarray(self.strength)[..., None] * step)[..., :, None] * gap[..., None, :]
        return NormalInverseWishart(
            self.mean + step, strength, self.dof + count, self.products + products + between
        )

    def mode(self) -> tuple[Array, Array]:
        """The jointly most probable mean and covariance."""
        return self.mean, self.products / np.asarray(self.dof + self.mean.shape[-1] + 2)[..., None, None]

    def predictive(self) -> tuple[Any, Array, Array]:
        """Multivariate t for a new row: degrees of freedom, location and shape matrix."""
        dof = np.asarray(self.dof - self.mean.shape[-1] + 1)
        return dof, self.mean, self.products * ((1 + 1 / self.strength) / dof)[..., None, None]

    def log_normaliser(self) -> float:
        """Of a single belief, with the likelihood's powers of 2 pi folded in."""
        gammas = sum(lgamma((self.dof - j) / 2) for j in range(len(self.mean)))
        log_volume = np.linalg.slogdet(pi * self.products)[1]
        return float(gammas - (self.dof * log_volume + len(self.mean) * log(self.strength)) / 2)
