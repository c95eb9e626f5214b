"""How outcomes spread about their location: counts of held-out residuals, in bins, within partitions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import in_threads
from minrisk.models.boosting.growth import Grower, Shape
from minrisk.models.quantities.parts.part import Lesson
from minrisk.statistics import checks
from minrisk.statistics.labels import Labels
from minrisk.terms.binned.grid import even_edges
from minrisk.terms.binned.trees import Trees, shaping_rows

N_BINS = 96  # between the two atoms
_PARTITIONS, _MOST_CELLS, _MOST_SHAPING_ROWS = 36, 128, 12_000
_PRIOR_ROWS, _PRIOR_DOF, _ROWS_OF_ALL_IN_A_CELL = 15.0, 5.0, 2.0
_KNOTS, _ROWS_OF_NO_BEND = np.array([0, 0.05, 0.15, 0.35, 0.65, 0.85, 0.95, 1]), 300.0
_BLUR = 0.08  # mean residuals
_STRAY, _ROWS_TO_TELL_A_STRAY = 5.0, 20
_LEVELS = np.array([0.1, 0.35, 0.65, 0.9])


@dataclass(frozen=True, eq=False)
class Spread:
    """`counts` is cells x (the lower atom, the bins between `edges`, the upper atom).

    The `trees` cut the signals, coded by `cuts`, and then the grid's columns. A row's masses are `trust`
    times its cells' mean shares, and otherwise those of all rows, which start from Student's t of `width`.
    Pooled cells are blunter than any row, so the bins' cumulative shares are then bent: the `_KNOTS` become
    the shares of held-out rows that `reached` no further.
    """

    cuts: tuple[Array, ...]
    trees: Trees
    edges: Array
    width: float
    trust: float
    counts: Array
    reached: Array

    @classmethod
    def learnt(cls, lesson: Lesson, signals: Array, residuals: Array, sides: Array) -> Spread:
        """From held-out signals x rows, residuals, and the atom that each row is at."""
        weights, inner = lesson.weights, residuals[sides == 0] if (sides == 0).any() else residuals
        centre, n_units = float(np.median(inner)), lesson.units.max() + 1
        sizes = np.abs(inner - centre) + 1e-12
        if len(sizes) >= _ROWS_TO_TELL_A_STRAY:  # one mistyped outcome would otherwise set every row's mean
            sizes = sizes.clip(max=_STRAY * np.partition(sizes, -2)[-2])
        reach = max(2 * sizes.max(), 40 * sizes.mean())
        fine = max(float(np.quantile(sizes, 0.25)), reach * 1e-4)
        edges = centre + fine * np.sinh(np.linspace(-1, 1, N_BINS + 1) * np.arcsinh(reach / fine))
        width = float(sizes.mean()) * (1.1 + 14 / n_units)
        # Among equal rows, a mean without the row itself falls as its outcome rises. Noise hides that clue.
        blur = (
            _BLUR * np.array([sizes.mean(), sizes.mean(), np.abs(sides - signals[-1]).mean()])[: len(signals)]
        )
        signals = signals + blur[:, None] * np.random.default_rng(lesson.seed).normal(size=signals.shape)
        cuts = tuple(even_edges(own, weights, 64) for own in signals)
        plan = cls(cuts, None, edges, width, 1.0, np.zeros(0), _KNOTS)  # type: ignore[arg-type]
        codes, bins = plan._coded(signals, lesson.grid.codes(lesson.table)), plan._bins(residuals, sides)
        is_shaping = shaping_rows(lesson.seed + 1, _PARTITIONS, Labels(bins, weights, 1, units=lesson.units))
        below = bins[:, None] <= np.quantile(bins, _LEVELS, method="lower")
        shares = np.average(below, 0, weights)
        targets = (below - shares) / np.sqrt(shares * (1 - shares) + 0.01)
        trees = _partitions(lesson, codes, len(cuts), targets, is_shaping)
        cells = trees.cells(codes) + trees.starts[:-1, None]
        plan = replace(plan, trees=trees, trust=_trust(cells, targets, weights, is_shaping))
        plan = replace(plan, counts=plan._counted(cells, bins, weights))
        return replace(plan, reached=plan._reached(lesson, cells, bins, is_shaping))

    @property
    def centre(self) -> float:
        """The median residual of the plan's rows."""
        return float(self.edges[N_BINS // 2])

    @property
    def variance(self) -> float:
        """About that of the residuals, were they without outliers."""
        return 1.3 * self.width**2

    def counted(self, signals: Array, codes: Array, residuals: Array, sides: Array, weights: Array) -> Array:
        """The `counts` of other rows, which have columns x rows of the grid's codes."""
        cells = self.trees.cells(self._coded(signals, codes)) + self.trees.starts[:-1, None]
        return self._counted(cells, self._bins(residuals, sides), weights)

    def masses(self, signals: Array, codes: Array, unplanned: Array) -> Array:
        """Rows x (atom, bins, atom), which add up to 1 in each row."""
        unplanned = np.vstack([np.zeros(signals.shape, bool), unplanned])
        masses = np.zeros((signals.shape[1], N_BINS + 2))
        _add_shares(self.trees.stops(self._coded(signals, codes), unplanned), self._shares, masses)
        _bend(masses, _KNOTS, self.reached)
        return masses

    def check(self, n_signals: int, n_columns: int) -> None:
        """Raise ValueError unless every array is one that scoring can use."""
        checks.require(len(self.cuts) == n_signals and self.width > 0 and 0 <= self.trust <= 1, "spread")
        for values, size in ((self.edges, N_BINS + 1), *((own, min(own.size, 254)) for own in self.cuts)):
            checks.floats(values, size)
        checks.counts(self.reached, len(_KNOTS), most=1)
        checks.rising(self.reached)
        checks.rising(self.edges)
        self.trees.check(n_signals + n_columns)
        checks.counts(self.counts, self.trees.starts[-1], N_BINS + 2)

    @cached_property
    def _shares(self) -> Array:
        """Nodes x masses, over the number of trees."""
        counts = self.trees.node_totals(self.counts)
        prior = np.diff(stdtr(_PRIOR_DOF, (self.edges - self.centre) / self.width))
        inner = (counts[0, 1:-1].sum() + 0.1) / (counts[0].sum() + 0.1)
        overall = counts[0] + _PRIOR_ROWS * np.append(0, np.append(inner * prior, 0))
        overall[[0, -1]] *= 1 + _PRIOR_ROWS / (counts[0].sum() + 0.1)
        overall /= overall.sum()
        own = counts + _ROWS_OF_ALL_IN_A_CELL * overall
        trust = self.trust * counts[0].sum() / (counts[0].sum() + _PRIOR_ROWS)
        return (trust * own / own.sum(axis=1, keepdims=True) + (1 - trust) * overall) / len(self.trees.roots)

    def _reached(self, lesson: Lesson, cells: Array, bins: Array, is_shaping: Array) -> Array:
        """Each row is ranked by the other folds' counts, in the partitions that it did not shape."""
        is_inner, below = (bins > 0) & (bins <= N_BINS), _ROWS_OF_NO_BEND * _KNOTS
        for fold in range(lesson.n_folds):
            own = lesson.folds == fold
            counts = (self.counts - self._counted(cells[:, own], bins[own], lesson.weights[own])).clip(0)
            sums = replace(self, counts=counts)._shares[self.trees.is_leaf, :-1].cumsum(axis=1)
            rows = np.flatnonzero(own & is_inner)
            none, less, upto, every = (
                (sums[cells[:, rows], end] * ~is_shaping[:, rows]).sum(axis=0)
                for end in (0, bins[rows] - 1, bins[rows], N_BINS)
            )
            within = (none + _KNOTS[:, None] * (every - none) - less) / np.maximum(upto - less, 1e-300)
            below = below + within.clip(0, 1) @ lesson.weights[rows]
        return below / below[-1]

    def _coded(self, signals: Array, codes: Array) -> Array:
        coded = [1 + np.searchsorted(cuts, own) for cuts, own in zip(self.cuts, signals, strict=True)]
        return np.vstack([np.array(coded, np.uint8), codes])

    def _bins(self, residuals: Array, sides: Array) -> Array:
        inner = np.searchsorted(self.edges, residuals).clip(1, N_BINS)
        return np.where(sides == 0, inner, (sides > 0) * (N_BINS + 1))

    def _counted(self, cells: Array, bins: Array, weights: Array) -> Array:
        places, size = (cells * (N_BINS + 2) + bins).ravel(), self.trees.starts[-1] * (N_BINS + 2)
        return np.bincount(places, np.tile(weights, len(cells)), size).reshape(-1, N_BINS + 2)


def _partitions(lesson: Lesson, codes: Array, n_signals: int, targets: Array, is_shaping: Array) -> Trees:
    """Cut where rows differ most in how often they fall below four quantiles. Signals always compete."""
    by_row, weights = np.ascontiguousarray(codes.T), lesson.weights[:, None]
    slopes = np.hstack([weights * targets, np.tile(weights, len(_LEVELS))])
    n_rows = min(len(targets) / 2, _MOST_SHAPING_ROWS)
    least = max(15.0, 0.7 * n_rows**0.5) * len(targets) / (lesson.units.max() + 1) * weights.mean()
    shape = Shape(int(np.clip(n_rows * weights.mean() / least, 2, _MOST_CELLS)), 1.0, least * len(_LEVELS))

    def tree(number: int) -> tuple[Array, Array, Array]:
        random = np.random.default_rng([lesson.seed, number])
        rows = np.sort(random.permutation(np.flatnonzero(is_shaping[number]))[: int(n_rows)])
        others = n_signals + random.permutation(len(codes) - n_signals)[: 1 + min(len(codes) // 3, 15)]
        grower = Grower(
            by_row, n_signals + len(lesson.grid.numeric), len(_LEVELS), shape, np.zeros(len(codes))
        )
        return grower.grown(slopes, rows, np.append(np.arange(n_signals), np.sort(others)))[:3]

    return Trees.joined(list(in_threads(tree, range(_PARTITIONS), lesson.n_jobs)))


def _trust(cells: Array, targets: Array, weights: Array, is_shaping: Array) -> float:
    """The slope of rows' targets on their cells' other rows', in partitions that they did not shape."""
    sizes = np.bincount(cells.ravel(), np.tile(weights, len(cells)))
    judging = cells.T[~is_shaping.T].reshape(len(weights), -1)
    others = 1 / (sizes[judging] - weights[:, None] + _ROWS_OF_ALL_IN_A_CELL)
    together = alone = 5.0
    for target in targets.T:
        sums = np.bincount(cells.ravel(), np.tile(weights * target, len(cells)))
        said = ((sums[judging] - (weights * target)[:, None]) * others).mean(axis=1)
        together, alone = together + weights @ (said * target), alone + weights @ said**2
    return float(np.clip(1.1 * together / alone, 0, 1))


@kernel
def _add_shares(stops: Array, shares: Array, masses: Array) -> None:
    for i in range(stops.shape[1]):
        for t in range(len(stops)):
            own = shares[stops[t, i]]
            for k in range(len(own)):
                masses[i, k] += own[k]


@kernel
def _bend(masses: Array, knots: Array, reached: Array) -> None:
    for i in range(len(masses)):
        total, below, bent, j = 1e-300, 0.0, 0.0, 0
        for k in range(1, masses.shape[1] - 1):
            total += masses[i, k]
        for k in range(1, masses.shape[1] - 1):
            below += masses[i, k] / total
            while j < len(knots) - 2 and below > knots[j + 1]:
                j += 1
            upto = reached[j] + (reached[j + 1] - reached[j]) * (below - knots[j]) / (knots[j + 1] - knots[j])
            masses[i, k], bent = total * max(upto - bent, 0.0), upto
