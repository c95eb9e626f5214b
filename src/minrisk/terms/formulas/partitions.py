"""Histograms over the leaves of trees."""

from collections.abc import Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.binned.partitions import PartitionsTerm
from minrisk.terms.formula.language import Formula, Value, call, choice, is_among, kept, looked_up, total
from minrisk.terms.formula.row import Row


def partition_scores(term: PartitionsTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """The log of the trees' mean ratio, and the mean of their log ratios."""
    stops, n_trees, scores = list(_stops(term, row)), len(term.trees.roots), []
    # These tables are most of the formula's length, and nine digits halve them.
    by_node = term.ratios
    tables = [np.char.mod("%.9g", by_node[nodes].T).astype(float) for _, nodes in stops]
    for of_class in zip(*tables, strict=True):
        ratios = [looked_up(place, table) for (place, _), table in zip(stops, of_class, strict=True)]
        mixed, multiplied = call("ln", total(ratios) / float(n_trees)), total(call("ln", r) for r in ratios)
        scores.append(kept(mixed * weights[0] + multiplied * (weights[1] / n_trees)))
    yield scores


def _stops(term: PartitionsTerm, row: Row) -> Iterator[tuple[Formula, list[int]]]:
    """For each tree, the nodes at which a row can stop, and the place among them of the one where it does."""
    trees, grid = term.trees, term.grid
    codes = {j: row.code(grid, j) for j in trees.used_columns}
    unplanned = {j: row.unplanned(grid, j) for j in codes if grid.is_unplanned[j].any()}
    sides = np.unpackbits(trees.masks.astype("<u8").view(np.uint8), axis=1, bitorder="little").view(bool)
    sizes = trees.node_totals(np.ones((trees.starts[-1], 1)))[:, 0]

    def place(node: int, unasked: set[int], nodes: list[int]) -> Value:
        """Only the smaller side of a cut is nested, so n leaves nest at most log2(n) deep."""
        branches: list[tuple[Formula, Value]] = []
        while not trees.is_leaf[node]:
            j, child = int(trees.columns[node]), int(trees.children[node])
            if j in unasked:
                branches.append((unplanned[j] > 0, len(nodes)))
                nodes.append(node)
                unasked = unasked - {j}
            side = int(sizes[child + 1] < sizes[child])
            is_smaller = is_among(codes[j], sides[node, : grid.sizes[j]] == side)
            branches.append((is_smaller, place(child + side, unasked, nodes)))
            node = child + 1 - side
        nodes.append(node)
        return choice(*branches, otherwise=len(nodes) - 1) if branches else len(nodes) - 1

    for root in trees.roots.tolist():
        nodes: list[int] = []
        yield kept(place(root, set(unplanned), nodes)), nodes
