"""Learning the weight of each part from rows that it has not seen. This is also the calibration."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import in_threads, serial_blas
from minrisk.models.classifier import Classifier
from minrisk.models.observations.sample import Sample
from minrisk.models.weighing.prior import WeightPrior
from minrisk.models.weighing.pruning import pruned, without_idle_terms
from minrisk.models.weighing.solver import MOST_SCORES, Margins, most_probable
from minrisk.models.weights import Weights
from minrisk.statistics.labels import Labels
from minrisk.tables.values.equality import Matcher
from minrisk.terms.term import Term

# On a large table a searched term must lower the held-out log loss by this share, or it is dropped.
_LEAST_GAIN = 8e-4
_ROWS_WORTH_PRUNING = 20_000
_ROWS_WORTH_A_TRIAL = 8  # times the sample's
# The prior log odds that the columns say something are this - log(rows): many rows would show it plainly.
_ODDS_OF_SIGNAL, _LEAST_ODDS_OF_SIGNAL = 5.0, -3.0
_HEAVIEST = 10  # times the mean weight


class _Solution(NamedTuple):
    theta: Array
    curvature: Array
    evidence: float
    margins: Margins


def weighed(classifier: Classifier, sample: Sample, n_jobs: int | None) -> tuple[Classifier, Array]:
    """Fit the weights on the planning sample, scored as held-out observations.

    Also gives rows x classes of their log scores under those weights.
    """
    n_classes = len(classifier.classes)
    theta, curvature, evidence, margins = _solved(
        classifier.terms, sample, classifier.observed, sample.has_twins_outside, n_jobs
    )
    n_rows = max(1.0, margins.labels.weights.sum())
    evidence += max(_ODDS_OF_SIGNAL - np.log(n_rows), _LEAST_ODDS_OF_SIGNAL)
    terms, parts = pruned(classifier.terms, theta)
    theta = theta * np.exp(-np.logaddexp(0, -evidence)) * (n_rows + 16) / (n_rows + 20)
    kept = np.concatenate([parts, np.arange(len(theta))[-n_classes:]])
    precision, spreads = curvature[np.ix_(kept, kept)], margins.spreads()[parts]
    weights = Weights(theta[parts], theta[-n_classes:], precision, spreads, float(evidence))
    return replace(classifier, terms=terms, weights=weights), margins.scores(theta)


def worth_counting(terms: list[Term], sample: Sample, n_jobs: int | None) -> list[Term]:
    """Before a pass over far more rows: without the joint terms that earn nothing on the sample alone."""
    if sample.population.sum() < _ROWS_WORTH_A_TRIAL * len(sample.labels) or not terms:
        return terms
    theta = _solved(tuple(terms), sample, sample.totals, True, n_jobs).theta
    earning = pruned(tuple(terms), theta)[0]
    return [term for term in terms if term in earning or not term.role.is_joint]


def _solved(
    terms: tuple[Term, ...], sample: Sample, totals: Array, by_sample: bool, n_jobs: int | None
) -> _Solution:
    """With `by_sample`, the terms score from the sample's statistics and not their own."""
    labels = replace(sample.labels, weights=test_weights(sample.labels, totals) * _has_peer(sample.labels))

    def held_out(term: Term) -> Array:
        term = term.with_statistic(term.summarise(sample.table, sample.labels)) if by_sample else term
        return term.held_out_scores(sample.table, sample.labels)

    with serial_blas():
        margins = Margins.of(
            in_threads(held_out, terms, n_jobs), sum(len(t.parts) for t in terms), totals, labels
        )
        prior = WeightPrior.of(terms, labels.n_classes, max(1.0, labels.weights.sum()))
        theta, curvature, _ = most_probable(margins, prior.precision, prior.centre, prior.centre)
        prior = prior.adapted(theta, curvature)
        theta, curvature, loss = most_probable(margins, prior.precision, theta, prior.centre)
        evidence = _log_bayes_factor(
            margins, loss, theta - prior.centre, theta != 0, prior.precision, curvature
        )
        if sample.population.sum() >= _ROWS_WORTH_PRUNING:
            theta = without_idle_terms(terms, theta, curvature, _LEAST_GAIN * loss)
            theta, curvature, _ = most_probable(margins, prior.precision, theta, prior.centre, theta != 0)
    return _Solution(theta, curvature, evidence, margins)


def reweighed(classifier: Classifier, sample: Sample, n_jobs: int | None) -> Classifier:
    """Move the weights toward what new rows say, before those rows join the statistics.

    Earlier rows speak through a Gaussian belief about the weights. It fades as the statistics grow,
    since the right weights change with them.
    """
    weights, totals, n_classes = classifier.weights, classifier.observed, len(classifier.classes)
    assert weights is not None
    sample = sample.thinned(MOST_SCORES // (len(weights.precision) * n_classes))
    positions = np.array([*map(Matcher(classifier.classes), sample.classes)], np.int32)
    codes = positions[sample.labels.codes]
    known = np.flatnonzero((codes >= 0) & (totals[codes] > 0))
    if not len(known):
        return classifier
    table = classifier.schema.aligned(sample.table).rows(known)
    labels = Labels(codes[known], test_weights(sample.labels, sample.totals)[known], n_classes)
    before = np.concatenate([weights.values, weights.intercepts])
    fading = totals.sum() / (totals.sum() + sample.labels.weights.sum())
    prior = WeightPrior.of(classifier.terms, n_classes, totals.sum() / fading)
    belief = fading * weights.precision + (1 - fading) * prior.precision
    with serial_blas():
        scores = in_threads(lambda term: term.part_scores(table, n_classes), classifier.terms, n_jobs)
        margins = Margins.of(scores, len(weights.values), _shares(labels, totals), labels)
        theta, precision, loss = most_probable(margins, belief, before, centre=before)
    evidence = weights.evidence + _log_bayes_factor(
        margins, loss, theta - before, theta != 0, belief, precision
    )
    learnt = Weights(theta[:-n_classes], theta[-n_classes:], precision, weights.spreads, evidence)
    return replace(classifier, weights=learnt)


def _shares(batch: Labels, totals: Array) -> Array:
    """The class shares to judge a batch under: the model's, unless the batch's own clearly differ.

    Otherwise a run of one class, as in a sorted file, would be learnt as a fault of calibration.
    """
    own, usual = batch.totals, totals / totals.sum()
    present = own > 0
    surprise = own[present] @ np.log(own[present] / own.sum() / usual[present])
    return own if surprise > len(usual) + 3 else usual


def _log_bayes_factor(
    margins: Margins, loss: float, shift: Array, is_free: Array, precision: Array, curvature: Array
) -> float:
    """Of weights near their prior's centre against none at all, by Laplace's approximation."""
    free = np.ix_(is_free, is_free)
    narrowing = np.linalg.slogdet(curvature[free])[1] - np.linalg.slogdet(precision[free])[1]
    return float(margins.loss(margins.offsets)[0] - loss - (shift @ precision @ shift + narrowing) / 2)


def test_weights(labels: Labels, totals: Array) -> Array:
    """How much each row counts in judging the weights, with the classes in the shares of `totals`.

    However heavy a row is, it is one test of them, so uneven weights add up to fewer.
    """
    usual = (labels.totals / np.maximum(np.bincount(labels.codes, minlength=labels.n_classes), 1))[
        labels.codes
    ]
    weights = np.minimum(labels.weights, _HEAVIEST * usual)
    weights *= totals[labels.codes] / np.bincount(labels.codes, weights)[labels.codes]
    weights *= labels.weights.sum() / weights.sum()
    return weights / max(1.0, weights @ weights / weights.sum())


def _has_peer(labels: Labels) -> Array:
    """For each row, whether its class has another observation, without which it cannot be held out."""
    units = np.arange(len(labels)) if labels.units is None else labels.units
    kinds = np.unique(units * labels.n_classes + labels.codes) % labels.n_classes
    return np.bincount(kinds)[labels.codes] > 1
