"""The mean and covariance of several columns, under a normal-inverse-Wishart prior."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.probability.columns import by_name, column_names, complete, numbers
from minrisk.probability.conjugate import NormalInverseWishart
from minrisk.probability.families.base import Estimate, NoSpreadError
from minrisk.probability.families.elliptical import Elliptical
from minrisk.probability.families.gaussian import SQUARES_PER_VARIANCE, divisor
from minrisk.probability.priors import Normal
from minrisk.probability.wording import read_prior
from minrisk.statistics.labels import Labels
from minrisk.statistics.scatter import Scatter


@dataclass(frozen=True)
class NamedScatter:
    """The scatter of complete rows, and the names of its columns."""

    names: list[Any]
    scatter: Scatter

    def merged(self, other: NamedScatter) -> NamedScatter:
        """Both sets of rows."""
        if len(other.names) != len(self.names):
            raise InputError(f"New rows take one value for each of: {listed(self.names)}.")
        return NamedScatter(self.names, self.scatter.merged(other.scatter))


class MultivariateGaussian(Estimate):
    """`mean` and `covariance`. `marginal` and `given` are those of the predictive distribution.

    A prior is a Normal for each column's mean. It is combined with what the rows alone say of the means as
    if that were Gaussian, and leaves the covariance as it is.
    """

    family = "multivariate_gaussian"
    prior_kind = Normal

    @classmethod
    def checked_prior(cls, prior: Any) -> Any:
        if prior is None:
            return None
        if not isinstance(prior, Mapping) or not all(
            isinstance(each, Normal | str) for each in prior.values()
        ):
            raise InputError(
                "Several columns take a prior for each, in Python: {'height': Normal(160, 5), ...}."
            )
        return {name: read_prior(p, Normal) if isinstance(p, str) else p for name, p in prior.items()}

    @classmethod
    def summarise(cls, data: Any) -> NamedScatter:
        values = numbers(data)
        if values.ndim != 2:
            raise InputError("A multivariate Gaussian takes a table of rows and columns, not a single list.")
        values = values[complete(np.isnan(values))]
        with np.errstate(over="ignore", invalid="ignore"):
            scatter = Scatter.of(values, Labels.one_class(len(values)))
        if not np.isfinite(scatter.products).all():
            raise InputError("The covariance of this data is too large for floats. Give it in other units.")
        return NamedScatter(column_names(data, values), scatter)

    def update(self, more: Any) -> Self:
        """A new estimate. A table's columns are matched by name."""
        return super().update(by_name(more, self.names))

    @property
    def names(self) -> list[Any]:
        """The columns' names, or their positions."""
        return self.statistics.names

    @property
    def count(self) -> int:
        return int(self.statistics.scatter.count.item())

    @property
    def parameters(self) -> dict[Any, Any]:
        if self.method == "map":
            mean, covariance = self._after.mode()
        elif self.method == "bayes":
            mean, covariance = (
                self._after.mean,
                self._after.products / (self._after.dof - len(self.names) - 1),
            )
        else:
            mean, covariance = self._mean, self._products / divisor(self.count, self.method)
        if self.stated and self.method in ("map", "bayes"):
            mean = self.posterior.location
        return {"mean": mean, "covariance": covariance}

    @property
    def figures(self) -> dict[Any, float]:
        mean, covariance = self.parameters.values()
        pairs = combinations_with_replacement(enumerate(self.names), 2)
        spreads = {
            f"variance {a}" if i == j else f"covariance {a}, {b}": covariance[i, j]
            for (i, a), (j, b) in pairs
        }
        return {f"mean {name}": value for name, value in zip(self.names, mean, strict=True)} | spreads

    @property
    def posterior(self) -> Elliptical:
        """The joint posterior of the means."""
        rows = self._of_means(self._after)
        if self.stated is None:
            return rows
        prior, sds = self._stated, np.sqrt(np.diag(self._stated.shape))
        seen = rows.shape / np.outer(sds, sds)
        pull = np.linalg.solve(seen + np.eye(len(sds)), seen)
        mean = rows.location + sds * (pull @ ((prior.location - rows.location) / sds))
        return Elliptical(self.names, mean, pull * np.outer(sds, sds), rows.dof)

    @property
    def posteriors(self) -> dict[Any, Any]:
        return self._each_mean(self.posterior)

    @property
    def priors(self) -> dict[Any, Any]:
        return self._each_mean(self._stated if self.stated else self._of_means(self._before))

    @property
    def predictive(self) -> Elliptical:
        if self.method != "bayes":
            return Elliptical(self.names, self.parameters["mean"], self.parameters["covariance"])
        means, noise = self.posterior, self._of_means(self._after).shape * self._after.strength
        return replace(means, shape=means.shape + noise)

    @property
    def log_evidence(self) -> float:
        evidence = self._after.log_normaliser() - self._before.log_normaliser()
        if self.stated is None:
            return evidence
        spread = self._stated.shape + self._of_means(self._after).shape
        stated, weak = replace(self._stated, shape=spread), self._of_means(self._before)
        return evidence + float(stated.logpdf(self._mean) - weak.logpdf(self._mean))

    def interval(self, level: float = 0.95) -> Any:
        """An interval for each column's mean."""
        return dict(zip(self.names, self.intervals(level).values(), strict=True))

    def marginal(self, *names: Any) -> Any:
        """The distribution of some columns of a new row."""
        return self.predictive.marginal(*names)

    def given(self, values: Mapping[Any, float] | None = None, /, **named: float) -> Any:
        """The distribution of the rest of a new row, given some of its columns."""
        return self.predictive.given(values, **named)

    def _of_means(self, belief: NormalInverseWishart) -> Elliptical:
        dof, mean, shape = belief.predictive()
        return Elliptical(self.names, mean, shape / (belief.strength + 1), float(dof))

    def _each_mean(self, means: Elliptical) -> dict[str, Any]:
        return {f"mean {name}": means.marginal(name) for name in self.names}

    @property
    def _mean(self) -> Array:
        return self.statistics.scatter.mean[0, :, 0]

    @property
    def _products(self) -> Array:
        return self.statistics.scatter.products[0]

    @property
    def _before(self) -> NormalInverseWishart:
        variances = np.diag(self._products) / max(self.count - 1, 1)
        if flat := [name for name, variance in zip(self.names, variances, strict=True) if variance <= 0]:
            raise NoSpreadError(
                f"These columns do not vary: {listed(flat)}. Leave them out, or give more rows."
            )
        weak = NormalInverseWishart.weak(self._mean, SQUARES_PER_VARIANCE * variances)
        # The sample's correlations are trusted as it grows; the diagonal keeps the prior proper meanwhile.
        trust = self.count / (self.count + len(self.names))
        seen = SQUARES_PER_VARIANCE * self._products / (self.count - 1)
        return replace(weak, products=trust * seen + (1 - trust) * weak.products)

    @property
    def _stated(self) -> Elliptical:
        if self.stated.keys() != set(self.names):
            raise InputError(f"Give a prior for each of the columns, and no others: {listed(self.names)}.")
        means, sds = np.array(
            [(self.stated[name].mean, self.stated[name].sd) for name in self.names], float
        ).T
        return Elliptical(self.names, means, np.diag(sds**2))

    @property
    def _after(self) -> NormalInverseWishart:
        return self._before.updated(self.count, self._mean, self._products)
