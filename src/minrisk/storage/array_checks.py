"""What the arrays of a stored statistic or plan must be. Kernels rely on this: they check no bounds."""

from typing import Any

import numpy as np

from minrisk.compute.jit import Array

N_CODES = 256
_LARGEST_COUNT = 1e300  # leaves room to add counts up, and to take log-gamma


def require(holds: Any, what: str) -> None:
    """Refuse a file in which `what` does not agree with the rest."""
    if not holds:
        raise ValueError(f"inconsistent {what}")


def floats(values: Array, *shape: int) -> None:
    """Finite float64 of this shape."""
    require(values.dtype == np.float64 and values.shape == shape, "array shape or type")
    require(np.isfinite(values).all(), "numbers: one is NaN or infinite")


def counts(values: Array, *shape: int, most: float = _LARGEST_COUNT) -> None:
    """The same, and from 0 to `most`."""
    floats(values, *shape)
    require(values.min(initial=0) >= 0, "counts: one is negative")
    require(values.max(initial=0) <= most, "counts: one is too large")


def moments(count: Array, mean: Array, squares: Array) -> None:
    """Neither a variance nor the sum over the classes (the first axis) overflows."""
    require(np.isfinite((count * np.abs(mean)).sum(axis=0)).all(), "means")
    require(np.isfinite(squares / np.where(count > 0, count, 1)).all(), "variances")


def indices(values: Array, dtype: type, stop: int, *shape: int) -> None:
    """Whole numbers from 0 up to but not including `stop`."""
    require(values.dtype == dtype and values.shape == shape, "array shape or type")
    require(values.size == 0 or 0 <= int(values.min()) <= int(values.max()) < stop, "indices")


def rising(values: Array) -> None:
    """Each value is above the one before it."""
    require((values[1:] > values[:-1]).all(), "order")


def scalars(values: tuple[Any, ...]) -> None:
    """Values that can be labels or categories."""
    require(set(map(type, values)) <= {str, int, float, bool, type(None)}, "labels or categories")


def levels(by_column: tuple[tuple[Any, ...], ...], n_columns: int) -> None:
    """Each column's values, with missing first."""
    require(len(by_column) == n_columns, "number of columns")
    for own in by_column:
        require(own[:1] == (None,), "categories")
        scalars(own)


def category_counts(statistic: Any, n_columns: int, n_classes: int) -> None:
    """A row of counts for each level."""
    levels(statistic.levels, n_columns)
    counts(statistic.counts, sum(map(len, statistic.levels)), n_classes)


def vocabulary(words: Any) -> int:
    """Distinct hashes in order. Gives their number."""
    indices(words.hashes, np.uint64, 1 << 64, words.hashes.size)
    rising(words.hashes)
    return int(words.hashes.size)


def spellings(words: Any, n_words: int) -> None:
    """Runs of Unicode characters."""
    characters = words.characters
    indices(characters, np.uint32, 0x110000, characters.size)
    require(not ((characters >= 0xD800) & (characters < 0xE000)).any(), "characters")
    indices(words.bounds, np.int64, characters.size + 1, n_words + 1)
    require((np.diff(words.bounds) >= 0).all(), "order")


def feature_counts(statistic: Any, n_classes: int) -> None:
    """Each key ends in the number of a class."""
    from minrisk.statistics.feature_counts import CLASS_BITS, CLASS_MASK

    counts(statistic.amounts, vocabulary(statistic.cells))
    counts(statistic.class_amounts, n_classes)
    require((statistic.cells.hashes & CLASS_MASK < n_classes).all(), "classes")
    require(0 < statistic.bits <= 64 - CLASS_BITS and statistic.occurrences >= 0, "feature counts")


def scatter_matrices(products: Array) -> None:
    """No direction has a negative sum of squares, but for rounding."""
    slack = 1e-9 * (1 + np.abs(products).max(axis=(-2, -1), keepdims=True))
    np.linalg.cholesky(products + slack * np.eye(products.shape[-1]))


def grid(plan: Any) -> None:
    """Every code fits in a byte."""
    require(len(plan.edges) == len(plan.numeric), "number of columns")
    for edges in plan.edges:
        floats(edges, edges.size)
        rising(edges)
    levels(plan.levels, len(plan.categorical))
    require((plan.sizes <= N_CODES).all(), "number of bins")


def trees(plan: Any, n_columns: int) -> None:
    """A node's children come after it in its own tree, so every descent ends at one of that tree's leaves."""
    n_nodes, roots = plan.children.size, plan.roots
    indices(roots, np.int64, n_nodes, roots.size)
    require(roots.size and roots[0] == 0, "trees")
    rising(roots)
    indices(plan.columns, np.uint32, n_columns, n_nodes)
    indices(plan.children, np.uint32, n_nodes, n_nodes)
    require(plan.masks.dtype == np.uint64 and plan.masks.shape == (n_nodes, 4), "array shape or type")
    lasts = np.repeat(np.append(roots[1:], n_nodes) - 1, np.diff(roots, append=n_nodes))
    require((plan.is_leaf | (plan.children > np.arange(n_nodes)) & (plan.children < lasts)).all(), "trees")


def embedding(plan: Any) -> int:
    """Only a numeric column has a scale. Gives the number of coordinates."""
    size = plan.sources.size
    indices(plan.sources, np.int64, len(plan.grid.columns), size)
    floats(plan.lookup, size, N_CODES)
    floats(plan.centres, size)
    floats(plan.scales, size)
    require(size and not plan.scales[plan.sources >= len(plan.grid.numeric)].any(), "coordinates")
    return int(size)
