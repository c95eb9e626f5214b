"""Multivariate Gaussian and t densities as formulas, with missing values integrated out.

With P the precision matrix and M the missing columns, the distance over the other columns is that of the row
whose gaps are filled with their conditional means, and the log determinant gains log det P[M, M].
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import note
from minrisk.terms.formula.functions import standardised
from minrisk.terms.formula.language import (
    Formula,
    Value,
    call,
    choice,
    constants,
    dot,
    kept,
    looked_up,
    squared_distance,
    total,
    vector,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.joint.projections import FARTHEST

if TYPE_CHECKING:
    from minrisk.terms.joint.multivariate import MultivariateTerm

# Bounds classes x gaps^3, with which the formula's length grows.
_MOST_WORK = 60_000


def marginal_formulas(term: MultivariateTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """A row with more gaps than the formula has room for is a fault."""
    numbers = [row.number(term.columns[j]) for j in term.varying]
    if not numbers:
        return
    most = min(len(numbers), int((_MOST_WORK / len(term.ellipsoids.means)) ** (1 / 3)))
    gaps = _Gaps(numbers, most)
    if most < len(numbers):
        row.faults.append(gaps.count > most)
        note(
            f"The query can integrate out {most} missing values in a row, of {len(numbers)} numeric columns. "
            "A row with more gets NULL: decide those in Python."
        )
    z = [
        kept(standardised(x, o, 1 / u, FARTHEST))
        for x, o, u in zip(numbers, term.origin, term.unit, strict=True)
    ]
    marginals = [_Marginal(whitening, gaps) for whitening in term.whitening]
    logs = _linear(term, z, marginals[0]) if term.is_linear else _quadratic(term, z, marginals, gaps.count)
    yield [kept(log * weights[0]) for log in logs]


class _Gaps:
    """`ranks[j]` is 0 if column j has a value, and a + 1 if it is the a-th gap, which lies at `places[a]`."""

    def __init__(self, numbers: list[Formula], most: int) -> None:
        flags = [kept(choice((number.is_missing(), 1), otherwise=0)) for number in numbers]
        self.count = kept(total(flags))
        self.ranks = [kept(flag * total(flags[: j + 1])) for j, flag in enumerate(flags)]
        self.places = [self.picked(a, range(len(flags)), 0) for a in range(most)]

    def picked(self, a: int, by_column: Sequence[Value], otherwise: Value) -> Formula:
        """The value for the column of the a-th gap."""
        branches = [(rank.equals(a + 1), value) for rank, value in zip(self.ranks, by_column, strict=True)]
        return kept(choice((self.count < a + 1, otherwise), *branches[a:], otherwise=otherwise))


class _Marginal:
    """P[M, M] after elimination, as the lower triangle `reduced`. Past the last gap it is the identity."""

    def __init__(self, whitening: Array, gaps: _Gaps) -> None:
        self.whitening, self.precision, self.gaps = whitening, whitening @ whitening.T, gaps
        self.reduced: list[list[Formula]] = []
        entries = constants(self.precision.ravel())
        for a, place in enumerate(gaps.places):
            self.reduced.append([])
            for b in range(a + 1):
                entry = self._eliminated(
                    looked_up(place * len(whitening) + gaps.places[b], entries), self.reduced[a], b
                )
                self.reduced[a].append(kept(choice((gaps.count > a, entry), otherwise=float(a == b))))
        self.log_determinant = kept(total(call("ln", own[-1]) for own in self.reduced))

    def filled(self, values: Sequence[Value]) -> Formula:
        """The point, with its gaps at their conditional means under a mean of 0."""
        ranks = self.gaps.ranks
        known = [kept(choice((r > 0, 0.0), otherwise=value)) for r, value in zip(ranks, values, strict=True)]
        point = vector(known)
        pulls = [
            kept(choice((r > 0, dot(point, -p)), otherwise=0.0))
            for r, p in zip(ranks, self.precision, strict=True)
        ]
        forward: list[Formula] = []
        for a in range(len(self.reduced)):
            forward.append(kept(self._eliminated(self.gaps.picked(a, pulls, 0.0), forward, a)))
        means: dict[int, Formula] = {}
        for a in reversed(range(len(forward))):
            later = total(self.reduced[b][a] * mean for b, mean in means.items())
            means[a] = kept((forward[a] - later) / self.reduced[a][a])
        return vector(
            choice(
                (rank.equals(0), value),
                *((rank.equals(a + 1), means[a]) for a in means if a <= j),
                otherwise=0.0,
            )
            for j, (rank, value) in enumerate(zip(ranks, known, strict=True))
        )

    def distance(self, values: Sequence[Value]) -> Formula:
        """The squared distance from 0 over the columns that have values."""
        return squared_distance(self.filled(values), self.whitening.T, np.zeros(len(values)))

    def _eliminated(self, entry: Formula, before: list[Formula], b: int) -> Formula:
        return entry - total(before[s] * self.reduced[b][s] / self.reduced[s][s] for s in range(b))


def _linear(term: MultivariateTerm, z: list[Formula], marginal: _Marginal) -> Iterator[Formula]:
    point = marginal.filled(z)
    for mean in term.ellipsoids.means:
        yield dot(point, marginal.precision @ mean) - marginal.distance(mean.tolist()) * 0.5


def _quadratic(
    term: MultivariateTerm, z: list[Formula], marginals: list[_Marginal], n_gaps: Formula
) -> Iterator[Formula]:
    means, _, stretch, dof = term.ellipsoids
    for k, mean in enumerate(means):
        own = k % len(marginals)
        distance = marginals[own].distance([value - centre for value, centre in zip(z, mean, strict=True)])
        log_volume = marginals[own].log_determinant * 0.5 + term.log_volumes[own]
        if dof is None:
            yield distance * -0.5 - log_volume
        else:
            tail = call("ln", distance / (dof[k] * stretch[k]) + 1.0) * ((n_gaps - (dof[k] + len(z))) * 0.5)
            yield looked_up(n_gaps, term.normalisers[k, ::-1]) - log_volume + tail
