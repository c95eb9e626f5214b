"""Each class's histograms, tied together by a Gaussian over the cells' coordinates."""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import serial_blas
from minrisk.models.unknown.cell_scatter import CellScatter
from minrisk.statistics.counts import starts_of

_STRENGTH = 2.0  # rows, with which a class's histogram leans on that of all the rows
_ROWS_FOR_OWN_SHAPE = 50.0  # a coordinate: with so many, a class's covariance is half its own
_ROWS_FOR_CORRELATION = 0.3
_LEAST_VARIANCE = 1e-3  # as a share of the coordinate's variance over all the classes
IMPOSSIBLE = -1e30
N_POWERS, FARTHEST = 3, 40.0  # the likelihoods that judge a row's class, and the most that one can say


class Dependence(NamedTuple):
    """P(cell | class, other columns) ~ P(cell | class) N(z | class, others) / N(z | class), at its place z.

    Column j has the cells from `starts[j]`, and the coordinates from `firsts[j]`. `tilts` (classes x cells)
    is log P(cell | class) / N(z | class). There is a matrix of `precisions` for each class, or one for all;
    log N(z | class) = `constants` + `pulls` . z - z' precision z / 2. `log_shares` is
    log P(cell | class), and `jumps` how far a cell's evidence is from that of the cell before.
    """

    starts: Array
    firsts: Array
    places: Array
    tilts: Array
    precisions: Array
    pulls: Array
    constants: Array
    log_shares: Array
    jumps: Array


def estimated_dependence(
    scatter: CellScatter, starts: Array, places: Array, widths: Array, is_complete: Array
) -> Dependence:
    """A cell that no row reached is impossible, and so is a gap in a column that `is_complete`."""
    firsts, totals = starts_of(widths), scatter.counts[: starts[1]].sum(axis=0)
    usual = scatter.counts.sum(axis=1) / totals.sum()
    shares = (scatter.counts.T + _STRENGTH * usual) / (totals[:, None] + _STRENGTH)
    columns = [(slice(*starts[j : j + 2]), slice(*firsts[j : j + 2]), w) for j, w in enumerate(widths)]
    sums = np.hstack([scatter.counts[cells].T @ places[cells, :width] for cells, _, width in columns])
    means = (sums + 1e-6 * sums.sum(axis=0) / totals.sum()) / (totals[:, None] + 1e-6)
    with serial_blas():
        covariances = _covariances(scatter.products, sums, means, totals)
        precisions = np.linalg.inv(covariances)
        log_volumes = np.linalg.slogdet(covariances)[1]
    shares[:, starts[:-1][is_complete & (usual[starts[:-1]] < 1)]] = 0
    log_shares = np.log(shares, out=np.full(shares.shape, IMPOSSIBLE), where=shares > 0)
    tilts = log_shares.copy()
    for cells, own, width in columns:
        offsets = places[cells, :width] - means[:, None, own]
        tilts[:, cells] += 0.5 * (offsets @ np.linalg.inv(covariances[:, own, own]) * offsets).sum(axis=2)
    pulls = (precisions @ means[:, :, None])[:, :, 0]
    constants = -0.5 * ((pulls * means).sum(axis=1) + log_volumes)
    jumps = np.abs(np.diff(shares / shares.sum(axis=0).clip(1e-300), prepend=0)).sum(axis=0)
    arrays = starts, firsts, places, tilts, precisions, pulls, constants, log_shares, jumps
    return Dependence(*map(np.ascontiguousarray, arrays))


def _covariances(products: Array, sums: Array, means: Array, totals: Array) -> Array:
    """Each class's leans on the pooled one, and the correlations on 0, the more so the fewer the rows."""
    size, n_rows = means.shape[1], totals.sum()
    products, (i, j) = np.atleast_2d(products), np.triu_indices(size)
    squares = np.zeros((len(products), size, size))
    squares[:, i, j] = squares[:, j, i] = products
    overall = np.diag(squares.sum(axis=0)) / n_rows - (sums.sum(axis=0) / n_rows) ** 2
    covariances = (squares.sum(axis=0) - sums.T @ means)[None] / n_rows
    if len(squares) > 1:
        leaning = _ROWS_FOR_OWN_SHAPE * size
        own = squares - sums[:, :, None] * means[:, None]
        covariances = (own + leaning * covariances) / (totals[:, None, None] + leaning)
    kept = n_rows / (n_rows + _ROWS_FOR_CORRELATION * size)
    floor = overall.clip(1e-6) * (_LEAST_VARIANCE + 1 / n_rows)
    return covariances * (kept + (1 - kept) * np.eye(size)) + np.diag(floor)


@kernel
def coordinates_of(cells: Array, starts: Array, places: Array, firsts: Array) -> Array:
    """Rows x coordinates, from columns x rows of cell numbers. A negative cell gives zeros."""
    coordinates = np.zeros((cells.shape[1], firsts[-1]))
    for i in range(cells.shape[1]):
        for j in range(len(cells)):
            if cells[j, i] >= 0:
                for a in range(firsts[j + 1] - firsts[j]):
                    coordinates[i, firsts[j] + a] = places[starts[j] + cells[j, i], a]
    return coordinates
