"""Terms whose parts each put a row in a cell and look up that cell's log-likelihood."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.instructions import add_four, padded
from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.counts import mutual_information
from minrisk.tables.table import Table
from minrisk.terms.formula.language import (
    Formula,
    kept,
    looked_up,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Part, Term

_TILE, _DECIMALS = 128, 10


@dataclass(frozen=True, eq=False, kw_only=True)
class CellTerm[Statistic: Any](Term[Statistic]):
    """A term with one partition of the rows for each part."""

    @abstractmethod
    def cells(self, table: Table) -> Array:
        """Parts x rows of int32: each row's cell, numbered within the part. -1 gives no evidence."""

    @abstractmethod
    def cell_formulas(self, row: Row) -> Iterator[Formula]:
        """`telling_cells` of one row. One past a part's last cell stands for no evidence."""

    def cell_names(self) -> Iterator[tuple[str, list[Any]]]:
        """For each part that reads one column: its title, and its cells for people, None for missing."""
        return iter(())

    def tables(self, weights: Array) -> Iterator[tuple[str, dict[Any, Array]]]:
        named = zip(
            self.cell_names(), np.split(self.log_likelihoods, self.starts[1:-1]), weights, strict=False
        )
        return (
            (title, dict(zip(names, weight * own, strict=False))) for (title, names), own, weight in named
        )

    def telling_cells(self, table: Table) -> Array:
        """The cells to score by, where those are fewer than the cells that are counted."""
        return self.cells(table)

    @property
    @abstractmethod
    def starts(self) -> Array:
        """Where each part's cells begin in `log_likelihoods`, and where the last one ends."""

    @property
    @abstractmethod
    def log_likelihoods(self) -> Array:
        """Cells x classes."""

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        add_looked_up(self.telling_cells(table), *self._lookup, weights, scores)

    def part_scores(self, table: Table, n_classes: int) -> Array:
        starts, lookup = self._lookup
        return lookup[:, :n_classes][self.telling_cells(table) + starts[:, None]]

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        for part, weight, scores in zip(self.parts, weights, self.part_scores(table, n_classes), strict=True):
            yield from ((column, weight / len(part.columns) * scores) for column in part.columns)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        for j, (cell, weight) in enumerate(zip(self.cell_formulas(row), weights, strict=True)):
            if weight:
                logs = weight * self.log_likelihoods[self.starts[j] : self.starts[j + 1]]
                if np.isfinite(logs[:, 0]).all():  # only differences between classes matter
                    logs = (logs - logs[:, :1]).round(_DECIMALS)
                yield [looked_up(cell, np.append(own, 0)) if own.any() else kept(0.0) for own in logs.T]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        checks.counts(self.statistic.counts, self.starts[-1], n_classes)

    @property
    def by_part(self) -> list[Array]:
        """Each part's counts: cells x classes."""
        return np.split(self.statistic.counts, self.starts[1:-1])

    def information(self) -> Iterator[tuple[Part, float]]:
        return zip(self.parts, map(mutual_information, self.by_part), strict=True)

    @cached_property
    def _lookup(self) -> tuple[Array, Array]:
        """The log-likelihoods with a row of zeros before each part, for cell -1."""
        firsts = self.starts[:-1]
        return firsts + np.arange(1, len(firsts) + 1), padded(
            np.insert(self.log_likelihoods, firsts, 0, axis=0)
        )


@kernel
def add_looked_up(cells: Array, starts: Array, lookup: Array, weights: Array, scores: Array) -> None:
    """scores[i] += sum over j of weights[j] * lookup[starts[j] + cells[j, i]], for a `padded` lookup."""
    width = lookup.shape[1]
    sums = np.empty((min(len(scores), _TILE), width))
    for start in range(0, len(scores), _TILE):
        size = min(_TILE, len(scores) - start)
        sums[:] = 0
        for j in range(len(cells)):
            weight, own = weights[j], cells[j, start:]
            for k in range(0, width, 4):
                first = starts[j] * width + k
                for i in range(size):
                    add_four(sums, i * width + k, lookup, first + own[i] * width, weight)
        for i in range(size):
            for k in range(scores.shape[1]):
                scores[start + i, k] += sums[i, k]
