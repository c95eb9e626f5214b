"""What values an outcome can take, and the scale on which its errors are most alike."""

from dataclasses import dataclass, replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError

_LARGEST = 1e150  # leaves room for squares
_FEWEST_AT_AN_ATOM, _FEWEST_AT_A_BOUND, _SHARE_AT_A_BOUND = 5, 10, 0.01
_GOLDEN = 0.6180339887498949


@dataclass(frozen=True)
class Scale:
    """z = u^power, or log(u) at power 0, where u = (outcome - origin) / unit.

    Outcomes lie from `low` to `high`, where None is no bound. The lower and upper `atoms` are values
    at the ends with a mass of their own. A `whole` outcome is a continuous one, rounded.
    No z above `farthest` is read back.
    """

    origin: float
    unit: float
    power: float
    low: float | None
    high: float | None
    atoms: tuple[float | None, float | None]
    whole: bool
    farthest: float = _LARGEST

    @classmethod
    def candidates(cls, values: Array, extremes: Array) -> list[Scale]:
        """The plain scale, and for outcomes that are bounded below, the roots and the logarithm.

        `values` are a sample, and `extremes` other outcomes that the scale must allow.
        """
        values = np.append(values, extremes[~np.isin(extremes, values)])
        if np.abs(values).max() > _LARGEST:
            raise InputError("The outcomes are too large to add up. Give them in larger units.")
        distinct, counts = np.unique(values, return_counts=True)
        whole = bool((distinct % 1 == 0).all() and np.abs(distinct).max() < 1e12)
        # At an atom, outcomes pile up: it has more rows than the values next to it. An end that many rows
        # reach and none passes is a bound even without that.
        fewest = max(_FEWEST_AT_AN_ATOM, _SHARE_AT_A_BOUND * len(values))
        piled = [bool(own[0] >= max(fewest, own[1:4].max(initial=0))) for own in (counts, counts[::-1])]
        is_bound = counts[[0, -1]] >= max(_FEWEST_AT_A_BOUND, fewest)
        atoms = piled[0] or bool(distinct[0] == 0 and counts[0] > 1), piled[1] and len(distinct) > 1
        low = float(distinct[0]) if atoms[0] or is_bound[0] else 0.0 if distinct[0] >= 0 else None
        high = (
            float(distinct[-1])
            if atoms[1] or (is_bound[1] and len(distinct) > 1)
            else _ceiling(values, whole)
        )
        ends = low if atoms[0] else None, high if atoms[1] else None
        unit = float(np.abs(values - values.mean()).mean()) or max(abs(float(distinct[0])) * 1e-9, 1e-100)
        plain = cls(float(np.median(values)), unit, 1.0, low, high, ends, whole)
        if low is None or len(distinct) < 3:
            return [plain]
        above = values[values > low] - low
        origin = low - (1.0 if whole else float(np.quantile(above, 0.02)) / 2 if distinct[0] == low else 0.0)
        bent = [
            replace(plain, origin=origin, unit=float(np.median(above)), power=p) for p in (0.5, 0.25, 0.0)
        ]
        return [plain, *(replace(s, farthest=float(s.forward(4 * distinct[-1:] - 3 * low)[0])) for s in bent)]

    def forward(self, values: Array) -> Array:
        """The z of outcomes."""
        u = (values - self.origin) / self.unit
        if self.power == 1:
            return u
        return np.maximum(u, 0) ** self.power if self.power else np.log(np.maximum(u, 1e-30))

    def backward(self, z: Array) -> Array:
        """The outcomes at z, whether or not they are within the bounds."""
        if self.power != 1:
            z = np.minimum(z, self.farthest)
            z = np.maximum(z, 0) ** (1 / self.power) if self.power else np.exp(z)
        return self.origin + self.unit * z

    def log_slopes(self, values: Array) -> Array:
        """log dz/d(outcome), which makes likelihoods on different scales comparable."""
        bend = 0.0 if self.power == 1 else (self.power - 1) * np.log((values - self.origin) / self.unit)
        return np.log((self.power or 1) / self.unit) + bend + 0 * values

    def sides(self, values: Array) -> Array:
        """-1 for an outcome at the lower atom, 1 at the upper, and otherwise 0."""
        return (values == self.atoms[1]).astype(float) - (values == self.atoms[0])

    def edges(self, z: Array) -> Array:
        """The outcomes at rows x rising z, kept off the atoms, with each atom twice at its own end."""
        (low, high), gap = self.bounds, 0.5001 if self.whole else 0.0
        inner = self.backward(z).clip(
            low + gap * (low == self.atoms[0]), high - gap * (high == self.atoms[1])
        )
        inner = inner.clip(low, high)
        first, last = (
            end if atom is None else np.full(len(z), atom)
            for atom, end in zip(self.atoms, inner.T[[0, -1]], strict=True)
        )
        return np.column_stack([first, first, inner, last, last])

    def typical(self, z: Array, leaning: Array) -> Array:
        """The outcome at z, moved toward the lower or upper atom by a leaning from -1 to 1."""
        inner = self.backward(z).clip(*self.bounds)
        for atom, share in zip(self.atoms, (-leaning, leaning), strict=True):
            inner = inner if atom is None else inner + share.clip(0, 1) * (atom - inner)
        return inner

    def widened(self, extremes: Array) -> Scale:
        """Allowing these outcomes too."""
        least, most = float(extremes.min()), float(extremes.max())
        farthest = max(self.farthest, float(self.forward(extremes).max()))
        whole = bool((extremes % 1 == 0).all())
        return self.joined(replace(self, low=least, high=most, whole=whole, farthest=farthest))

    def joined(self, other: Scale) -> Scale:
        """Allowing the outcomes of both, which differ only in those."""
        low = None if self.low is None else min(self.low, other.bounds[0])
        high = None if self.high is None else max(self.high, other.bounds[1])
        whole, farthest = self.whole and other.whole, max(self.farthest, other.farthest)
        return replace(self, low=low, high=high, whole=whole, farthest=farthest)

    def smoothed(self, values: Array, positions: Array) -> Array:
        """Whole outcomes spread evenly over the numbers that round to them, by their rows' positions."""
        return values + (positions * _GOLDEN + 0.25) % 1 - 0.5 if self.whole else values

    @property
    def bounds(self) -> tuple[float, float]:
        """With infinity for none."""
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high


def _ceiling(values: Array, whole: bool) -> float | None:
    """Shares and percentages show themselves by crowding under 1 or 100."""
    for top in (100.0,) if whole else (1.0, 100.0):
        near = np.count_nonzero(values > 0.95 * top)
        if values.min() >= 0 and values.max() <= top and near >= max(_FEWEST_AT_AN_ATOM, len(values) / 200):
            return top
    return None
