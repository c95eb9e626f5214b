"""Class shares from calibrated posteriors. `likelihood` is rows x classes of posterior / training prior."""

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import note

_MOST_ROUNDS = 500
_BINS_A_NAT, _FARTHEST = 20, 30
_FEWEST_ROWS_TO_JUDGE = 30


def most_likely_shares(likelihood: Array, shares: Array) -> Array:
    """Expectation-maximisation, which crawls when classes overlap, sped up by extrapolation (SQUAREM)."""

    def improved(shares: Array) -> Array:
        return shares * ((1 / (likelihood @ shares)) @ likelihood) / len(likelihood)

    def fit(shares: Array) -> float:
        return np.log(likelihood @ shares).mean()

    for _ in range(_MOST_ROUNDS):
        once = improved(shares)
        twice = improved(once)
        step, bend = once - shares, twice - 2 * once + shares
        if np.abs(step).max() < 1e-10:
            return twice
        stride, to_beat = min(np.linalg.norm(step) / (np.linalg.norm(bend) + 1e-300), 1e6), fit(twice)
        while stride > 1.5:
            leap = shares + 2 * stride * step + stride**2 * bend
            if (leap[twice > 0] > 0).all() and fit(leap := improved(leap.clip(0))) >= to_beat:
                twice = leap
                break
            stride /= 2
        shares = twice
    note("The estimated priors are rough: these rows say little about the share of some classes.")
    return shares


def likelihood_intervals(likelihood: Array, shares: Array, class_rows: Array | None, z: float) -> Array:
    """Classes x 2: the shares whose log-likelihood is within z^2 / 2 of the best, times a widening.

    One share moves while the others keep their proportions. The widening allows for their freedom, and for
    a calibration that was learnt from only `class_rows` rows of each class.
    """
    n_rows, n_classes = likelihood.shape
    if n_classes == 1:
        return np.ones((1, 2))
    shares = (shares + 1e-9) / (1 + 1e-9 * n_classes)
    scores = likelihood / (likelihood @ shares)[:, None]
    inverse = inverse_on_simplex(scores.T @ scores / n_rows)
    widening, intervals = np.ones(n_classes), np.empty((n_classes, 2))
    if class_rows is not None:
        # A row's influence on the estimate is taken to have known means in the classes, but those are learnt.
        influence, weights = scores @ inverse, shares**2 / np.maximum(class_rows, 1)
        members = scores / np.maximum(scores.sum(axis=0), 1e-300)
        spread = members.T @ influence**2 - (members.T @ influence) ** 2
        widening += n_rows * (weights @ spread).clip(0) / np.maximum(np.diag(inverse), 1e-300)
    for k, own in enumerate(scores.T):
        others = np.maximum(1 - shares[k] * own, 0) / max(1 - shares[k], 1e-300)
        freedom = max(1.0, inverse[k, k] * np.mean((own - others) ** 2))
        intervals[k] = _two_class_interval(own, others, shares[k], z**2 / 2 * widening[k] * freedom)
    return intervals


def inverse_on_simplex(information: Array) -> Array:
    """The inverse of a matrix over shares, among changes that sum to 0. With no information it is huge."""
    centring = np.eye(len(information)) - 1 / len(information)
    return (
        centring @ np.linalg.inv(centring @ information @ centring + 1e-9 * np.eye(len(centring))) @ centring
    )


def leans_too_far(likelihood: Array, shares: Array, training: Array) -> bool:
    """Whether one class takes every row, and more surely than its own rows could.

    Over a class's own rows, the likelihood of the other classes relative to it has mean 1. A few rows supply
    most of that, so the mean is also found as that of a log-normal, and both must fall short beyond chance.
    Rows of the usual class alone are no surprise, so for them a timid or a sure model gets the benefit.
    """
    k, n_rows = shares.argmax(), len(likelihood)
    if shares[k] < 1 - 1e-6 or training[k] == 1 or n_rows < _FEWEST_ROWS_TO_JUDGE:
        return False
    others = np.delete(likelihood, k, axis=1) @ np.delete(training, k) / (1 - training[k])
    ratios = others / np.maximum(likelihood[:, k], 1e-300)
    logs = np.log(np.maximum(ratios, 1e-300))
    variance, slack = logs.var(), 3 / np.sqrt(n_rows)
    log_normal = logs.mean() + variance / 2 + slack * np.sqrt(variance + variance**2 / 2)
    is_usual = training[k] >= 0.8 * training.max()
    least = 0.9 if not is_usual else 0.5 if np.median(ratios) > 0.01 else 0.0
    return bool(ratios.mean() + slack * ratios.std() < least and np.exp(min(log_normal, 0)) < least)


def _two_class_interval(own: Array, others: Array, best: float, drop: float) -> Array:
    """Where sum log(s * own + (1 - s) * others) is within `drop` of its value at `best`, by bisection.

    Rows of nearly the same ratio are pooled first, so the search costs the same for any number of rows.
    """
    with np.errstate(divide="ignore"):
        logs = np.clip(np.log(own) - np.log(others), -_FARTHEST, _FARTHEST)
    bins = ((logs + _FARTHEST) * _BINS_A_NAT).astype(np.intp)
    counts, sums = np.bincount(bins), np.bincount(bins, logs)
    counts, ratios = counts[counts > 0], np.exp(sums[counts > 0] / counts[counts > 0])

    def fit(shares: Array) -> Array:
        return np.log(np.outer(shares, ratios) + (1 - shares)[:, None]) @ counts

    inner, outer = np.full(2, best), np.array([0.0, 1.0])
    least = fit(inner) - drop
    for _ in range(40):
        middle = (inner + outer) / 2
        is_inside = fit(middle) >= least
        inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
    return outer
