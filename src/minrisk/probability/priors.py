"""Priors as users state them: by their parameters, or as 'about this, give or take that'."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from minrisk.errors import InputError
from minrisk.probability.checks import finite, positive, probability


@dataclass(frozen=True)
class Normal:
    """Belief about a mean: about `mean`, give or take `sd`."""

    mean: float
    sd: float

    def __post_init__(self) -> None:
        finite("A Normal prior's mean", self.mean)
        positive("A Normal prior's sd", self.sd)

    @classmethod
    def about(cls, mean: float, give_or_take: float) -> Normal:
        """The Normal with this mean and standard deviation."""
        return cls(mean, give_or_take)


@dataclass(frozen=True)
class Beta:
    """Belief about a probability: as if `a` successes and `b` failures had been seen."""

    a: float
    b: float

    def __post_init__(self) -> None:
        positive("A Beta prior's a", self.a)
        positive("A Beta prior's b", self.b)

    @classmethod
    def about(cls, mean: float, give_or_take: float) -> Beta:
        """The Beta with this mean and standard deviation: a + b = mean (1 - mean) / sd^2 - 1."""
        widest = (probability("The expected probability", mean) * (1 - mean)) ** 0.5
        if positive("give_or_take", give_or_take) >= widest:
            raise InputError(
                f"A probability of about {mean:g} cannot vary by {give_or_take:g}. "
                f"Keep the guess between 0 and 1, and give or take less than {widest:.3g}."
            )
        trials = (widest / give_or_take) ** 2 - 1
        return cls(mean * trials, (1 - mean) * trials)


@dataclass(frozen=True)
class Gamma:
    """Belief about a Poisson rate: as if `shape` events had been seen in `rate` observations."""

    shape: float
    rate: float

    def __post_init__(self) -> None:
        positive("A Gamma prior's shape", self.shape)
        positive("A Gamma prior's rate", self.rate)

    @classmethod
    def about(cls, mean: float, give_or_take: float) -> Gamma:
        """The Gamma with this mean and standard deviation."""
        shape = (positive("The expected rate", mean) / positive("give_or_take", give_or_take)) ** 2
        return cls(shape, shape / mean)


@dataclass(frozen=True)
class Dirichlet:
    """Belief about the shares of categories: as if each had been seen `concentration[value]` times."""

    concentration: Mapping[Any, float]

    def __post_init__(self) -> None:
        if not isinstance(self.concentration, Mapping) or not self.concentration:
            raise InputError("A Dirichlet prior takes a number for each category: {'red': 2, 'green': 1}.")
        for value, count in self.concentration.items():
            positive(f"A Dirichlet prior's concentration for {value!r}", count)

    @classmethod
    def about(cls, shares: Mapping[Any, float], rows: float) -> Dirichlet:
        """The Dirichlet that expects these shares, as firmly as if they had been seen in `rows` rows."""
        scale = positive("rows", rows) / sum(cls(shares).concentration.values())
        return cls({value: share * scale for value, share in shares.items()})
