"""The additive part: a Bayesian linear model in a smooth function of each column."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.models.quantities.parts.basis import Functions
from minrisk.models.quantities.parts.part import Addend, Learnt, Lesson
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid

_ROWS_OF_A_BLOCK, _ROUNDS = 4096, 5
_ROWS_FOR_OWN_PRECISIONS = 300
_MOST_DRAWINGS_IN = 10
_OUTLYING = 4.0  # mean absolute residuals


@dataclass(frozen=True, eq=False)
class Additive(Addend):
    """The sum of coefficient * function."""

    functions: Functions
    coefficients: Array

    def values(self, grid: Grid, table: Table) -> Array:
        return self.coefficients @ self.functions.at(grid, table)

    def contributions(self, grid: Grid, table: Table) -> Iterator[tuple[str, Array]]:
        values, columns = self.functions.at(grid, table), self.functions.columns
        for j in np.unique(columns).tolist():
            yield from grid.credited(j, self.coefficients[columns == j] @ values[columns == j])

    def check(self, grid: Grid) -> None:
        self.functions.check(grid)
        checks.floats(self.coefficients, self.functions.kinds.size)


class Design:
    """A lesson's functions with a constant last, and each fold's products of them, for any outcome."""

    def __init__(self, functions: Functions, lesson: Lesson) -> None:
        self.functions, self._lesson, size = functions, lesson, len(functions.kinds) + 1
        self._blocks, self._products = (
            list[tuple[int, Array, Array]](),
            np.zeros((lesson.n_folds, size, size)),
        )
        for block in blocks(lesson.table.n_rows, _ROWS_OF_A_BLOCK):
            values = functions.at(lesson.grid, lesson.table.rows(block)).T.astype(np.float32)
            for fold in range(lesson.n_folds):
                own = np.flatnonzero(lesson.folds[block] == fold)
                design = np.column_stack([values[own], np.ones(len(own), np.float32)])
                rooted = design * np.sqrt(lesson.weights[block][own, None])
                self._products[fold] += rooted.T @ rooted
                self._blocks.append((fold, block.start + own, design))

    def residuals(self, outcomes: Array) -> Array:
        """Held out, of rows x outcomes, under a rough prior."""
        return outcomes - self._held_out(self._solved(self._moments(outcomes), self._rough))

    def learnt(self, z: Array) -> tuple[Learnt, Array]:
        """The part, and folds x rows of what each fold's model says. Outliers are first drawn in.

        This sets `precision`, that of the coefficients over the noise's.
        """
        limit = np.inf
        for _ in range(_MOST_DRAWINGS_IN):
            rough = self.residuals(z[:, None])[:, 0]
            limit, before = _OUTLYING * self._lesson.mean(np.abs(rough)), limit
            z = z - rough + rough.clip(-limit, limit)
            if limit >= 0.9 * before:
                break
        moments = self._moments(z[:, None])
        precisions = self._precisions(moments.sum(axis=0)[:, 0], z)
        self.precision = self._products.sum(axis=0) + np.diag(precisions)
        whole = np.linalg.solve(self.precision, moments.sum(axis=0)[:, 0])
        solved, by_fold = self._solved(moments, precisions)[:, :, 0], np.empty((len(moments), len(z)))
        for _, rows, design in self._blocks:
            by_fold[:, rows] = solved @ design.T
        part = Additive(self.functions, whole[:-1].copy())
        return Learnt(part, float(whole[-1]), *self._lesson.held_out(by_fold)), by_fold

    @property
    def _rough(self) -> Array:
        return np.append(np.array([2.0, 10.0, 10.0])[self.functions.kinds], 1e-9)

    def _precisions(self, moments: Array, z: Array) -> Array:
        """Over the noise's, by MacKay's fixed point: for each kind of function, and with rows enough, for
        each kind in each column, drawn toward the kind's by one coefficient's worth."""
        weights, kinds, precisions = self._lesson.weights, self.functions.kinds, self._rough
        products, squares = self._products.sum(axis=0), weights @ z**2
        groups = np.unique(3 * self.functions.columns + kinds, return_inverse=True)[1]
        for _ in range(_ROUNDS if len(kinds) else 0):
            covariance = np.linalg.inv(products + np.diag(precisions))
            means = covariance @ moments
            used = (1 - precisions * covariance.diagonal())[:-1].clip(0)
            error = (
                max(squares - 2 * means @ moments + means @ products @ means, 0) + 1e-12 * squares + 1e-200
            )
            sizes = means[:-1] ** 2 * max(weights.sum() - used.sum() - 1, 1) / error
            variances = ((np.bincount(kinds, sizes) + 0.02) / (np.bincount(kinds, used) + 0.5))[kinds]
            if weights.sum() >= _ROWS_FOR_OWN_PRECISIONS:
                variances = (np.bincount(groups, sizes)[groups] + 0.3 * variances) / (
                    np.bincount(groups, used)[groups] + 0.3
                )
            precisions[:-1] = (1 / variances).clip(1e-7 * weights.sum())
        return precisions

    def _moments(self, outcomes: Array) -> Array:
        moments = np.zeros((*self._products.shape[:2], outcomes.shape[1]))
        for fold, rows, design in self._blocks:
            moments[fold] += design.T @ (self._lesson.weights[rows, None] * outcomes[rows])
        return moments

    def _solved(self, moments: Array, precisions: Array) -> Array:
        whole, total = self._products.sum(axis=0) + np.diag(precisions), moments.sum(axis=0)
        pairs = zip(self._products, moments, strict=True)
        return np.array([cho_solve(cho_factor(whole - own), total - theirs) for own, theirs in pairs])

    def _held_out(self, solved: Array) -> Array:
        values = np.empty((self._lesson.table.n_rows, solved.shape[2]))
        for fold, rows, design in self._blocks:
            values[rows] = design @ solved[fold]
        return values
