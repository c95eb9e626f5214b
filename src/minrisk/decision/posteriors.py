"""Checking posteriors that come from any model, and the true classes that go with them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.losses.loss_table import plain_labels
from minrisk.errors import InputError, listed
from minrisk.tables.values.equality import Matcher, in_order

ROUNDING = 0.011  # three probabilities printed to two decimals may sum to 0.99


def as_posterior(
    posterior: Any, classes: Iterable[Any] | None, expected: Sequence[Any] = ()
) -> tuple[Array, tuple[Any, ...]]:
    """(rows x classes that sum to 1, the classes), from an array, one row, a frame, a dict or a Series.

    An array without `classes` is taken to follow `expected` only if those are sorted, as a model's are.
    """
    names = None if classes is None else plain_labels(classes)
    if _is_labelled_series(posterior):
        posterior = dict(posterior.items())
    if isinstance(posterior, Mapping):
        values, own = _floats(list(posterior.values())).T, plain_labels(posterior)
    else:
        values, own = _floats(posterior), plain_labels(getattr(posterior, "column_names", ()))
        own = own or plain_labels(getattr(posterior, "columns", ()))
    if names is None:
        names = own or (tuple(expected) if in_order(expected) == list(expected) else ())
    elif sorted(positions := list(map(Matcher(own), names))) == list(range(len(own))) and own:
        values = values[..., positions]
    if not names:
        raise InputError("Say which class each column of the posterior is for: classes=model.classes_.")
    values = np.atleast_2d(values)
    if values.ndim != 2 or values.shape[1] != len(names) or len(set(names)) < len(names):
        raise InputError(
            f"The posterior has the shape {values.shape}, and the classes are: {listed(names)}. "
            "It needs a row for each case and one column for each class, as predict_proba gives."
        )
    return _normalised(values), names


def _is_labelled_series(values: Any) -> bool:
    """Whether this is a pandas Series with an index of its own, not the default numbering."""
    return hasattr(values, "iloc") and values.ndim == 1 and list(values.index) != list(range(len(values)))


def _floats(values: Any) -> Array:
    try:
        return np.asarray(values, dtype=np.float64)
    except TypeError, ValueError:
        raise InputError("The posterior must hold only probabilities, as predict_proba gives.") from None


def _normalised(values: Array) -> Array:
    if not len(values):
        return values
    totals = values @ np.ones(values.shape[1])
    error = np.maximum(totals.max() - 1, 1 - totals.min())
    if not (error <= ROUNDING and values.min() >= 0):
        row = int(np.argmin((np.abs(totals - 1) <= ROUNDING) & (values >= 0).all(axis=1)))
        raise InputError(
            f"Row {row} of the posterior (counting from 0) is {listed(values[row])}. "
            "Probabilities are not negative and sum to 1: pass predict_proba's result, not scores or logs."
        )
    return values if error < 1e-14 else values / totals[:, None]


def truth_codes(y: Any, classes: Sequence[Any], n_rows: int) -> Array:
    """The position of each row's true class among `classes`."""
    labels = (y if isinstance(y, np.ndarray) else np.asarray(y, dtype=object)).ravel().tolist()
    if len(labels) != n_rows:
        raise InputError(f"There are {n_rows:,} rows but {len(labels):,} labels. Give one label per row.")
    position = Matcher(classes)
    codes = {label: position(label) for label in set(labels)}
    if unknown := [label for label, code in codes.items() if code < 0]:
        raise InputError(f"The labels hold {listed(unknown)}, but the classes are: {listed(classes)}.")
    return np.fromiter(map(codes.__getitem__, labels), np.intp, n_rows)
