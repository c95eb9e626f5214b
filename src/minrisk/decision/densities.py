"""The textbook case: the class densities are known, so the Bayes risk can be computed."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.losses.loss_table import plain_labels
from minrisk.decision.rule import Decisions, decide, decide_with_costs
from minrisk.decision.shift import class_shares
from minrisk.display import Printable, text_table
from minrisk.errors import InputError
from minrisk.probability.checks import whole

_TAIL = np.logspace(-15, -3.5, 200)
_LEVELS = np.concatenate([_TAIL, np.linspace(0, 1, 2001)[1:-1], 1 - _TAIL])


class Region(NamedTuple):
    """The action taken from `low` to `high`."""

    low: float
    high: float
    action: Any


class BayesRisk(Printable, float):
    """The least expected loss that any rule can have, as a float that also carries how it was found.

    In one dimension it is exact and has `regions`. In several it is simulated and has a `standard_error`.
    """

    regions: tuple[Region, ...] = ()
    standard_error = 0.0

    @property
    def risk(self) -> float:
        """The plain number."""
        return float(self)

    @property
    def thresholds(self) -> list[float]:
        """Where the best action changes."""
        return [region.low for region in self.regions[1:]]

    def __str__(self) -> str:
        if not self.regions:
            return f"Bayes risk {self.risk:.6g} (Monte Carlo; standard error {self.standard_error:.2g})"
        rows = ((low, high, str(action)) for low, high, action in self.regions)
        return f"Bayes risk {self.risk:.9g}\n{text_table(['from', 'to', 'action'], rows, digits=9)}"


class KnownDensities(Printable):
    """A classifier from {class: SciPy distribution}, continuous or discrete. Equal priors if none."""

    def __init__(self, densities: Mapping[Any, Any], priors: Any = None) -> None:
        if not (
            isinstance(densities, Mapping) and densities and all(map(_is_distribution, densities.values()))
        ):
            raise InputError(
                "Give a SciPy distribution for each class, as in {'a': scipy.stats.norm(0, 1), ...}."
            )
        self.densities = dict(densities)
        self.classes_ = np.array(plain_labels(densities), dtype=object)
        equal = np.full(len(densities), 1 / len(densities))
        self.priors = equal if priors is None else class_shares(priors, plain_labels(densities))
        spaces = {(_is_discrete(each), _dimension(each)) for each in densities.values()}
        if len(spaces) > 1:
            raise InputError(
                "The distributions must have one dimension, and be all continuous or all discrete."
            )
        [(self.is_discrete, self.dimension)] = spaces

    def log_joint(self, x: Any) -> Array:
        """Rows x classes of log(prior * density). `x` is a number, a column, or rows x dimensions."""
        try:
            points = np.asarray(x, dtype=np.float64)
        except TypeError, ValueError:
            raise InputError("x must be numbers.") from None
        flat = self.dimension == 1 and points.ndim < 2
        if not (flat or points.shape[-1:] == (self.dimension,)) or not np.isfinite(points).all():
            raise InputError(
                f"x must be finite numbers, {self.dimension} a row. Its shape is {points.shape}."
            )
        points = points.ravel() if self.dimension == 1 else points.reshape(-1, self.dimension)
        method = "logpmf" if self.is_discrete else "logpdf"
        with np.errstate(all="ignore"):
            logs = np.column_stack([getattr(each, method)(points) for each in self.densities.values()])
            return np.minimum(logs, 1e300) + np.log(self.priors)

    def predict_proba(self, x: Any) -> Array:
        """Rows x classes of posteriors, in the order of `classes_`."""
        posterior = self._posterior(x)
        if np.isnan(posterior).any():
            row = np.isnan(posterior[:, 0]).argmax()
            raise InputError(f"Row {row} of x has density 0 in every class, so it has no posterior.")
        return posterior

    def predict(self, x: Any) -> Array:
        """The most probable class."""
        return self.decide(x).action

    def decide(self, x: Any, loss: Loss | None = None, capacity: Any = None) -> Decisions:
        """The action of least risk at each point."""
        return decide(self.predict_proba(x), loss, self.classes_, capacity=capacity)

    def bayes_risk(
        self, loss: Loss | None = None, n_samples: int = 200_000, random_state: Any = 0
    ) -> BayesRisk:
        """E[min over actions of the risk at x], under the 0-1 loss unless one is given."""
        loss = as_loss(loss, self.classes_)
        if loss.matrix is None:
            raise InputError(
                "The Bayes risk of known densities needs costs that are the same for every case."
            )
        if not all(map(_quantile_function, self.densities.values())):
            return self._simulated(loss, whole("n_samples", n_samples, 100, 10**8), random_state)
        edges, choices = self._regions(loss)
        mass = np.diff([each.cdf(edges) for each in self.densities.values()], axis=1)
        result = BayesRisk((loss.matrix[choices].T * mass).sum(axis=1) @ self.priors)
        actions = [loss.actions[choice] for choice in choices]
        result.regions = tuple(
            Region(*ends, a) for ends, a in zip(pairwise(edges.tolist()), actions, strict=True)
        )
        return result

    def posterior_or_prior(self, x: Array) -> Array:
        """Posteriors on a grid: at the nearest possible value, or the prior where no class has density."""
        posterior = self._posterior(self.rounded(x))
        posterior[np.isnan(posterior[:, 0])] = self.priors
        return posterior

    def rounded(self, x: Array) -> Array:
        """The nearest whole numbers, if the densities are discrete."""
        return np.round(x) if self.is_discrete else x

    def typical_points(self) -> Array:
        """Points x dimensions that span nearly all of every class."""
        if all(map(_quantile_function, self.densities.values())):
            return self._quantiles(np.array([0.002, 0.998]))[:, None]
        return np.vstack(
            [each.rvs(size=500, random_state=0).reshape(500, -1) for each in self.densities.values()]
        )

    def _quantiles(self, levels: Array) -> Array:
        points = np.unique([_quantile_function(each)(levels) for each in self.densities.values()])
        return points[np.isfinite(points)]

    def _posterior(self, x: Any) -> Array:
        """NaN where no class has any density."""
        logs = self.log_joint(x)
        with np.errstate(invalid="ignore"):
            joint = np.exp(logs - logs.max(axis=1, keepdims=True))
        return joint / joint.sum(axis=1, keepdims=True)

    def _regions(self, loss: Loss) -> tuple[Array, list[int]]:
        """(Edges, the choice between each two): changes are spotted on a grid of quantiles, then bisected."""

        def choice_at(x: Any) -> Array:
            posterior = self.posterior_or_prior(x)
            return decide_with_costs(posterior, loss, loss.values(len(posterior))).choice

        grid = self._quantiles(_LEVELS)
        on_grid = choice_at(grid)
        edges, choices = [-np.inf], [on_grid[0]]
        for i in np.flatnonzero(np.diff(on_grid)):
            low = grid[i]
            while choices[-1] != on_grid[i + 1]:  # a narrow region may lie wholly between two points
                high = grid[i + 1]
                for _ in range(10):
                    finer = np.linspace(low, high, 65)
                    changed = max(1, int(np.argmax(choice_at(finer) != choices[-1])))
                    low, high = finer[changed - 1], finer[changed]
                edges.append(np.round(high) - 0.5 if self.is_discrete else high)
                choices.append(choice_at(low := high)[0])
        return np.array([*edges, np.inf]), choices

    def _simulated(self, loss: Loss, n_samples: int, random_state: Any) -> BayesRisk:
        """The mean of the least risk over draws from each class, which varies less than their losses do."""
        rng, size = np.random.default_rng(random_state), max(2, n_samples // len(self.priors))
        draws = (each.rvs(size=size, random_state=rng) for each in self.densities.values())
        risks = np.array([self.decide(x, loss).risk for x in draws])
        result = BayesRisk(risks.mean(axis=1) @ self.priors)
        result.standard_error = float(np.sqrt(risks.var(axis=1, ddof=1) @ self.priors**2 / size))
        return result

    def __str__(self) -> str:
        rows = zip(map(str, self.classes_), self.priors.tolist(), strict=True)
        return f"Known densities in {self.dimension} dimension(s)\n{text_table(['class', 'prior'], rows)}"


def _quantile_function(distribution: Any) -> Any:
    return getattr(distribution, "ppf", None) or getattr(distribution, "icdf", None)


def _is_distribution(value: Any) -> bool:
    has_density = hasattr(value, "logpdf") or hasattr(value, "logpmf")
    return has_density and bool(_quantile_function(value) or hasattr(value, "rvs"))


def _is_discrete(distribution: Any) -> bool:
    """A distribution may offer both a density and a mass; only a discrete one has mass at its median."""
    if quantile := _quantile_function(distribution):
        return hasattr(getattr(distribution, "dist", distribution), "pmf") and bool(
            distribution.pmf(quantile(0.5)) > 0
        )
    return hasattr(distribution, "logpmf")


def _dimension(distribution: Any) -> int:
    if quantile := _quantile_function(distribution):
        if np.ndim(quantile(0.5)) or np.isnan(quantile(0.5)):
            raise InputError(
                "A distribution has parameters that are arrays or out of range, such as a scale of 0."
            )
        return 1
    return np.size(distribution.rvs(size=2, random_state=0)) // 2
