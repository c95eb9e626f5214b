"""Whether the pieces of a stored classifier agree with each other.

Types go by their names in the file, so that loading imports only the terms that a model has.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from minrisk.models.classifier import Classifier
from minrisk.storage import array_checks as check
from minrisk.storage.array_checks import require
from minrisk.tables.schema import KINDS, LEFT_OUT

# Weights and standardised coordinates are near 1.
_LARGEST_FACTOR = 1e6
_BELIEFS = {"GaussianTerm": "Normal", "BernoulliTerm": "Beta", "PoissonTerm": "Gamma"}


def check_classifier(classifier: Classifier) -> None:
    """Raise ValueError unless every shape, index and count is one that scoring and updating can use."""
    schema, classes, n_classes = classifier.schema, classifier.classes, len(classifier.classes)
    require(set(schema.groups) <= {*KINDS, *LEFT_OUT}, "column kinds")
    require(len(schema.kinds) == len(schema.names) == sum(map(len, schema.groups.values())), "columns")
    check.scalars(classes)
    require(None not in classes and len(set(classes)) == n_classes, "classes")
    check.counts(classifier.totals, n_classes)
    require(0 < classifier.totals.sum() < np.inf and classifier.planned_total > 0, "class totals")
    check.counts(classifier.priors, n_classes)
    "".join(classifier.missing).encode()  # refuses lone surrogates
    used = set(schema.used)
    for term in classifier.terms:
        _check_term(term, used, n_classes)
    if (weights := classifier.weights) is not None:
        n_parts = sum(len(term.parts) for term in classifier.terms)
        check.counts(weights.values, n_parts, most=_LARGEST_FACTOR)
        check.counts(weights.spreads, n_parts)
        check.floats(weights.intercepts, n_classes)
        check.floats(weights.precision, n_parts + n_classes, n_parts + n_classes)


def _check_term(term: Any, used: set[str], n_classes: int) -> None:
    name, columns = type(term).__name__, set(term.columns)
    require(0 < len(columns) == len(term.columns) and columns <= used, "columns")
    if name == "TiedTerm":
        require(term.plan.columns == term.columns, "columns")
        return _check_term(term.inner, used, n_classes)
    statistic, check_arrays = _TERMS[name]
    require(type(term.statistic).__name__ == statistic, "kind of statistic")
    require(getattr(term, "method", "ml") in ("ml", "map", "bayes"), "estimate")
    require(getattr(term, "alpha", 1) >= (getattr(term, "method", None) == "map"), "alpha")
    require(getattr(term, "strength", 1) > 0, "strength")
    for k, _, belief in term.beliefs_by_index(getattr(term, "beliefs", {})):
        require(0 <= k < n_classes and type(belief).__name__ == _BELIEFS.get(name, "Dirichlet"), "priors")
    if grid := getattr(getattr(term, "embedding", term), "grid", None):
        require(len(used.intersection(grid.columns)) == len(grid.columns), "columns")
        check.grid(grid)
    return check_arrays(term, n_classes)


def _moments(term: Any, n_classes: int) -> None:
    shape = n_classes, len(term.columns)
    check.counts(term.statistic.count, *shape)
    check.counts(term.statistic.squares, *shape, most=np.inf)
    check.floats(term.statistic.mean, *shape)


def _gaussian(term: Any, n_classes: int) -> None:
    _moments(term, n_classes)
    check.moments(term.statistic.count, term.statistic.mean, term.statistic.squares)


def _poisson(term: Any, n_classes: int) -> None:
    _moments(term, n_classes)
    require(term.statistic.mean.min() >= -1e-9 * abs(term.statistic.mean).max(), "rates")


def _categorical(term: Any, n_classes: int) -> None:
    check.category_counts(term.statistic, len(term.columns), n_classes)


def _bernoulli(term: Any, n_classes: int) -> None:
    check.counts(term.statistic.counts, 2, len(term.columns), n_classes)


def _multinomial(term: Any, n_classes: int) -> None:
    check.counts(term.statistic.counts, n_classes, len(term.columns))


def _words(term: Any, n_classes: int) -> None:
    n_words = check.vocabulary(term.statistic.vocabulary)
    check.spellings(term.statistic.spellings, n_words)
    check.counts(term.statistic.counts, n_classes, n_words)


def _kernel(term: Any, n_classes: int) -> None:
    require(term.grid.numeric[: len(term.columns)] == term.columns, "columns")
    require(term.width is None or term.width > 0, "width")
    check.counts(term.statistic.counts, term.starts[-1], n_classes)


def _paired(term: Any, n_classes: int) -> None:
    require(set(term.grid.numeric) <= set(term.columns) and not term.grid.categorical, "columns")
    check.category_counts(term.statistic.singles, len(term.columns), n_classes)
    check.counts(term.statistic.counts, term.starts[-1], term.starts[-1], n_classes)
    for column, size in zip(term.grid.numeric, term.grid.sizes, strict=True):
        codes = term.levels[term.columns.index(column)][1:]
        require(all(type(code) is int and 0 < code < size for code in codes), "bins")


def _multivariate(term: Any, n_classes: int) -> None:
    scatter, size = term.statistic, len(term.columns)
    width = 1 if scatter.count.size == n_classes else size
    check.counts(scatter.count, n_classes, width, width)
    check.floats(scatter.mean, n_classes, size, width)
    check.floats(scatter.products, n_classes, size, size)
    require(
        np.diagonal(scatter.products, axis1=1, axis2=2).min() >= -1e-9 * scatter.products.max(), "variances"
    )
    check.moments(scatter.count, scatter.mean, scatter.products)


def _groups(term: Any, n_classes: int) -> None:
    n_columns = len(term.grid.columns)
    check.indices(term.coarse, np.uint8, check.N_CODES, n_columns, check.N_CODES)
    require(term.groups and all(0 <= min(group) <= max(group) < n_columns for group in term.groups), "groups")
    n_cells = sum(prod(term.sizes[j] for j in group) for group in term.groups)
    check.counts(term.statistic.counts, n_cells, n_classes)


def _partitions(term: Any, n_classes: int) -> None:
    check.trees(term.trees, len(term.grid.columns))
    check.counts(term.statistic.counts, term.trees.starts[-1], n_classes)


def _density(term: Any, n_classes: int) -> None:
    scatter, size = term.statistic, check.embedding(term.embedding)
    for centres in term.centres.values():
        check.floats(centres, max(1, len(centres)), size)
    check.counts(scatter.count, n_classes, term.most_components)
    check.floats(scatter.mean, n_classes, term.most_components, size)
    check.floats(scatter.products, n_classes, term.most_components, size, size)
    check.scatter_matrices(scatter.products)
    require(np.abs(scatter.mean).max() <= _LARGEST_FACTOR, "coordinates")
    require(
        scatter.count.any() and term.ridge > 0 and (term.borrowed is None or term.borrowed > 0), "density"
    )


def _pooled(term: Any, n_classes: int) -> None:
    from minrisk.tables.text.features import LENGTH, PHRASES, WORD_FORMS
    from minrisk.terms.text.evidence import POOLINGS

    kinds = *(PHRASES + WORD_FORMS if type(term).__name__ == "TextFeaturesTerm" else ["counts"]), LENGTH
    require(len(term.statistic.by_kind) == len(kinds), "features")
    require(all(kind in kinds and pooling in POOLINGS for kind, pooling in term.poolings), "poolings")
    for counted in term.statistic.by_kind:
        check.feature_counts(counted, n_classes)
    together, n_common = term.statistic.together, check.vocabulary(term.common)
    check.counts(together.count, n_classes)
    check.counts(together.sums, n_classes, n_common)
    check.counts(together.products, n_common * (n_common + 1) // 2)
    # Amounts lie in [0, 1], so no sum exceeds the rows' weight.
    largest = max(together.sums.max(initial=0), together.products.max(initial=0))
    require(together.count.any() and largest <= 2 * together.count.sum(), "co-occurrences")


_TERMS: dict[str, tuple[str, Callable[[Any, int], None]]] = {
    "GaussianTerm": ("Moments", _gaussian),
    "PoissonTerm": ("Moments", _poisson),
    "CategoricalTerm": ("CategoryCounts", _categorical),
    "ShrunkCategoricalTerm": ("CategoryCounts", _categorical),
    "BernoulliTerm": ("Counts", _bernoulli),
    "MultinomialTerm": ("BagCounts", _multinomial),
    "WordsTerm": ("WordCounts", _words),
    "HistogramTerm": ("Counts", _kernel),
    "AugmentedTerm": ("PairCounts", _paired),
    "AveragedTerm": ("PairCounts", _paired),
    "MultivariateTerm": ("Scatter", _multivariate),
    "GroupsTerm": ("Counts", _groups),
    "PartitionsTerm": ("Counts", _partitions),
    "DensityTerm": ("ComponentScatter", _density),
    "TextFeaturesTerm": ("FeatureStatistics", _pooled),
    "CountFeaturesTerm": ("FeatureStatistics", _pooled),
}
