"""How far to trust the completions' model about a row's class. Alone it is too sure."""

from collections.abc import Callable
from itertools import pairwise, starmap

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.posterior import softmax
from minrisk.models.unknown.dependence import FARTHEST, IMPOSSIBLE, N_POWERS, Dependence, coordinates_of
from minrisk.statistics.labels import Labels

_MOST_KEYS, _MOST_NUMBERS, _FOLDS = 6, 1 << 20, 5
_USUAL_POWERS, _FIRMNESS, _STEPS = np.array([0.3, 0.1, 0.3]), 8.0, 6


def calibrated(without: Callable[[Array], Dependence], cells: Array, labels: Labels) -> tuple[Array, Array]:
    """(The key columns, a line for the lack of each and then one for the rest), from columns x rows of cells.

    The keys are the columns whose lack loses most, the worst first. A line has a power for each of the
    three likelihoods of `_evidence`, and then an offset for each class: P(class | known) ~ prior *
    exp(offset) * product of likelihood ^ power. Each row is judged by the model `without` its fold,
    since a rare class's own rows fit it far too well.
    """
    fold_of = np.zeros(len(labels), int)
    for number, fold in enumerate(labels.folds()):
        fold_of[fold] = number % _FOLDS
    models = {number: without(np.flatnonzero(fold_of == number)) for number in np.unique(fold_of)}
    rows, weights = _thinned(labels, max(200, min(2000, _MOST_NUMBERS // max(1, models[0].pulls.size))))
    evidence, truth = np.empty((len(cells) + 1, N_POWERS, len(rows), labels.n_classes)), labels.codes[rows]
    for number, model in models.items():
        own = fold_of[rows] == number
        evidence[:, :, own] = _evidence(model, cells.take(rows[own], axis=1))
    *lacking, whole = evidence
    log_priors = np.log(labels.totals.clip(1e-300))
    usual = (softmax(np.tensordot(_USUAL_POWERS, own, 1) + log_priors) for own in lacking)
    right = (chances[np.arange(len(rows)), truth] for chances in usual)
    fits = np.array([weights @ np.log(own + 1e-3) for own in right])
    keys = np.argsort(fits.round(6), kind="stable")[:_MOST_KEYS]
    lines = [_line(logs, log_priors, truth, weights) for logs in [*(lacking[j] for j in keys), whole]]
    return keys.astype(np.int64), np.array(lines)


def _evidence(model: Dependence, cells: Array) -> Array:
    """Without each column in turn, and then with all: 3 x rows x classes of log-likelihoods.

    They are the Gaussian's, the independent histograms', and that of the histograms tied by the Gaussian.
    """
    z = coordinates_of(cells, model.starts, model.places, model.firsts)
    pushed = z @ model.precisions
    whole = model.constants + z @ model.pulls.T - 0.5 * (pushed * z).sum(axis=2).T
    pulled, lacking = model.pulls[:, None] - pushed, []
    for own in starmap(slice, pairwise(model.firsts)):
        block, pull = model.precisions[:, own, own], pulled[:, :, own]
        gain = (pull @ np.linalg.inv(block) * pull).sum(axis=2).T - np.linalg.slogdet(block)[1]
        lacking.append(whole + 0.5 * gain)
    gaussian, places = np.array([*lacking, whole]), cells + model.starts[:-1, None]
    is_possible = model.log_shares[0] > IMPOSSIBLE
    by_column = (np.where(is_possible, table, 0).T[places] for table in (model.log_shares, model.tilts))
    apart, tilts = (own.sum(axis=0) - np.concatenate([own, 0 * own[:1]]) for own in by_column)
    logs = np.stack([gaussian, apart, gaussian + tilts], axis=1)
    return np.asarray(logs - logs.max(axis=3, keepdims=True)).clip(-FARTHEST)


def _thinned(labels: Labels, size: int) -> tuple[Array, Array]:
    """About so many rows, with a rare class's all kept, and the weights that undo the thinning."""
    steps = 1 + np.bincount(labels.codes) * labels.n_classes // size
    rows = np.concatenate([np.flatnonzero(labels.codes == k)[::step] for k, step in enumerate(steps)])
    return rows, labels.weights[rows] * steps[labels.codes[rows]]


def _line(evidence: Array, log_priors: Array, truth: Array, weights: Array) -> Array:
    """Logistic regression by Newton's method, from low powers, where it does not overshoot."""
    line, usual = np.zeros((2, N_POWERS + len(log_priors)))
    line[:N_POWERS], usual[:N_POWERS] = _USUAL_POWERS / 3, _USUAL_POWERS
    powers, offsets = slice(N_POWERS), slice(N_POWERS, None)
    for _ in range(_STEPS):
        chances = softmax(np.tensordot(line[powers], evidence, 1) + line[offsets] + log_priors)
        masses = chances * weights[:, None]
        centred = evidence - np.einsum("prk,rk->pr", evidence, chances)[:, :, None]
        weighted, curvature = centred * masses, _FIRMNESS * np.eye(len(line))
        curvature[powers, powers] += np.tensordot(weighted, centred, ((1, 2), (1, 2)))
        curvature[offsets, offsets] += np.diag(masses.sum(axis=0)) - masses.T @ chances
        curvature[powers, offsets] = weighted.sum(axis=1)
        curvature[offsets, powers] = curvature[powers, offsets].T
        misses = np.bincount(truth, weights, len(log_priors)) - masses.sum(axis=0)
        slope = np.append(centred[:, np.arange(len(truth)), truth] @ weights, misses)
        step = np.linalg.solve(curvature, slope - _FIRMNESS * (line - usual))
        line += step / max(1, 2 * np.abs(step[powers]).max(), np.abs(step).max())
    return line
