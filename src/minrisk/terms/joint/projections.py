"""Taking rows to multivariate Gaussians' own coordinates."""

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import blocks
from minrisk.compute.tiles import TILE, load_four_columns

# A cap on a standardised value, so that sums of squares stay finite.
FARTHEST = 1e100
_ROWS_OF_A_PRODUCT = 128


class Whitener:
    """Squared distances |whitening[c] x - centres[c]|^2, for lower-triangular matrices or one that all share.

    The matrices are stacked a band of rows at a time, which skips most of their zeros.
    """

    def __init__(self, whitening: Array, centres: Array) -> None:
        size = centres.shape[1]
        self._products = [
            (
                whitening[some, band, : band.stop].reshape(-1, band.stop),
                some.start,
                np.ascontiguousarray(centres[some if len(whitening) > 1 else slice(None), band]),
            )
            for band in blocks(size, max(16, size // 8))
            for some in blocks(len(whitening), max(1, _ROWS_OF_A_PRODUCT // (band.stop - band.start)))
        ]

    def add_distances(self, points: Array, first: int, distances: Array) -> None:
        """Of coordinates x a few hundred rows, to centres x rows from row `first` on."""
        for matrix, start, centres in self._products:
            _add_squares(matrix @ points[: matrix.shape[1]], centres, first, distances[start:])


@kernel
def standardise(values: Array, places: Array, origin: Array, scale: Array, standard: Array) -> None:
    """Column j becomes row p = places[j] of `standard`, as (x - origin[p]) * scale[p]. Place -1 is none."""
    tile = np.empty((4, TILE))
    for start in range(0, len(values), TILE):
        for j in range(values.shape[1]):
            if j % 4 == 0:
                load_four_columns(values, start, j, tile)
            if places[j] >= 0:
                centre, factor, own = origin[places[j]], scale[places[j]], standard[places[j], start:]
                for i in range(min(TILE, len(own))):
                    z = (tile[j % 4, i] - centre) * factor
                    z = FARTHEST if z > FARTHEST else z
                    own[i] = -FARTHEST if z < -FARTHEST else z


@kernel
def add_linear(values: Array, origin: Array, slopes: Array, totals: Array) -> None:
    """totals (classes x rows) += slopes @ (values - origin)'. Both are `padded` to a multiple of four."""
    tile = np.empty((4, TILE))
    for start in range(0, len(values), TILE):
        size = min(TILE, len(values) - start)
        for j in range(0, values.shape[1], 4):
            load_four_columns(values, start, j, tile)
            for place in range(4):
                centre = origin[j + place]
                for i in range(size):
                    tile[place, i] -= centre
            for k in range(len(slopes)):
                own = totals[k, start:]
                a, b, c, d = slopes[k, j], slopes[k, j + 1], slopes[k, j + 2], slopes[k, j + 3]
                for i in range(size):
                    own[i] += a * tile[0, i] + b * tile[1, i] + c * tile[2, i] + d * tile[3, i]


@kernel
def _add_squares(whitened: Array, centres: Array, first: int, distances: Array) -> None:
    for k in range(len(centres)):
        total = distances[k, first:]
        for j in range(centres.shape[1]):
            own, centre = whitened[(k * centres.shape[1] + j) % len(whitened)], centres[k, j]
            for i in range(len(own)):
                total[i] += (own[i] - centre) ** 2
