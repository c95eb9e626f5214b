"""Partitions of a grid by nested yes-or-no cuts. Part of a plan: they hold no counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.counts import starts_of

_GROUP = 3


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of several trees, laid end to end, each tree from its entry in `roots`.

    A row at node n has a code c in `columns[n]`, and moves to `children[n]` plus bit c of `masks[n]`
    (four uint64). A leaf is its own child. A tree's leaves, in order, are its cells.
    """

    roots: Array
    columns: Array
    children: Array
    masks: Array

    @classmethod
    def joined(cls, trees: Sequence[tuple[Array, Array, Array]]) -> "Trees":
        """From each tree's (columns, children, masks)."""
        columns, children, masks = zip(*trees, strict=True)
        roots = starts_of([len(c) for c in columns])[:-1]
        moved = np.concatenate([own + root for own, root in zip(children, roots, strict=True)])
        return cls(roots, np.concatenate(columns), moved.astype(np.uint32), np.concatenate(masks))

    @cached_property
    def is_leaf(self) -> Array:
        """For each node."""
        return self.children == np.arange(len(self.children))

    @cached_property
    def starts(self) -> Array:
        """Where each tree's cells begin, and where the last one ends."""
        return starts_of(np.add.reduceat(self.is_leaf.astype(np.int64), self.roots))

    @cached_property
    def used_columns(self) -> list[int]:
        """The grid's columns that some tree cuts."""
        return np.unique(self.columns[~self.is_leaf]).tolist()

    def cells(self, codes: Array) -> Array:
        """Trees x rows of int32, from columns x rows of codes."""
        cells = np.empty((len(self.roots), codes.shape[1]), np.int32)
        _descend(codes, self.roots, self.columns, self.children, self.masks, self._cell_of_node, cells)
        return cells

    def node_totals(self, by_cell: Array) -> Array:
        """Nodes x classes: the sums of cells x classes over the leaves under each node."""
        totals = np.zeros((len(self.children), by_cell.shape[1]))
        totals[self.is_leaf] = by_cell
        for node in np.flatnonzero(~self.is_leaf)[::-1].tolist():
            totals[node] = totals[self.children[node]] + totals[self.children[node] + 1]
        return totals

    def changes_by_column(self, codes: Array, by_node: Array) -> Array:
        """Columns x rows x values: the steps in nodes x values along each row's paths, the trees' mean."""
        changes = np.zeros((*codes.shape, by_node.shape[1]))
        _add_steps(
            codes, self.roots, self.columns, self.children, self.masks, by_node / len(self.roots), changes
        )
        return changes

    @cached_property
    def _cell_of_node(self) -> Array:
        sizes = np.diff(self.roots, append=len(self.children))
        return (np.cumsum(self.is_leaf) - 1 - np.repeat(self.starts[:-1], sizes)).astype(np.int32)


def shaping_rows(seed: int, n_trees: int, n_rows: int) -> Array:
    """Trees x rows: whether a row of the planning sample shapes a tree. Of each three trees it misses one."""
    n_groups = -(-n_trees // _GROUP)
    missed = np.random.default_rng(seed).integers(_GROUP, size=(n_groups, 1, n_rows), dtype=np.uint8)
    return (missed != np.arange(_GROUP, dtype=np.uint8)[:, None]).reshape(-1, n_rows)[:n_trees]


@kernel
def _descend(
    codes: Array, roots: Array, columns: Array, children: Array, masks: Array, cell_of: Array, cells: Array
) -> None:
    """Rows descend a tile at a time, so that their steps overlap. Those at a leaf drop out."""
    rows, nodes = np.empty(1024, np.uint32), np.empty(1024, np.uint32)
    for start in range(0, codes.shape[1], 1024):
        size = min(1024, codes.shape[1] - start)
        for t in range(len(roots)):
            for i in range(size):
                rows[i], nodes[i] = start + i, roots[t]
            moving = np.uint64(size)
            while moving:
                kept = np.uint64(0)
                for i in range(moving):
                    row, node = rows[i], nodes[i]
                    code = np.uint64(codes[columns[node], row])
                    side = (masks[node, code >> np.uint64(6)] >> (code & np.uint64(63))) & np.uint64(1)
                    child = children[node] + side
                    cells[t, row] = cell_of[child]
                    rows[kept], nodes[kept] = row, child
                    kept += np.uint64(children[child] != child)
                moving = kept


@kernel
def _add_steps(
    codes: Array, roots: Array, columns: Array, children: Array, masks: Array, by_node: Array, changes: Array
) -> None:
    for i in range(codes.shape[1]):
        for t in range(len(roots)):
            node = np.int64(roots[t])
            while children[node] != node:
                code = np.int64(codes[columns[node], i])
                child = children[node] + np.int64(
                    (masks[node, code >> 6] >> np.uint64(code & 63)) & np.uint64(1)
                )
                for v in range(by_node.shape[1]):
                    changes[columns[node], i, v] += by_node[child, v] - by_node[node, v]
                node = child
