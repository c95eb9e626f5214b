"""The part for what has too many values for a grid: words, counts, large categories and single days."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numpy as np
from scipy.sparse import csr_array

from minrisk.compute.jit import Array
from minrisk.models.observations.likeness import mixed
from minrisk.models.quantities.parts.part import Addend, Learnt, Lesson
from minrisk.statistics import checks
from minrisk.statistics.bags import Bags
from minrisk.tables.table import Names, Table
from minrisk.tables.text.features import words_and_pairs
from minrisk.tables.text.tokens import Tokeniser, tokenised_blocks
from minrisk.tables.values.equality import folded
from minrisk.terms.binned.grid import Grid

_RIDGES, _STEPS, _MOST_ITEMS = (0.1, 0.5, 3.0, 20.0), 40, 1 << 18
Entries = tuple[Array, Array, Array, Array]  # each one's row, column, item and amount


@dataclass(frozen=True, eq=False)
class Items(Addend):
    """The sum of amount * coefficient over a row's items. `keys` are their rising hashes; others add 0."""

    categories: Names
    texts: Names
    days: Names
    counts: Names
    keys: Array
    coefficients: Array

    @property
    def columns(self) -> Names:
        """All that it reads."""
        return self.categories + self.texts + self.days + self.counts

    def values(self, grid: Grid, table: Table) -> Array:
        rows, _, products = self._products(table)
        return np.bincount(rows, products, table.n_rows)

    def contributions(self, grid: Grid, table: Table) -> Iterator[tuple[str, Array]]:
        rows, columns, products = self._products(table)
        for j in np.unique(columns).tolist():
            yield self.columns[j], np.bincount(rows[columns == j], products[columns == j], table.n_rows)

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(Column of categories or days, mask of the rows whose value has no coefficient)."""
        rows, columns, products = self._products(table)
        for j, name in enumerate(self.categories + self.texts + self.days):
            if name not in self.texts:
                yield name, np.bincount(rows, (columns == j) & (products != 0), table.n_rows) == 0

    def check(self, grid: Grid) -> None:
        checks.require(self.keys.dtype == np.uint64 and self.keys.size, "items")
        checks.floats(self.coefficients, *self.keys.shape)
        checks.rising(self.keys)

    def learnt(self, lesson: Lesson, residuals: Array) -> tuple[Learnt, Array] | None:
        """As `Design.learnt`, by the ridge that does best on the first fold. None if no item recurs."""
        rows, _, items, amounts = self._entries(lesson.table)
        keys, inverse, counts = np.unique(items, return_inverse=True, return_counts=True)
        kept = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_ITEMS, np.count_nonzero(counts > 1))])
        if not len(kept):
            return None
        design = csr_array((amounts, (rows, inverse)), (len(residuals), len(keys)))[:, kept]
        is_tested = lesson.folds[:, None] == np.arange(lesson.n_folds + 1)
        weights = lesson.weights[:, None] * ~is_tested
        trials = design @ _ridge(design, weights[:, [0] * len(_RIDGES)], residuals, np.array(_RIDGES))
        errors = (lesson.weights * is_tested[:, 0]) @ (trials - residuals[:, None]) ** 2
        solved = _ridge(design, weights, residuals, np.array(_RIDGES[errors.argmin()]))
        part = Items(self.categories, self.texts, self.days, self.counts, keys[kept], solved[:, -1].copy())
        by_fold = (design @ solved[:, :-1]).T
        return Learnt(part, 0.0, *lesson.held_out(by_fold)), by_fold

    def _products(self, table: Table) -> tuple[Array, Array, Array]:
        rows, columns, items, amounts = self._entries(table)
        places = np.searchsorted(self.keys, items).clip(max=len(self.keys) - 1)
        return rows, columns, amounts * self.coefficients[places] * (self.keys[places] == items)

    def _entries(self, table: Table) -> Entries:
        found, everyone = list[tuple[Any, ...]](), np.arange(table.n_rows)
        for j, name in enumerate(self.categories + self.texts + self.days):
            if name in self.texts:
                for block, tokens in tokenised_blocks(table.texts(name), Tokeniser()):
                    own = words_and_pairs(tokens)
                    found.append((block.start + own.rows, j, own.hashes, own.first_amounts))
            elif name in self.days:
                days = np.nan_to_num(np.floor(table.numbers((name,))[:, 0].astype(float)), nan=0.5)
                found.append((everyone, j, (days + 0.0).view(np.uint64), 1.0))
            else:
                (codes,), (levels,) = table.categories((name,))
                keys = np.array([crc32(ascii(folded(level)).encode()) for level in levels], np.uint64)
                found.append((everyone, j, keys[codes], 1.0))
        if self.counts:
            bags = Bags.of(table.counts(self.counts, may_be_missing=True))
            places = len(self.columns) - len(self.counts) + bags.items
            amounts = np.log1p(np.nan_to_num(bags.amounts)) / 2
            found.append((np.repeat(everyone, np.diff(bags.bounds)), places, np.uint64(0), amounts))
        rows, columns, items, amounts = map(
            np.concatenate, zip(*(np.broadcast_arrays(*own) for own in found), strict=True)
        )
        return rows, columns, mixed(mixed(items, np.uint64(1)), columns.astype(np.uint64)), amounts  # type: ignore[arg-type]


def _ridge(design: csr_array, weights: Array, target: Array, ridges: Array) -> Array:
    """Items x problems, for rows x problems of weights, by conjugate gradients scaled by the diagonal."""
    turned = design.T.tocsr()
    diagonal, rest = turned.power(2) @ weights + ridges, turned @ (weights * target[:, None])
    solution, direction, size = np.zeros_like(rest), np.zeros_like(rest), np.inf
    for _ in range(_STEPS):
        size, before = (rest**2 / diagonal).sum(axis=0) + 1e-300, size
        direction = rest / diagonal + size / before * direction
        image = turned @ (weights * (design @ direction)) + ridges * direction
        step = size / ((direction * image).sum(axis=0) + 1e-290)
        solution, rest = solution + step * direction, rest - step * image
    return solution
