"""The rate of a count, under a Gamma prior."""

from dataclasses import dataclass
from typing import Any

from scipy import special, stats

from minrisk.probability.conjugate import GammaRate
from minrisk.probability.families.base import Estimate, one_column, refuse_values
from minrisk.probability.priors import Gamma


@dataclass(frozen=True)
class Events:
    """How many counts there are, their sum, and the sum of their log factorials."""

    count: int
    total: float
    log_factorials: float

    @property
    def mean(self) -> float:
        """Events per count."""
        return self.total / self.count

    def merged(self, other: Events) -> Events:
        """Both sets of counts."""
        return Events(
            self.count + other.count, self.total + other.total, self.log_factorials + other.log_factorials
        )


class Poisson(Estimate):
    """The `rate` of events. The default prior is worth one event, at the sample's own rate."""

    family = "poisson"
    prior_kind = Gamma

    @classmethod
    def summarise(cls, data: Any) -> Events:
        values = one_column(data, cls.family)
        remedy = "For measurements, use the gaussian family."
        refuse_values(
            values, (values < 0) | (values % 1 != 0), "Poisson values are counts: 0, 1, 2, ...", remedy
        )
        return Events(len(values), float(values.sum()), float(special.gammaln(values + 1).sum()))

    @property
    def count(self) -> int:
        return self.statistics.count

    @property
    def parameters(self) -> dict[Any, Any]:
        by_belief = {"map": self._after.mode(), "bayes": self._after.shape / self._after.exposure}
        return {"rate": float(by_belief.get(self.method, self.statistics.mean))}

    @property
    def posteriors(self) -> dict[Any, Any]:
        return _distributions(self._after)

    @property
    def priors(self) -> dict[Any, Any]:
        return _distributions(self._before)

    @property
    def predictive(self) -> Any:
        if self.method != "bayes":
            return stats.poisson(self.parameters["rate"])
        return stats.nbinom(self._after.shape, self._after.exposure / (self._after.exposure + 1))

    @property
    def log_evidence(self) -> float:
        seen = self.statistics
        return float(self._before.log_evidence(seen.count, seen.total) - seen.log_factorials)

    @property
    def _before(self) -> GammaRate:
        return (
            GammaRate(self.stated.shape, self.stated.rate)
            if self.stated
            else GammaRate.weak(self.statistics.mean)
        )

    @property
    def _after(self) -> GammaRate:
        return self._before.updated(self.count, self.statistics.mean)


def _distributions(belief: GammaRate) -> dict[str, Any]:
    return {"rate": stats.gamma(belief.shape, scale=1 / belief.exposure)}
