"""Each column alone, as the model's own statistics have it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.classifier import Classifier
from minrisk.models.fitted import Fitted
from minrisk.models.unknown.tables import gaps_of
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.terms.binned.grid import Grid
from minrisk.terms.term import Term

_MOST_COLUMNS = 5000
# A service decides one row at a time, and each call would gather these again.
_PROFILES: WeakKeyDictionary[Fitted, dict[str, Profile]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Profile:
    """The weight of a column's gaps, then that of each of its cells. Of a time or a text there is one."""

    counts: Array

    @property
    def n_values(self) -> float:
        """The weight of the rows that had a value."""
        return float(self.counts[1:].sum())

    @property
    def gaps(self) -> float:
        """The share of rows that had none."""
        return float(self.counts[0] / max(self.counts.sum(), 1e-300))


@dataclass(frozen=True, eq=False)
class LevelProfile(Profile):
    """The cells are `levels`, of which the first is None."""

    levels: tuple[Any, ...]

    @property
    def n_novel(self) -> float:
        """How many training rows would have been unseen, had each come last: the values that occur once."""
        return float(self.counts[1:][self.counts[1:] < 1.5].sum())

    def cells(self, table: Table, name: str) -> Array:
        """Each row's level, or -1 if it is unseen."""
        return table.categories((name,)).recoded([self.matcher])[0]

    @cached_property
    def matcher(self) -> Matcher:
        """From a value to its level."""
        return Matcher(self.levels)


@dataclass(frozen=True, eq=False)
class NumberProfile(Profile):
    """Numbers with this `mean` and `sd`, in one cell, or else in the bins between `edges`.

    A size is an absolute value. Zeros are the same in any unit.
    """

    mean: float = 0.0
    sd: float = 0.0
    edges: Array = field(default_factory=lambda: np.zeros(0))

    @cached_property
    def usual_sizes(self) -> tuple[float, float]:
        """From what size to what size a typical value that is not 0 may be."""
        if not len(self.edges):
            # With a long tail or both signs, small values are ordinary.
            low = abs(self.mean) if self.sd < 2 * abs(self.mean) else 0.0
            return (low, float(np.hypot(self.mean, self.sd))) if self.sd else (0.0, np.inf)
        least, most = self._sizes
        weights = self.counts[1:] * (least > 0)
        if not weights.any():
            return 0.0, np.inf
        middle = _at_shares(least, weights, [0.5])[0]
        # The values may have outgrown many bins. A single edge tells a size only between 0 and 1.
        is_vague = len(self.edges) > 8 or (len(self.edges) == 1 and abs(self.edges[0] - 0.5) > 0.01)
        is_open = most[middle] == np.inf and is_vague
        low = max(least[middle], 1.0) if self.is_count else least[middle]
        return low, np.inf if is_open else min(most[middle], 2 * least[middle])

    @property
    def spread(self) -> float:
        """The log of the ratio of the sizes' quartiles, or 0 if that is not known."""
        least = self._sizes[0]
        low, high = least[_at_shares(least, self.counts[1:] * (least > 0), [0.25, 0.75])]
        return float(np.log(high / low)) if low else 0.0

    @property
    def is_count(self) -> bool:
        """Whether the first bins are those of 0 and 1, with no value between them."""
        first = self.edges[:2]
        return bool(len(first)) and np.allclose(first, [0.5, 1.5][: len(first)], atol=1e-3)

    def spans(self, size: float) -> bool:
        """Whether training had bins of both smaller and larger sizes."""
        sizes = np.abs(self.edges)
        return bool((sizes < size).any() and (sizes > size).any())

    def share_above(self, size: float) -> float:
        """At most about what share of the values are as large: by Markov's bound, or else from the bins."""
        if not len(self.edges):
            return min(1.0, (np.hypot(self.mean, self.sd) / size) ** 2)
        least, most = self._sizes
        # An outermost bin's tail is taken to fall as slowly as 1 / size.
        reach = np.maximum(least, np.abs(self.edges).max())
        return self._share(np.where(most == np.inf, np.minimum(1, reach / size), most >= size))

    def share_below(self, size: float) -> float:
        """The same for as small, zeros included: by Cantelli's bound, or else from the bins."""
        if not len(self.edges):
            return 1 / (1 + (max(abs(self.mean) - size, 0) / self.sd) ** 2)
        return self._share(self._sizes[0] <= size)

    def _share(self, of_bins: Array) -> float:
        return float(self.counts[1:] @ of_bins / self.n_values)

    @cached_property
    def _sizes(self) -> tuple[Array, Array]:
        """The least and the greatest size in each bin. Negative values would have had a bin of their own."""
        floor = 0 if len(self.edges) and self.edges[0] > 0 else -np.inf
        low, high = np.append(floor, self.edges), np.append(self.edges, np.inf)
        return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)


def profiles_of(model: Fitted) -> dict[str, Profile]:
    """In the table's order. Counts of items have none, and nor has a column that only repeats another.

    A model without classes gives them as `profiles()`.
    """
    if model not in _PROFILES:
        found = _of_terms(model) if isinstance(model, Classifier) else getattr(model, "profiles", dict)()
        # New rows come at new times, which is no drift.
        _PROFILES[model] = {
            name: Profile(np.array([own.counts[0], own.n_values]))
            if model.kinds[name] == "time" or type(own) is Profile
            else own
            for name in model.schema.used
            if (own := found.get(name))
        }
    return _PROFILES[model]


def grid_profiles(grid: Grid, counts: Iterable[Array]) -> dict[str, Profile]:
    """From the weight of each code of each of a grid's columns."""
    found: dict[str, Profile] = {}
    for j, (name, own) in enumerate(zip(grid.columns, counts, strict=True)):
        if j >= len(grid.numeric):
            levels = grid.levels[j - len(grid.numeric)]
            found[name] = LevelProfile(own[: len(levels)], levels)
        elif j not in grid.views:
            found[name] = NumberProfile(own, edges=grid.edges[j]) if len(grid.edges[j]) else Profile(own)
    return found


def has_no_value(table: Table, name: str, kind: str) -> Array:
    """The mask of the rows in which a column is empty."""
    if kind == "text":
        # Not by Polars' expressions, whose thread pool a forked child lacks.
        return np.array([not text or text.isspace() for text in table.texts(name).to_list()], bool)
    return gaps_of(table, name, kind)


def _of_terms(classifier: Classifier) -> dict[str, Profile]:
    """Of the terms that read a column, the one with the most cells."""
    found: dict[str, Profile] = {}
    for term in (term for term in classifier.terms if len(term.columns) <= _MOST_COLUMNS):
        for name, profile in _of_term(term, classifier).items():
            if name not in found or len(profile.counts) > len(found[name].counts):
                found[name] = profile
    return found


def _of_term(term: Term, classifier: Classifier) -> dict[str, Profile]:
    kinds, total = classifier.kinds, classifier.observed.sum()
    found: dict[str, Profile] = {n: NumberProfile(counts, edges=edges) for n, edges, counts in term.bins()}
    if not found and (scales := dict(term.scales())):
        counts = next(term.averages()).moments.count.sum(axis=0)
        for (name, scale), count in zip(scales.items(), counts, strict=True):
            found[name] = NumberProfile(np.array([max(total - count, 0), count]), *scale)
    levels = dict(term.levels())
    if levels or any(name not in found for name in term.columns):
        for name, by_class, _ in term.contingencies(classifier.observed):
            counts = by_class.sum(axis=1)
            if name in levels:
                found[name] = LevelProfile(counts, levels[name])
            elif kinds[name] == "bernoulli":
                found[name] = NumberProfile(counts, edges=np.zeros(1))
            else:
                found.setdefault(name, Profile(counts))
    return found


def _at_shares(values: Array, weights: Array, shares: list[float]) -> Array:
    """Where the weighted quantiles are."""
    order = np.argsort(values, kind="stable")
    return order[np.searchsorted(np.cumsum(weights[order]), np.multiply(shares, weights.sum()))]
