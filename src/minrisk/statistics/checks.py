"""What the arrays of a stored statistic or plan must be. Kernels rely on this: they check no bounds."""

from typing import Any

import numpy as np

from minrisk.compute.jit import Array

LARGEST_FACTOR = 1e6  # weights and standardised coordinates are near 1
_LARGEST_COUNT = 1e300  # leaves room to add counts up, and to take log-gamma


def require(holds: Any, what: str) -> None:
    """Refuse a file in which `what` does not agree with the rest."""
    if not holds:
        raise ValueError(f"inconsistent {what}")


def floats(values: Array, *shape: int) -> None:
    """Finite float64 of this shape."""
    require(values.dtype == np.float64 and values.shape == shape, "array shape or type")
    require(np.isfinite(values).all(), "numbers: one is NaN or infinite")


def counts(values: Array, *shape: int, most: float = _LARGEST_COUNT) -> None:
    """The same, and from 0 to `most`."""
    floats(values, *shape)
    require(values.min(initial=0) >= 0, "counts: one is negative")
    require(values.max(initial=0) <= most, "counts: one is too large")


def moments(count: Array, mean: Array, squares: Array) -> None:
    """Neither a variance nor the sum over the classes (the first axis) overflows."""
    require(np.isfinite((count * np.abs(mean)).sum(axis=0)).all(), "means")
    require(np.isfinite(squares / np.where(count > 0, count, 1)).all(), "variances")


def indices(values: Array, dtype: type, stop: int, *shape: int) -> None:
    """Whole numbers from 0 up to but not including `stop`."""
    require(values.dtype == dtype and values.shape == shape, "array shape or type")
    require(values.size == 0 or 0 <= int(values.min()) <= int(values.max()) < stop, "indices")


def rising(values: Array) -> None:
    """Each value is above the one before it."""
    require((values[1:] > values[:-1]).all(), "order")


def scalars(values: tuple[Any, ...]) -> None:
    """Values that can be labels or categories."""
    require(set(map(type, values)) <= {str, int, float, bool, type(None)}, "labels or categories")


def levels(by_column: tuple[tuple[Any, ...], ...], n_columns: int) -> None:
    """Each column's values, with missing first."""
    require(len(by_column) == n_columns, "number of columns")
    for own in by_column:
        require(own[:1] == (None,), "categories")
        scalars(own)
