"""Class-conditional histograms over adaptive partitions of several columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.instructions import padded
from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import Counts
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.shrunk import ratios_without_row, shrunk_ratios
from minrisk.terms.binned.tree_term import TreeTerm
from minrisk.terms.binned.trees import shaping_rows
from minrisk.terms.cells import add_looked_up
from minrisk.terms.formula.language import (
    Formula,
    call,
    kept,
    looked_up,
    total,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Part, Role


@dataclass(frozen=True, eq=False, kw_only=True)
class PartitionsTerm(TreeTerm[Counts]):
    """Each tree cuts the rows into cells, and a cell's counts give a ratio P(cell | class) / P(cell).

    The two parts pool the trees: the log of their mean ratio, and the mean of their log ratios.
    """

    seed: int
    family: str
    strength: float = 0.5

    role = Role(tie=10.0, usual_weight=0.15, is_joint=True, is_searched=True)

    def summarise(self, table: Table, labels: Labels) -> Counts:
        return Counts.of(self._cells(table), self.trees.starts, labels)

    @property
    def parts(self) -> list[Part]:
        return [Part(f"{self.family}, {pool}", self.columns) for pool in ("mixed", "multiplied")]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        stops, n_classes = (
            self.trees.stops(self.grid.codes(table), self.grid.unplanned(table)),
            scores.shape[1],
        )
        means = np.zeros((table.n_rows, 2 * n_classes))
        add_looked_up(stops, self.trees.zeros, self._lookup, self.trees.shares, means)
        scores += weights[0] * np.log(means[:, :n_classes]) + weights[1] * means[:, n_classes:]

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        """A row is scored by the trees that it did not shape, with its own weight taken out of its cells."""
        cells = np.ascontiguousarray((self._cells(sample) + self.trees.starts[:-1, None].astype(np.int32)).T)
        is_held_out = np.ascontiguousarray(~shaping_rows(self.seed, cells.shape[1], labels).T)
        scores = np.zeros((2, sample.n_rows, labels.n_classes), np.float32)
        counted = self.statistic.counts, self._totals
        _pool_held_out(cells, is_held_out, *counted, labels.codes, labels.weights, self.strength, scores)
        return scores

    def fold_scores(self, fold: Table, labels: Labels) -> Array:
        return self.left_out_scores(fold, replace(labels, weights=np.zeros(len(labels))))

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """The log of the trees' mean ratio, and the mean of their log ratios."""
        stops, n_trees, scores = list(self._stops(row)), len(self.trees.roots), []
        # These tables are most of the formula's length, and nine digits halve them.
        by_node = self.ratios
        tables = [np.char.mod("%.9g", by_node[nodes].T).astype(float) for _, nodes in stops]
        for of_class in zip(*tables, strict=True):
            ratios = [looked_up(place, table) for (place, _), table in zip(stops, of_class, strict=True)]
            mixed, multiplied = (
                call("ln", total(ratios) / float(n_trees)),
                total(call("ln", r) for r in ratios),
            )
            scores.append(kept(mixed * weights[0] + multiplied * (weights[1] / n_trees)))
        yield scores

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        checks.counts(self.statistic.counts, self.trees.starts[-1], n_classes)
        require(self.strength > 0, "strength")

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """Each cut on a row's path credits its column with the change that it makes to the estimate."""
        changes = self.trees.changes_by_column(
            self.grid.codes(table), self.grid.unplanned(table), self._lookup
        )
        mixed, multiplied = changes[..., :n_classes], changes[..., n_classes : 2 * n_classes]
        excess = mixed.sum(axis=0)
        to_logs = np.divide(np.log1p(excess), excess, out=np.ones_like(excess), where=excess != 0)
        for j in self.trees.used_columns:
            yield from self.grid.credited(j, weights[0] * to_logs * mixed[j] + weights[1] * multiplied[j])

    @property
    def ratios(self) -> Array:
        """Nodes x classes. A root says nothing."""
        ratios = shrunk_ratios(self.trees.node_totals(self.statistic.counts), self._totals, self.strength)
        ratios[self.trees.roots] = 1
        return ratios

    @cached_property
    def _totals(self) -> Array:
        return self.statistic.counts[: self.trees.starts[1]].sum(axis=0)

    @cached_property
    def _lookup(self) -> Array:
        ratios = self.ratios
        return padded(np.hstack([ratios, np.log(ratios)]))

    def _cells(self, table: Table) -> Array:
        return self.trees.cells(self.grid.codes(table))


@kernel
def _pool_held_out(
    cells: Array,
    is_held_out: Array,
    counts: Array,
    totals: Array,
    codes: Array,
    weights: Array,
    strength: float,
    scores: Array,
) -> None:
    """Both parts, for rows x trees of cells. Eight ratios share a logarithm."""
    n_classes = len(totals)
    ratios, mixed, product = np.empty(n_classes), np.empty(n_classes), np.empty(n_classes)
    for i in range(len(codes)):
        n_trees = 0
        for k in range(n_classes):
            mixed[k], product[k] = 0.0, 1.0
        for t in range(cells.shape[1]):
            if is_held_out[i, t]:
                n_trees += 1
                ratios_without_row(counts, cells[i, t], totals, codes[i], weights[i], strength, ratios)
                for k in range(n_classes):
                    mixed[k] += ratios[k]
                    product[k] *= ratios[k]
                for k in range(n_classes if n_trees % 8 == 0 else 0):
                    scores[1, i, k] += log(product[k])
                    product[k] = 1.0
        for k in range(n_classes):
            scores[0, i, k] = log(mixed[k] / n_trees)
            scores[1, i, k] = (scores[1, i, k] + log(product[k])) / n_trees
