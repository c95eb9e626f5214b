"""The class shares among unlabelled rows, with intervals, or a refusal where the classes have changed."""

from collections.abc import ItemsView, Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.prevalence.likelihood import leans_too_far, likelihood_intervals, most_likely_shares
from minrisk.decision.prevalence.mixture import Mixture
from minrisk.decision.shift import class_shares, likelihood_of
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed
from minrisk.probability.checks import tail_names, tails

_CONTRADICTS = 2.5  # standard errors
# Standard errors of a share: too large to overrule the posteriors, and a sign of too few columns.
_VAGUE, _UNDETERMINED = 0.25, 10.0
_REMEDY = "Refit on recent labelled rows, or state the class shares as priors."


@dataclass(frozen=True, repr=False)
class PriorEstimate(Printable):
    """By class, the `shares` among `n_rows` rows and the `interval` of each. It serves wherever priors do.

    `assumes_calibration` says that the intervals hold only if the model's posteriors are calibrated.
    """

    shares: dict[Any, float]
    interval: dict[Any, tuple[float, float]]
    level: float
    n_rows: int
    assumes_calibration: bool

    def items(self) -> ItemsView[Any, float]:
        """(Class, share)."""
        return self.shares.items()

    def __str__(self) -> str:
        rows = ([str(name), share, *self.interval[name]] for name, share in self.items())
        proviso = ", if the posteriors are calibrated" * self.assumes_calibration
        table = text_table(["class", "share", *tail_names(self.level)], rows, digits=3)
        return f"Estimated priors, with {100 * self.level:g}% intervals{proviso}:\n{table}"


def estimate_priors(
    posterior: Any, training_priors: Any, classes: Iterable[Any] | None = None, level: float | None = None
) -> Any:
    """The class shares among unlabelled rows, by maximum likelihood, from any model's calibrated posteriors.

    The shares s maximise the sum over rows of log sum_k s_k * posterior_k / training_prior_k. They come as a
    dict by class if `training_priors` is one, and otherwise as an array. With a `level`, such as 0.95, they
    come as a `PriorEstimate`, with intervals.
    """
    found = estimated(posterior, training_priors, classes, 0.95 if level is None else level)
    if level is not None:
        return found
    return found.shares if hasattr(training_priors, "items") else np.array(list(found.shares.values()))


def estimated(
    posterior: Any,
    training_priors: Any,
    classes: Iterable[Any] | None,
    level: float,
    class_rows: Array | None = None,
    mixture: Mixture | None = None,
    is_calibrated: bool = True,
) -> PriorEstimate:
    """By maximum likelihood, unless the columns' `mixture` contradicts that and so takes its place.

    `class_rows` counts each class's training rows, and the mixture is over the classes that have some.
    """
    z = NormalDist().inv_cdf(tails(level)[1])
    likelihood, names = likelihood_of(posterior, training_priors, classes)
    if not len(likelihood):
        raise InputError("There are no rows to estimate the priors from.")
    if mixture and (misfits := mixture.misfits()):
        raise InputError(
            "The priors cannot be estimated: no mixture of the classes fits these rows, so the classes "
            f"themselves have changed. It shows most in {listed(map(repr, misfits), 3)}. {_REMEDY}"
        )
    training = class_shares(training_priors, names)
    shares = most_likely_shares(likelihood, training)
    bounds = likelihood_intervals(likelihood, shares, class_rows, z)
    second, error, bias = np.zeros((3, len(names)))
    if mixture and class_rows is not None:
        second[class_rows > 0], error[class_rows > 0], bias[class_rows > 0] = mixture.estimate()
    doubt = float((error + bias).max()) if mixture else np.inf
    if doubt >= _VAGUE and leans_too_far(likelihood, shares, training):
        raise InputError(
            f"The priors cannot be estimated: every row leans to {names[shares.argmax()]!r}, so far that no "
            "mixture of the classes fits them. Unless all are of that class, the classes have changed. "
            f"{_REMEDY}"
        )
    if uses_columns := doubt < (_VAGUE if is_calibrated else _UNDETERMINED):
        if doubt < _VAGUE and (np.abs(shares - second) > _CONTRADICTS * error + bias + 1e-6).any():
            shares, bounds = second, second[:, None]
        bounds = np.hstack([bounds, second[:, None] + np.outer(z * error + bias, [-1, 1])])
    bounds = np.column_stack([bounds, shares]).clip(0, 1)
    interval = zip(bounds.min(axis=1).tolist(), bounds.max(axis=1).tolist(), strict=True)
    by_class = dict(zip(names, shares.tolist(), strict=True)), dict(zip(names, interval, strict=True))
    return PriorEstimate(*by_class, level, len(likelihood), assumes_calibration=not uses_columns)
