"""Which class each row belongs to, and how much it counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel


@dataclass(frozen=True)
class Labels:
    """Per row, a class index (int32) and a positive weight (float64). A weight is a count of rows."""

    codes: Array
    weights: Array
    n_classes: int
    classes: tuple[Any, ...] = ()  # their values, for a plan that treats each class in its own way
    units: Array | None = None  # each row's observation, numbered from 0, where some have several rows

    @classmethod
    def one_class(cls, n_rows: int, weights: Array | None = None) -> Labels:
        """For statistics of a sample that has no classes."""
        return cls(np.zeros(n_rows, np.int32), np.ones(n_rows) if weights is None else weights, 1)

    @cached_property
    def totals(self) -> Array:
        """The weight of each class."""
        return totals_by_code(self.codes, self.weights, self.n_classes)

    @property
    def order(self) -> Array:
        """The rows class by class, otherwise as they stand. Narrow codes get NumPy's radix sort."""
        return np.argsort(self.codes.astype(np.min_scalar_type(self.n_classes)), kind="stable")

    def folds(self) -> list[Array]:
        """The rows of each fold: whole observations, dealt out class by class. Few get more folds."""
        order = self.order
        places = np.arange(len(self))
        if self.units is not None:
            _, firsts, inverse = np.unique(self.units[order], return_index=True, return_inverse=True)
            places = np.argsort(np.argsort(firsts))[inverse]
        n_units = places.max(initial=-1) + 1
        n_folds = min(10 if n_units < 1500 else 5, n_units)
        return [order[places % n_folds == fold] for fold in range(n_folds)]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> Labels:
        units = None if self.units is None else self.units[rows]
        return Labels(self.codes[rows], self.weights[rows], self.n_classes, self.classes, units)


@dataclass(frozen=True)
class Classes:
    """The statistic of a term that counts nothing: each class's place among its plan's, from 1, or else 0."""

    places: Array

    @classmethod
    def among(cls, planned: tuple[Any, ...], classes: tuple[Any, ...]) -> Classes:
        """Of some rows' classes."""
        return cls(
            np.array([planned.index(name) + 1 if name in planned else 0 for name in classes], np.int64)
        )

    def merged(self, other: Classes) -> Classes:
        """Of both sets of rows."""
        return Classes(np.maximum(self.places, other.places))

    def among_classes(self, positions: Array, n_classes: int) -> Classes:
        """The same in a longer or reordered list of classes."""
        return Classes(among_classes(self.places, positions, n_classes))


def totals_by_code(codes: Array, weights: Array | None, n_codes: int) -> Array:
    """The weight or number of the rows that have each int32 code. Code -1 counts for none."""
    totals = np.zeros((4, n_codes + 1))
    _add_by_code(codes, np.zeros(0) if weights is None else weights, totals)
    return totals.sum(axis=0)[1:]


@kernel
def _add_by_code(codes: Array, weights: Array, totals: Array) -> None:
    """Neighbouring rows add to different totals, so that none waits for the last."""
    for i in range(len(codes)):
        totals[i & 3, np.uint32(codes[i] + 1)] += weights[i] if len(weights) else 1.0


def among_classes(by_class: Array, positions: Array, n_classes: int, axis: int = 0) -> Array:
    """Move class i of a statistic to `positions[i]` of `n_classes`. The other classes get zeros."""
    shape = list(by_class.shape)
    shape[axis] = n_classes
    placed = np.zeros(shape, by_class.dtype)
    np.moveaxis(placed, axis, 0)[positions] = np.moveaxis(by_class, axis, 0)
    return placed
