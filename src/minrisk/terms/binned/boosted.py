"""A correction to the other terms: trees that were fitted to their held-out residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.instructions import padded
from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.statistics import checks
from minrisk.statistics.labels import Classes
from minrisk.tables.table import Table
from minrisk.terms.binned.learnt import LearntTerm
from minrisk.terms.binned.tree_term import TreeTerm
from minrisk.terms.cells import add_looked_up
from minrisk.terms.formula.language import Formula, kept, looked_up, total
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Part

_STOPS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False, kw_only=True)
class BoostedTerm(TreeTerm[Classes], LearntTerm):
    """The sum over trees of the step where a row stops. A node's is the mean of its rows', and a root's 0."""

    @property
    def parts(self) -> list[Part]:
        return [Part("boosted trees", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        codes, unplanned, roots = self.grid.codes(table), self.grid.unplanned(table), self.trees.roots
        for rows in blocks(table.n_rows, max(2048, _STOPS_AT_ONCE // len(roots))):
            stops = self.trees.stops(*(np.ascontiguousarray(a[:, rows]) for a in (codes, unplanned)))
            add_looked_up(stops, self.trees.zeros, self._lookup, weights.repeat(len(roots)), scores[rows])

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """Each cut on a row's path credits its column with the change that it makes to the step."""
        changes = self.trees.changes_by_column(
            self.grid.codes(table), self.grid.unplanned(table), self._lookup
        )
        for j in self.trees.used_columns:
            yield from self.grid.credited(j, weights[0] * len(self.trees.roots) * changes[j, :, :n_classes])

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        stops = list(self._stops(row))
        by_class = (weights[0] * self._lookup[:, : len(self.statistic.places)]).round(10).T
        yield [
            kept(total(looked_up(at, own[nodes]) for at, nodes in stops if own[nodes].any()))
            for own in by_class
        ]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        checks.require(len(self.steps) == self.trees.children.size, "steps")

    @cached_property
    def _lookup(self) -> Array:
        return padded(self.placed_steps)
