"""Penalised least squares, min |y - Xw|^2 + penalty |Bw|^2, for many penalties at once.

The prior is Bw ~ N(0, I / alpha), and the penalty is alpha / beta. Both solvers take the triangle of [X y].
"""

from typing import Protocol

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.regression.triangle import upper_root


class Ridge(Protocol):
    """With A = X'X + penalty B'B. Results have one leading entry per penalty."""

    def misfit(self, penalties: Array) -> tuple[Array, Array]:
        """The minimum itself, and the price of the freedom to reach it: log det A - log det (penalty B'B)."""

    def solutions(self, penalties: Array) -> Array:
        """The w that reach the minimum."""

    def inverse_root(self, penalties: Array, shares: Array) -> Array:
        """A matrix L with L L' = sum of share * inverse(A)."""


class DiagonalRidge:
    """B = diag(scales). One SVD serves every penalty, 0 included. A column of scale 0 has no effect."""

    def __init__(self, root: Array, scales: Array) -> None:
        per_scale = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
        left, singular, right = np.linalg.svd(root[:-1, :-1] * per_scale)
        self.determined = singular > singular.max(initial=0) * 1e-14
        self.singular = singular * self.determined
        self.directions = right.T * per_scale[:, None]
        self.target = left.T @ root[:-1, -1]
        self.residual = root[-1, -1] ** 2

    def misfit(self, penalties: Array) -> tuple[Array, Array]:
        signal = self.singular**2 / penalties[:, None]
        return self.residual + (self.target**2 / (1 + signal)).sum(axis=1), np.log1p(signal).sum(axis=1)

    def solutions(self, penalties: Array) -> Array:
        gain = self.singular / np.where(self.determined, self.singular**2 + penalties[:, None], 1)
        return (gain * self.target) @ self.directions.T

    def inverse_root(self, penalties: Array, shares: Array) -> Array:
        return self.directions * np.sqrt(shares @ (1 / (self.singular**2 + penalties[:, None])))


class TriangularRidge:
    """B is any upper triangle, such as a change to raw powers, whose range of sizes would defeat an SVD."""

    def __init__(self, root: Array, prior_root: Array) -> None:
        self.root, self.prior_root = root, np.pad(prior_root, ((0, 0), (0, 1)))

    def misfit(self, penalties: Array) -> tuple[Array, Array]:
        pivots = np.abs(np.diagonal(self._factors(penalties), axis1=1, axis2=2))
        prior_pivots = np.sqrt(penalties)[:, None] * np.abs(np.diag(self.prior_root))
        return pivots[:, -1] ** 2, 2 * np.log(pivots[:, :-1] / prior_pivots).sum(axis=1)

    def solutions(self, penalties: Array) -> Array:
        factors = self._factors(penalties)
        return np.linalg.solve(factors[:, :-1, :-1], factors[:, :-1, -1:])[..., 0]

    def inverse_root(self, penalties: Array, shares: Array) -> Array:
        roots = np.linalg.inv(self._factors(penalties)[:, :-1, :-1]) * np.sqrt(shares)[:, None, None]
        return upper_root(np.hstack(list(roots)).T).T

    def _factors(self, penalties: Array) -> Array:
        stacks = np.array([np.vstack([np.sqrt(each) * self.prior_root, self.root]) for each in penalties])
        # Householder QR keeps the digits of small rows only if the large ones come first.
        order = np.argsort(-np.abs(stacks[:, :, :-1]).max(axis=2), axis=1)
        return np.array([upper_root(stack[rows]) for stack, rows in zip(stacks, order, strict=True)])
