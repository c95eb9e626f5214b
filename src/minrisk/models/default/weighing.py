"""Learning the weight of each part from rows that it has not seen. This is also the calibration."""

from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import in_threads, serial_blas
from minrisk.models.classifier import Classifier
from minrisk.models.default.pooling import Margins, most_probable
from minrisk.models.sample import Sample
from minrisk.models.weights import Weights
from minrisk.statistics.labels import Labels
from minrisk.tables.values import matcher
from minrisk.terms.density import DensityTerm
from minrisk.terms.groups import GroupsTerm
from minrisk.terms.partitions import PartitionsTerm
from minrisk.terms.shrunk import ShrunkTerm
from minrisk.terms.term import Term

# The precision with which a part's weight is drawn toward its family's mean.
_TIE_OF_SINGLES, _TIE_OF_GROUPS, _TIE_OF_JOINT, _TIE_OF_OTHERS = 50.0, 15.0, 10.0, 1.0
# A costly term must lower the held-out log loss by this share, or it is dropped.
_LEAST_GAIN = 5e-4
_ROWS_WORTH_PRUNING = 10_000
_MOST_SCORES = 40_000_000


def weighed(classifier: Classifier, sample: Sample, n_jobs: int | None) -> Classifier:
    """Fit the weights on the planning sample, scored as held-out rows, and drop the terms that add nothing."""
    labels, terms = replace(sample.labels, weights=_at_most_rows(sample.importance)), classifier.terms
    with serial_blas():
        scores = list(in_threads(lambda t: t.held_out_scores(sample.table, sample.labels), terms, n_jobs))
        margins = Margins.of(scores, _log_shares(classifier.totals), labels)
        del scores
        penalty, start = _prior(terms, labels.n_classes)
        theta, precision = most_probable(margins, 0 * start, penalty, start)
        if sample.population.sum() >= _ROWS_WORTH_PRUNING:
            enough = _LEAST_GAIN * margins.loss(margins.offsets + margins.linear(theta))[0]
            theta = _without_idle_terms(terms, theta, precision, enough)
            theta, precision = most_probable(margins, 0 * start, penalty, theta, theta != 0)
    kept_terms, kept_parts = _pruned(terms, theta)
    kept = np.concatenate([kept_parts, np.arange(len(theta))[-labels.n_classes :]])
    spreads = margins.by_part[kept_parts, :: 1 + margins.by_part.shape[1] // 4000].astype(float)
    spreads = np.sqrt((spreads**2).mean(axis=1))
    weights = Weights(theta[kept_parts], theta[-labels.n_classes :], precision[np.ix_(kept, kept)], spreads)
    return replace(classifier, terms=kept_terms, weights=weights)


def reweighed(classifier: Classifier, sample: Sample, n_jobs: int | None) -> Classifier:
    """Move the weights toward what new rows say, before those rows join the statistics.

    Earlier rows speak through a Gaussian belief about the weights. It fades as the statistics grow,
    since the right weights change with them.
    """
    weights, n_classes = classifier.weights, len(classifier.classes)
    assert weights is not None
    sample = sample.thinned(_MOST_SCORES // (len(weights.precision) * n_classes))
    codes = np.array([*map(matcher(classifier.classes), sample.classes)], np.int32)[sample.labels.codes]
    known = np.flatnonzero((codes >= 0) & (classifier.totals[codes] > 0))
    if not len(known):
        return classifier
    table = classifier.schema.aligned(sample.table).rows(known)
    labels = Labels(codes[known], _at_most_rows(sample.importance)[known], n_classes)
    before = np.concatenate([weights.values, weights.intercepts])
    fading = classifier.totals.sum() / (classifier.totals.sum() + sample.labels.weights.sum())
    with serial_blas():
        scores = list(in_threads(lambda term: term.part_scores(table, n_classes), classifier.terms, n_jobs))
        margins = Margins.of(scores, _log_shares(classifier.totals), labels)
        belief = fading * weights.precision + (1 - fading) * _prior(classifier.terms, n_classes)[0]
        theta, precision = most_probable(margins, before, belief, before)
    learnt = replace(weights, values=theta[:-n_classes], intercepts=theta[-n_classes:], precision=precision)
    return replace(classifier, weights=learnt)


def _prior(terms: tuple[Term, ...], n_classes: int) -> tuple[Array, Array]:
    """The precision of a Gaussian prior, centred at 0, on the weights and intercepts, and where to start.

    Parts of one family are drawn toward their mean. Joint terms each speak for the whole row, so they are one
    family, whose sum has variance 1.
    """
    is_joint = [isinstance(term, DensityTerm | PartitionsTerm) for term in terms]
    sizes = [len(term.parts) for term in terms]
    family = np.repeat(np.where(is_joint, -1, np.arange(len(terms))), sizes)
    ties, is_kin = np.repeat([_tie(term) for term in terms], sizes), family[:, None] == family
    kin = is_kin.sum(axis=1)
    precision = np.eye(len(family) + n_classes)
    on_sum = np.where(family < 0, 1, np.minimum(ties, 10) / kin)
    precision[: len(family), : len(family)] = np.diag(ties) + is_kin * (on_sum - ties / kin)
    return precision, np.concatenate([(family < 0) * 0.5 / kin, np.zeros(n_classes)])


def _tie(term: Term) -> float:
    if isinstance(term, DensityTerm | PartitionsTerm):
        return _TIE_OF_JOINT
    if isinstance(term, ShrunkTerm):
        return _TIE_OF_GROUPS if isinstance(term, GroupsTerm) else _TIE_OF_SINGLES
    return _TIE_OF_OTHERS


def _without_idle_terms(terms: tuple[Term, ...], theta: Array, precision: Array, enough: float) -> Array:
    """Zero the joint terms that the others can stand in for, the least missed first, by the quadratic model."""
    theta, ends = theta.copy(), np.cumsum([len(term.parts) for term in terms])
    costly = [
        np.arange(e - len(t.parts), e)
        for t, e in zip(terms, ends, strict=True)
        if isinstance(t, DensityTerm | PartitionsTerm)
    ]
    while costly := [parts[theta[parts] > 0] for parts in costly if theta[parts].any()]:
        free, covariance = np.flatnonzero(theta), np.zeros_like(precision)
        covariance[np.ix_(free, free)] = np.linalg.inv(precision[np.ix_(free, free)])
        pulls = [np.linalg.solve(covariance[np.ix_(parts, parts)], theta[parts]) for parts in costly]
        losses = [theta[parts] @ pull / 2 for parts, pull in zip(costly, pulls, strict=True)]
        least = int(np.argmin(losses))
        if losses[least] > enough:
            break
        theta -= covariance[:, costly[least]] @ pulls[least]
        theta[costly[least]] = 0
        theta[: ends[-1]] = np.maximum(theta[: ends[-1]], 0)
    return theta


def _pruned(terms: tuple[Term, ...], theta: Array) -> tuple[tuple[Term, ...], Array]:
    """The terms without the joint ones of no weight, and the indices of the parts that remain."""
    kept_terms, kept_parts, start = [], [], 0
    for term in terms:
        own = theta[start : start + len(term.parts)]
        if own.any() or not isinstance(term, DensityTerm | PartitionsTerm | GroupsTerm):
            kept_terms.append(term)
            kept_parts += range(start, start + len(own))
        start += len(own)
    return tuple(kept_terms), np.array(kept_parts, int)


def _at_most_rows(weights: Array) -> Array:
    """A row is held out whole, so however heavy it is, it is one test of the weights."""
    return weights / max(1.0, weights @ weights / weights.sum())


def _log_shares(totals: Array) -> Array:
    return np.log(np.maximum(totals / totals.sum(), 1e-300))
