"""The predictive distribution of a quantity in each of some rows."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from minrisk.compute.jit import Array, kernel

# Expectations are sums over these quantiles, which crowd into the tails.
_BOUNDS = (1 - np.cos(np.linspace(0, np.pi, 401))) / 2
LEVELS, SHARES = (_BOUNDS[:-1] + _BOUNDS[1:]) / 2, np.diff(_BOUNDS)


class Distribution(Protocol):
    """What a decision needs of any model of a quantity."""

    def mean(self) -> Array:
        """One for each row."""
        ...

    def quantiles(self, levels: Array) -> Array:
        """Rows x levels, from (rows or 1) x levels between 0 and 1."""
        ...

    def cdf(self, values: Array) -> Array:
        """P(outcome <= value), from a value for each row."""
        ...

    def points(self) -> tuple[Array, Array]:
        """Rows x outcomes, and the share of the probability that each of those columns stands for."""
        ...


@dataclass(frozen=True, eq=False)
class Histograms:
    """Rows x bins of `masses`, each even between rows x (bins + 1) `edges`. A bin of no width is an atom.

    A `whole` outcome is that value, rounded.
    """

    edges: Array
    masses: Array
    whole: bool

    @classmethod
    def ordered(cls, edges: Array, masses: Array, whole: bool) -> Histograms:
        """From an atom, a gap, the bins, a gap and an atom, where the bins may reach past an atom."""
        if (edges[:, 1] <= edges[:, 2]).all() and (edges[:, -3] <= edges[:, -2]).all():
            return cls(edges, masses, whole)
        bins, rising = cls(edges[:, 2:-2], masses[:, 2:-2], False), np.sort(edges, axis=1)
        below = np.column_stack([bins.cdf(values) for values in rising.T])
        for end in (0, -1):
            below += masses[:, [end]] * (
                np.arange(edges.shape[1]) > (rising < edges[:, [end]]).sum(1)[:, None]
            )
        below[:, 0] = 0
        return cls(rising, np.diff(below).clip(0), whole)

    def mean(self) -> Array:
        """One for each row."""
        if self.whole:
            values, shares = self.points()
            return (values * shares).sum(axis=1)
        return (self.masses * (self.edges[:, :-1] + self.edges[:, 1:])).sum(axis=1) / 2

    def quantiles(self, levels: Array) -> Array:
        """Rows x levels, from (rows or 1) x levels between 0 and 1."""
        values = np.empty((len(self.masses), levels.shape[1]))
        _quantiles(self.edges, self.masses, np.array(levels, float, order="C"), values)
        return np.round(values) + 0.0 if self.whole else values

    def cdf(self, values: Array) -> Array:
        """P(outcome <= value), from a value for each row."""
        values = (np.floor(values) + 0.5 if self.whole else values)[:, None]
        lows, highs = self.edges[:, :-1], self.edges[:, 1:]
        within = (values.clip(lows, highs) - lows) / np.maximum(highs - lows, 1e-300)
        return (self.masses * np.where(values >= highs, 1, within)).sum(axis=1).clip(0, 1)

    def points(self) -> tuple[Array, Array]:
        """Rows x outcomes, and the share of the probability that each of those columns stands for."""
        return self.quantiles(LEVELS[None]), SHARES


@kernel
def _quantiles(edges: Array, masses: Array, levels: Array, values: Array) -> None:
    for i in range(len(masses)):
        own, k, below = levels[min(i, len(levels) - 1)], 0, 0.0
        for j in range(len(own)):
            if own[j] < below:
                k, below = 0, 0.0
            while k < masses.shape[1] - 1 and (below + masses[i, k] < own[j] or masses[i, k] == 0):
                k, below = k + 1, below + masses[i, k]
            share = min((own[j] - below) / max(masses[i, k], 1e-300), 1.0)
            values[i, j] = min(edges[i, k] + share * (edges[i, k + 1] - edges[i, k]), edges[i, k + 1])
