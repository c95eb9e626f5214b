"""Prior shift: the classes look as they did in training, but their shares have changed."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.posteriors import ROUNDING, as_posterior
from minrisk.errors import InputError, listed
from minrisk.tables.values.equality import Matcher


def class_shares(priors: Any, classes: Sequence[Any]) -> Array:
    """Shares in the order of `classes`, from a dict by class or a sequence in that order."""
    if hasattr(priors, "items"):
        stated = dict(priors.items())
        positions = list(map(Matcher(classes), stated))
        if sorted(positions) != list(range(len(classes))):
            raise InputError(
                f"The priors name {listed(stated)}, but the classes are: {listed(classes)}. "
                "Give each class one share."
            )
        priors = [share for _, share in sorted(zip(positions, stated.values(), strict=True))]
    try:
        shares = np.array(priors, float).reshape(len(classes))
    except TypeError, ValueError:
        raise InputError(f"The priors must be one number for each class: {listed(classes)}.") from None
    if not (shares >= 0).all() or not abs(shares.sum() - 1) <= ROUNDING:
        raise InputError(f"The priors are {listed(shares)}. They must be 0 or more, not NaN, and sum to 1.")
    return shares / shares.sum()


def shift_priors(
    posterior: Any, training_priors: Any, priors: Any, classes: Iterable[Any] | None = None
) -> Array:
    """Any model's posteriors under new priors: in proportion to posterior * prior / training prior."""
    likelihood, names = likelihood_of(posterior, training_priors, classes)
    joint = likelihood * class_shares(priors, names)
    evidence = joint.sum(axis=1, keepdims=True)
    if not evidence.all():
        raise InputError(
            f"Row {np.argmin(evidence)} is possible only in classes whose prior is 0. Give them a small one."
        )
    return joint / evidence


def likelihood_of(posterior: Any, training_priors: Any, classes: Iterable[Any] | None) -> tuple[Array, tuple]:
    """(Rows x classes of posterior / training prior, the classes)."""
    by_class = hasattr(training_priors, "items")
    named = list(training_priors.keys() if by_class else range(np.size(training_priors)))
    if getattr(posterior, "shape", ())[1:] not in ((), (len(named),)):
        raise InputError(
            f"There are {len(named)} training priors, but the posterior has {posterior.shape[1]} columns. "
            "Give each class one share."
        )
    probabilities, names = as_posterior(posterior, classes, named)
    before = class_shares(training_priors, names)
    if probabilities[:, before == 0].any():
        raise InputError(
            "A class whose training prior is 0 has a posterior above 0. Give the model's own priors."
        )
    return probabilities / np.where(before > 0, before, 1), names
