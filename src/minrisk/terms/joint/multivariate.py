"""Numbers that are jointly Gaussian within each class: linear and quadratic discriminant analysis."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement
from math import lgamma, pi
from typing import Any, Self

import numpy as np

from minrisk.compute.instructions import padded
from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.statistics.moments import Moments
from minrisk.statistics.scatter import Scatter
from minrisk.tables.table import Table
from minrisk.terms.averages import Averages
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.gaussian import LEAST_VARIANCE, GaussianTerm, checked, within_class_variance
from minrisk.terms.independent.gaussian_kernel import FAR, beyond_nearest
from minrisk.terms.joint.covariance import Ellipsoids, estimated, factored
from minrisk.terms.joint.innovations import innovations
from minrisk.terms.joint.marginals import marginal_formulas
from minrisk.terms.joint.projections import FARTHEST, Whitener, add_linear, standardise
from minrisk.terms.term import Contingency, Parameter, Part, Term
from minrisk.terms.textbook import EstimatedTerm

_CELLS_OF_A_TILE = 1 << 16


@dataclass(frozen=True, eq=False, kw_only=True)
class MultivariateTerm(EstimatedTerm[Scatter]):
    """Gaussian by ML and MAP; multivariate t, the posterior predictive, by Bayes.

    The estimates are of z = (x - `origin`) / `unit` over the `varying` columns, so units do not matter.
    A missing value is integrated out, and a constant column gives no evidence.
    """

    is_shared: bool = False
    least_variance: float = LEAST_VARIANCE

    def summarise(self, table: Table, labels: Labels) -> Scatter:
        with np.errstate(over="ignore", invalid="ignore"):
            scatter = Scatter.of(table.numbers(self.columns), labels)
        checked(scatter.moments(), self.columns)
        return scatter

    @property
    def parts(self) -> list[Part]:
        return [Part("shared covariance" if self.is_shared else "full covariance", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        values = table.unchecked_numbers(self.columns)
        shows_infinity = self.is_linear and len(self.varying) > 0  # the others cap or skip a value
        if not shows_infinity:
            table.refuse_infinity(self.columns, values)
        if not len(self.varying):
            return
        distances = self._linear_distances(values) if self.is_linear else self._distances(values)
        if not self.is_linear and self.method != "bayes" and (is_far := distances.min(axis=0) > FAR).any():
            scaled = np.einsum("jn,kji->nki", self._standardised(values[is_far]), self.whitening)
            distances[:, is_far] = beyond_nearest(scaled, self.centres).T
        log_densities = self._log_densities(distances.T, self.log_volumes, len(self.varying))
        # Rows with gaps, or so far out that only the cap keeps them finite, are taken column by column.
        is_plain = (np.abs(distances) < FARTHEST).all(axis=0)
        if not is_plain.all():
            if shows_infinity:
                table.refuse_infinity(self.columns, values)
            for rows, steps, log_sds, present in self._innovations(values, np.flatnonzero(~is_plain)):
                totals = steps.sum(axis=2), log_sds.sum(axis=2), present.sum(axis=1)[:, None]
                log_densities[rows] = self._log_densities(*totals)
        scores += weights[0] * log_densities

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

    def log_constants(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(column, for each row what its contribution leaves out): pi, the units, and any square of z."""
        if not len(self.varying):
            return
        z = self._standardised(table.numbers(self.columns)).T.copy()
        logs = ~np.isnan(z) * -np.log((pi if self.method == "bayes" else 2 * pi) ** 0.5 * self.unit)
        if self.is_linear:
            logs -= innovations(z, 0 * self.ellipsoids.means[:1], self.factors)[0][:, 0] ** 2 / 2
        yield from zip([self.columns[j] for j in self.varying], logs.T, strict=True)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        return marginal_formulas(self, weights, row)

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.statistic.check(n_classes, len(self.columns))
        require(self.least_variance > 0, "least variance")

    def widened(self, other: Term[Any]) -> Self | None:
        if type(other) is not type(self):
            return None
        wider = self.statistic.widened(len(other.columns))
        return replace(self, columns=self.columns + other.columns, statistic=wider)

    def averages(self) -> Iterator[Averages]:
        return self._naive.averages()

    def parameters(self) -> Iterator[Parameter]:
        for column, means in zip(self.columns, self.means.T, strict=True):
            yield Parameter(column, "mean", None, means)
        if not len(self.varying):
            return
        _, matrices, stretch, dof = self.ellipsoids
        for i, j in combinations_with_replacement(range(len(self.varying)), 2):
            entries = matrices[:, i, j] * stretch * self.unit[i] * self.unit[j]
            first, second = self.columns[self.varying[i]], self.columns[self.varying[j]]
            yield Parameter(first, "covariance" if dof is None else "shape", second, entries)
        if dof is not None:
            yield Parameter("", "degrees of freedom", None, dof)

    def information(self) -> Iterator[tuple[Part, float]]:
        return self._naive.information()

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        return self._naive.scales()

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        return self._naive.contingencies(totals)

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
        return factored(self.ellipsoids.matrices, self.least_variance)

    @property
    def is_linear(self) -> bool:
        """Whether the log-odds are linear. The squares of z then cancel, and are left out."""
        return self.is_shared and self.method != "bayes"

    @cached_property
    def whitening(self) -> Array:
        """The inverse of each factor: z @ this has independent columns of variance 1."""
        return np.linalg.inv(self.factors)

    @cached_property
    def log_volumes(self) -> Array:
        """Half the log determinant of each matrix."""
        return np.log(np.diagonal(self.factors, axis1=1, axis2=2)).sum(axis=1)

    @cached_property
    def centres(self) -> Array:
        """Classes x columns: the means, whitened."""
        return (self.ellipsoids.means[:, None] @ self.whitening)[:, 0]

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

    def _distances(self, values: Array) -> Array:
        """Classes x rows, squared. NaN for a row with a gap."""
        distances = np.zeros((len(self.centres), len(values)))
        for tile in _tiles(len(values), len(self.varying)):
            self._whitener.add_distances(self._standardised(values[tile]), tile.start, distances)
        return distances

    def _linear_distances(self, values: Array) -> Array:
        """The same, without the squares of z."""
        distances = (self.centres**2).sum(axis=1, keepdims=True).repeat(len(values), axis=1)
        add_linear(values, *self._line, distances)
        return distances

    def _innovations(self, values: Array, rows: Array) -> Iterator[tuple[Array, Array, Array, Array]]:
        """Tile by tile: the rows, each value's part of `distances` and `log_sds`, and which are present."""
        means = self.ellipsoids.means
        patterns = np.packbits(np.isnan(values[rows]), axis=1)
        rows = rows[np.lexsort(patterns.T)]
        for tile in _tiles(len(rows), means.size):
            standard = self._standardised(values[rows[tile]]).T.copy()
            scores, log_sds = innovations(0 * standard if self.is_linear else standard, means, self.factors)
            distances = scores * scores
            if self.is_linear:
                distances += 2 * scores * innovations(standard, 0 * means[:1], self.factors)[0]
            yield rows[tile], distances, log_sds, ~np.isnan(standard)

    def _standardised(self, values: Array) -> Array:
        """Columns x rows of z."""
        standard = np.empty((len(self.varying), len(values)))
        standardise(values, self._places, self.origin, 1 / self.unit, standard)
        return standard

    @cached_property
    def _places(self) -> Array:
        """Where each column is among the `varying` ones, or -1."""
        places = np.full(len(self.columns), -1)
        places[self.varying] = np.arange(len(self.varying))
        return places

    @cached_property
    def _line(self) -> tuple[Array, Array]:
        """An origin, and classes x columns of slopes, in the columns' own units."""
        line = padded(np.zeros((1 + len(self.centres), len(self.columns))))
        line[:, self.varying] = np.vstack([self.origin, -2 * self.centres @ self.whitening[0].T / self.unit])
        return line[0], line[1:]

    @cached_property
    def _whitener(self) -> Whitener:
        return Whitener(self.whitening.swapaxes(1, 2), self.centres)

    @property
    def _naive(self) -> GaussianTerm:
        return GaussianTerm(columns=self.columns, statistic=self._moments)

    @cached_property
    def _moments(self) -> Moments:
        return self.statistic.moments()

    @cached_property
    def _pooled(self) -> Moments:
        return self._moments.pooled()


def _tiles(n_rows: int, width: int) -> list[slice]:
    """Rows few enough to stay in the processor's cache."""
    return blocks(n_rows, min(1000, max(100, _CELLS_OF_A_TILE // width)))
