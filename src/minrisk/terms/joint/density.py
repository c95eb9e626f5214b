"""Joint densities of many columns: for each class, a mixture of heavy-tailed Gaussians."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import blocks
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.components import ComponentScatter, nearest
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher
from minrisk.terms.averages import Averages
from minrisk.terms.formula.functions import (
    log_sum_exp,
)
from minrisk.terms.formula.language import (
    IMPOSSIBLE,
    Formula,
    call,
    dot,
    kept,
    squared_distance,
    total,
    vector,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.joint.components import Components
from minrisk.terms.joint.embedding import Embedding
from minrisk.terms.joint.projections import Whitener
from minrisk.terms.term import Part, Role, Term

_ROWS_OF_A_TILE, _DISTANCES_AT_ONCE = 512, 1 << 17


@dataclass(frozen=True, eq=False, kw_only=True)
class DensityTerm(Term[ComponentScatter]):
    """A row counts toward the nearest of its class's `centres`; a class without centres has one component.

    A component is Student's t. Its covariance is its own scatter plus `borrowed` rows of the pooled one,
    plus `ridge` on the diagonal. With no `borrowed`, components are Gaussian and share the pooled covariance.

    With g = -log(a class's share of the classes' densities), the two parts are -min(g, clipped_at) and
    -damped_from * log(1 + g / damped_from): far from the data a density is too sure of itself.
    Unplanned values stand at their means, which no real row may do, so the parts shrink by their share.
    """

    embedding: Embedding
    family: str
    borrowed: float | None
    ridge: float
    centres: dict[Any, Array]
    tail_dof: float = 10.0
    clipped_at: float = 12.0
    damped_from: float = 4.0
    least_share: float = 1e-250

    role = Role(tie=10.0, usual_weight=0.03, is_joint=True, is_searched=True)

    @property
    def columns_read(self) -> Names:
        return self.embedding.grid.columns

    def summarise(self, table: Table, labels: Labels) -> ComponentScatter:
        # Few enough rows to stay in the processor's cache, but enough to be worth a merge of all components.
        tiles = blocks(len(labels), max(4096, 200 * labels.n_classes * self.most_components))
        scatters = (self._scatter(self.embedding.coordinates(table, rows), labels[rows]) for rows in tiles)
        return reduce(ComponentScatter.merged, scatters)

    @property
    def most_components(self) -> int:
        """Of any one class."""
        return max(map(len, self.centres.values()), default=1)

    @property
    def parts(self) -> list[Part]:
        return [Part(f"{self.family}, {shape}", self.columns) for shape in ("clipped", "damped")]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        scores += np.tensordot(weights, self.part_scores(table, scores.shape[1]), 1)

    def part_scores(self, table: Table, n_classes: int) -> Array:
        return self._scores(self.embedding.coordinates(table)) * self._known_share(table)

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        points = self.embedding.coordinates(sample)
        scores = np.empty((2, len(labels), labels.n_classes), np.float32)
        for rows in labels.folds():
            own = points.take(rows, axis=0)
            scores[:, rows] = self.with_statistic(
                self.statistic.without(self._scatter(own, labels[rows]))
            )._scores(own)
        return scores

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """By the chain rule. The triangular whitening's first rows give the first columns' marginal."""
        points, (owners, _, whitening, centres) = self.embedding.coordinates(table), self.components
        columns, distances = self.embedding.columns, np.zeros((len(owners), table.n_rows))
        before, known = np.zeros((table.n_rows, n_classes)), self._known_share(table)
        for d, column in enumerate(columns):
            distances += (whitening[:, d] @ points.T - centres[:, d, None]) ** 2
            if d + 1 == len(columns) or columns[d + 1] != column:
                after = np.tensordot(weights, self._parts_from(distances.copy(), d + 1), 1)
                yield column, known * (after - before)
                before = after

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """Each class's share of the densities, clipped and damped."""
        logs, by_class = self._log_components(vector(self.embedding.formulas(row))), []
        for k in range(len(self.statistic.count)):
            own = [logs[c] for c in np.flatnonzero(self.components.owners == k)]
            by_class.append(log_sum_exp(own) if own else kept(IMPOSSIBLE))
        everything = log_sum_exp(by_class)
        gaps = (call("least", everything - log, -math.log(self.least_share)) for log in by_class)
        columns = np.unique(self.embedding.sources).tolist()
        known = total(row.unplanned(self.embedding.grid, j) for j in columns) * (-1.0 / len(columns)) + 1.0
        yield [
            known
            * (
                call("least", gap, self.clipped_at) * -weights[0]
                - call("ln", gap / self.damped_from + 1.0) * (self.damped_from * weights[1])
            )
            for gap in gaps
        ]

    def averages(self) -> Iterator[Averages]:
        def coordinates(table: Table, which: Array) -> Array:
            return self.embedding.coordinates(table)[:, which]

        yield Averages(self.embedding.columns, self.statistic.moments(), coordinates)

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.embedding.check()
        size = self.embedding.sources.size
        for centres in self.centres.values():
            checks.floats(centres, max(1, len(centres)), size)
        self.statistic.check(n_classes, self.most_components, size)
        borrowed = 1 if self.borrowed is None else self.borrowed
        require(min(self.ridge, borrowed, self.tail_dof, self.damped_from, self.least_share) > 0, "density")

    @cached_property
    def components(self) -> Components:
        """The estimates."""
        return Components.of(self.statistic, self.borrowed, self.ridge)

    @cached_property
    def _whitener(self) -> Whitener:
        return Whitener(self.components.whitening, self.components.centres)

    def _known_share(self, table: Table) -> Array:
        """Rows x 1: the share of the columns whose values are not unplanned."""
        unplanned = self.embedding.grid.unplanned(table)[np.unique(self.embedding.sources)]
        return 1 - unplanned.sum(axis=0, dtype=np.uint16)[:, None] / len(unplanned)

    def _log_components(self, point: Formula) -> list[Formula]:
        _, log_shares, whitening, centres = self.components
        constants = log_shares + np.log(np.diagonal(whitening, axis1=1, axis2=2)).sum(axis=1)
        if self.borrowed is None:
            # With one covariance, the squares of the point are the same for all and drop out.
            constants -= (centres**2).sum(axis=1) / 2
            return [
                dot(point, slopes) + c for slopes, c in zip(centres @ whitening[0], constants, strict=True)
            ]
        power = -(self.tail_dof + centres.shape[1]) / 2
        return [
            call("ln", squared_distance(point, matrix, centre) + self.tail_dof) * power + constant
            for matrix, centre, constant in zip(whitening, centres, constants, strict=True)
        ]

    def _scatter(self, points: Array, labels: Labels) -> ComponentScatter:
        components, centres = np.zeros(len(labels), np.int32), list(self.centres.values())
        for k, position in enumerate(map(Matcher(self.centres), labels.classes)):
            if position >= 0:
                rows = np.flatnonzero(labels.codes == k)
                components[rows] = nearest(points.take(rows, axis=0), centres[position])
        return ComponentScatter.of(points, labels, components, self.most_components)

    def _scores(self, points: Array) -> Array:
        """Parts x rows x classes, from rows x coordinates."""
        n_components = len(self.components.owners)
        scores = np.empty((2, len(points), len(self.statistic.count)))
        for rows in blocks(len(points), max(_ROWS_OF_A_TILE, _DISTANCES_AT_ONCE // n_components)):
            own, distances = points[rows], np.zeros((n_components, rows.stop - rows.start))
            for tile in blocks(len(own), _ROWS_OF_A_TILE):
                self._whitener.add_distances(own[tile].T, tile.start, distances)
            scores[:, rows] = self._parts_from(distances, points.shape[1])
        return scores

    def _parts_from(self, distances: Array, size: int) -> Array:
        """From components x rows of squared distances over `size` coordinates, which it overwrites."""
        owners, log_shares, whitening, _ = self.components
        if self.borrowed is None:
            logs = np.multiply(distances, -0.5, out=distances)
        else:
            distances += self.tail_dof
            logs = np.log(distances, out=distances)
            logs *= -(self.tail_dof + size) / 2
        logs += (log_shares + np.log(np.diagonal(whitening, axis1=1, axis2=2)[:, :size]).sum(axis=1))[:, None]
        logs -= logs.max(axis=0)
        densities = np.zeros((len(self.statistic.count), logs.shape[1]))
        _add_by_owner(np.exp(np.maximum(logs, -700, out=logs), out=logs), owners, densities)
        gaps = -np.log(np.maximum(densities / densities.sum(axis=0), self.least_share)).T
        return np.stack(
            [-np.minimum(gaps, self.clipped_at), -self.damped_from * np.log(1 + gaps / self.damped_from)]
        )


@kernel
def _add_by_owner(values: Array, owners: Array, totals: Array) -> None:
    for c in range(len(values)):
        total = totals[owners[c]]
        for i in range(len(total)):
            total[i] += values[c, i]
