"""What the parts of a location share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid


@dataclass(frozen=True, eq=False)
class Addend:
    """A number for each row: the sum of its columns' contributions."""

    def values(self, grid: Grid, table: Table) -> Array:
        """One for each row."""
        raise NotImplementedError

    def contributions(self, grid: Grid, table: Table) -> Iterator[tuple[str, Array]]:
        """(Column, its share of each row's value). A column may recur."""
        raise NotImplementedError

    def check(self, grid: Grid) -> None:
        """Raise ValueError unless every array is one that scoring can use."""
        raise NotImplementedError


class Lesson(NamedTuple):
    """The rows to learn from: each one's weight, its observation and its fold, both numbered from 0."""

    grid: Grid
    table: Table
    weights: Array
    units: Array
    folds: Array
    seed: int
    n_jobs: int | None

    @property
    def n_folds(self) -> int:
        """Some may have no weight."""
        return int(self.folds.max()) + 1

    def held_out(self, by_fold: Array) -> tuple[Array, Array]:
        """From folds x rows of each fold's model: the value of a row's own, and a wobble from two others'."""
        own, first, second = (
            np.take_along_axis(by_fold, (self.folds[None] + step) % len(by_fold), 0)[0] for step in range(3)
        )
        return own, (first - second) * np.sqrt((1 - 1 / len(by_fold)) / 2) * (len(by_fold) > 2)

    def mean(self, values: Array) -> float:
        """Weighted."""
        return float(np.average(values, weights=self.weights))


class Learnt(NamedTuple):
    """A part, the constant that it leaves out, and each row's value with that, had it been held out.

    A held-out value comes from fewer rows or trees than the part has. `wobble` is a draw of what that adds.
    """

    part: Addend
    constant: float
    held_out: Array
    wobble: Array
