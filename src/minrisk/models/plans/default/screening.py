"""Which columns of a table take part in the default classifier's joint terms."""

import numpy as np

from minrisk.statistics.counts import CategoryCounts, mutual_information
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import Grid
from minrisk.terms.independent.gaussian import GaussianTerm

MOST_COLUMNS = 300
_MOST_UNCODED = 0.03


def screened(numeric: Names, categorical: Names, sample: Table, labels: Labels) -> tuple[Names, Names]:
    """Of a table too wide to search, the columns that are beyond doubt related to the class.

    The rows that choose them also weigh them, so picking the best of many by rank alone would reward noise.
    The test is a likelihood ratio, at 5% for all the columns together.
    """
    from scipy.special import chdtrc

    means = GaussianTerm(columns=numeric).summarise(sample, labels) if numeric else None
    counts = CategoryCounts.of(sample.categories(categorical), labels)
    nats = [n for _, n in GaussianTerm(columns=numeric, statistic=means).information()] if means else []
    nats += map(mutual_information, np.split(counts.counts, counts.starts[1:])[:-1])
    ratios = 2 * len(labels) * np.round(nats, 9)
    cells = np.append(np.ones(len(numeric)), np.maximum(np.diff(counts.starts) - 2, 1))
    tails = chdtrc(cells * (labels.n_classes - 1), np.maximum(ratios, 0))
    chances = dict(
        zip(numeric + categorical, zip(tails.tolist(), (-ratios).tolist(), strict=True), strict=True)
    )
    passed = [name for name, (tail, _) in chances.items() if tail < 0.05 / len(chances)]
    kept = set(sorted(passed, key=chances.__getitem__)[:MOST_COLUMNS])
    return tuple(name for name in numeric if name in kept), tuple(
        name for name in categorical if name in kept
    )


def too_large(grid: Grid, sample: Table) -> Names:
    """The categorical columns in which many rows have a value that the grid has no code for."""
    n_numeric = len(grid.numeric)
    shares = (grid.codes(sample)[n_numeric:] == grid.sizes[n_numeric:, None] - 1).mean(axis=1)
    return tuple(name for name, share in zip(grid.categorical, shares, strict=True) if share > _MOST_UNCODED)


def without_repeats(grid: Grid, sample: Table) -> Grid:
    """The grid without its constant columns, and without any that repeats an earlier one code for code."""
    first: dict[bytes, int] = {}
    for j, codes in enumerate(grid.codes(sample)):
        if codes.min() < codes.max():
            first.setdefault(codes.tobytes() + bytes([j < len(grid.numeric)]), j)
    return grid if len(first) == len(grid.columns) else grid.having(list(first.values()))
