"""Class shares from averages, which need no calibration.

If only the shares s have changed, any quantity's mean over new rows is sum_k s_k * its mean in class k.
Several quantities give both an estimate of s and a check that there is such an s.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.prevalence.likelihood import inverse_on_simplex

_FALSE_ALARMS = 1e-3
_TOLERATED = 0.1  # standard deviations of the most telling quantity, however many rows there are
_MORE_GAPS = 0.05


class Sums(NamedTuple):
    """Over `n_rows` new rows: each quantity's total and gaps, and the totals of their products."""

    n_rows: int
    totals: Array
    gaps: Array
    products: Array

    @classmethod
    def of(cls, values: Array) -> Sums:
        """From rows x quantities. NaN is a gap, and counts as 0."""
        is_gap = np.isnan(values)
        values = np.where(is_gap, 0, values)
        return cls(len(values), values.sum(axis=0), is_gap.sum(axis=0), values.T @ values)

    def merged(self, other: Sums) -> Sums:
        """The sums of both sets of rows."""
        return Sums(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))  # type: ignore[operator]


@dataclass(frozen=True)
class Mixture:
    """`means` and `variances` are classes x quantities, from `class_rows` training rows of each class.

    A quantity is in standard deviations from its training mean. `gaps` is its greatest share of gaps in a
    class, `separation` how far apart it sets the classes, and `columns` has the column that it reads.
    """

    columns: tuple[str, ...]
    class_rows: Array
    means: Array
    variances: Array
    gaps: Array
    separation: Array
    new: Sums

    def misfits(self) -> list[str]:
        """The columns that depart from every mixture beyond chance and tolerance, worst first.

        Either no shares bring all the averages near enough, or one disagrees with what the others imply.
        """
        tolerated = _TOLERATED * self.separation.max() / self.separation
        shares, alone = self._nearest(0.0), np.eye(len(tolerated))
        residuals = self._mean - shares @ self.means
        allowed = np.hypot(self._chance(alone, residuals, shares), tolerated)
        beyond = np.abs(self._mean - self._nearest(allowed) @ self.means) / allowed
        contrasts = alone - self.means.T @ self._gains  # the residuals of a fit whose shares may be any
        residuals = contrasts @ residuals
        allowed = np.hypot(self._chance(contrasts, residuals, shares), tolerated * np.diag(contrasts))
        excess = self._is_usable * np.maximum(beyond, np.abs(residuals) / (allowed + 1e-6))
        return list(dict.fromkeys(self.columns[j] for j in np.argsort(-excess) if excess[j] > 1.01))

    def estimate(self) -> tuple[Array, Array, Array]:
        """(Least-squares shares, their standard errors, bounds on their bias).

        The error counts the training rows as well as the new. The bias comes of noise in the class means.
        """
        shares, n_rows = self._nearest(0.0), self.new.n_rows
        gains = self._gains
        between = shares @ (gains @ (self.means - shares @ self.means).T).T ** 2
        by_class = gains**2 @ self.variances.T  # were the quantities independent
        within = np.maximum(
            np.einsum("kf,fg,kg->k", gains, self._covariance, gains) - between, by_class @ shares
        )
        dependence = within / np.maximum(by_class @ shares, 1e-300)
        variance = (between + within) / n_rows + dependence * (by_class @ (shares**2 / self.class_rows))
        bias = self._inverse @ (shares * (self.variances @ self._weights) / self.class_rows)
        return shares, np.sqrt(variance), np.abs(bias)

    @property
    def _is_usable(self) -> Array:
        """A column left blank says nothing about the shares, and is no sign that the classes changed."""
        return self.new.gaps / self.new.n_rows <= self.gaps + _MORE_GAPS

    @property
    def _weights(self) -> Array:
        return self._is_usable / self.variances.mean(axis=0)

    @property
    def _inverse(self) -> Array:
        return inverse_on_simplex((self.means * self._weights) @ self.means.T)

    @property
    def _gains(self) -> Array:
        """Classes x quantities: how the least-squares shares move with the new rows' averages."""
        return self._inverse @ (self.means * self._weights)

    @property
    def _mean(self) -> Array:
        return self.new.totals / self.new.n_rows

    @property
    def _covariance(self) -> Array:
        return self.new.products / self.new.n_rows - np.outer(self._mean, self._mean)

    def _chance(self, contrasts: Array, residuals: Array, shares: Array) -> Array:
        """How far each of some combinations of the averages may stray, in new rows and in training.

        A long tail that training happened to miss shows in the new rows' own spread.
        """
        own = np.einsum("cf,fg,cg->c", contrasts, self._covariance, contrasts)
        by_class = self.variances @ contrasts.T**2
        mixed = shares @ (by_class + ((self.means - shares @ self.means) @ contrasts.T) ** 2)
        variance = np.maximum(mixed, own + residuals**2) / self.new.n_rows
        variance += shares**2 / self.class_rows @ np.maximum(by_class, own)
        return -NormalDist().inv_cdf(_FALSE_ALARMS / 4 / len(contrasts)) * np.sqrt(variance)

    def _nearest(self, allowed: Array | float) -> Array:
        """The shares of least weighted squares of what the residuals exceed `allowed` by (FISTA)."""
        mean, weights = self._mean, self._weights
        centred = (self.means - self.means.mean(axis=0)) * np.sqrt(weights)
        step = 1 / max(np.linalg.norm(centred, 2) ** 2, 1e-12)
        shares = ahead = self.class_rows / self.class_rows.sum()
        for count in range(3000):
            residual = mean - ahead @ self.means
            excess = residual - np.clip(residual, -allowed, allowed)
            before, shares = shares, _onto_simplex(ahead + step * self.means @ (weights * excess))
            if np.abs(shares - ahead).max() < 1e-10:
                break
            ahead = shares + count / (count + 3) * (shares - before)
        return shares


def _onto_simplex(point: Array) -> Array:
    """The nearest shares that are 0 or more and sum to 1."""
    levels = (np.cumsum(np.sort(point)[::-1]) - 1) / np.arange(1, len(point) + 1)
    return np.maximum(point - levels.max(), 0)
