"""The loop that adds up Gaussian or Student's t log-densities."""

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, inline, kernel
from minrisk.compute.tiles import TILE, load_four_columns

# Caps on a squared distance, so that a sum of any number, or a product of eight, stays finite.
FARTHEST_GAUSSIAN, FARTHEST_STUDENT = 1e290, 1e36
FAR = 1e9  # a squared distance whose rounding starts to show in a posterior


@kernel
def add_log_densities(
    values: Array, coefficients: Array, is_student: bool, weight: float, scores: Array, is_far: Array
) -> bool:
    """Works on a tile of rows and four columns at a time. False if a value may be infinite.

    A Gaussian row so far from every class that rounding hides their differences is only marked `is_far`.
    """
    n_classes, n_columns = coefficients.shape[:2]
    scratch, is_finite = np.empty((4 + 2 * n_classes, min(len(values), TILE) + 8)), True
    tile, totals, products = scratch[:4], scratch[4 : 4 + n_classes], scratch[4 + n_classes :]
    for start in range(0, len(values), TILE):
        size = min(TILE, len(values) - start)
        for k in range(n_classes):
            for i in range(size + 1):  # the last total is added to every row's
                totals[k, i], products[k, i] = 0.0, 1.0
        for j in range(0, n_columns, 4):
            load_four_columns(values, start, j, tile)
            reach, stop = 0.0, min(j + 4, n_columns)
            for i in range(size):
                reach += abs(tile[0, i]) + abs(tile[1, i]) + abs(tile[2, i]) + abs(tile[3, i])
            is_finite &= reach < np.inf
            for k in range(n_classes):
                own, power = coefficients[k], coefficients[k, j, 3]
                if _are_plain(own, j, reach):
                    _take_four(tile, size, own, j, is_student, totals[k], products[k])
                else:
                    for column in range(j, stop):
                        _take_one(tile[column - j], size, own[column], is_student, totals[k])
                # Eight columns with the same power share one logarithm.
                if is_student and (j % 8 or stop == n_columns or own[stop, 3] != power):
                    for i in range(size):
                        totals[k, i] -= power * log(products[k, i])
                        products[k, i] = 1.0
        for i in range(size):
            nearest = -np.inf
            for k in range(n_classes):
                nearest = max(nearest, totals[k, i])
            is_far[start + i] = not is_student and nearest < -FAR
            for k in range(0 if is_far[start + i] else n_classes):
                scores[start + i, k] += weight * (totals[k, i] + totals[k, size])
    return is_finite


@inline
def _are_plain(own: Array, j: int, reach: float) -> bool:
    """Whether there are four columns with one power, and no value is missing or near the caps."""
    are_plain = j + 4 <= len(own)
    for c in range(j, min(j + 4, len(own))):
        are_plain &= (own[c, 3] == own[j, 3]) & (
            ((reach + abs(own[c, 0])) * own[c, 1]) ** 2 < FARTHEST_STUDENT
        )
    return are_plain


@inline
def _take_four(
    tile: Array, size: int, own: Array, j: int, is_student: bool, totals: Array, products: Array
) -> None:
    centres = own[j, 0], own[j + 1, 0], own[j + 2, 0], own[j + 3, 0]
    scales = own[j, 1], own[j + 1, 1], own[j + 2, 1], own[j + 3, 1]
    totals[size] += own[j, 2] + own[j + 1, 2] + own[j + 2, 2] + own[j + 3, 2]
    for i in range(size):
        a, b = (tile[0, i] - centres[0]) * scales[0], (tile[1, i] - centres[1]) * scales[1]
        c, d = (tile[2, i] - centres[2]) * scales[2], (tile[3, i] - centres[3]) * scales[3]
        if is_student:
            products[i] *= (1 + a * a) * (1 + b * b) * (1 + c * c) * (1 + d * d)
        else:
            totals[i] -= 0.5 * (a * a + b * b + c * c + d * d)


@inline
def _take_one(column: Array, size: int, own: Array, is_student: bool, totals: Array) -> None:
    centre, scale, constant, power = own[0], own[1], own[2], own[3]
    cap = FARTHEST_STUDENT if is_student else FARTHEST_GAUSSIAN
    for i in range(size):
        # Written without min and max, which do not vectorise well. NaN gives a square of 0.
        square = ((column[i] - centre) * scale) ** 2
        square = square if square > 0 else 0.0
        square = square if square < cap else cap
        distance = log(1 + square) if is_student else square
        totals[i] += (0.0 if np.isnan(column[i]) else constant) - power * distance


def beyond_nearest(scaled: Array, centres: Array) -> Array:
    """Rows x classes of |scaled - centres|^2 over the last axis, less each row's least.

    As a difference of two squares, it keeps the centres' digits however far the row is.
    """
    nearest = ((scaled - centres) ** 2).sum(axis=2).argmin(axis=1)
    rows, centres = np.arange(len(scaled)), np.broadcast_to(centres, scaled.shape)
    point, centre = scaled[rows, nearest, None], centres[rows, nearest, None]
    excess = (((scaled - point) - (centres - centre)) * ((scaled + point) - (centres + centre))).sum(axis=2)
    return excess - excess.min(axis=1, keepdims=True)
