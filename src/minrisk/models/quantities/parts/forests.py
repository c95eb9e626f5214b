"""The parts that are sums of trees: boosted ones, and random partitions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.models.boosting.growth import Grower, Grown, Shape
from minrisk.models.plans.default.tree_growth import Growth, grown
from minrisk.models.quantities.parts.part import Addend, Learnt, Lesson
from minrisk.statistics import checks
from minrisk.statistics.keyed_counts import numbered
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.trees import Trees, shaping_rows

_RATE, _ROWS, _COLUMNS, _OUTLYING = 0.12, 0.6, 0.5, 3.0
_TREES_OF_A_ROUND, _MOST_ROUNDS, _LEAST_GAIN = 12, 30, 1e-3
_PARTITIONS, _MOST_CELLS, _MOST_SHAPING_ROWS = 48, 4096, 16_000


@dataclass(frozen=True, eq=False)
class TreeSum(Addend):
    """The sum over trees of the step where a row stops. A node's is the mean of its rows', and a root's 0."""

    trees: Trees
    steps: Array

    @classmethod
    def centred(cls, trees: Trees, steps: Array, sizes: Array) -> tuple[TreeSum, float]:
        """From each leaf's step and weight, with the constant that is taken out."""
        by_node, taken_out = trees.centred(steps[:, None], sizes + 1e-9)
        return cls(trees, by_node.ravel()), taken_out[0]

    def values(self, grid: Grid, table: Table) -> Array:
        return self.steps.take(self.trees.stops(grid.codes(table), grid.unplanned(table))).sum(axis=0)

    def contributions(self, grid: Grid, table: Table) -> Iterator[tuple[str, Array]]:
        changes = self.trees.changes_by_column(grid.codes(table), grid.unplanned(table), self.steps[:, None])
        for j in self.trees.used_columns:
            yield from grid.credited(j, len(self.trees.roots) * changes[j, :, 0])

    def check(self, grid: Grid) -> None:
        self.trees.check(len(grid.columns))
        checks.floats(self.steps, self.trees.children.size)


class _Booster:
    """One fold's trees, on a Huber loss. `residuals` are those of all rows, the fold's own included."""

    def __init__(self, lesson: Lesson, by_row: Array, residuals: Array, fold: int) -> None:
        n_rows, self._codes = len(residuals), lesson.grid.codes(lesson.table)
        shape = Shape(int(np.clip(n_rows**0.5 / 3, 4, 48)), 5.0, 4.0)
        self._grower = Grower(by_row, len(lesson.grid.numeric), 1, shape, np.zeros(len(self._codes)))
        self._random, self._weights = np.random.default_rng([lesson.seed, fold]), lesson.weights
        fitted = np.flatnonzero((lesson.folds != fold) & (lesson.weights > 0))
        self._draws = [fitted[self._random.random(len(fitted)) < _ROWS] for _ in range(7)]
        self._slopes = np.outer(lesson.weights, [0.0, 1.0, 0.0, 0.0])
        self.residuals, self.grown = residuals.copy(), list[Grown]()

    def advance(self, limit: float) -> None:
        """One round of trees. A residual counts as at most `limit`."""
        n_columns = len(self._codes)
        for _ in range(_TREES_OF_A_ROUND):
            self._slopes[:, 0] = self._weights * self.residuals.clip(-limit, limit)
            columns = np.sort(self._random.permutation(n_columns)[: int(_COLUMNS * n_columns) + 1])
            tree = self._grower.grown(self._slopes, self._draws[len(self.grown) % 7], columns)
            tree.steps[:] *= -_RATE
            alone = Trees(np.zeros(1, np.int64), tree.columns, tree.children.astype(np.uint32), tree.masks)
            self.residuals -= tree.steps.take(alone.leaves(self._codes)[0])
            self.grown.append(tree)


def boosted(lesson: Lesson, residuals: Array) -> Learnt | None:
    """The mean of each fold's trees for folds x rows of residuals. None if they do not help.

    The folds stop together, since a fold that stopped by its own rows would flatter itself on them.
    """
    codes, everyone = lesson.grid.codes(lesson.table), np.arange(lesson.table.n_rows)
    by_row = np.ascontiguousarray(codes.T)
    boosters = [_Booster(lesson, by_row, own, fold) for fold, own in enumerate(residuals)]
    best, losses, n_trees = residuals, [lesson.mean(np.abs(residuals[lesson.folds, everyone]))], 0
    while len(losses) <= _MOST_ROUNDS and (
        len(losses) < 3 or losses[-1] < (1 - 2 * _LEAST_GAIN) * losses[-3]
    ):
        advance = partial(_Booster.advance, limit=_OUTLYING * losses[-1])
        list(in_threads(advance, boosters, lesson.n_jobs if len(everyone) > 4000 else 1))
        latest = np.array([booster.residuals for booster in boosters])
        losses.append(lesson.mean(np.abs(latest[lesson.folds, everyone])))
        if losses[-1] < min(losses[:-1]):
            best, n_trees = latest, len(boosters[0].grown)
    if not n_trees:
        return None
    kept = [tree for booster in boosters for tree in booster.grown[:n_trees]]
    trees, sizes = Trees.joined([tree[:3] for tree in kept]), 0
    for block in blocks(min(len(everyone), 2048), 1024):
        cells = trees.cells(np.ascontiguousarray(codes[:, block])) + trees.starts[:-1, None]
        sizes += np.bincount(cells.ravel(), minlength=trees.starts[-1])  # type: ignore[assignment]
    steps = np.concatenate([tree.steps[:, 0] for tree in kept])[trees.is_leaf] / len(boosters)
    part = TreeSum.centred(trees, steps, sizes + np.full(len(steps), 0.1))
    return Learnt(*part, *lesson.held_out(residuals - best))


def partitioned(lesson: Lesson, z: Array) -> Learnt:
    """The mean over random partitions of the mean in a row's cell.

    A partition parts four bands of z, as the classifier's do classes. A row is judged by the partitions that
    it did not shape, without its own observation.
    """
    codes, weights, random = (
        lesson.grid.codes(lesson.table),
        lesson.weights,
        np.random.default_rng(lesson.seed),
    )
    is_shaping = shaping_rows(lesson.seed, _PARTITIONS, Labels(lesson.folds, weights, 1, units=lesson.units))
    growth = Growth(min(40, max(1, round(0.5 * len(codes)))), True, _MOST_CELLS)
    ordered, has_units = np.sort(z[weights > 0]), lesson.units.max() + 1 < len(z)

    def of_tree(job: tuple[int, int, Array]) -> tuple[tuple[Array, Array, Array], Array, Array, Array]:
        number, seed, shares = job
        bands = np.searchsorted(ordered[(shares * len(ordered)).astype(int)], z).astype(np.int32)
        rows = np.flatnonzero(is_shaping[number] & (weights > 0))
        rows = rows[seed % max(1, len(rows) - _MOST_SHAPING_ROWS) :][:_MOST_SHAPING_ROWS]
        tree = grown(codes, len(lesson.grid.numeric), Labels(bands, weights, 5), rows, growth, seed)
        cells = Trees.joined([tree]).cells(codes)[0]
        sums, sizes = (np.bincount(cells, own, (len(tree[0]) + 1) // 2) for own in (weights * z, weights))
        own_sum, own_size = weights * z, weights
        if has_units:
            alike = numbered(lesson.units * len(sums) + cells)[1]
            own_sum, own_size = np.bincount(alike, own_sum)[alike], np.bincount(alike, own_size)[alike]
        others = (sums[cells] - own_sum) / np.maximum(sizes[cells] - own_size, 1e-9)
        return tree, sums / np.maximum(sizes, 1e-300), sizes, others * ~is_shaping[number]

    shares = (np.arange(4) + random.random((_PARTITIONS, 4))) / 4
    jobs = list(
        zip(range(_PARTITIONS), random.integers(1 << 62, size=_PARTITIONS).tolist(), shares, strict=True)
    )
    trees, means, sizes, others = zip(*in_threads(of_tree, jobs, lesson.n_jobs), strict=True)
    part = TreeSum.centred(Trees.joined(trees), np.concatenate(means) / _PARTITIONS, np.concatenate(sizes))
    # One tree in each three judges a row. With alternate signs, only their noise is left.
    wobble = sum(own * (-1) ** (number // 3) for number, own in enumerate(others)) * (2 / 3) ** 0.5
    n_judges = (~is_shaping).sum(axis=0)
    return Learnt(*part, sum(others) / n_judges, wobble / n_judges)
