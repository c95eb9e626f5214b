"""A diagnostic test's accuracy, known exactly or from counts, and the chance of a series of its results."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import betaincinv

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.probability.priors import Beta
from minrisk.probability.wording import read_number, read_probability

_DRAWS = 20_000

Rate = float | Beta


def as_rate(name: str, given: Any) -> Rate:
    """A probability from 0.9 or "90%". Counts, "90/100" or (90, 100), update a uniform prior to a Beta."""
    if isinstance(given, str) and "/" in given:
        hits, trials = (read_number(name, part) for part in given.split("/", 1))
    elif _are_counts(given):
        hits, trials = given
    else:
        return given if isinstance(given, Beta) else read_probability(name, given)
    if not (0 <= hits <= trials and trials > 0 and hits % 1 == trials % 1 == 0):
        raise InputError(f"{name} as counts is whole hits out of trials, such as 90/100, not {given!r}.")
    return Beta(hits + 1, trials - hits + 1)


def as_prevalence(given: Any) -> Rate:
    """As `as_rate`, except that "1/1000" is the exact fraction, as a textbook means it."""
    return (read_probability if isinstance(given, str) else as_rate)("prevalence", given)


def as_rates(name: str, given: Any) -> list[Rate]:
    """One rate, or a list with one for each test."""
    several = np.iterable(given) and not isinstance(given, str) and not _are_counts(given)
    return [as_rate(name, each) for each in (given if several else [given])]


def draws(rate: Rate, generator: np.random.Generator) -> Array:
    """Values that stand for a rate: itself, or evenly spaced quantiles of its Beta in a random order."""
    if not isinstance(rate, Beta):
        return np.array([rate])
    return generator.permutation(betaincinv(rate.a, rate.b, (np.arange(_DRAWS) + 0.5) / _DRAWS))


@dataclass(frozen=True)
class Record:
    """One test on a person in one true state: its single-test positive rate, and its results so far."""

    positive_rate: Array
    correlation: float
    taken: int = 0
    positives: int = 0
    log_likelihood: Any = 0.0

    def chance(self, positive: bool) -> Array:
        """Of the next result, per draw: (s (1 - r) + k r) / (1 - r + n r) after k like it in n results."""
        single = self.positive_rate if positive else 1 - self.positive_rate
        alike, r = self.positives if positive else self.taken - self.positives, self.correlation
        return (single * (1 - r) + alike * r) / (1 - r + self.taken * r) if self.taken else single

    def after(self, positive: bool) -> Record:
        """The record with one more result."""
        with np.errstate(divide="ignore"):
            total = self.log_likelihood + np.log(self.chance(positive))
        return Record(self.positive_rate, self.correlation, self.taken + 1, self.positives + positive, total)


def _are_counts(given: Any) -> bool:
    is_pair = isinstance(given, list | tuple) and len(given) == 2
    return is_pair and all(isinstance(each, Integral) for each in given) and max(given) > 1
