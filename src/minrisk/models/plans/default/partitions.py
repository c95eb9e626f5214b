"""Planning the adaptive partitions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import in_threads
from minrisk.models.plans.default.tree_growth import Growth, grown
from minrisk.statistics.counts import Counts
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.partitions import PartitionsTerm
from minrisk.terms.binned.trees import Trees, shaping_rows

# name: (trees, share of the columns that compete for a cut, cuts at random, cells to start with)
# The best cuts find sharp rules; random cuts average into smooth boundaries.
_FAMILIES = {"sharp partitions": (24, 0.6, False, 256), "smooth partitions": (36, 0.3, True, 512)}
_MOST_TRIES = 40
_MOST_SHAPING_ROWS = 16_000
_MOST_CELLS, _MOST_COUNTS_OF_A_TREE = 4096, 1 << 16
# Trees get four times the cells while that lowers a pilot's error by this share. They cost time and space.
_PILOT_TREES, _GAIN_WORTH_CELLS = 6, 0.05

Tree = tuple[Array, Array, Array]


def partition_terms(
    grid: Grid, sample: Table, labels: Labels, seed: int, n_jobs: int | None
) -> Iterator[PartitionsTerm]:
    """Each tree is shaped by two thirds of the sample, so that the rest can judge it."""
    for number, (family, (n_trees, share, at_random, cells)) in enumerate(_FAMILIES.items()):
        own_seed = len(_FAMILIES) * seed + number
        seeds = np.random.default_rng([seed, number]).integers(1 << 62, size=n_trees).tolist()
        is_shaping = shaping_rows(own_seed, n_trees, labels)
        grower = _Grower(grid.codes(sample), len(grid.numeric), labels, is_shaping, seeds, n_jobs)
        tries = min(_MOST_TRIES, max(1, round(share * len(grid.columns))))
        growth, pilot = grower.piloted(Growth(tries, at_random, cells))
        trees = Trees.joined(pilot + grower.grown(range(_PILOT_TREES, n_trees), growth))
        if trees.used_columns:
            columns = grid.names_of(trees.used_columns)
            yield PartitionsTerm(columns=columns, grid=grid, trees=trees, seed=own_seed, family=family)


@dataclass(frozen=True)
class _Grower:
    """One family's rows (columns x rows of `codes`), and each of its trees' shaping rows and seed."""

    codes: Array
    n_numeric: int
    labels: Labels
    is_shaping: Array
    seeds: list[int]
    n_jobs: int | None

    def grown(self, numbers: range, growth: Growth) -> list[Tree]:
        def tree(t: int) -> Tree:
            rows = np.flatnonzero(self.is_shaping[t])
            rows = rows[self.seeds[t] % max(1, len(rows) - _MOST_SHAPING_ROWS) :][:_MOST_SHAPING_ROWS]
            return grown(self.codes, self.n_numeric, self.labels, rows, growth, self.seeds[t])

        return list(in_threads(tree, numbers, self.n_jobs))

    def piloted(self, growth: Growth) -> tuple[Growth, list[Tree]]:
        """The growth with as many cells as pay, and its first trees."""
        most = min(_MOST_CELLS, _MOST_COUNTS_OF_A_TREE // self.labels.n_classes)
        growth = growth._replace(cells=min(growth.cells, most))
        pilot = self.grown(range(_PILOT_TREES), growth)
        error = None
        while growth.cells < most and len(pilot[0][0]) == 2 * growth.cells - 1:
            finer = growth._replace(cells=min(4 * growth.cells, most))
            rival = self.grown(range(_PILOT_TREES), finer)
            to_beat, error = self._error(pilot) if error is None else error, self._error(rival)
            if error > (1 - _GAIN_WORTH_CELLS) * to_beat:
                break
            growth, pilot = finer, rival
        return growth, pilot

    def _error(self, pilot: list[Tree]) -> float:
        """The squared error of the mean of many such trees, whose own noise would cancel.

        Each row is held out of two of the pilot's trees. The product of their errors has that expectation.
        """
        trees, labels = Trees.joined(pilot), self.labels
        cells = trees.cells(self.codes)
        counts = Counts.of(cells, trees.starts, labels).counts
        cells = (cells + trees.starts[:-1, None]).T[~self.is_shaping[:_PILOT_TREES].T].reshape(-1, 2).T
        truth = np.eye(labels.n_classes)[labels.codes]
        others = counts[cells] - labels.weights[:, None] * truth + 0.5 * labels.totals / labels.totals.sum()
        errors = others / others.sum(axis=2, keepdims=True) - truth
        return float(labels.weights @ (errors[0] * errors[1]).sum(axis=1))
