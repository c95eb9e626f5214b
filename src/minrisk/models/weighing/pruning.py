"""Dropping the terms that cost time and add nothing."""

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.counts import starts_of
from minrisk.terms.term import Term


def without_idle_terms(terms: tuple[Term, ...], theta: Array, curvature: Array, enough: float) -> Array:
    """Zero the searched terms whose loss would raise the log loss by under `enough`, the least missed first.

    The rise, and how the other weights make up for it, come from the quadratic model at theta.
    """
    theta, spans = theta.copy(), _spans(terms)
    costly = [parts for term, parts in zip(terms, spans, strict=True) if term.role.is_searched]
    while costly := [parts[theta[parts] > 0] for parts in costly if theta[parts].any()]:
        free, covariance = np.ix_(theta != 0, theta != 0), np.zeros_like(curvature)
        covariance[free] = np.linalg.inv(curvature[free])
        pulls = [np.linalg.solve(covariance[np.ix_(parts, parts)], theta[parts]) for parts in costly]
        rises = [theta[parts] @ pull / 2 for parts, pull in zip(costly, pulls, strict=True)]
        least = int(np.argmin(rises))
        if rises[least] > enough:
            break
        theta -= covariance[:, costly[least]] @ pulls[least]
        theta[costly[least]] = 0
        weights = theta[: sum(map(len, spans))]
        weights[weights < 0] = 0
    return theta


def pruned(terms: tuple[Term, ...], theta: Array) -> tuple[tuple[Term, ...], Array]:
    """The terms without the searched ones of no weight, and the indices of the parts that remain."""
    kept = [
        (term, parts)
        for term, parts in zip(terms, _spans(terms), strict=True)
        if theta[parts].any() or not term.role.is_searched
    ]
    return tuple(term for term, _ in kept), np.concatenate([parts for _, parts in kept])


def _spans(terms: tuple[Term, ...]) -> list[Array]:
    starts = starts_of([len(term.parts) for term in terms])
    return np.split(np.arange(starts[-1]), starts[1:-1])
