"""A density of any shape: a Gaussian bump on each value, its width chosen by held-out likelihood."""

from dataclasses import dataclass
from functools import cached_property
from math import nan
from typing import Any

import numpy as np
from scipy import interpolate, special, stats

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.probability.families.base import Estimate, NoSpreadError, one_column
from minrisk.probability.rule import normalised

_MOST_COMPARED = 1000
_WIDTHS_TRIED = 40
_WIDTHS_INTERPOLATED = 1000
_WIDTHS_MIXED = 8


@dataclass(frozen=True)
class SortedValues:
    """The values themselves, sorted."""

    values: Array

    def merged(self, other: SortedValues) -> SortedValues:
        """Both samples."""
        return SortedValues(np.sort(np.concatenate([self.values, other.values])))

    @cached_property
    def widths(self) -> tuple[Array, Array]:
        """Candidate bandwidths, even on the log scale, and the log likelihood of held-out values under each.

        A value is held out with all its copies, or rounded data would shrink the bumps to spikes. A large
        sample is judged on part of it, and the width then shrinks as n^(-1/5).
        """
        picks = np.random.default_rng(0).permutation(len(self.values))[: _MOST_COMPARED - 2]
        part = self.values[np.union1d(picks, [0, len(self.values) - 1])]
        values, copies = np.unique(part, return_counts=True)
        if len(values) < 2:
            raise NoSpreadError(
                "A kernel's width cannot be learnt from one distinct value. Give the bandwidth."
            )
        span = np.ptp(values)
        squares = (np.subtract.outer(values, values) / span) ** 2 + np.diag(np.full(len(values), np.inf))
        nearest = squares.min(axis=1)
        squares -= nearest[:, None]

        def held_out(width: float) -> float:
            bumps = np.log(np.exp(squares * (-0.5 / width**2)) @ copies) - nearest / (2 * width**2)
            return copies @ (bumps - np.log(width))

        # The best width is at least the root mean square distance to the nearest neighbour.
        widths = np.geomspace(np.sqrt(copies @ nearest / len(part)) / 4, 8, _WIDTHS_TRIED)
        scores = np.array(list(map(held_out, widths)))
        inside = np.flatnonzero(scores > scores.max() - 12)
        low, high = widths.take([inside[0] - 1, inside[-1] + 1], mode="clip")
        widths = np.geomspace(low, high, _WIDTHS_TRIED)
        smooth = interpolate.CubicSpline(np.log(widths), list(map(held_out, widths)))
        widths = np.geomspace(low, high, _WIDTHS_INTERPOLATED)
        return widths * span * (len(part) / len(self.values)) ** 0.2, smooth(np.log(widths))


@dataclass(frozen=True, repr=False, eq=False)
class Kernel(Estimate):
    """The `bandwidth` of a kernel density. "bayes" averages over it, by held-out likelihood."""

    family = "kernel"
    methods = ("ml", "map", "bayes")
    prior_kind = None

    bandwidth: float | None = None

    @classmethod
    def summarise(cls, data: Any) -> SortedValues:
        return SortedValues(np.sort(one_column(data, cls.family)))

    @property
    def count(self) -> int:
        return len(self.statistics.values)

    @property
    def parameters(self) -> dict[Any, Any]:
        if self.bandwidth is not None:
            return {"bandwidth": self.bandwidth}
        widths, scores = self.statistics.widths
        return {
            "bandwidth": float(
                normalised(scores) @ widths if self.method == "bayes" else widths[scores.argmax()]
            )
        }

    @property
    def posteriors(self) -> dict[Any, Any]:
        if self.bandwidth is not None:
            return {"bandwidth": stats.rv_discrete(values=([self.bandwidth], [1]))}
        widths, scores = self.statistics.widths
        edges = np.append(widths, widths[-1] * (widths[1] / widths[0])) / np.sqrt(widths[1] / widths[0])
        return {"bandwidth": stats.rv_histogram((normalised(scores), edges), density=False)()}

    @property
    def priors(self) -> dict[Any, Any]:
        """None: a prior that is flat on the log of the width is not a distribution."""
        return {}

    @property
    def predictive(self) -> Any:
        widths = np.array([self.parameters["bandwidth"]])
        if self.method == "bayes" and self.bandwidth is None:
            widths = self.posterior.ppf((np.arange(_WIDTHS_MIXED) + 0.5) / _WIDTHS_MIXED)
        values, copies = np.unique(self.statistics.values, return_counts=True)
        centre, unit = np.median(values), widths.mean()
        return _Bumps((values - centre) / unit, copies / self.count, widths / unit)(loc=centre, scale=unit)

    @property
    def log_evidence(self) -> float:
        """NaN: a density that is built from the data gives the data no probability beforehand."""
        return nan


class _Bumps(stats.rv_continuous):
    """A Gaussian at each of `centres`, with these `shares`, and each of `widths` equally likely."""

    def __init__(self, centres: Array, shares: Array, widths: Array, **options: Any) -> None:
        self.centres, self.shares, self.widths = centres, shares, widths
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return super()._updated_ctor_param() | {
            "centres": self.centres,
            "shares": self.shares,
            "widths": self.widths,
        }

    def _pdf(self, x: Array) -> Array:
        return np.exp(self._logpdf(x))

    def _logpdf(self, x: Array) -> Array:
        return self._log_mixed(lambda z, width: -z * z / 2 - np.log(width * np.sqrt(2 * np.pi)), x)

    def _cdf(self, x: Array) -> Array:
        return np.exp(self._logcdf(x))

    def _logcdf(self, x: Array) -> Array:
        return np.minimum(self._log_mixed(lambda z, _: special.log_ndtr(z), x), 0)

    def _sf(self, x: Array) -> Array:
        return np.exp(self._logsf(x))

    def _logsf(self, x: Array) -> Array:
        return np.minimum(self._log_mixed(lambda z, _: special.log_ndtr(-z), x), 0)

    def _stats(self) -> tuple[Any, Any, None, None]:
        mean = self.shares @ self.centres
        return mean, self.shares @ (self.centres - mean) ** 2 + np.mean(self.widths**2), None, None

    def _rvs(self, size: Any, random_state: Any) -> Array:
        centres = random_state.choice(self.centres, size, p=self.shares)
        return random_state.normal(centres, random_state.choice(self.widths, size))

    def _log_mixed(self, log_bump: Any, x: Array) -> Array:
        """In logs throughout, since far in a tail every bump is less than the smallest float."""
        points, logs = np.ravel(x), np.full(np.size(x), -np.inf)
        for rows in blocks(len(points), max(1, 2**18 // len(self.centres))):
            gaps = points[rows, None] - self.centres
            for width in self.widths:
                bumps = log_bump(gaps / width, width)
                top = np.nan_to_num(bumps.max(axis=1))
                with np.errstate(divide="ignore"):
                    mixed = top + np.log(np.exp(bumps - top[:, None]) @ self.shares)
                logs[rows] = np.logaddexp(logs[rows], mixed)
        return logs.reshape(np.shape(x)) - np.log(len(self.widths))
