"""Numbers and categories as small codes, for the terms that count cells. Part of a plan."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.language.catalogue import sentence
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import CategoryCounts
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher, in_order
from minrisk.terms.binned.views import View

MOST_BINS, N_CODES = 255, 256
FEWEST_ROWS = 3  # of a value, for a term of several columns to learn what it means


@dataclass(frozen=True, eq=False)
class Grid:
    """Code 0 is missing. A number's code is 1 + the count of its column's `edges` below it.

    A category's code is its place in its column's `levels`, or one past the last for any other value.
    `complete` names the columns that had next to no gaps when the grid was planned.
    `views` gives, by position, the numeric columns that are read through one. Such a column may recur.
    """

    numeric: Names
    edges: tuple[Array, ...]
    categorical: Names = ()
    levels: tuple[tuple[Any, ...], ...] = ()
    complete: Names = ()
    views: dict[int, View] = field(default_factory=dict)

    @classmethod
    def planned(
        cls, sample: Table, labels: Labels, numeric: Names, categorical: Names = (), bins: int = MOST_BINS
    ) -> Grid:
        """Bins of about equal weight, and the commonest categories."""
        values = sample.numbers(numeric) if numeric else np.empty((sample.n_rows, 0))
        edges = tuple(even_edges(column.astype(float), labels.weights, bins) for column in values.T)
        counted = CategoryCounts.of(sample.categories(categorical), labels)
        totals = counted.counts.sum(axis=1)
        by_column = np.split(totals, counted.starts[1:])[:-1]
        gaps = np.append(labels.weights @ np.isnan(values), totals[counted.starts[:-1]])
        complete = tuple(name for name, n in zip(numeric + categorical, gaps, strict=True) if n < FEWEST_ROWS)
        return cls(
            numeric,
            edges,
            categorical,
            tuple(map(_commonest, counted.levels, by_column, strict=True)),
            complete,
        )

    def having(self, kept: list[int]) -> Grid:
        """The grid of the columns at some rising positions."""
        numeric = [j for j in kept if j < len(self.numeric)]
        others = [j - len(self.numeric) for j in kept[len(numeric) :]]
        return Grid(
            tuple(self.numeric[j] for j in numeric),
            tuple(self.edges[j] for j in numeric),
            tuple(self.categorical[j] for j in others),
            tuple(self.levels[j] for j in others),
            self.complete,
            {place: self.views[j] for place, j in enumerate(numeric) if j in self.views},
        )

    def label(self, j: int) -> str:
        """Column j, for people to read."""
        return f"{', '.join(self.sources(j))} ({self.views[j].name})" if j in self.views else self.columns[j]

    def code_names(self, j: int) -> tuple[str, list[Any]]:
        """Column j's label, and each of its planned codes for people: None, then categories or ranges."""
        if j >= len(self.numeric):
            return self.label(j), list(self.levels[j - len(self.numeric)])
        ends = list(
            map(self.views[j].written if j in self.views else "{:.10g}".format, self.edges[j].tolist())
        )
        if not ends:
            return self.label(j), [None, sentence("scorecard.any")]
        inner = [sentence("scorecard.between", low=low, high=high) for low, high in pairwise(ends)]
        first, last = sentence("scorecard.up_to", end=ends[0]), sentence("scorecard.over", end=ends[-1])
        return self.label(j), [None, first, *inner, last]

    def sources(self, j: int) -> Names:
        """The table's columns that column j comes from."""
        return (self.columns[j], *self.views[j].others) if j in self.views else (self.columns[j],)

    def credited(self, j: int, scores: Array) -> Iterator[tuple[str, Array]]:
        """What column j says, shared evenly among its sources."""
        return ((name, scores / len(self.sources(j))) for name in self.sources(j))

    def with_view(self, name: str, view: View | None, edges: Array) -> Grid:
        """With one more numeric column."""
        views = self.views | ({len(self.numeric): view} if view else {})
        return replace(self, numeric=(*self.numeric, name), edges=(*self.edges, edges), views=views)

    def names_of(self, positions: Iterable[int]) -> Names:
        """The table's columns that these come from, once each."""
        return tuple(dict.fromkeys(name for j in positions for name in self.sources(j)))

    @cached_property
    def columns(self) -> Names:
        """The numeric columns, then the categorical ones."""
        return self.numeric + self.categorical

    @cached_property
    def sizes(self) -> Array:
        """How many codes each column has."""
        return np.array([len(e) + 2 for e in self.edges] + [len(v) + 1 for v in self.levels], np.int64)

    def check(self) -> None:
        """Raise ValueError unless the edges rise and every code fits in a byte."""
        require(
            len(self.edges) == len(self.numeric) and set(self.views) <= set(range(len(self.numeric))),
            "columns",
        )
        for edges in self.edges:
            checks.floats(edges, edges.size)
            checks.rising(edges)
        checks.levels(self.levels, len(self.categorical))
        require((self.sizes <= N_CODES).all(), "number of bins")

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        """(numeric column, about its mean and standard deviation). Its edges stand for its rows."""
        for j, (name, edges) in enumerate(zip(self.numeric, self.edges, strict=True)):
            if len(edges) > 2 and j not in self.views:
                yield name, (edges.mean(), edges.std())

    def codes(self, table: Table) -> Array:
        """Columns x rows of uint8."""
        return table.derived(self._fingerprint, lambda: self._codes(table))

    @cached_property
    def is_unplanned(self) -> Array:
        """Columns x codes: those unknown to the plan, a new category or a complete column's gap."""
        is_unplanned, complete = np.zeros((len(self.columns), 256), bool), set(self.complete)
        is_unplanned[:, 0] = [complete.issuperset(self.sources(j)) for j in range(len(self.columns))]
        for own, levels in zip(is_unplanned[len(self.numeric) :], self.levels, strict=True):
            own[len(levels)] = len(levels) < MOST_BINS  # in format 1, rare values may share this code
        return is_unplanned

    def unplanned(self, table: Table) -> Array:
        """Columns x rows: whether the code `is_unplanned`."""

        def marked() -> Array:
            codes, (first, last) = self.codes(table), self._planned_codes
            return (codes < first) | (codes > last)

        return table.derived((self._fingerprint, self.complete), marked)

    def numbers(self, table: Table) -> Array:
        """Numeric columns x rows of float64."""

        def read() -> Array:
            names = tuple(dict.fromkeys(self.numeric)) if self.views else self.numeric
            values = np.array(table.numbers(names).T, float, order="C")
            if self.views:
                values = values[[names.index(name) for name in self.numeric]]
                for j, view in self.views.items():
                    values[j] = view.of(values[j], table)
            return values

        return table.derived(("numbers", self.numeric, *self.views.items()), read)

    def _codes(self, table: Table) -> Array:
        codes = np.empty((len(self.columns), table.n_rows), np.uint8)
        if self.numeric:
            _bin(self.numbers(table), self._padded_edges, codes)
        if self.categorical:
            # Position -1 becomes 255, and then the column's last code.
            others = codes[len(self.numeric) :]
            others[:] = table.categories(self.categorical).recoded(self._matchers)
            np.minimum(others, self._last_codes[len(self.numeric) :], out=others)
        return codes

    @cached_property
    def _last_codes(self) -> Array:
        return (self.sizes - 1).astype(np.uint8)[:, None]

    @cached_property
    def _planned_codes(self) -> tuple[Array, Array]:
        """Columns x 1 of uint8: the first and the last code that is planned."""
        last = self._last_codes - np.take_along_axis(self.is_unplanned, self._last_codes, axis=1)
        return self.is_unplanned[:, :1].astype(np.uint8), last

    @cached_property
    def _padded_edges(self) -> Array:
        padded = np.full((len(self.edges), 256), np.inf)
        for row, edges in zip(padded, self.edges, strict=True):
            row[: len(edges)] = edges
        return padded

    @cached_property
    def _matchers(self) -> list[Matcher]:
        return list(map(Matcher, self.levels))

    @cached_property
    def _fingerprint(self) -> bytes:
        """Equal grids share their codes, also when each was read from a file."""
        return blake2b(
            repr((self.columns, self.levels, self.views)).encode() + self._padded_edges.tobytes()
        ).digest()


def _commonest(levels: tuple[Any, ...], weights: Array) -> tuple[Any, ...]:
    weight_of = dict(zip(levels[1:], weights[1:].tolist(), strict=True))
    return (None, *sorted(in_order(weight_of), key=lambda level: -weight_of[level])[: MOST_BINS - 2])


def even_edges(values: Array, weights: Array, bins: int) -> Array:
    """Edges between distinct values. A value that outweighs a bin takes one bin, and no more."""
    present = ~np.isnan(values)
    mass: Array
    if (weights == 1).all():
        distinct, mass = np.unique(values[present], return_counts=True)
    else:
        distinct, inverse = np.unique(values[present], return_inverse=True)
        mass = np.bincount(inverse, weights[present])
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > bins:
        for _ in range(8):
            mass = np.minimum(mass, mass.sum() / bins)
        centres = (np.cumsum(mass) - mass / 2) / mass.sum()
        gaps = np.flatnonzero(np.diff(np.floor(centres * bins - 1e-9).clip(0)))
    # Just off the midpoint, which whole numbers often hit, and where rounding would then pick the side.
    low, high = distinct[gaps], distinct[gaps + 1]
    return np.minimum(low + 0.5001 * (high - low), np.nextafter(high, -np.inf))


@kernel
def _bin(values: Array, edges: Array, codes: Array) -> None:
    """A binary search without branches, over columns x rows."""
    for j in range(len(values)):
        own = edges[j]
        for i in range(values.shape[1]):
            value, below = values[j, i], np.uint64(0)
            for power in range(7, -1, -1):
                step = np.uint64(1 << power)
                below += step * np.uint64(own[below + step - np.uint64(1)] < value)
            codes[j, i] = below + np.uint64(1) if value == value else np.uint64(0)
