"""Growing one partition: cut the most mixed cell where its classes part best, and repeat.

A cell's impurity is its weight times its Gini index: total - sum over classes of weight^2 / total.
"""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array, inline, kernel
from minrisk.statistics.labels import Labels


class Growth(NamedTuple):
    """How many columns compete for a cut, whether each offers a random cut or its best, and most cells."""

    tries: int
    at_random: bool
    cells: int


def grown(
    codes: Array, n_numeric: int, labels: Labels, rows: Array, growth: Growth, seed: int
) -> tuple[Array, Array, Array]:
    """The (columns, children, masks) of one tree over columns x rows of codes, the numeric columns first."""
    size = 2 * min(growth.cells, len(rows) + 1) - 1
    columns, children, goes_right = (
        np.zeros(size, np.uint32),
        np.arange(size),
        np.zeros((size, 256), np.uint8),
    )
    examples = codes, labels.codes, labels.weights, rows.astype(np.uint32)
    settings = n_numeric, labels.n_classes, growth.tries, growth.at_random, np.array([seed], np.uint64)
    size = _grow(*(*examples, *settings), columns, children, goes_right)
    return (
        columns[:size],
        children[:size],
        np.packbits(goes_right[:size], axis=1, bitorder="little").view("<u8"),
    )


@kernel
def _grow(
    codes: Array,
    classes: Array,
    weights: Array,
    rows: Array,
    n_numeric: int,
    n_classes: int,
    tries: int,
    at_random: bool,
    random: Array,
    columns: Array,
    children: Array,
    goes_right: Array,
) -> int:
    """Node n holds rows[bounds[n, 0] : bounds[n, 1]]. Returns the number of nodes."""
    bounds, impurity = np.zeros((len(columns), 2), np.int64), np.zeros(len(columns))
    candidates, histogram = np.arange(len(codes)), np.zeros((256, n_classes))
    all_totals, scratch, renumbered = (
        np.zeros(n_classes),
        np.zeros(max(256, n_classes)),
        np.zeros(n_classes, np.int64),
    )
    order, best_order, occurs = np.zeros(256, np.int64), np.zeros(256, np.int64), np.zeros(256, np.int64)
    own_classes, own_weights, spare = rows.copy(), np.zeros(len(rows)), rows.copy()
    bounds[0, 1], impurity[0], n_nodes = len(rows), 1.0, 1
    while n_nodes < len(columns):
        node = _most_mixed(impurity, n_nodes)
        if impurity[node] <= 1e-9:
            break
        impurity[node], own = 0.0, rows[bounds[node, 0] : bounds[node, 1]]
        totals = all_totals[
            : _gather(own, classes, weights, own_classes, own_weights, renumbered, all_totals)
        ]
        best, n_best, tried = (0, np.inf, 0.0, 0.0), 0, 0
        for c in range(len(candidates)):
            if tried == tries:
                break
            other = c + _below(random, len(candidates) - c)
            candidates[c], candidates[other] = candidates[other], candidates[c]
            count = _tabulate(codes[candidates[c]], own, own_classes, own_weights, histogram, occurs, order)
            if count > 1:
                tried += 1
                if candidates[c] >= n_numeric:
                    _sort_by_share(
                        order, count, histogram, totals, own_classes[_below(random, len(own))], scratch
                    )
                elif order[0] == 0 and _below(random, 2):  # missing joins the high values instead of the low
                    for a in range(count):
                        order[a] = order[a + 1] if a + 1 < count else 0
                first, last = 1, count - 1
                if at_random:
                    first = last = 1 + _below(random, count - 1)
                cut = _best_cut(order, first, last, histogram, totals, scratch)
                if cut[1] + cut[2] < best[1] + best[2] - 1e-9:
                    best, n_best, columns[node] = cut, count, candidates[c]
                    order, best_order = best_order, order
            tabulated = best_order if n_best and columns[node] == candidates[c] else order
            for a in range(count):
                for k in range(len(totals)):
                    histogram[tabulated[a], k] = 0.0
        if n_best:
            _mark(
                goes_right[node],
                best_order[:n_best],
                best[0],
                best[3] < 0.5,
                columns[node] < n_numeric,
                random,
            )
            middle = bounds[node, 0] + _separate(own, codes[columns[node]], goes_right[node], spare)
            bounds[n_nodes, 0], bounds[n_nodes, 1] = bounds[node, 0], middle
            bounds[n_nodes + 1, 0], bounds[n_nodes + 1, 1] = middle, bounds[node, 1]
            children[node], impurity[n_nodes], impurity[n_nodes + 1] = n_nodes, best[1], best[2]
            n_nodes += 2
    return n_nodes


@inline
def _below(random: Array, bound: int) -> int:
    """A random whole number under `bound`, from a linear congruential generator."""
    random[0] = random[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return (np.int64(random[0] >> np.uint64(33)) * bound) >> 31  # type: ignore[return-value]


@inline
def _most_mixed(impurity: Array, n_nodes: int) -> int:
    best, most = 0, impurity[0]
    for node in range(n_nodes):
        if impurity[node] > most + 1e-9:
            best, most = node, impurity[node]
    return best


@inline
def _gather(
    own: Array,
    classes: Array,
    weights: Array,
    own_classes: Array,
    own_weights: Array,
    renumbered: Array,
    totals: Array,
) -> int:
    """Copy a cell's weights and classes, numbering only the classes that it has. Returns their count."""
    n_present = 0
    for k in range(len(totals)):
        renumbered[k], totals[k] = -1, 0.0
    for i in range(len(own)):
        code = np.uint32(classes[own[i]])
        if renumbered[code] < 0:
            renumbered[code] = n_present
            n_present += 1
        own_classes[i], own_weights[i] = renumbered[code], weights[own[i]]
        totals[own_classes[i]] += own_weights[i]
    return n_present


@inline
def _tabulate(
    values: Array,
    own: Array,
    own_classes: Array,
    own_weights: Array,
    histogram: Array,
    occurs: Array,
    order: Array,
) -> int:
    """Add a cell's rows to codes x classes, and list the codes that occur. Returns how many those are."""
    smallest, largest, count = np.uint8(255), np.uint8(0), 0
    for i in range(len(own)):
        code = values[own[i]]
        histogram[code, own_classes[i]] += own_weights[i]
        occurs[code] = 1
        smallest, largest = min(smallest, code), max(largest, code)
    for candidate in range(np.uint64(smallest), np.uint64(largest) + np.uint64(1)):
        order[np.uint64(count)] = candidate
        count += occurs[candidate]
        occurs[candidate] = 0
    return count


@inline
def _sort_by_share(
    order: Array, count: int, histogram: Array, totals: Array, focus: int, shares: Array
) -> None:
    """Put categories in the order of one class's share of them, so that a cut can treat them as numbers."""
    usual = totals[focus] / _sum(totals, len(totals))
    for a in range(count):
        code, b = order[a], a
        share = (histogram[code, focus] + usual) / (_sum(histogram[code], len(totals)) + 1)
        while b > 0 and shares[b - 1] > share + 1e-12:
            shares[b], order[b] = shares[b - 1], order[b - 1]
            b -= 1
        shares[b], order[b] = share, code


@inline
def _best_cut(
    order: Array, first: int, last: int, histogram: Array, totals: Array, left: Array
) -> tuple[int, float, float, float]:
    """Of the cuts after `first` to `last` codes: its place, both sides' impurities, and its left's share."""
    everything, best = _sum(totals, len(totals)), (0, np.inf, 0.0, 0.0)
    for k in range(len(totals)):
        left[k] = 0.0
    for a in range(last):
        code, on_left, squares_left, squares_right = np.uint64(order[a]), 0.0, 0.0, 0.0
        for k in range(len(totals)):
            left[k] += histogram[code, k]
            on_left += left[k]
            squares_left += left[k] * left[k]
            squares_right += (totals[k] - left[k]) ** 2
        if a + 1 >= first:
            on_right = max(everything - on_left, 1e-12 * everything)
            mixed_left, mixed_right = on_left - squares_left / on_left, on_right - squares_right / on_right
            if mixed_left + mixed_right < best[1] + best[2] - 1e-9:
                best = a + 1, mixed_left, mixed_right, on_left / everything
    return best


@inline
def _mark(
    goes_right: Array, order: Array, cut: int, right_is_larger: bool, is_numeric: bool, random: Array
) -> None:
    """Send `order[cut:]` right. Unseen numbers part at random in the gap; other codes go with the crowd."""
    below, above = order[cut - 1], order[cut]
    edge = 256 if above == 0 else 1 if below == 0 else below + 1 + _below(random, above - below)
    for code in range(256):
        goes_right[code] = code >= edge if is_numeric and code else right_is_larger
    for a in range(len(order)):
        goes_right[order[a]] = a >= cut


@inline
def _separate(own: Array, values: Array, goes_right: Array, spare: Array) -> int:
    """Move the rows that go left to the front, and return how many they are."""
    n_left, n_right = np.uint64(0), np.uint64(0)
    for i in range(len(own)):
        row = own[i]
        own[n_left], spare[n_right] = row, row
        n_right += goes_right[values[row]]
        n_left = np.uint64(i + 1) - n_right
    for i in range(n_right):
        own[n_left + np.uint64(i)] = spare[i]
    return np.int64(n_left)  # type: ignore[return-value]


@inline
def _sum(values: Array, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += values[i]
    return total
