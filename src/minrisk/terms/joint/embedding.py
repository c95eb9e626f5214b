"""Columns as coordinates, for joint densities. Part of a plan."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import N_CODES, Grid
from minrisk.terms.formula.functions import (
    standardised,
)
from minrisk.terms.formula.language import (
    Formula,
    looked_up,
)
from minrisk.terms.formula.row import Row


@dataclass(frozen=True, eq=False)
class Embedding:
    """Coordinate d reads the grid's column `sources[d]`. They stand in the order of the columns' names.

    Where `scales[d]` is 0 the coordinate is `lookup[d, code]`. Otherwise it is
    (number - centres[d]) * scales[d], held within `farthest` of 0, and 0 if the number is missing.
    """

    grid: Grid
    sources: Array
    lookup: Array
    centres: Array
    scales: Array
    farthest: float = 5.0

    @cached_property
    def columns(self) -> Names:
        """The column of each coordinate."""
        return tuple(self.grid.columns[j] for j in self.sources)

    def coordinates(self, table: Table, rows: slice = slice(0, None)) -> Array:
        """Rows x coordinates."""
        codes = self.grid.codes(table)
        numbers = self.grid.numbers(table) if self.scales.any() else np.empty((0, 0))
        points = np.empty((codes[:, rows].shape[1], len(self.sources)))
        plan = self.sources, self.lookup, self.centres, self.scales, float(self.farthest)
        _place(codes, numbers, rows.start, *plan, points)
        return points

    def formulas(self, row: Row) -> Iterator[Formula]:
        """The coordinates of one row."""
        grid = self.grid
        for d, j in enumerate(self.sources.tolist()):
            if self.scales[d]:
                yield standardised(row.reading(grid, j), self.centres[d], self.scales[d], self.farthest)
            else:
                yield looked_up(row.code(grid, j), self.lookup[d, : grid.sizes[j]])

    def check(self) -> None:
        """Raise ValueError unless the shapes agree, and only numeric columns have a scale."""
        self.grid.check()
        size = self.sources.size
        checks.indices(self.sources, np.int64, len(self.grid.columns), size)
        checks.floats(self.lookup, size, N_CODES)
        checks.floats(self.centres, size)
        checks.floats(self.scales, size)
        require(size and not self.scales[self.sources >= len(self.grid.numeric)].any(), "coordinates")
        require(0 < self.farthest <= checks.LARGEST_FACTOR, "coordinates")


@kernel
def _place(
    codes: Array,
    numbers: Array,
    first: int,
    sources: Array,
    lookup: Array,
    centres: Array,
    scales: Array,
    farthest: float,
    points: Array,
) -> None:
    for start in range(0, len(points), 64):
        tile = points[start : start + 64]
        for d in range(len(sources)):
            if scales[d]:
                values = numbers[sources[d], first + start :]
                for i in range(len(tile)):
                    scaled = (values[i] - centres[d]) * scales[d]
                    scaled = scaled if scaled == scaled else 0.0
                    scaled = scaled if scaled > -farthest else -farthest
                    tile[i, d] = scaled if scaled < farthest else farthest
            else:
                own = codes[sources[d], first + start :]
                for i in range(len(tile)):
                    tile[i, d] = lookup[d, own[i]]
