"""Boosting what the weighed terms still get wrong, where there are rows enough to pay for it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import in_threads
from minrisk.models.boosting.boosting import Boosted, Pace, boosted
from minrisk.models.boosting.growth import Shape
from minrisk.models.classifier import Classifier
from minrisk.models.observations.sample import Sample
from minrisk.models.weighing.held_out import with_held_out
from minrisk.models.weighing.learning import test_weights
from minrisk.models.weighing.solver import Margins, most_probable
from minrisk.statistics.labels import Classes, Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.boosted import BoostedTerm
from minrisk.terms.binned.grid import Grid

_FEWEST_ROWS, _MOST_CLASSES = 8000, 12
_TESTED_SHARE, _MOST_TESTED = 0.12, 25_000
# The share of the loss that the trees must save: on the planning sample to go on to more rows, and to stay.
_GAIN_TO_GO_ON, _GAIN_TO_STAY = 5e-4, 2e-3
_LEAST_NATS, _MONOTONE_SHARE = 3.0, 0.25
_PILOT_TREES, _ROWS_FOR_MONOTONE, _ROWS_FOR_LARGE_TREES = 24, 1000, 100_000


class Scored(NamedTuple):
    """Columns x rows of a grid's codes, the rows' labels, and rows x classes of their held-out log scores.

    The rows' `table` is there if it has every column.
    """

    codes: Array
    labels: Labels
    scores: Array
    table: Table | None = None

    def joined(self, other: Scored) -> Scored:
        """Both sets of rows, of which none shares a unit."""
        ours, theirs = self.labels, other.labels
        labels = replace(
            ours, codes=np.append(ours.codes, theirs.codes), weights=np.append(ours.weights, theirs.weights)
        )
        return Scored(np.hstack([self.codes, other.codes]), labels, np.vstack([self.scores, other.scores]))

    def judging(self, classifier: Classifier, which: Array, scores: Array) -> Classifier:
        """The classifier, with the held-out figures of these rows under their new `scores`."""
        return with_held_out(classifier, self.labels[which], scores, self.table and self.table.rows(which))

    def balanced(self, totals: Array) -> Scored:
        """With the classes in these shares, which a sample need not keep."""
        return self._replace(labels=replace(self.labels, weights=test_weights(self.labels, totals)))


def corrected(
    classifier: Classifier, grid: Grid, signs: Array, rows: Scored, more: Sample | None, n_jobs: int | None
) -> Classifier:
    """With a boosted term if it pays. `more` rows are in the statistics, but had no part in the plan.

    Monotone columns meet the others nowhere else, so with those the trees are tried on fewer rows.
    """
    fewest, n_classes = _ROWS_FOR_MONOTONE if signs.any() else _FEWEST_ROWS, rows.labels.n_classes
    if len(rows.labels) < fewest or n_classes > _MOST_CLASSES or not grid.columns:
        return classifier
    boost = partial(_boosted, grid, signs, classifier.recipe.seed)
    if more:
        pilot = rows.balanced(classifier.observed)
        if not (signs.any() or boost(pilot, pilot.scores, Pace(most_trees=_PILOT_TREES), _GAIN_TO_GO_ON)):
            return classifier
        rows = rows.joined(_scored(classifier, grid, more.table, more.labels, n_jobs))
    rows = rows.balanced(classifier.observed)
    base, start = _with_room(classifier, signs, rows) if signs.any() else (classifier, rows)
    found = boost(start, rows.scores, Pace(), _GAIN_TO_STAY)
    return classifier if found is None else _with_trees(base, grid, start, *found)


def _with_room(classifier: Classifier, signs: Array, rows: Scored) -> tuple[Classifier, Scored]:
    """With less of the monotone term. Trees can add to its slopes, but never take from them."""
    assert classifier.weights is not None
    term, own = next(found for found in classifier.weighted_terms if found[0].role.is_monotone)
    taken, values = (1 - _MONOTONE_SHARE) * own, classifier.weights.values.copy()
    first = sum(len(other.parts) for other in classifier.terms[: classifier.terms.index(term)])
    values[first : first + len(own)] -= taken
    table = np.split(term.log_likelihoods, term.starts[1:-1])  # type: ignore[attr-defined]
    less = sum(w * logs[codes] for w, logs, codes in zip(taken, table, rows.codes[signs != 0], strict=True))
    return replace(classifier, weights=replace(classifier.weights, values=values)), rows._replace(
        scores=rows.scores - less
    )


def _boosted(
    grid: Grid, signs: Array, seed: int, rows: Scored, rival: Array, pace: Pace, least_gain: float
) -> tuple[Boosted, Array] | None:
    """The trees and the mask of the rows that tested them, if they beat the `rival` scores there."""
    labels = rows.labels
    units = np.arange(len(labels)) if labels.units is None else labels.units
    share = min(_TESTED_SHARE, _MOST_TESTED / len(labels))
    is_tested = (np.random.default_rng(seed).random(units.max() + 1) < share)[units]
    # Two classes need one output: the log odds.
    offsets, rival = (np.diff(a) if labels.n_classes == 2 else a for a in (rows.scores, rival))

    def objective(scores: Array, which: Array, slopes: Array) -> float:
        return _log_loss(scores, which, labels.codes, labels.weights, slopes)

    shape = Shape(
        leaves=int(np.clip(len(labels) / 400, 4, 31 if len(labels) < _ROWS_FOR_LARGE_TREES else 63))
    )
    found = boosted(rows.codes, len(grid.numeric), offsets, objective, is_tested, seed, pace, shape, signs)
    if found is None:
        return None
    tested, spare = np.flatnonzero(is_tested), np.empty((len(labels), 2 * offsets.shape[1]))
    before, after = (objective(scores, tested, spare) for scores in (rival, offsets + found.added))
    return (found, is_tested) if before - after > max(least_gain * before, _LEAST_NATS) else None


def _scored(classifier: Classifier, grid: Grid, table: Table, labels: Labels, n_jobs: int | None) -> Scored:
    """One row hardly moves a joint term that has so many, so only the others leave it out."""
    assert classifier.weights is not None
    baseline = np.log(classifier.observed) + classifier.weights.intercepts

    def of_block(block: slice) -> tuple[Array, Array]:
        own, scores = table.rows(block), np.tile(baseline, (block.stop - block.start, 1))
        for term, weights in classifier.weighted_terms:
            if term.role.is_joint:
                term.add_scores(own, weights, scores)
            elif len(weights):
                scores += np.tensordot(weights, term.left_out_scores(own, labels[block]), 1)
        return grid.codes(own), scores

    codes, scores = zip(*in_threads(of_block, table.blocks(), n_jobs), strict=True)
    return Scored(np.hstack(codes), labels, np.vstack(scores))


def _with_trees(
    classifier: Classifier, grid: Grid, rows: Scored, found: Boosted, is_tested: Array
) -> Classifier:
    """The tested rows then weigh the trees against all the other terms together."""
    assert classifier.weights is not None
    trees, weights, n_classes = found.trees, classifier.weights, rows.labels.n_classes
    steps, added = (np.pad(a, [(0, 0), (n_classes - a.shape[1], 0)]) for a in (found.steps, found.added))
    cells = trees.cells(np.ascontiguousarray(rows.codes[:, :: 1 + len(rows.labels) // 10_000]))
    sizes = np.bincount((cells + trees.starts[:-1, None]).ravel(), minlength=len(steps)) + 0.1
    steps, taken_out = trees.centred(steps, sizes)
    term = BoostedTerm(
        columns=grid.names_of(trees.used_columns),
        grid=grid,
        trees=trees,
        steps=steps,
        classes=classifier.classes,
    )

    parts = np.stack([rows.scores[is_tested] - np.log(classifier.observed), added[is_tested]])
    margins = Margins.of([parts], 2, classifier.observed, rows.labels[is_tested])
    centre = np.append([1.0, 1.0], np.zeros(n_classes))
    theta, curvature, _ = most_probable(margins, np.diag([100.0] * 2 + [1e4] * n_classes), centre, centre)
    intercepts = theta[0] * weights.intercepts + theta[1] * taken_out + theta[2:]
    weights = replace(
        weights,
        values=theta[0] * weights.values,
        intercepts=intercepts,
        evidence=max(weights.evidence, found.gain),
    )
    weights = weights.extended(theta[1:2], curvature[1, 1] / is_tested.mean(), margins.spreads()[1])
    term = term.with_statistic(Classes.among(classifier.classes, classifier.classes))
    classifier = replace(classifier, terms=(*classifier.terms, term), weights=weights)
    return rows.judging(classifier, np.flatnonzero(is_tested), margins.scores(theta))


@kernel
def _log_loss(scores: Array, rows: Array, codes: Array, weights: Array, slopes: Array) -> float:
    """As `Objective`. A single output is the second class's score, against 0 for the first."""
    n_outputs, loss = scores.shape[1], 0.0
    skipped = 1 if n_outputs == 1 else 0
    for i in rows:
        largest = 0.0 if skipped else scores[i, 0]
        for k in range(n_outputs):
            largest = max(largest, scores[i, k])
        total = np.exp(-largest) if skipped else 0.0
        for k in range(n_outputs):
            slopes[i, k] = np.exp(scores[i, k] - largest)
            total += slopes[i, k]
        own = codes[i] - skipped
        loss += weights[i] * (log(total) + largest - (scores[i, own] if own >= 0 else 0.0))
        for k in range(n_outputs):
            chance = slopes[i, k] / total
            slopes[i, k] = weights[i] * (chance - (k == own))
            slopes[i, n_outputs + k] = weights[i] * max(chance * (1 - chance), 1e-6)
    return loss
