"""Partitions of a grid by nested yes-or-no cuts. Part of a plan: they hold no counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, inline, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import starts_of
from minrisk.statistics.labels import Labels

_GROUP = 3
_TILE, _ROWS_TO_DEAL = 1 << 14, 32
_NO_VALUES = np.empty((0, 0)), np.empty((0, 0, 0))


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
    def joined(cls, trees: Sequence[tuple[Array, Array, Array]]) -> Trees:
        """From each tree's (columns, children, masks)."""
        columns, children, masks = zip(*trees, strict=True)
        roots = starts_of([len(c) for c in columns])[:-1]
        moved = np.concatenate([own + root for own, root in zip(children, roots, strict=True)])
        return cls(roots, np.concatenate(columns), moved.astype(np.uint32), np.concatenate(masks))

    @cached_property
    def is_leaf(self) -> Array:
        """For each node."""
        return self.children == self._nodes

    @cached_property
    def starts(self) -> Array:
        """Where each tree's cells begin, and where the last one ends."""
        return starts_of(np.add.reduceat(self.is_leaf.astype(np.int64), self.roots))

    @cached_property
    def used_columns(self) -> list[int]:
        """The grid's columns that some tree cuts."""
        return np.unique(self.columns[~self.is_leaf]).tolist()

    @cached_property
    def zeros(self) -> Array:
        """One for each tree, as the offsets of a table that is numbered by node."""
        return 0 * self.roots

    @cached_property
    def shares(self) -> Array:
        """Of each tree in a mean."""
        return np.full(len(self.roots), 1 / len(self.roots))

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless a node's children follow it in its own tree, so that each descent ends."""
        n_nodes, roots = self.children.size, self.roots
        checks.indices(roots, np.int64, n_nodes, roots.size)
        require(roots.size and roots[0] == 0, "trees")
        checks.rising(roots)
        checks.indices(self.columns, np.uint32, n_columns, n_nodes)
        checks.indices(self.children, np.uint32, n_nodes, n_nodes)
        require(self.masks.dtype == np.uint64 and self.masks.shape == (n_nodes, 4), "array shape or type")
        lasts = np.repeat(np.append(roots[1:], n_nodes) - 1, np.diff(roots, append=n_nodes))
        require((self.is_leaf | (self.children > self._nodes) & (self.children < lasts)).all(), "trees")

    def cells(self, codes: Array) -> Array:
        """Trees x rows of int32: the leaf, numbered within its tree, from columns x rows of codes."""
        return self._descended(codes, self._cell_of_node)

    def leaves(self, codes: Array) -> Array:
        """Trees x rows of int32: the leaf, numbered among all the nodes."""
        return self._descended(codes, self._nodes)

    def stops(self, codes: Array, unplanned: Array) -> Array:
        """Trees x rows of int32: the node at which a row meets a leaf, or a cut of an unplanned value."""
        if (n_rows := codes.shape[1]) < _ROWS_TO_DEAL:
            stops, rows = np.empty((len(self.roots), n_rows), np.int32), np.arange(n_rows)
        else:
            stops, rows = self.leaves(codes), np.flatnonzero(unplanned.any(axis=0))
        if len(rows):
            _walk(codes, unplanned, rows, *self._arrays, *_NO_VALUES, stops)
        return stops

    def node_totals(self, by_cell: Array) -> Array:
        """Nodes x classes: the sums of cells x classes over the leaves under each node."""
        totals = np.zeros((len(self.children), by_cell.shape[1]))
        totals[self.is_leaf] = by_cell
        _add_up(self.children, totals)
        return totals

    def centred(self, steps: Array, sizes: Array) -> tuple[Array, Array]:
        """From cells x steps, and the cells' sizes: each node's mean less its root's, and the roots' sum."""
        means = self.node_totals(sizes[:, None] * steps) / self.node_totals(sizes[:, None])
        roots = means[self.roots]
        return means - np.repeat(roots, np.diff(self.roots, append=len(means)), axis=0), roots.sum(axis=0)

    def changes_by_column(self, codes: Array, unplanned: Array, by_node: Array) -> Array:
        """Columns x rows x values: the steps in nodes x values on the way to the `stops`, the trees' mean."""
        changes = np.zeros((*codes.shape, by_node.shape[1]))
        stops = np.empty((len(self.roots), codes.shape[1]), np.int32)
        _walk(codes, unplanned, np.arange(codes.shape[1]), *self._arrays, by_node, changes, stops)
        changes /= len(self.roots)
        return changes

    def _descended(self, codes: Array, number_of_leaf: Array) -> Array:
        numbers = np.empty((len(self.roots), codes.shape[1]), np.int32)
        _descend(codes, *self._arrays, number_of_leaf, numbers)
        return numbers

    @property
    def _arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.roots, self.columns, self.children, self.masks

    @cached_property
    def _nodes(self) -> Array:
        return np.arange(len(self.children), dtype=np.int32)

    @cached_property
    def _cell_of_node(self) -> Array:
        sizes = np.diff(self.roots, append=len(self.children))
        return (np.cumsum(self.is_leaf) - 1 - np.repeat(self.starts[:-1], sizes)).astype(np.int32)


def shaping_rows(seed: int, n_trees: int, labels: Labels) -> Array:
    """Trees x rows: whether a row of the planning sample shapes a tree. Each misses one in three."""
    units = np.arange(len(labels)) if labels.units is None else labels.units
    shape = units.max() + 1, -(-n_trees // _GROUP)
    missed = np.random.default_rng(seed).integers(_GROUP, size=shape, dtype=np.uint32)[units].T[:, None]
    return (missed != np.arange(_GROUP)[:, None]).reshape(-1, len(labels))[:n_trees]


@kernel
def _descend(
    codes: Array, roots: Array, columns: Array, children: Array, masks: Array, cell_of: Array, cells: Array
) -> None:
    """A node deals its run of rows out to its children, from one of two buffers into the other."""
    buffers = np.empty((2, min(_TILE, codes.shape[1])), np.uint32)
    waiting = np.empty((min(_TILE, codes.shape[1]) + 1, 4), np.int64)  # node, buffer, and the run's bounds
    for start in range(0, codes.shape[1], _TILE):
        size = min(_TILE, codes.shape[1] - start)
        for t in range(len(roots)):
            for i in range(size):
                buffers[0, i] = start + i
            n_waiting = _wait(waiting, 0, roots[t], 0, 0, size)
            while n_waiting:
                n_waiting -= 1
                node, side = waiting[n_waiting, 0], waiting[n_waiting, 1]
                first, stop = waiting[n_waiting, 2], waiting[n_waiting, 3]
                if children[node] == node:
                    for at in range(np.uint64(first), np.uint64(stop)):
                        cells[t, buffers[side, at]] = cell_of[node]
                    continue
                column, left, right = columns[node], np.uint64(first), np.uint64(stop - 1)
                for at in range(np.uint64(first), np.uint64(stop)):
                    row = buffers[side, at]
                    goes_right = _goes_right(masks, node, codes[column, row])
                    buffers[1 - side, left], buffers[1 - side, right] = row, row
                    left, right = left + np.uint64(1) - goes_right, right - goes_right
                n_waiting = _wait(waiting, n_waiting, children[node], 1 - side, first, np.int64(left))
                n_waiting = _wait(waiting, n_waiting, children[node] + 1, 1 - side, np.int64(left), stop)


@inline
def _wait(waiting: Array, count: int, node: int, side: int, first: Any, stop: Any) -> int:
    """Add a run of rows to the stack, unless it is empty."""
    waiting[count, 0], waiting[count, 1], waiting[count, 2], waiting[count, 3] = node, side, first, stop
    return count + (first < stop)


@inline
def _goes_right(masks: Array, node: Any, code: int) -> np.uint64:
    return (masks[node, np.uint64(code) >> np.uint64(6)] >> (np.uint64(code) & np.uint64(63))) & np.uint64(1)


@kernel
def _walk(
    codes: Array,
    unplanned: Array,
    rows: Array,
    roots: Array,
    columns: Array,
    children: Array,
    masks: Array,
    by_node: Array,
    changes: Array,
    stops: Array,
) -> None:
    for t in range(len(roots)):
        for i in rows:
            node = np.int64(roots[t])
            while children[node] != node and not unplanned[columns[node], i]:
                child = children[node] + np.int64(_goes_right(masks, node, codes[columns[node], i]))
                for v in range(by_node.shape[1]):
                    changes[columns[node], i, v] += by_node[child, v] - by_node[node, v]
                node = child
            stops[t, i] = node


@kernel
def _add_up(children: Array, totals: Array) -> None:
    for node in range(len(children) - 1, -1, -1):
        for k in range(totals.shape[1] if children[node] != node else 0):
            totals[node, k] = totals[children[node], k] + totals[children[node] + 1, k]
