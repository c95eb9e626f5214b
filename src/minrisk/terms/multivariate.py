"""Numbers that are jointly Gaussian within each class: linear and quadratic discriminant analysis."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement
from math import lgamma
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import blocks
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.statistics.scatter import Scatter
from minrisk.tables.table import Table
from minrisk.terms.covariance import Ellipsoids, estimated, factored
from minrisk.terms.gaussian import GaussianTerm, checked, within_class_variance
from minrisk.terms.innovations import innovations
from minrisk.terms.term import Parameter, Part, Term

# A cap on a standardised value, so that sums of squares stay finite.
FARTHEST = 1e100
_CELLS_OF_A_TILE = 1 << 16


@dataclass(frozen=True, eq=False, kw_only=True)
class MultivariateTerm(Term):
    """Gaussian by ML and MAP; multivariate t, the posterior predictive, by Bayes.

    The estimates are of z = (x - `origin`) / `unit` over the `varying` columns, so units do not matter.
    A missing value is integrated out, and a constant column gives no evidence.
    """

    method: str = "bayes"
    is_shared: bool = False

    def summarise(self, table: Table, labels: Labels) -> Scatter:
        with np.errstate(over="ignore", invalid="ignore"):
            scatter = Scatter.of(table.numbers(self.columns), labels)
        checked(scatter.moments(), self.columns)
        return scatter

    @property
    def parts(self) -> list[Part]:
        return [Part("shared covariance" if self.is_shared else "full covariance", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        values = table.numbers(self.columns)
        if not len(self.varying):
            return
        has_gaps = np.empty(len(values), bool)
        for rows in self._tiles(len(values), max(self.projection.shape)):
            standard = self._standardised(values[rows], has_gaps[rows])
            if not has_gaps[rows].all():
                scores[rows] += weights[0] * np.where(has_gaps[rows, None], 0, self._of_complete(standard))
        if has_gaps.any():
            for rows, distances, log_sds, present in self._innovations(values, np.flatnonzero(has_gaps)):
                totals = distances.sum(axis=2), log_sds.sum(axis=2), present.sum(axis=1)[:, None]
                scores[rows] += weights[0] * self._log_densities(*totals)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """log p(value | class, the values of the columns whose names come before it)."""
        values = table.numbers(self.columns)
        if not len(self.varying):
            return
        gains = np.empty((len(self.varying), len(values), n_classes))
        for rows, *steps, present in self._innovations(values, np.arange(len(values))):
            distances, log_sds, counts = (
                np.moveaxis(a.cumsum(axis=2), 2, 0) for a in (*steps, present[:, None])
            )
            gains[:, rows] = np.diff(self._log_densities(distances, log_sds, counts), axis=0, prepend=0)
        yield from zip([self.columns[j] for j in self.varying], weights[0] * gains, strict=True)

    def parameters(self) -> Iterator[Parameter]:
        for column, means in zip(self.columns, self.means.T, strict=True):
            yield Parameter(column, "mean", None, means)
        _, matrices, stretch, dof = self.ellipsoids if len(self.varying) else (None,) * 4
        for i, j in combinations_with_replacement(range(len(self.varying)), 2):
            entries = matrices[:, i, j] * stretch * self.unit[i] * self.unit[j]  # type: ignore[index]
            first, second = self.columns[self.varying[i]], self.columns[self.varying[j]]
            yield Parameter(first, "covariance" if dof is None else "shape", second, entries)
        if dof is not None:
            yield Parameter("", "degrees of freedom", None, dof)

    def information(self) -> Iterator[tuple[Part, float]]:
        return GaussianTerm(columns=self.columns, statistic=self._moments).information()

    @cached_property
    def varying(self) -> Array:
        """Where the columns that are not constant are, in the order of their names."""
        varies = np.flatnonzero(self._pooled.squares[0] > 0).tolist()
        return np.array(sorted(varies, key=self.columns.__getitem__), np.uint32)

    @cached_property
    def origin(self) -> Array:
        """The mean over all classes."""
        return self._pooled.mean[0, self.varying]

    @cached_property
    def unit(self) -> Array:
        """The standard deviation within classes."""
        return np.sqrt(within_class_variance(self._moments)[self.varying])

    @cached_property
    def ellipsoids(self) -> Ellipsoids:
        """Each class's density of z."""
        standard = self.statistic.standardised(self.varying, self.origin, self.unit)
        return estimated(standard, self.method, self.is_shared)

    @cached_property
    def means(self) -> Array:
        """Classes x all the columns, in their own units."""
        means = self._moments.borrowing().mean
        if len(self.varying):
            means[:, self.varying] = self.origin + self.unit * self.ellipsoids.means
        return means

    @cached_property
    def factors(self) -> Array:
        """The upper Cholesky factor of each of the ellipsoids' matrices."""
        return factored(self.ellipsoids.matrices)

    @property
    def is_linear(self) -> bool:
        """Whether the log-odds are linear. The squares of z then cancel, and leaving them out keeps digits."""
        return self.is_shared and self.method != "bayes"

    @cached_property
    def projection(self) -> Array:
        """z @ this is z whitened by each factor in turn or, if linear, the part of each distance with z."""
        if self.is_linear:
            return -2 * self._whitening[0] @ self.centres.T
        return np.concatenate(self._whitening, axis=1)

    @cached_property
    def centres(self) -> Array:
        """Classes x columns: the means, whitened."""
        return (self.ellipsoids.means[:, None] @ self._whitening)[:, 0]

    @cached_property
    def normalisers(self) -> Array:
        """Classes x (0 to all columns): the constant of the t density of that many values."""
        dof, counts = np.asarray(self.ellipsoids.dof)[:, None], np.arange(len(self.varying) + 1)
        gammas = np.array([list(map(lgamma, halves)) for halves in ((dof + counts) / 2).tolist()])
        return gammas - gammas[:, :1] - counts / 2 * np.log(dof * self.ellipsoids.stretch[:, None])

    def _log_densities(self, distances: Array, log_sds: Array, counts: Any) -> Array:
        """From ... x classes of squared distances over `counts` columns, and half the log determinants."""
        _, _, stretch, dof = self.ellipsoids
        if dof is None:
            return -0.5 * distances - log_sds
        constants = self.normalisers[np.arange(len(dof)), counts] - log_sds
        return constants - (dof + counts) / 2 * np.log1p(distances / (dof * stretch))

    def _of_complete(self, standard: Array) -> Array:
        projected = standard @ self.projection
        if self.is_linear:
            distances = projected + (self.centres**2).sum(axis=1)
        else:
            distances = np.empty((len(standard), len(self.centres)))
            _distances(projected.reshape(len(standard), len(self.factors), -1), self.centres, distances)
        return self._log_densities(distances, self._log_volumes, len(self.varying))

    def _innovations(self, values: Array, rows: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Tile by tile: the rows, each value's part of `distances` and `log_sds`, and which are present."""
        means = self.ellipsoids.means
        patterns = np.packbits(np.isnan(values[rows]), axis=1)
        rows = rows[np.lexsort(patterns.T)]
        for tile in self._tiles(len(rows), means.size):
            standard = self._standardised(values[rows[tile]], np.empty(tile.stop - tile.start, bool))
            scores, log_sds = innovations(0 * standard if self.is_linear else standard, means, self.factors)
            distances = scores * scores
            if self.is_linear:
                distances += 2 * scores * innovations(standard, 0 * means[:1], self.factors)[0]
            yield rows[tile], distances, log_sds, ~np.isnan(standard)

    def _standardised(self, values: Array, has_gaps: Array) -> Array:
        standard = np.empty((len(values), len(self.varying)))
        _standardise(values, self.varying, self.origin, 1 / self.unit, standard, has_gaps)
        return standard

    @staticmethod
    def _tiles(n_rows: int, width: int) -> list[slice]:
        return blocks(n_rows, max(128, _CELLS_OF_A_TILE // width))

    @cached_property
    def _whitening(self) -> Array:
        return np.linalg.inv(self.factors)

    @cached_property
    def _log_volumes(self) -> Array:
        return np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)

    @cached_property
    def _moments(self) -> Moments:
        return self.statistic.moments()

    @cached_property
    def _pooled(self) -> Moments:
        return self._moments.pooled()


@kernel
def _standardise(
    values: Array, columns: Array, origin: Array, scale: Array, standard: Array, has_gaps: Array
) -> None:
    for i in range(len(values)):
        for j in range(len(columns)):
            standard[i, j] = values[i, columns[j]]
    for i in range(len(values)):
        gaps = 0
        for j in range(len(columns)):
            z = (standard[i, j] - origin[j]) * scale[j]
            standard[i, j] = FARTHEST if z > FARTHEST else -FARTHEST if z < -FARTHEST else z
            gaps += z != z
        has_gaps[i] = gaps > 0


@kernel
def _distances(whitened: Array, centres: Array, distances: Array) -> None:
    for i in range(len(whitened)):
        for k in range(len(centres)):
            f, total = min(k, whitened.shape[1] - 1), 0.0
            for j in range(centres.shape[1]):
                total += (whitened[i, f, j] - centres[k, j]) ** 2
            distances[i, k] = total
