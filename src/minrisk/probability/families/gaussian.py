"""The mean of a Gaussian, and its variance unless that is known."""

from dataclasses import dataclass, replace
from math import hypot, inf, isfinite, log, pi, sqrt
from typing import Any

import numpy as np
from scipy import stats

from minrisk.errors import InputError
from minrisk.probability.conjugate import NormalInverseGamma
from minrisk.probability.families.base import Estimate, NoSpreadError, one_column
from minrisk.probability.priors import Normal
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments

# InvGamma(1/2, 3 v / 2) has its mode at v. With v the sample's variance, small samples get honest intervals.
SQUARES_PER_VARIANCE = 3


class Gaussian(Estimate):
    """`mean`, `variance` and its root `sd`, under a normal-inverse-gamma prior in the data's own units."""

    family = "gaussian"
    prior_kind = Normal

    @classmethod
    def summarise(cls, data: Any) -> Moments:
        values = one_column(data, cls.family)
        # Moments measures from the first value, and a typical one keeps the most digits.
        typical = np.abs(values - np.median(values)).argmin()
        moments = Moments.of(np.roll(values, -typical)[:, None], Labels.one_class(len(values)))
        squares = moments.squares.item()
        if not isfinite(squares) or (squares < 1e-305 and np.ptp(values) > 0):
            raise InputError(
                "The variance of this data is beyond the range of floats. Give it in other units."
            )
        return moments

    @property
    def count(self) -> int:
        return int(self.statistics.count.item())

    @property
    def parameters(self) -> dict[Any, Any]:
        mean, variance = self._point()
        return {"mean": mean, "variance": variance, "sd": sqrt(variance)}

    @property
    def posteriors(self) -> dict[Any, Any]:
        return self._distributions(self._after)

    @property
    def priors(self) -> dict[Any, Any]:
        return self._distributions(self._before)

    def intervals(self, level: float = 0.95) -> dict[Any, tuple[float, float]]:
        ends = super().intervals(level)
        return ends | (
            {"sd": (sqrt(ends["variance"][0]), sqrt(ends["variance"][1]))} if len(ends) > 1 else {}
        )

    @property
    def predictive(self) -> Any:
        if self.method == "bayes":
            dof, mean, squared_scale = self._after.predictive()
            return stats.t(dof, mean, sqrt(squared_scale))
        if self.parameters["sd"] == 0:
            raise _no_spread(self.count)
        return stats.norm(self.parameters["mean"], self.parameters["sd"])

    @property
    def log_evidence(self) -> float:
        return self._after.log_normaliser() - self._before.log_normaliser()

    def _point(self) -> tuple[float, float]:
        if self.method == "map":
            return self._after.mode()
        if self.method == "bayes":
            return self._after.mean, self._after.squares / (self._after.dof - 2) if self.count > 1 else inf
        return self.statistics.mean.item(), self.statistics.squares.item() / divisor(self.count, self.method)

    def _distributions(self, belief: NormalInverseGamma) -> dict[str, Any]:
        return {
            "mean": stats.t(belief.dof, belief.mean, sqrt(belief.squares / belief.dof / belief.strength)),
            "variance": stats.invgamma(belief.dof / 2, scale=belief.squares / 2),
        }

    @property
    def _variance(self) -> float:
        """The variance that gives the prior its units."""
        variance = self.statistics.squares.item() / max(self.count - 1, 1)
        if variance == 0:
            raise _no_spread(self.count)
        return float(variance)

    @property
    def _before(self) -> NormalInverseGamma:
        return NormalInverseGamma.weak(self.statistics.mean.item(), SQUARES_PER_VARIANCE * self._variance)

    @property
    def _after(self) -> NormalInverseGamma:
        return self._before.updated(self.count, self.statistics.mean.item(), self.statistics.squares.item())


@dataclass(frozen=True, repr=False, eq=False)
class KnownSpreadGaussian(Gaussian):
    """The `mean` alone, where `sd` is known. The belief's variance part goes unused."""

    sd: float = 1.0

    @property
    def predictive(self) -> Any:
        doubt = self.posterior.std() if self.method == "bayes" else 0
        return stats.norm(self.parameters["mean"], hypot(self.sd, doubt))

    @property
    def log_evidence(self) -> float:
        before, after = replace(self._before, squares=0.0), self._after
        squares = before.updated(
            self.count, self.statistics.mean.item(), self.statistics.squares.item()
        ).squares
        shrinkage = log(before.strength / after.strength)
        return (shrinkage - self.count * log(2 * pi * self._variance) - squares / self._variance) / 2

    def _point(self) -> tuple[float, float]:
        mean = self._after.mean if self.method in ("map", "bayes") else self.statistics.mean.item()
        return mean, self._variance

    def _distributions(self, belief: NormalInverseGamma) -> dict[str, Any]:
        return {"mean": stats.norm(belief.mean, self.sd / sqrt(belief.strength))}

    @property
    def _variance(self) -> float:
        return self.sd**2

    @property
    def _before(self) -> NormalInverseGamma:
        if self.stated is None:
            return super()._before
        return replace(super()._before, mean=self.stated.mean, strength=self._variance / self.stated.sd**2)


def divisor(count: int, method: str) -> int:
    """What the sum of squares is divided by: N by "ml", and N - 1 by "unbiased"."""
    if method == "unbiased" and count < 2:
        raise InputError("An unbiased variance needs at least 2 values. Give more, or use method='ml'.")
    return count - (method == "unbiased")


def _no_spread(count: int) -> NoSpreadError:
    cause = "One value says" if count == 1 else f"The {count:,} values are all equal, which says"
    return NoSpreadError(
        f"{cause} nothing of the spread. Give the known sd, or a Normal prior with method 'bayes'."
    )
