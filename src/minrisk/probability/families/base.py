"""What every estimate offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from minrisk.compute.jit import Array
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed, require_one_of
from minrisk.probability.checks import tails
from minrisk.probability.columns import complete, numbers
from minrisk.probability.wording import read_prior


class NoSpreadError(InputError):
    """A sample whose values are all equal, for a family that must learn a spread from it."""


@dataclass(frozen=True, repr=False, eq=False)
class Estimate(Printable, ABC):
    """A sample's statistics, a method and the `stated` prior, if there is one.

    `parameters` and `predictive` follow the method. The posterior, its intervals and the evidence do not.
    """

    family: ClassVar[str]
    methods: ClassVar[tuple[str, ...]] = ("ml", "unbiased", "map", "bayes")
    prior_kind: ClassVar[Any]

    statistics: Any
    method: str
    stated: Any = None

    def __post_init__(self) -> None:
        require_one_of(f"For the {self.family} family, method", self.method, self.methods)
        _ = self.parameters  # so that a sample that cannot give them is refused at once

    @classmethod
    def checked_prior(cls, prior: Any) -> Any:
        """The user's prior, read if it is text."""
        if prior is not None and cls.prior_kind is None:
            raise InputError(f"The {cls.family} family takes no prior. Leave it out.")
        prior = read_prior(prior, cls.prior_kind) if isinstance(prior, str) else prior
        if prior is not None and not isinstance(prior, cls.prior_kind):
            raise InputError(
                f"The {cls.family} family takes a {cls.prior_kind.__name__} prior, not {prior!r}."
            )
        return prior

    @classmethod
    @abstractmethod
    def summarise(cls, data: Any) -> Any:
        """Statistics of the data, which have a `merged` method."""

    @property
    @abstractmethod
    def count(self) -> int:
        """How many values have been seen."""

    @property
    @abstractmethod
    def parameters(self) -> dict[Any, Any]:
        """Point estimates by name. By "bayes" they are posterior means."""

    @property
    @abstractmethod
    def posteriors(self) -> dict[Any, Any]:
        """The posterior of each scalar parameter, as SciPy distributions."""

    @property
    @abstractmethod
    def priors(self) -> dict[Any, Any]:
        """The priors that led to `posteriors`."""

    @property
    @abstractmethod
    def predictive(self) -> Any:
        """The distribution of a new value: averaged over the posterior by "bayes", else at the estimates."""

    @property
    @abstractmethod
    def log_evidence(self) -> float:
        """log p(the values, in their order), averaged over the prior."""

    @property
    def posterior(self) -> Any:
        """The posterior of the main parameter."""
        return next(iter(self.posteriors.values()))

    @property
    def figures(self) -> dict[Any, float]:
        """The parameters, one number to a name."""
        return self.parameters

    def intervals(self, level: float = 0.95) -> dict[Any, tuple[float, float]]:
        """The central credible interval of each scalar parameter."""
        return {name: tuple(each.ppf(tails(level)).tolist()) for name, each in self.posteriors.items()}

    def interval(self, level: float = 0.95) -> Any:
        """The central credible interval of the main parameter."""
        return next(iter(self.intervals(level).values()))

    def update(self, more: Any) -> Self:
        """A new estimate, the same as if all the data had been given at once."""
        return replace(self, statistics=self.statistics.merged(self.summarise(more)))

    def by(self, method: str) -> Self:
        """The same data and prior by another method."""
        return replace(self, method=method)

    def __str__(self) -> str:
        intervals = self.intervals() if self.method == "bayes" else {}
        rows = [[str(name), value, *intervals.get(name, ["", ""])] for name, value in self.figures.items()]
        header = ["parameter", self.method, *(["2.5%", "97.5%"] if intervals else ["", ""])]
        return f"{self.family} estimate, n = {self.count:,}\n{text_table(header, rows, digits=6)}"


def one_column(data: Any, family: str) -> Array:
    """The values of a single column, without the missing ones."""
    values = numbers([data] if np.isscalar(data) else data, f"The data of the {family} family")
    if values.ndim == 2 and values.shape[1] != 1:
        raise InputError(f"The {family} family takes one column, not {values.shape[1]}.")
    return values[complete(np.isnan(values))].ravel()


def refuse_values(values: Array, is_bad: Array, wanted: str, remedy: str) -> None:
    """Raise if a family cannot produce some of the values."""
    if is_bad.any():
        found = listed((f"{value:g}" for value in np.unique(values[is_bad])), 3)
        raise InputError(f"{wanted}, but the data has {found}. {remedy}")
