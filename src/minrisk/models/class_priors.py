"""Class priors as users state them."""

from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.tables.values import matcher


def checked_priors(priors: Any, classes: tuple[Any, ...]) -> Array:
    """Shares in the order of `classes`, from a dict by class or a sequence in that order."""
    if hasattr(priors, "items"):
        stated = dict(priors.items())
        positions = list(map(matcher(classes), stated))
        if sorted(positions) != list(range(len(classes))):
            raise InputError(f"The priors name {listed(stated)}, but the classes are: {listed(classes)}.")
        priors = [share for _, share in sorted(zip(positions, stated.values(), strict=True))]
    try:
        shares = np.array(priors, float).reshape(len(classes))
    except (TypeError, ValueError):
        raise InputError(f"The priors must be one number for each class: {listed(classes)}.") from None
    if not (shares >= 0).all() or not abs(shares.sum() - 1) <= 0.011:
        raise InputError(f"The priors are {listed(shares)}. They must be 0 or more, not NaN, and sum to 1.")
    return shares / shares.sum()
