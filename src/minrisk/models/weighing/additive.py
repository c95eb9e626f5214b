"""Fitting points to what a weighed sum of single columns still gets wrong.

One weight for a column cannot undo what it repeats of the others in only some of its ranges. Points can.
"""

from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.classifier import Classifier
from minrisk.models.posterior import softmax
from minrisk.models.weighing.correction import Scored
from minrisk.statistics.counts import starts_of
from minrisk.statistics.labels import Classes
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.points import PointsTerm

_PRECISIONS = 64.0, 16.0, 4.0, 1.0, 0.25, 0.06
_SMOOTHING = 8.0  # the precision of a difference between neighbouring bins, over that of a point
_FEWEST_ROWS, _ROWS_FOR_ONE_FOLD, _MOST_STEPS = 100, 5000, 60


def with_points(classifier: Classifier, grid: Grid, rows: Scored) -> Classifier:
    """The points have a Gaussian prior, which is loosened while that lowers the loss on held-out folds."""
    if len(rows.labels) < _FEWEST_ROWS or not grid.columns:
        return classifier
    assert classifier.weights is not None
    problem = _Problem(grid, rows)
    folds = rows.labels.folds()[:5]
    folds = folds[:1] if len(rows.labels) > _ROWS_FOR_ONE_FOLD else folds
    points = [np.zeros(problem.shape)] * len(folds)
    least, best = sum(map(problem.loss, points, folds, strict=True)), None
    for precision in _PRECISIONS:
        tried = [problem.fitted(start, precision, fold) for start, fold in zip(points, folds, strict=True)]
        if (loss := sum(map(problem.loss, tried, folds, strict=True))) > least - 0.3:
            break
        least, best, points = loss, precision, tried
    if best is None:
        return classifier
    steps = problem.fitted(np.mean(points, axis=0), best, np.zeros(0, int)) * (problem.sizes > 0)[:, None]
    statistic, size = Classes.among(classifier.classes, classifier.classes), len(grid.columns)
    term = PointsTerm(
        columns=grid.names_of(range(size)),
        grid=grid,
        steps=steps,
        classes=classifier.classes,
        statistic=statistic,
    )
    weights = classifier.weights.extended(np.ones(size), 100.0, float(steps.std()))
    scores = [(rows.scores + problem.design @ own)[fold] for own, fold in zip(points, folds, strict=True)]
    classifier = replace(classifier, terms=(*classifier.terms, term), weights=weights)
    return rows.judging(classifier, np.concatenate(folds), np.vstack(scores))


class _Problem:
    """Logistic regression on the indicators of the codes, from the rows' scores."""

    def __init__(self, grid: Grid, rows: Scored) -> None:
        from scipy.sparse import csr_array, diags_array, eye_array

        starts, (n_columns, n_rows) = starts_of(grid.sizes), rows.codes.shape
        cells, self.rows = (rows.codes + starts[:-1, None]).T.ravel(), rows
        self.shape = starts[-1], rows.labels.n_classes
        self.design = csr_array(
            (np.ones(len(cells)), cells, n_columns * np.arange(n_rows + 1)), (n_rows, starts[-1])
        )
        is_linked = np.arange(starts[-1] - 1) < starts[len(grid.numeric)] - 1
        is_linked[np.append(starts[:-1], starts[1:-1] - 1)] = False  # to a gap, or across columns
        steps = diags_array([-1.0, 1.0], offsets=[0, 1], shape=(starts[-1] - 1, starts[-1])).tocsr()[
            is_linked
        ]
        self.penalty = eye_array(starts[-1]) + _SMOOTHING * steps.T @ steps
        self.sizes = self.design.T @ rows.labels.weights

    def loss(self, points: Array, which: Array) -> float:
        """The weighted log loss of some rows."""
        return float(self.rows.labels.weights[which] @ self._errors(points)[0][which])

    def fitted(self, start: Array, precision: float, held_out: Array) -> Array:
        """The most probable points, given all rows but some."""
        from scipy.optimize import minimize

        weights = self.rows.labels.weights.copy()
        weights[held_out] = 0
        scale = (
            self.sizes[:, None] / (5 * self.shape[1]) + precision * self.penalty.diagonal()[:, None]
        ) ** -0.5

        def objective(flat: Array) -> tuple[float, Array]:
            points = flat.reshape(self.shape) * scale
            (losses, errors), pull = self._errors(points), precision * (self.penalty @ points)
            slopes = self.design.T @ (errors * weights[:, None]) + pull
            return weights @ losses + (points * pull).sum() / 2, (slopes * scale).ravel()

        options = {"maxiter": _MOST_STEPS, "ftol": 1e-5}
        found = minimize(objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
        return found.x.reshape(self.shape) * scale

    def _errors(self, points: Array) -> tuple[Array, Array]:
        """Each row's log loss, and its posterior less its truth."""
        errors = softmax(self.rows.scores + self.design @ points)
        truths = np.arange(len(errors)), self.rows.labels.codes
        losses = -np.log(errors[truths] + 1e-300)
        errors[truths] -= 1
        return losses, errors
