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

    def mean(self, values: Array) -> float:
        """Weighted."""
        return float(np.average(values, weights=self.weights))


class Learnt(NamedTuple):
    """A part, the constant that it leaves out, and each row's value with that, had it been held out."""

    part: Addend
    constant: float
    held_out: Array
