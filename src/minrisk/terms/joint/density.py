"""Joint densities of many columns: for each class, a mixture of heavy-tailed Gaussians."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import blocks
from minrisk.statistics.components import ComponentScatter, nearest
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.terms.joint.embedding import Embedding
from minrisk.terms.joint.projections import Whitener
from minrisk.terms.term import Part, Term, folds_of

TAIL_DOF = 10.0
CLIPPED_AT, DAMPED_FROM, LEAST_SHARE = 12.0, 4.0, 1e-250
_ROWS_OF_A_TILE, _DISTANCES_AT_ONCE = 512, 1 << 17


class Components(NamedTuple):
    """The components that have rows. Component c belongs to class `owners[c]`, and a point x is at the
    squared distance q = |whitening[c] x - centres[c]|^2 from it. A shared covariance has one whitening."""

    owners: Array
    log_shares: Array
    whitening: Array
    centres: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class DensityTerm(Term):
    """A row counts toward the nearest of its class's `centres`; a class without centres has one component.

    A component is Student's t. Its covariance is its own scatter plus `borrowed` rows of the pooled one,
    plus `ridge` on the diagonal. With no `borrowed`, components are Gaussian and share the pooled covariance.

    With g = -log(a class's share of the classes' densities), the two parts are -min(g, CLIPPED_AT) and
    -DAMPED_FROM * log(1 + g / DAMPED_FROM): far from the data a density is too sure of itself.
    Unplanned values stand at their means, which no real row may do, so the parts shrink by their share.
    """

    embedding: Embedding
    family: str
    borrowed: float | None
    ridge: float
    centres: dict[Any, Array]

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

    def held_out_scores(self, sample: Table, labels: Labels) -> Array:
        points = self.embedding.coordinates(sample)
        scores = np.empty((2, len(labels), labels.n_classes), np.float32)
        for rows in folds_of(labels):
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

    @cached_property
    def components(self) -> Components:
        """The estimates."""
        scatter = self.statistic
        used = scatter.count > 1e-9 * scatter.count.max()
        count, products, identity = (
            scatter.count[used],
            scatter.products[used],
            np.eye(scatter.mean.shape[-1]),
        )
        dof, guess = np.maximum(count - 1, 0), 0.1 * len(identity)
        covariances = (products.sum(axis=0, keepdims=True) + guess * identity) / (
            dof.sum() + guess
        ) + self.ridge * identity
        if self.borrowed is not None:
            covariances = (products + self.borrowed * covariances) / (dof + self.borrowed)[:, None, None]
            covariances += self.ridge * identity
        whitening = _inverse_factors(np.linalg.cholesky(covariances))
        owners = np.nonzero(used)[0]
        shares = count / np.bincount(owners, count)[owners]
        return Components(
            owners, np.log(shares), whitening, (whitening @ scatter.mean[used][..., None])[..., 0]
        )

    @cached_property
    def _whitener(self) -> Whitener:
        return Whitener(self.components.whitening, self.components.centres)

    def _known_share(self, table: Table) -> Array:
        """Rows x 1: the share of the columns whose values are not unplanned."""
        unplanned = self.embedding.grid.unplanned(table)[np.unique(self.embedding.sources)]
        return 1 - unplanned.sum(axis=0, dtype=np.uint16)[:, None] / len(unplanned)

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
            distances += TAIL_DOF
            logs = np.log(distances, out=distances)
            logs *= -(TAIL_DOF + size) / 2
        logs += (log_shares + np.log(np.diagonal(whitening, axis1=1, axis2=2)[:, :size]).sum(axis=1))[:, None]
        logs -= logs.max(axis=0)
        densities = np.zeros((len(self.statistic.count), logs.shape[1]))
        _add_by_owner(np.exp(np.maximum(logs, -700, out=logs), out=logs), owners, densities)
        gaps = -np.log(np.maximum(densities / densities.sum(axis=0), LEAST_SHARE)).T
        return np.stack([-np.minimum(gaps, CLIPPED_AT), -DAMPED_FROM * np.log(1 + gaps / DAMPED_FROM)])


@kernel
def _inverse_factors(lower: Array) -> Array:
    """Invert lower-triangular matrices by forward substitution."""
    inverses = np.zeros(lower.shape)
    for c in range(len(lower)):
        for r in range(lower.shape[1]):
            row = inverses[c, r]
            row[r] = 1 / lower[c, r, r]
            for m in range(r):
                factor, earlier = lower[c, r, m] / lower[c, r, r], inverses[c, m]
                for j in range(m + 1):
                    row[j] -= factor * earlier[j]
    return inverses


@kernel
def _add_by_owner(values: Array, owners: Array, totals: Array) -> None:
    for c in range(len(values)):
        total = totals[owners[c]]
        for i in range(len(total)):
            total[i] += values[c, i]
