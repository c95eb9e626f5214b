"""Planning the adaptive partitions."""

import numpy as np

from minrisk.compute.threads import in_threads
from minrisk.models.default.cutting import Growth, grown
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.grid import Grid
from minrisk.terms.partitions import PartitionsTerm
from minrisk.terms.trees import Trees, shaping_rows

# name: (trees, share of the columns that compete for a cut, cuts at random, most cells)
# The best cuts find sharp rules; random cuts average into smooth boundaries.
_FAMILIES = {"sharp partitions": (24, 0.6, False, 256), "smooth partitions": (36, 0.3, True, 512)}
_MOST_TRIES = 40
_MOST_SHAPING_ROWS = 16_000
_MOST_COUNTS_OF_A_TREE = 1 << 15


def partition_terms(
    grid: Grid, sample: Table, labels: Labels, seed: int, n_jobs: int | None
) -> list[PartitionsTerm]:
    """Each tree is shaped by two thirds of the sample, so that the rest can judge it."""
    codes, terms = grid.codes(sample), []
    for number, (family, (n_trees, share, at_random, cells)) in enumerate(_FAMILIES.items()):
        tries = min(_MOST_TRIES, max(1, round(share * len(codes))))
        growth = Growth(tries, at_random, min(cells, _MOST_COUNTS_OF_A_TREE // labels.n_classes))
        own_seed = len(_FAMILIES) * seed + number
        seeds = np.random.default_rng([seed, number]).integers(1 << 62, size=n_trees).tolist()

        def tree(job: tuple[np.ndarray, int], growth: Growth = growth) -> tuple[np.ndarray, ...]:
            rows = np.flatnonzero(job[0])
            start = job[1] % max(1, len(rows) - _MOST_SHAPING_ROWS)
            return grown(
                codes, len(grid.numeric), labels, rows[start : start + _MOST_SHAPING_ROWS], growth, job[1]
            )

        jobs = list(zip(shaping_rows(own_seed, n_trees, len(labels)), seeds, strict=True))
        trees = Trees.joined(list(in_threads(tree, jobs, n_jobs)))  # type: ignore[arg-type]
        if trees.used_columns:
            columns = tuple(grid.columns[j] for j in trees.used_columns)
            terms.append(
                PartitionsTerm(columns=columns, grid=grid, trees=trees, seed=own_seed, family=family)
            )
    return terms
