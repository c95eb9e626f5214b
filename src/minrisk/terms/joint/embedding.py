"""Columns as coordinates, for joint densities. Part of a plan."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.grid import Grid

FARTHEST = 5.0


@dataclass(frozen=True, eq=False)
class Embedding:
    """Coordinate d reads the grid's column `sources[d]`. They stand in the order of the columns' names.

    Where `scales[d]` is 0 the coordinate is `lookup[d, code]`. Otherwise it is
    (number - centres[d]) * scales[d], held within FARTHEST of 0, and 0 if the number is missing.
    """

    grid: Grid
    sources: Array
    lookup: Array
    centres: Array
    scales: Array

    @cached_property
    def columns(self) -> Names:
        """The column of each coordinate."""
        return tuple(self.grid.columns[j] for j in self.sources)

    def coordinates(self, table: Table, rows: slice = slice(0, None)) -> Array:
        """Rows x coordinates."""
        codes = self.grid.codes(table)
        numbers = self.grid.numbers(table) if self.scales.any() else np.empty((0, 0))
        points = np.empty((codes[:, rows].shape[1], len(self.sources)))
        _place(codes, numbers, rows.start, self.sources, self.lookup, self.centres, self.scales, points)
        return points


@kernel
def _place(
    codes: Array,
    numbers: Array,
    first: int,
    sources: Array,
    lookup: Array,
    centres: Array,
    scales: Array,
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
                    scaled = scaled if scaled > -FARTHEST else -FARTHEST
                    tile[i, d] = scaled if scaled < FARTHEST else FARTHEST
            else:
                own = codes[sources[d], first + start :]
                for i in range(len(tile)):
                    tile[i, d] = lookup[d, own[i]]
