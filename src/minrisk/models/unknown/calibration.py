"""How far to trust the Gaussian about a row's class. Alone it is too sure, above all of rare classes."""

from collections.abc import Callable
from itertools import pairwise, starmap

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.posterior import softmax
from minrisk.models.unknown.dependence import Dependence, coordinates_of
from minrisk.statistics.labels import Labels

_MOST_KEYS, _MOST_NUMBERS, _FOLDS = 6, 1 << 20, 3
_USUAL_POWER, _FIRMNESS, _STEPS = 0.7, 8.0, 6


def calibrated(without: Callable[[Array], Dependence], cells: Array, labels: Labels) -> tuple[Array, Array]:
    """(The key columns, a line for the lack of each and then one for the rest), from columns x rows of cells.

    The keys are the columns whose lack loses most, the worst first. A line is a power and then an offset for
    each class: P(class | known) ~ prior * exp(offset) * N(known | class) ^ power. Each row is judged by the
    Gaussian `without` its fold, since a rare class's own rows fit it far too well.
    """
    fold_of = np.zeros(len(labels), int)
    for number, fold in enumerate(labels.folds()):
        fold_of[fold] = number % _FOLDS
    models = {number: without(np.flatnonzero(fold_of == number)) for number in np.unique(fold_of)}
    rows, weights = _thinned(labels, max(200, min(2000, _MOST_NUMBERS // max(1, models[0].pulls.size))))
    densities, truth = np.empty((len(cells) + 1, len(rows), labels.n_classes)), labels.codes[rows]
    for number, model in models.items():
        own = fold_of[rows] == number
        densities[:, own] = _log_densities(model, cells.take(rows[own], axis=1))
    *lacking, whole = densities
    log_priors = np.log(labels.totals.clip(1e-300))
    right = (softmax(_USUAL_POWER * logs + log_priors)[np.arange(len(rows)), truth] for logs in lacking)
    fits = np.array([weights @ np.log(own + 1e-3) for own in right])
    keys = np.argsort(fits.round(6), kind="stable")[:_MOST_KEYS]
    lines = [_line(logs, log_priors, truth, weights) for logs in [*(lacking[j] for j in keys), whole]]
    return keys.astype(np.int64), np.array(lines)


def _log_densities(model: Dependence, cells: Array) -> list[Array]:
    """Rows x classes without each column in turn, and then with all."""
    z = coordinates_of(cells, model.starts, model.places, model.firsts)
    pushed = z @ model.precisions
    whole = model.constants + z @ model.pulls.T - 0.5 * (pushed * z).sum(axis=2).T
    pulled, lacking = model.pulls[:, None] - pushed, []
    for own in starmap(slice, pairwise(model.firsts)):
        block, pull = model.precisions[:, own, own], pulled[:, :, own]
        gain = (pull @ np.linalg.inv(block) * pull).sum(axis=2).T - np.linalg.slogdet(block)[1]
        lacking.append(whole + 0.5 * gain)
    return [*lacking, whole]


def _thinned(labels: Labels, size: int) -> tuple[Array, Array]:
    """About so many rows, with a rare class's all kept, and the weights that undo the thinning."""
    steps = 1 + np.bincount(labels.codes) * labels.n_classes // size
    rows = np.concatenate([np.flatnonzero(labels.codes == k)[::step] for k, step in enumerate(steps)])
    return rows, labels.weights[rows] * steps[labels.codes[rows]]


def _line(logs: Array, log_priors: Array, truth: Array, weights: Array) -> Array:
    """Logistic regression by Newton's method, from a low power, where it does not overshoot."""
    logs = (logs - logs.max(axis=1, keepdims=True)).clip(-40)
    line, usual = np.zeros((2, 1 + len(log_priors)))
    line[0], usual[0] = 0.2, _USUAL_POWER
    for _ in range(_STEPS):
        chances = softmax(line[0] * logs + line[1:] + log_priors)
        masses, offsets = chances * weights[:, None], logs - (chances * logs).sum(axis=1, keepdims=True)
        misses = np.bincount(truth, weights, len(log_priors)) - masses.sum(axis=0)
        slope = np.append(weights @ offsets[np.arange(len(truth)), truth], misses)
        curvature = np.diag(np.append((masses * offsets**2).sum(), masses.sum(axis=0)) + _FIRMNESS)
        curvature[1:, 1:] -= masses.T @ chances
        curvature[0, 1:] = curvature[1:, 0] = (masses * offsets).sum(axis=0)
        line += np.linalg.solve(curvature, slope - _FIRMNESS * (line - usual)).clip(-1, 1)
        line[0] = line[0].clip(0.05, 1)
    return line
