"""Mixtures of heavy-tailed Gaussians over many columns."""

import math
from collections.abc import Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.formula.functions import log_sum_exp, standardised
from minrisk.terms.formula.language import (
    IMPOSSIBLE,
    Formula,
    call,
    dot,
    kept,
    looked_up,
    squared_distance,
    total,
    vector,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.joint.density import CLIPPED_AT, DAMPED_FROM, LEAST_SHARE, TAIL_DOF, DensityTerm
from minrisk.terms.joint.embedding import FARTHEST, Embedding


def density_scores(term: DensityTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """Each class's share of the densities, clipped and damped."""
    logs, by_class = _log_components(term, vector(_coordinates(term.embedding, row))), []
    for k in range(len(term.statistic.count)):
        own = [logs[c] for c in np.flatnonzero(term.components.owners == k)]
        by_class.append(log_sum_exp(own) if own else kept(IMPOSSIBLE))
    everything = log_sum_exp(by_class)
    gaps = (call("least", everything - log, -math.log(LEAST_SHARE)) for log in by_class)
    columns = np.unique(term.embedding.sources).tolist()
    known = total(row.unplanned(term.embedding.grid, j) for j in columns) * (-1.0 / len(columns)) + 1.0
    yield [
        known
        * (
            call("least", gap, CLIPPED_AT) * -weights[0]
            - call("ln", gap / DAMPED_FROM + 1.0) * (DAMPED_FROM * weights[1])
        )
        for gap in gaps
    ]


def _log_components(term: DensityTerm, point: Formula) -> list[Formula]:
    _, log_shares, whitening, centres = term.components
    constants = log_shares + np.log(np.diagonal(whitening, axis1=1, axis2=2)).sum(axis=1)
    if term.borrowed is None:
        # With one covariance, the squares of the point are the same for all and drop out.
        constants -= (centres**2).sum(axis=1) / 2
        return [dot(point, slopes) + c for slopes, c in zip(centres @ whitening[0], constants, strict=True)]
    power = -(TAIL_DOF + centres.shape[1]) / 2
    return [
        call("ln", squared_distance(point, matrix, centre) + TAIL_DOF) * power + constant
        for matrix, centre, constant in zip(whitening, centres, constants, strict=True)
    ]


def _coordinates(embedding: Embedding, row: Row) -> Iterator[Formula]:
    grid = embedding.grid
    for d, j in enumerate(embedding.sources.tolist()):
        if embedding.scales[d]:
            yield standardised(
                row.number(grid.columns[j]), embedding.centres[d], embedding.scales[d], FARTHEST
            )
        else:
            yield looked_up(row.code(grid, j), embedding.lookup[d, : grid.sizes[j]])
