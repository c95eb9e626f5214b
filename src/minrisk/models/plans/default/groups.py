"""Searching for groups of columns that say more together than apart."""

from math import prod

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, kernel
from minrisk.models.plans.default.cut_points import coarse_values
from minrisk.models.posterior import softmax
from minrisk.models.weighing.solver import Margins, most_probable
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.groups import GroupsTerm
from minrisk.terms.term import Term

Group = tuple[int, ...]

_ROUNDS, _GROUPS_OF_A_ROUND, _MOST_CELLS = 3, 12, 1000
_MOST_ROWS, _MOST_SCORES = 10_000, 40_000
_MOST_WORK_OF_A_ROUND = 3e7  # candidates x rows x classes


def group_term(singles: list[Term], grid: Grid, sample: Table, labels: Labels) -> GroupsTerm | None:
    """Each round adds a column to the last round's groups, and keeps those that best explain the residuals.

    A group's log Bayes factor must exceed the log of the number of candidates: the charge for the search.
    """
    coarse = coarse_values(grid, sample, labels)
    if len(labels) > (n_rows := min(_MOST_ROWS, max(1000, _MOST_SCORES // labels.n_classes))):
        sample, labels = sample.rows(slice(0, n_rows)), labels[:n_rows]
    values, sizes = np.take_along_axis(coarse, grid.codes(sample), axis=1), (coarse.max(axis=1) + 1).tolist()
    scores: list[Array] = []
    theta, groups, newest = np.zeros(labels.n_classes), [], singles
    seeds: list[Group] = [(j,) for j in range(len(values))]
    for _ in range(_ROUNDS):
        scores += [
            term.with_statistic(term.summarise(sample, labels)).held_out_scores(sample, labels)
            for term in newest
        ]
        theta, posterior = _posterior(scores, labels, theta)
        candidates = _candidates(seeds, sizes, grid, theta, int(_MOST_WORK_OF_A_ROUND / posterior.size))
        evidence = _evidence(candidates, values, sizes, posterior, labels)
        ranking = np.argsort(-evidence.round(6), kind="stable")[:_GROUPS_OF_A_ROUND]
        seeds = [candidates[c] for c in ranking if evidence[c] > np.log(len(candidates)) + 1]
        if not seeds:
            break
        groups += seeds
        newest = [_term(seeds, grid, coarse)]
    return _term(groups, grid, coarse) if groups else None


def _term(groups: list[Group], grid: Grid, coarse: Array) -> GroupsTerm:
    columns = grid.names_of(sorted(set().union(*groups)))
    return GroupsTerm(columns=columns, grid=grid, coarse=coarse, groups=tuple(groups))


def _posterior(scores: list[Array], labels: Labels, previous: Array) -> tuple[Array, Array]:
    """The weights and intercepts of the parts so far, and their held-out posterior."""
    n_parts, n_classes = sum(map(len, scores)), labels.n_classes
    log_priors = np.log((labels.totals + 1e-3) / labels.totals.sum())
    start = np.concatenate(
        [previous[:-n_classes], np.zeros(n_parts + n_classes - len(previous)), previous[-n_classes:]]
    )
    margins = Margins.of(scores, n_parts, labels.totals + 1e-3, labels)
    theta, _, _ = most_probable(margins, 3 * np.eye(len(start)), start)
    weighted = np.tensordot(theta[:n_parts].astype(np.float32), np.concatenate(scores), 1)
    return theta, softmax(weighted + theta[n_parts:] + log_priors)


def _candidates(seeds: list[Group], sizes: list[int], grid: Grid, theta: Array, most: int) -> list[Group]:
    """The seeds grown by one column. Where those are too many, the columns of most weight come first."""
    columns = np.argsort(-theta[: len(sizes)].round(4), kind="stable").tolist()
    if len(seeds[0]) == 1:
        pairs = (((first,), second) for rank, second in enumerate(columns) for first in columns[:rank])
    else:
        pairs = ((seed, j) for j in columns for seed in seeds if j not in seed)  # type: ignore[misc]
    found: dict[Group, None] = {}
    for seed, j in pairs:
        if len(found) == most:
            break
        if prod(sizes[member] for member in seed) * sizes[j] <= _MOST_CELLS:
            found[tuple(sorted((*seed, j), key=grid.columns.__getitem__))] = None
    return list(found)


def _evidence(
    candidates: list[Group], values: Array, sizes: list[int], posterior: Array, labels: Labels
) -> Array:
    if not candidates:
        return np.zeros(0)
    residuals = np.eye(labels.n_classes)[labels.codes] - posterior
    # Of two classes, either says it all.
    kept = slice(1 if labels.n_classes == 2 else None)
    moments = (
        np.hstack([residuals[:, kept], (posterior * (1 - posterior))[:, kept]]) * labels.weights[:, None]
    )
    evidence = _score_tests(np.array(candidates), values, np.array(sizes), np.ascontiguousarray(moments.T))
    return evidence * (labels.n_classes - 1) / (moments.shape[1] // 2)


@kernel
def _score_tests(groups: Array, values: Array, sizes: Array, moments: Array) -> Array:
    """For each group, the log Bayes factor of a N(0, 1/2) shift in each cell's log-odds of each class.

    `moments` is (the classes' residuals, then their variances) x rows. A cell whose sums are r and v adds
    (r^2 / (v + 2) - log(1 + v / 2)) / 2.
    """
    n_classes, n_rows = len(moments) // 2, moments.shape[1]
    evidence, cells, sums = np.zeros(len(groups)), np.zeros(n_rows, np.uint32), np.zeros((_MOST_CELLS, 2))
    for g in range(len(groups)):
        n_cells = 1
        for j in groups[g]:
            size = np.uint32(sizes[j] if n_cells > 1 else 0)
            for i in range(n_rows):
                cells[i] = cells[i] * size + values[j, i]
            n_cells *= sizes[j]
        for k in range(n_classes):
            for i in range(n_rows):
                sums[cells[i], 0] += moments[k, i]
                sums[cells[i], 1] += moments[n_classes + k, i]
            for cell in range(n_cells):
                evidence[g] += (sums[cell, 0] ** 2 / (sums[cell, 1] + 2) - log(1 + sums[cell, 1] / 2)) / 2
                sums[cell, 0], sums[cell, 1] = 0.0, 0.0
    return evidence
