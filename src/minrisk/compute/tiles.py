"""Copying a few rows of an array into the layout that a kernel vectorises over."""

from collections.abc import Iterator

import numpy as np

from minrisk.compute.instructions import prefetch_address
from minrisk.compute.jit import Array, inline, kernel

TILE = 256
_CELLS_IN_CACHE = 1 << 16


@inline
def load_four_columns(values: Array, start: int, j: int, tile: Array) -> None:
    """tile[c, i] = values[start + i, j + c] for up to TILE rows. Past the last column, it repeats."""
    rows, last = values[start : start + TILE], np.uint64(values.shape[1] - 1)
    a, b = np.uint64(j), min(np.uint64(j + 1), last)
    c, d = min(np.uint64(j + 2), last), min(np.uint64(j + 3), last)
    down, across = values.strides
    next_tile = np.int64(rows.ctypes.data) + TILE * down + j * across
    for i in range(len(rows)):
        prefetch_address(next_tile + i * down + (i & 3) * across)
        tile[0, i], tile[1, i], tile[2, i], tile[3, i] = rows[i, a], rows[i, b], rows[i, c], rows[i, d]


def row_major(values: Array) -> Iterator[tuple[slice, Array]]:
    """(rows, their values in C order). An array in another layout passes through one small buffer."""
    if values.flags.c_contiguous:
        yield slice(None), values
        return
    size = min(len(values), max(64, _CELLS_IN_CACHE // values.shape[1]))
    buffer = np.empty((size, values.shape[1]))
    for start in range(0, len(values), size):
        _transpose(values, start, buffer[: len(values) - start])
        yield slice(start, start + size), buffer[: len(values) - start]


@kernel
def _transpose(values: Array, start: int, buffer: Array) -> None:
    down, across = values.strides
    whole = values.shape[1] - values.shape[1] % 4
    for j in range(0, whole, 4):
        a, b, c, d = np.uint64(j), np.uint64(j + 1), np.uint64(j + 2), np.uint64(j + 3)
        next_four = np.int64(values.ctypes.data) + start * down + (j + 4) * across
        for i in range(len(buffer)):
            prefetch_address(next_four + i * down + (i & 3) * across)
            row = np.uint64(start + i)
            buffer[i, a], buffer[i, b] = values[row, a], values[row, b]
            buffer[i, c], buffer[i, d] = values[row, c], values[row, d]
    for j in range(whole, values.shape[1]):
        for i in range(len(buffer)):
            buffer[i, j] = values[start + i, j]
