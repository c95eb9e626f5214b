"""Formulas of one row: arithmetic, choices and look-ups in constant tables.

A formula is a graph, in which a part used twice is the same object and is computed once. Floats are real
numbers, and ints are codes. Arithmetic never meets an infinity, since some databases raise on overflow.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Union

import numpy as np

from minrisk.compute.jit import Array

# Stands for log 0. Far below any sum of capped log-likelihoods, yet millions can be added without overflow.
IMPOSSIBLE = -1e300
_MOST_OPERANDS = 50

Value = Union["Formula", float, None]


@dataclass(frozen=True, eq=False, slots=True)
class Formula:
    """An `operation` on `operands`, with constant `data`. One that `is_kept` gets a name of its own."""

    operation: str
    operands: tuple[Value, ...]
    data: Any = None
    is_kept: bool = False

    def __add__(self, other: Value) -> Formula:
        return Formula("+", (self, other))

    def __sub__(self, other: Value) -> Formula:
        return Formula("-", (self, other))

    def __mul__(self, other: Value) -> Formula:
        return Formula("*", (self, other))

    def __truediv__(self, other: Value) -> Formula:
        return Formula("/", (self, other))

    def __lt__(self, other: Value) -> Formula:
        return Formula("<", (self, other))

    def __gt__(self, other: Value) -> Formula:
        return Formula(">", (self, other))

    def __or__(self, other: Formula) -> Formula:
        return Formula("OR", (self, other))

    def equals(self, other: Value) -> Formula:
        """A condition."""
        return Formula("=", (self, other))

    def is_missing(self) -> Formula:
        """A condition."""
        return Formula("is missing", (self,))


def kept(value: Value) -> Formula:
    """The same value under a name, which ends a nest of formulas and frees its operands."""
    return value if isinstance(value, Formula) and value.is_kept else Formula("+", (value,), is_kept=True)


def call(function: str, *operands: Value) -> Formula:
    """A function that every database has, such as abs, coalesce, exp, greatest, ln or power."""
    return Formula("call", operands, function)


def string(text: str) -> Formula:
    """A constant."""
    return Formula("string", (), text)


def choice(*branches: tuple[Formula, Value], otherwise: Value) -> Formula:
    """The value of the first (condition, value) that holds. The others are not computed, unless kept."""
    return Formula("choice", (*(part for branch in branches for part in branch), otherwise))


def total(values: Iterable[Value]) -> Formula:
    """The sum, which is 0 for no values."""
    return _gathered(lambda *some: Formula("+", some), list(values) or [0.0])


def product(values: Iterable[Value]) -> Formula:
    """The product, which is 1 for no values."""
    return _gathered(lambda *some: Formula("*", some), list(values) or [1.0])


def extreme(function: str, values: Sequence[Value]) -> Formula:
    """The "least" or the "greatest" of values, of which none is missing."""
    return _gathered(lambda *some: call(function, *some) if some[1:] else total(some), values)


def constants(values: Array) -> Formula:
    """A table that several look-ups can share."""
    return Formula("table", (), np.maximum(values, IMPOSSIBLE) if values.dtype.kind == "f" else values)


def looked_up(code: Formula, table: Array | Formula) -> Formula:
    """table[code], for a code from 0."""
    table = table if isinstance(table, Formula) else constants(table)
    return Formula("look up", (code, table), table.data)


def matched(value: Formula, codes: dict[Any, int]) -> Formula:
    """codes[value], or missing. The keys are all strings or all floats."""
    return Formula("match", (kept(value),), codes)


def edges_below(number: Formula, edges: Array) -> Formula:
    """How many of the rising edges are below a number that is not missing."""
    return Formula("edges below", (kept(number),), edges)


def place_among(number: Formula, rising: Array) -> Formula:
    """Where a number is among some values, or one past the last if it is missing or not among them."""
    table, below, number = constants(np.append(rising, 0)), kept(0), kept(number)
    for power in reversed(range(len(rising).bit_length())):  # a binary search
        probe = kept(call("least", below + ((1 << power) - 1), len(rising)))
        is_past = Formula("AND", (probe < len(rising), looked_up(probe, table) < number))
        below = kept(choice((is_past, probe + 1), otherwise=below))
    return kept(choice((looked_up(below, table).equals(number), below), otherwise=len(rising)))


def is_among(code: Formula, mask: Array) -> Formula:
    """The condition mask[code]."""
    return Formula("among", (kept(code),), mask)


def vector(values: Iterable[Value]) -> Formula:
    """Real numbers, none missing, for `dot` and `squared_distance`."""
    return Formula("vector", tuple(map(kept, values)))


def dot(point: Formula, weights: Array) -> Formula:
    """point . weights"""
    return Formula("dot", (point,), weights)


def squared_distance(point: Formula, matrix: Array, centre: Array) -> Formula:
    """|matrix @ point - centre|^2"""
    return Formula("squared distance", (point,), (matrix, centre))


def _gathered(combine: Callable[..., Formula], values: Sequence[Value]) -> Formula:
    """In groups, since databases bound the arguments of a function and the height of an expression."""
    while len(values) > _MOST_OPERANDS:
        values = [combine(*values[i : i + _MOST_OPERANDS]) for i in range(0, len(values), _MOST_OPERANDS)]
    return combine(*values)
