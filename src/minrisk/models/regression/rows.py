"""Checking the rows that a regression is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.probability.columns import complete, numbers


def usable_rows(features: Array, target: Any, weights: Any) -> tuple[Array, Array, Array]:
    """The rows that have a target and a weight above 0."""
    target = numbers(target, "y")
    weights = np.ones(len(target)) if weights is None else numbers(weights, "sample_weight")
    for name, values in ("y", target), ("sample_weight", weights):
        if values.shape != (len(features),):
            raise InputError(
                f"x has {len(features):,} rows, but {name} has shape {values.shape}. "
                "Give one value for each row."
            )
    if not (weights >= 0).all():
        raise InputError("A sample weight is a count of rows, so it cannot be negative or missing.")
    keep = complete(np.isnan(target)) & (weights > 0)
    if not keep.any():
        raise InputError("Every sample weight is zero. Give some row a weight above zero.")
    return (features, target, weights) if keep.all() else (features[keep], target[keep], weights[keep])


def require_finite(features: Array, names: Sequence[Any], positions: Any = None) -> None:
    """Refuse rows x columns that hold a missing or infinite value, and say where it is."""
    if not np.isfinite(features).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        what = "a missing value (NaN)" if np.isnan(features[row, column]) else "an infinite value"
        row = row if positions is None else positions[row]
        raise InputError(
            f"Column {names[column]!r} has {what} in row {row + 1:,}. Fill it in or drop the row."
        )
