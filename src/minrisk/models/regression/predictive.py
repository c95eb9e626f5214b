"""What a fitted regression says about new rows."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from minrisk.compute.jit import Array
from minrisk.models.quantities.distribution import LEVELS, SHARES
from minrisk.probability.checks import tails


@dataclass(frozen=True)
class LinearFit:
    """A new target is Student's t (Gaussian if `dof` is infinite), about level + (x - centre) . weights.

    Its squared scale is floor^2 + |(x - centre) root|^2: the noise, and then the doubt about the weights.
    """

    centre: Array
    level: float
    weights: Array
    root: Array
    floor: float
    dof: float
    noise_sd: float
    log_evidence: float

    @property
    def intercept(self) -> float:
        """The prediction where every feature is 0."""
        return float(self.level - self.centre @ self.weights)

    def location(self, features: Array) -> Array:
        """One value per row. Features beyond those that were fitted are ignored."""
        return self.level + self._centred(features) @ self.weights

    def scale(self, features: Array) -> Array:
        """One value per row."""
        doubts = self._centred(features) @ self.root
        unit = np.abs(doubts).max(axis=1, initial=np.finfo(float).tiny)  # keeps the squares in range
        return np.hypot(self.floor, np.linalg.norm(doubts / unit[:, None], axis=1) * unit)

    def _centred(self, features: Array) -> Array:
        return features[:, : len(self.centre)] - self.centre


@dataclass(frozen=True)
class Predictive:
    """Fits with the same `dof`, mixed in proportion to `shares`, at some rows x features."""

    fits: list[LinearFit]
    shares: Array
    features: Array

    def mean(self) -> Array:
        """The expected target of each row."""
        return self.shares @ self._locations()

    def std(self) -> Array:
        """Within and between the fits. It is infinite with 2 degrees of freedom or fewer."""
        dof, locations = self.fits[0].dof, self._locations()
        within = self._scales() / np.sqrt(1 - 2 / dof) if dof > 2 else np.inf
        each = np.hypot(within, locations - self.shares @ locations)
        return np.hypot.reduce(np.sqrt(self.shares)[:, None] * each)

    def interval(self, level: float) -> tuple[Array, Array]:
        """The central interval that holds a new target with probability `level`."""
        low, high = self.quantiles(tails(level)[None]).T
        return low, high

    def quantiles(self, levels: Array) -> Array:
        """Rows x levels, from (rows or 1) x levels between 0 and 1."""
        locations, scales = self._locations(), self._scales()
        return np.column_stack([self._quantile(tail, locations, scales) for tail in levels.T])

    def cdf(self, values: Array) -> Array:
        """P(target <= value), from a value for each row."""
        gaps, scales = values - self._locations(), self._scales()
        with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit by ML has no spread
            return self.shares @ np.where(
                (scales == 0) & (gaps == 0), 1, stdtr(self.fits[0].dof, gaps / scales)
            )

    def points(self) -> tuple[Array, Array]:
        """Rows x targets, and the share of the probability that each of those columns stands for."""
        own = self._locations()[:, :, None] + self._scales()[:, :, None] * stdtrit(self.fits[0].dof, LEVELS)
        return np.hstack(list(own)), np.outer(self.shares, SHARES).ravel()

    def _quantile(self, tail: Array, locations: Array, scales: Array) -> Array:
        """Bisect between the fits' own quantiles, on an asinh scale since these may be far apart."""
        dof, best = self.fits[0].dof, self.shares.argmax()
        own = locations + scales * stdtrit(dof, tail)
        matter = self.shares > 1e-6 * np.minimum(tail, 1 - tail).min(initial=0.5)
        if matter.sum() == 1:
            return own[best]
        offsets, widths = (own[best] - locations[matter]) / scales[matter], scales[best] / scales[matter]
        steps = np.arcsinh((own[matter] - own[best]) / scales[best])
        low, high = steps.min(axis=0), steps.max(axis=0)
        for _ in range(26):
            middle = (low + high) / 2
            below = self.shares[matter] @ stdtr(dof, offsets + widths * np.sinh(middle)) < tail
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return own[best] + scales[best] * np.sinh((low + high) / 2)

    def _locations(self) -> Array:
        return np.array([fit.location(self.features) for fit in self.fits])

    def _scales(self) -> Array:
        return np.array([fit.scale(self.features) for fit in self.fits])
