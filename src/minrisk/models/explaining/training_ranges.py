"""What a classifier's terms remember of the training columns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.classifier import Classifier
from minrisk.statistics.moments import Moments
from minrisk.statistics.scatter import Scatter
from minrisk.tables.table import Names
from minrisk.terms.binned.grid import Grid
from minrisk.terms.dependence.paired import PairedTerm
from minrisk.terms.independent.categorical import CategoricalTerm
from minrisk.terms.joint.embedding import Embedding
from minrisk.terms.joint.multivariate import MultivariateTerm
from minrisk.terms.term import Term
from minrisk.terms.tied import TiedTerm

# A service decides one row at a time, and each call would gather these again.
_SCALES: WeakKeyDictionary[Classifier, tuple[Names, Array, Array]] = WeakKeyDictionary()


def known_words(classifier: Classifier) -> dict[str, set[str]]:
    """The strings among each categorical column's values."""
    words = defaultdict[str, set[str]](set)
    for column, levels in (found for part in _parts(classifier.terms) for found in _levels(part)):
        words[column].update(level for level in levels if isinstance(level, str))
    return words


def known_scales(classifier: Classifier) -> tuple[Names, Array, Array]:
    """The columns of numbers, with about the mean and the sd of each."""
    if classifier not in _SCALES:
        found = (found for part in _parts(classifier.terms) for found in _scales(part))
        scales = {name: scale for name, scale in found if classifier.kinds[name] != "time"}
        mean, sd = np.array(list(scales.values()), float).reshape(-1, 2).T
        _SCALES[classifier] = tuple(scales), mean, sd
    return _SCALES[classifier]


def _levels(part: object) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """(column, its categories), if the part keeps them."""
    match part:
        case CategoricalTerm():
            yield from zip(part.columns, part.statistic.levels, strict=True)
        case PairedTerm():
            yield from zip(part.columns, part.levels, strict=True)
        case Grid():
            yield from zip(part.categorical, part.levels, strict=True)


def _scales(part: object) -> Iterator[tuple[str, tuple[float, float]]]:
    """(column, its mean and sd in training), if the part keeps them. Edges stand for the rows."""
    match part:
        case Grid():
            for name, edges in zip(part.numeric, part.edges, strict=True):
                if len(edges) > 2:
                    yield name, (edges.mean(), edges.std())
        case Term(statistic=Moments()) | MultivariateTerm(statistic=Scatter()):
            own = part.statistic
            pooled = (own.moments() if isinstance(own, Scatter) else own).pooled()
            yield from zip(
                part.columns, zip(pooled.mean[0], pooled.variance()[0] ** 0.5, strict=True), strict=True
            )


def _parts(fields: Iterable[object]) -> Iterator[object]:
    """The terms among these, and whatever they hold."""
    for field in fields:
        yield field
        if isinstance(field, TiedTerm):
            yield from _parts([field.inner])
        elif isinstance(field, Term | Embedding):
            yield from _parts(vars(field).values())
