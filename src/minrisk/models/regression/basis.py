"""Legendre polynomials on the range of the data: a basis that stays well conditioned wherever x lies."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from minrisk.compute.jit import Array


@dataclass(frozen=True)
class Basis:
    """P_0 to P_degree of t, where t runs from -1 at `low` to 1 at `high`."""

    low: float
    high: float
    degree: int

    def at(self, x: Array) -> Array:
        """Rows x (degree + 1) values."""
        return legendre.legvander(self._t(x), self.degree)

    def in_terms_of(self, narrower: Basis) -> Array:
        """T with self.at(x) = narrower.at(x) T on the narrower range, by Gauss-Legendre projection."""
        nodes, weights = legendre.leggauss(self.degree + 1)
        start, end = self._t(np.array([narrower.low, narrower.high]))
        values = legendre.legvander(start + (nodes + 1) / 2 * (end - start), self.degree)
        norms = np.arange(self.degree + 1)[:, None] + 0.5
        return np.triu(norms * (legendre.legvander(nodes, self.degree).T * weights) @ values)

    def to_powers(self) -> Array:
        """An upper triangle whose column k holds P_k's coefficients in rising powers of x.

        It follows k P_k = (2k - 1) t P_(k-1) - (k - 1) P_(k-2). Entries may overflow.
        """
        columns = np.zeros((self.degree + 1, self.degree + 1))
        columns[0, 0] = 1
        with np.errstate(over="ignore", invalid="ignore"):
            for k in range(1, self.degree + 1):
                times_t = (
                    np.roll(columns[:, k - 1], 1) - self._middle * columns[:, k - 1]
                ) / self._half_width
                columns[:, k] = ((2 * k - 1) * times_t - (k - 1) * columns[:, k - 2]) / k
        return np.triu(columns)

    def _t(self, x: Array) -> Array:
        return (x - self._middle) / self._half_width

    @property
    def _middle(self) -> float:
        return (self.low + self.high) / 2

    @property
    def _half_width(self) -> float:
        return (self.high - self.low) / 2 or 1.0
