"""Held-out scores against really leaving rows out, and the solver of weights against SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import logsumexp

import minrisk as mr
from minrisk.models.observations.examples import Examples
from minrisk.models.weighing.solver import Margins, most_probable
from minrisk.statistics.counts import Counts
from minrisk.statistics.labels import Labels
from minrisk.storage.tags import tag_of
from minrisk.terms.binned.shrunk import shrunk_ratios
from minrisk.terms.binned.trees import shaping_rows


@pytest.fixture
def planned(mixed, monkeypatch):
    """Every term that the default plans, by tag, with the statistics of some weighted rows."""
    monkeypatch.setattr("minrisk.models.weighing.learning.weighed", lambda classifier, *_: classifier)
    X, y = mixed(600)
    X["n"] = np.random.default_rng(0).poisson(2, 600)
    model = mr.BayesClassifier(columns={"n": "poisson"}).fit(X, y).classifier_
    examples = Examples.of(X, y, np.random.default_rng(1).uniform(0.5, 2, 600))
    table, labels = examples.rows(slice(0, 600))
    table, by_tag = model.schema.aligned(table), {}
    for term in model.terms:
        by_tag.setdefault(tag_of(type(term)), []).append(fitted(term, table, labels))
    return by_tag, table, labels


def fitted(term, table, labels, without=()):
    rows = np.delete(np.arange(len(labels)), np.array(without, int))
    return term.with_statistic(term.summarise(table.rows(rows), labels[rows]))


def odds(scores):
    return scores - scores.mean(axis=-1, keepdims=True)


@pytest.mark.parametrize("tag", ["shrunk categories term", "groups term"])
def test_cells_are_scored_as_without_the_row(planned, tag):
    by_tag, table, labels = planned
    (term,) = by_tag[tag]
    held_out = term.held_out_scores(table, labels)
    for row in range(0, 600, 40):
        expected = fitted(term, table, labels, [row]).part_scores(table.rows(np.array([row])), 3)
        assert_allclose(held_out[:, row], expected[:, 0], atol=1e-5)


def test_a_histogram_is_scored_as_without_the_row_but_for_the_places_of_its_bins(planned):
    by_tag, table, labels = planned
    term = replace(by_tag["kernel term"][0], widths=(0.4,))
    held_out = term.held_out_scores(table, labels)
    for row in range(0, 600, 40):
        expected = fitted(term, table, labels, [row]).part_scores(table.rows(np.array([row])), 3)
        assert_allclose(held_out[:, row], expected[:, 0], atol=0.02)
    assert np.abs(held_out - term.part_scores(table, 3)).max() > 0.1


def test_partitions_are_scored_by_the_trees_that_the_row_did_not_shape(planned):
    by_tag, table, labels = planned
    for term in by_tag["partitions term"]:
        held_out, cells = term.held_out_scores(table, labels), term.trees.cells(term.grid.codes(table))
        for row in range(0, 600, 40):
            others = np.delete(np.arange(600), row)
            counts = Counts.of(
                np.ascontiguousarray(cells[:, others]), term.trees.starts, labels[others]
            ).counts
            trees = np.flatnonzero(~shaping_rows(term.seed, len(cells), labels)[:, row])
            ratios = shrunk_ratios(
                counts[term.trees.starts[trees] + cells[trees, row]], labels[others].totals, 0.5
            )
            assert_allclose(
                held_out[:, row], [np.log(ratios.mean(axis=0)), np.log(ratios).mean(axis=0)], atol=1e-5
            )


@pytest.mark.parametrize("tag", ["density term", "poisson term"])
def test_densities_are_scored_as_without_the_fold(planned, tag):
    by_tag, table, labels = planned
    for term in by_tag[tag]:
        held_out, rows = term.held_out_scores(table, labels), labels.folds()[3]
        expected = fitted(term, table, labels, rows).part_scores(table.rows(rows), 3)
        assert_allclose(odds(held_out[:, rows]), odds(expected), atol=1e-4)


def test_a_unit_is_scored_without_any_of_its_rows(planned):
    by_tag, table, labels = planned
    labels = replace(labels, units=np.arange(600) // 4)
    for rows in labels.folds():
        assert (np.bincount(labels.units[rows]) % 4 == 0).all()
    for term in by_tag["kernel term"] + by_tag["density term"]:
        expected = fitted(term, table, labels, rows).part_scores(table.rows(rows), 3)
        assert_allclose(term.held_out_scores(table, labels)[:, rows], odds(expected), atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_the_solver_finds_the_bounded_optimum_that_scipy_finds(n_classes):
    random = np.random.default_rng(n_classes)
    codes, weights = random.integers(n_classes, size=400).astype(np.int32), random.uniform(0.5, 2, 400)
    scores = (
        random.normal(size=(6, 400, n_classes))
        + np.linspace(-0.6, 1, 6)[:, None, None] * np.eye(n_classes)[codes]
    )
    labels, size = Labels(codes, weights, n_classes), 6 + n_classes
    penalty, centre = 2 * np.eye(size) + 0.5, np.append(np.full(6, 0.1), np.zeros(n_classes))

    def objective(theta):
        logits = np.tensordot(theta[:6], scores, 1) + theta[6:] + np.log(labels.totals)
        loss = weights @ (logsumexp(logits, axis=1) - logits[np.arange(400), codes])
        return loss + (theta - centre) @ penalty @ (theta - centre) / 2

    best = minimize(objective, centre, bounds=[(0, None)] * 6 + [(None, None)] * n_classes, tol=1e-12)
    theta, curvature, _ = most_probable(
        Margins.of([scores], 6, labels.totals, labels), penalty, centre, centre
    )
    assert objective(theta) - best.fun < 0.1 and (theta[:2] == 0).all()
    assert_allclose(theta, best.x, atol=0.04)
    step = 1e-3 * random.normal(size=size)
    assert step @ curvature @ step == pytest.approx(
        objective(theta + step) + objective(theta - step) - 2 * objective(theta), rel=1e-3
    )
