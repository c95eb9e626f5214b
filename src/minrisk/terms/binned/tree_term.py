"""What the terms that send a row down trees share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.tables.table import Names
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.trees import Trees
from minrisk.terms.formula.language import Formula, Value, choice, is_among, kept
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Term


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeTerm[Statistic: Any](Term[Statistic]):
    """A row goes down a tree only as far as the grid knows its values, and is scored where it stops."""

    grid: Grid
    trees: Trees

    @property
    def columns_read(self) -> Names:
        return self.grid.names_of(range(len(self.grid.columns)))

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.grid.check()
        self.trees.check(len(self.grid.columns))

    def _stops(self, row: Row) -> Iterator[tuple[Formula, list[int]]]:
        """For each tree, the nodes at which a row can stop, and the place among them where it does."""
        trees, grid = self.trees, self.grid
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
