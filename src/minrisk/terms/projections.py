"""Kernels that take rows to a multivariate Gaussian's own coordinates."""

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.tiles import TILE, load_four_columns

# A cap on a standardised value, so that sums of squares stay finite.
FARTHEST = 1e100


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
def add_distances(whitened: Array, centres: Array, first: int, distances: Array) -> None:
    """To classes x rows, from row `first`. `whitened` has each class's columns in turn, or shared ones."""
    for k in range(len(centres)):
        total = distances[k, first:]
        for j in range(centres.shape[1]):
            own, centre = whitened[(k * centres.shape[1] + j) % len(whitened)], centres[k, j]
            for i in range(len(own)):
                total[i] += (own[i] - centre) ** 2
