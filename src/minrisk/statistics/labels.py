"""Which class each row belongs to, and how much it counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array


@dataclass(frozen=True)
class Labels:
    """Per row, a class index (int32) and a positive weight (float64). A weight is a count of rows."""

    codes: Array
    weights: Array
    n_classes: int
    classes: tuple[Any, ...] = ()  # their values, for a plan that treats each class in its own way

    @classmethod
    def one_class(cls, n_rows: int, weights: Array | None = None) -> "Labels":
        """For statistics of a sample that has no classes."""
        return cls(np.zeros(n_rows, np.int32), np.ones(n_rows) if weights is None else weights, 1)

    @cached_property
    def totals(self) -> Array:
        """The weight of each class."""
        return np.bincount(self.codes, self.weights, self.n_classes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Array) -> "Labels":
        return Labels(self.codes[rows], self.weights[rows], self.n_classes, self.classes)


def among_classes(by_class: Array, positions: Array, n_classes: int, axis: int = 0) -> Array:
    """Move class i of a statistic to `positions[i]` of `n_classes`. The other classes get zeros."""
    shape = list(by_class.shape)
    shape[axis] = n_classes
    placed = np.zeros(shape, by_class.dtype)
    np.moveaxis(placed, axis, 0)[positions] = np.moveaxis(by_class, axis, 0)
    return placed
