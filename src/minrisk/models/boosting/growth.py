"""Growing one tree on the gradients of a loss, the best leaf first.

A leaf with gradient sum G and curvature sum H takes the step -G / (H + ridge) in each output, which lowers
the loss by G^2 / (H + ridge) / 2.
"""

from typing import NamedTuple

import numpy as np

from minrisk.compute.instructions import add_four
from minrisk.compute.jit import Array, inline, kernel


class Shape(NamedTuple):
    """The most leaves, the ridge, and the least curvature of a leaf, summed over the outputs."""

    leaves: int = 31
    ridge: float = 5.0
    least_curvature: float = 2.0


class Grown(NamedTuple):
    """As in `Trees`, with nodes x outputs of steps. Only the leaves' steps are set."""

    columns: Array
    children: Array
    masks: Array
    steps: Array


class Grower:
    """Grows trees on rows x columns of a grid's codes, of which the first `n_numeric` are ordered.

    With one output, a column whose sign is 1 or -1 can only raise or only lower the step.
    """

    def __init__(self, codes: Array, n_numeric: int, n_outputs: int, shape: Shape, signs: Array) -> None:
        self._codes, self._shape, self._n_outputs = codes, shape, n_outputs
        self._starts = np.append(0, np.cumsum(codes.max(axis=0).astype(np.int64) + 1))
        # 2 marks a column of categories.
        self._orders = np.where(np.arange(codes.shape[1]) < n_numeric, signs, 2).astype(np.int64)
        self.width = -(-2 * n_outputs // 4) * 4
        self._histograms = np.empty((shape.leaves, self._starts[-1], self.width))

    def grown(self, slopes: Array, rows: Array, columns: Array) -> Grown:
        """On some rows and columns. `slopes` is all rows x `width`: the gradients, then the curvatures."""
        size = 2 * self._shape.leaves - 1
        cut_on, children, steps = (
            np.zeros(size, np.uint32),
            np.arange(size),
            np.zeros((size, self._n_outputs)),
        )
        goes_right = np.zeros((size, 256), np.uint8)
        table = (
            self._codes,
            self._starts,
            self._orders,
            columns.astype(np.uint32),
            rows.astype(np.uint32),
            slopes,
        )
        settings = self._shape.ridge, self._shape.least_curvature, self._histograms
        size = _grow(*(*table, *settings), cut_on, children, goes_right, steps)
        masks = np.packbits(goes_right[:size], axis=1, bitorder="little").view("<u8")
        return Grown(cut_on[:size], children[:size], masks, steps[:size])


@kernel
def _grow(
    codes: Array,
    starts: Array,
    orders: Array,
    columns: Array,
    rows: Array,
    slopes: Array,
    ridge: float,
    least: float,
    histograms: Array,
    cut_on: Array,
    children: Array,
    goes_right: Array,
    steps: Array,
) -> int:
    """Node n has rows[runs[n, 0] : runs[n, 1]], and steps within `bounds[n]`. A larger child inherits its
    parent's histogram, less its sibling's. Returns the number of nodes."""
    size, n_outputs = steps.shape
    runs, slots, gains = np.zeros((size, 2), np.int64), np.zeros(size, np.int64), np.zeros(size)
    bounds, middles, spare = np.empty((size, 2)), np.zeros(size), rows.copy()
    runs[0, 1], bounds[0, 0], bounds[0, 1], n_nodes, n_seen = len(rows), -1e100, 1e100, 1, 0
    _tabulate(codes, starts, columns, rows, slopes, histograms[0])
    while True:
        for node in range(n_seen, n_nodes):
            sums = histograms[slots[node]]
            gains[node], cut_on[node], middles[node] = _best_cut(
                sums, starts, orders, columns, ridge, least, bounds[node], goes_right[node], steps[node]
            )
        node, n_seen = 0, n_nodes
        for other in range(n_nodes):
            node = other if gains[other] > gains[node] else node
        if gains[node] <= 1e-9 or n_nodes == size:
            return n_nodes
        first, stop, n_right = runs[node, 0], runs[node, 1], 0
        for i in range(first, stop):
            rows[i - n_right], spare[n_right] = rows[i], rows[i]
            n_right += goes_right[node, codes[spare[n_right], cut_on[node]]]
        for i in range(n_right):
            rows[stop - n_right + i] = spare[i]
        left, sign = n_nodes, orders[cut_on[node]] if n_outputs == 1 else 0
        runs[left, 0], runs[left, 1] = first, stop - n_right
        runs[left + 1, 0], runs[left + 1, 1] = stop - n_right, stop
        for side in range(2):
            bounds[left + side, 0] = middles[node] if sign == 2 * side - 1 else bounds[node, 0]
            bounds[left + side, 1] = middles[node] if sign == 1 - 2 * side else bounds[node, 1]
        small = left + (2 * n_right < stop - first)
        slots[small], slots[2 * left + 1 - small] = (n_nodes + 1) // 2, slots[node]
        own, rest = histograms[slots[small]], histograms[slots[node]]
        _tabulate(codes, starts, columns, rows[runs[small, 0] : runs[small, 1]], slopes, own)
        for j in columns:
            for cell in range(starts[j], starts[j + 1]):
                for at in range(0, own.shape[1], 4):
                    add_four(rest, cell * own.shape[1] + at, own, cell * own.shape[1] + at, -1.0)
        children[node], gains[node], n_nodes = left, 0.0, n_nodes + 2


@inline
def _tabulate(codes: Array, starts: Array, columns: Array, rows: Array, slopes: Array, sums: Array) -> None:
    width = slopes.shape[1]
    for j in columns:
        sums[starts[j] : starts[j + 1]] = 0.0
    for at in range(0, width, 4):
        for row in rows:
            for j in columns:
                add_four(sums, (starts[j] + codes[row, j]) * width + at, slopes, row * width + at, 1.0)


@inline
def _best_cut(
    sums: Array,
    starts: Array,
    orders: Array,
    columns: Array,
    ridge: float,
    least: float,
    bounds: Array,
    goes_right: Array,
    step: Array,
) -> tuple[float, int, float]:
    """Sets the node's step and the sides of its best cut. Returns the gain, the column, and a step between
    the two sides'. Categories go in the order of their steps, and a missing number at either end."""
    n_outputs, order, keys = len(step), np.zeros(256, np.int64), np.zeros(256)
    total, left = np.zeros(2 * n_outputs), np.zeros(2 * n_outputs)
    for cell in range(starts[columns[0]], starts[columns[0] + 1]):
        for k in range(2 * n_outputs):
            total[k] += sums[cell, k]
    whole, curvature, focus = 0.0, 0.0, 0
    for k in range(n_outputs):
        step[k] = min(max(-total[k] / (total[n_outputs + k] + ridge), bounds[0]), bounds[1])
        whole, curvature = (
            whole + total[k] ** 2 / (total[n_outputs + k] + ridge),
            curvature + total[n_outputs + k],
        )
        focus = k if total[n_outputs + k] > total[n_outputs + focus] else focus
    best, column, middle = 0.0, 0, 0.0
    for j in columns[: len(columns) if curvature >= 2 * least else 0]:
        own, count = sums[starts[j] : starts[j + 1]], 0
        for code in range(len(own)):
            if own[code, n_outputs + focus] > 1e-9:
                key, at = own[code, focus] / (own[code, n_outputs + focus] + 2 * ridge), count
                while orders[j] == 2 and at > 0 and keys[at - 1] > key:
                    keys[at], order[at], at = keys[at - 1], order[at - 1], at - 1
                keys[at], order[at], count = key, code, count + 1
        for turn in range(2 if orders[j] != 2 and count > 2 and order[0] == 0 else 1):
            for at in range(count if turn else 0):
                order[at] = order[at + 1] if at + 1 < count else 0
            left[:], cut, is_right_larger = 0.0, 0, False
            for at in range(count - 1):
                gain, on_left = -whole, 0.0
                for k in range(n_outputs):
                    g, h = left[k] + own[order[at], k], left[n_outputs + k] + own[order[at], n_outputs + k]
                    below, above = h + ridge, total[n_outputs + k] - h + ridge
                    gain += (g * g * above + (total[k] - g) ** 2 * below) / (below * above)
                    left[k], left[n_outputs + k], on_left = g, h, on_left + h
                if gain > best + 1e-9 and least <= on_left <= curvature - least:
                    low = min(max(-left[0] / (left[n_outputs] + ridge), bounds[0]), bounds[1])
                    high = (left[0] - total[0]) / (total[n_outputs] - left[n_outputs] + ridge)
                    high = min(max(high, bounds[0]), bounds[1])
                    if orders[j] in (0, 2) or orders[j] * (high - low) > 0:
                        best, column, middle, cut = gain, j, (low + high) / 2, at + 1
                        is_right_larger = 2 * on_left < curvature
            if cut:
                below, above = order[cut - 1], order[cut]
                edge = 256 if above == 0 else 1 if below == 0 else (below + above + 1) // 2
                for code in range(256):
                    goes_right[code] = code >= edge if orders[j] != 2 and code else is_right_larger
                for at in range(count):
                    goes_right[order[at]] = at >= cut
    return best, column, middle
