"""Learning the weight of each part from rows that it has not seen. This is also the calibration."""

from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import in_threads, serial_blas
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.sample import Sample
from minrisk.models.weighing.prior import WeightPrior
from minrisk.models.weighing.pruning import pruned, without_idle_terms
from minrisk.models.weighing.solver import MOST_SCORES, Margins, most_probable
from minrisk.models.weighing.weights import Weights
from minrisk.statistics.labels import Labels
from minrisk.tables.values.equality import Matcher

# On a large table a joint term must lower the held-out log loss by this share, or it is dropped.
_LEAST_GAIN = 5e-4
_ROWS_WORTH_PRUNING = 20_000


def weighed(classifier: Classifier, sample: Sample, n_jobs: int | None) -> Classifier:
    """Fit the weights on the planning sample, scored as held-out rows."""
    terms, n_classes = classifier.terms, len(classifier.classes)
    labels = replace(sample.labels, weights=_at_most_rows(sample.importance))
    with serial_blas():
        scores = in_threads(lambda term: term.held_out_scores(sample.table, sample.labels), terms, n_jobs)
        margins = Margins.of(scores, sum(len(term.parts) for term in terms), classifier.totals, labels)
        prior = WeightPrior.of(terms, n_classes)
        theta, curvature, _ = most_probable(margins, prior.precision, prior.start)
        prior = prior.adapted(theta, curvature)
        theta, curvature, loss = most_probable(margins, prior.precision, theta)
        if sample.population.sum() >= _ROWS_WORTH_PRUNING:
            theta = without_idle_terms(terms, theta, curvature, _LEAST_GAIN * loss)
            theta, curvature, loss = most_probable(margins, prior.precision, theta, is_open=theta != 0)
    terms, parts = pruned(terms, theta)
    gain = margins.loss(margins.offsets)[0] - loss
    theta = theta * _credit(gain, prior.determined(theta, curvature).sum(), len(prior.families))
    kept = np.concatenate([parts, np.arange(len(theta))[-n_classes:]])
    weights = Weights(
        theta[parts], theta[-n_classes:], curvature[np.ix_(kept, kept)], margins.spreads()[parts]
    )
    return replace(classifier, terms=terms, weights=weights)


def reweighed(classifier: Classifier, sample: Sample, n_jobs: int | None) -> Classifier:
    """Move the weights toward what new rows say, before those rows join the statistics.

    Earlier rows speak through a Gaussian belief about the weights. It fades as the statistics grow,
    since the right weights change with them.
    """
    weights, totals, n_classes = classifier.weights, classifier.totals, len(classifier.classes)
    assert weights is not None
    sample = sample.thinned(MOST_SCORES // (len(weights.precision) * n_classes))
    positions = np.array([*map(Matcher(classifier.classes), sample.classes)], np.int32)
    codes = positions[sample.labels.codes]
    known = np.flatnonzero((codes >= 0) & (totals[codes] > 0))
    if not len(known):
        return classifier
    table = classifier.schema.aligned(sample.table).rows(known)
    labels = Labels(codes[known], _at_most_rows(sample.importance)[known], n_classes)
    before = np.concatenate([weights.values, weights.intercepts])
    fading = totals.sum() / (totals.sum() + sample.labels.weights.sum())
    belief = fading * weights.precision + (1 - fading) * WeightPrior.of(classifier.terms, n_classes).precision
    with serial_blas():
        scores = in_threads(lambda term: term.part_scores(table, n_classes), classifier.terms, n_jobs)
        margins = Margins.of(scores, len(weights.values), _shares(labels, totals), labels)
        theta, precision, _ = most_probable(margins, belief, before, centre=before)
    learnt = replace(weights, values=theta[:-n_classes], intercepts=theta[-n_classes:], precision=precision)
    return replace(classifier, weights=learnt)


def _shares(batch: Labels, totals: Array) -> Array:
    """The class shares to judge a batch under: the model's, unless the batch's own clearly differ.

    Otherwise a run of one class, as in a sorted file, would be learnt as a fault of calibration.
    """
    own, usual = batch.totals, totals / totals.sum()
    present = own > 0
    surprise = own[present] @ np.log(own[present] / own.sum() / usual[present])
    return own if surprise > len(usual) + 3 else usual


def _credit(gain: float, determined: float, n_parts: int) -> float:
    """The share of the weights to keep. Among many parts some fit noise, by about `chance` nats in all."""
    chance = 2.5 * determined + 1.5 * min(determined, np.log(n_parts))
    return float(1 - (chance / gain) ** 3) if gain > chance else 0.0


def _at_most_rows(weights: Array) -> Array:
    """A row is held out whole, so however heavy it is, it is one test of the weights."""
    return weights / max(1.0, weights @ weights / weights.sum())
