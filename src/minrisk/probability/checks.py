"""Checking a single number that a user passes."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError


def finite(name: str, value: Any) -> float:
    """A number that is neither infinite nor NaN."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def positive(name: str, value: Any) -> float:
    """A finite number above 0."""
    if finite(name, value) <= 0:
        raise InputError(f"{name} must be above 0, not {value}.")
    return float(value)


def probability(name: str, value: Any) -> float:
    """A number from 0 to 1."""
    if not 0 <= finite(name, value) <= 1:
        hint = f" For {value:g}%, write {value / 100:g}." if 1 < value <= 100 else ""
        raise InputError(f"{name} must be from 0 to 1, not {value:g}.{hint}")
    return float(value)


def whole(name: str, value: Any, least: int, most: int) -> int:
    """A whole number in a closed range."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def tails(level: float) -> Array:
    """The two quantile levels that bound a central interval."""
    if probability("level", level) in (0, 1):
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level}.")
    return np.array([1 - level, 1 + level]) / 2


def tail_names(level: float) -> list[str]:
    """Headings for the ends of a central interval: 2.5% and 97.5% at 0.95."""
    return [f"{100 * tail:g}%" for tail in tails(level)]
