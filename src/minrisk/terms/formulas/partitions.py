"""Histograms over the leaves of trees."""

from collections.abc import Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.formulas.language import Formula, Value, call, choice, is_among, kept, looked_up, total
from minrisk.terms.formulas.row import Row
from minrisk.terms.partitions import PartitionsTerm


def partition_scores(term: PartitionsTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """The log of the trees' mean ratio, and the mean of their log ratios."""
    cells, n_trees, scores = _cells(term, row), len(term.trees.roots), []
    # These tables are most of the formula's length, and nine digits halve them.
    for of_class in np.char.mod("%.9g", term.ratios.T).astype(float):
        ratios = list(map(looked_up, cells, np.split(of_class, term.trees.starts[1:-1])))
        mixed, multiplied = call("ln", total(ratios) / float(n_trees)), total(call("ln", r) for r in ratios)
        scores.append(kept(mixed * weights[0] + multiplied * (weights[1] / n_trees)))
    yield scores


def _cells(term: PartitionsTerm, row: Row) -> list[Formula]:
    """The row's cell in each tree."""
    trees, grid = term.trees, term.grid
    codes = {j: row.code(grid, j) for j in trees.used_columns}
    sides = np.unpackbits(trees.masks.astype("<u8").view(np.uint8), axis=1, bitorder="little").view(bool)
    sizes = trees.node_totals(np.ones((trees.starts[-1], 1)))[:, 0]
    leaves = np.cumsum(trees.is_leaf) - 1

    def cell(node: int, first: int) -> Value:
        """Only the smaller side of a cut is nested, so n leaves nest at most log2(n) deep."""
        branches = []
        while not trees.is_leaf[node]:
            j, child = int(trees.columns[node]), int(trees.children[node])
            side = int(sizes[child + 1] < sizes[child])
            branches.append(
                (is_among(codes[j], sides[node, : grid.sizes[j]] == side), cell(child + side, first))
            )
            node = child + 1 - side
        last = int(leaves[node] - first)
        return choice(*branches, otherwise=last) if branches else last

    return [kept(cell(root, first)) for root, first in zip(trees.roots, trees.starts[:-1], strict=True)]
