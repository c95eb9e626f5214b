"""What the default classifier keeps in order to fill in a row's unknown values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.unknown.cell_scatter import CellScatter
from minrisk.models.unknown.dependence import N_POWERS, Dependence, coordinates_of, estimated_dependence
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.statistics.counts import starts_of
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher
from minrisk.terms.binned.grid import FEWEST_ROWS, Grid
from minrisk.terms.formula.language import Formula
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Part, Term

_FEW_GAPS, _SMALL_SHARE = 10, 0.005
_RARE_CATEGORY = "\0rare"  # stands for all those that the grid does not list


@dataclass(frozen=True, eq=False, kw_only=True)
class CompletionsTerm(Term[CellScatter]):
    """A rough joint distribution of the columns in each class. It has no parts, so it scores nothing.

    A cell is one of the `grid`'s codes, and a number's cell is filled in with its entry in `typical`.
    Column j has `widths[j]` coordinates: the first so many of its cell's row in `places`.
    `keys` and `lines` are as `calibrated` gives them, for the `classes` that the plan saw.
    """

    grid: Grid
    typical: Array
    places: Array
    widths: Array
    by_class: bool
    keys: Array
    lines: Array
    classes: tuple[Any, ...]

    def summarise(self, table: Table, labels: Labels) -> CellScatter:
        return self.scatter_of(self.grid.codes(table).astype(np.int32), labels)

    def scatter_of(self, cells: Array, labels: Labels) -> CellScatter:
        """The statistic of columns x rows of int32 cells."""
        coordinates = coordinates_of(cells, self.starts, self.places, starts_of(self.widths))
        return CellScatter.of(cells, self.starts, coordinates, labels, self.by_class)

    @property
    def parts(self) -> list[Part]:
        return []

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        pass

    def held_out_scores(self, sample: Table, labels: Labels) -> Array:
        return self.part_scores(sample, labels.n_classes)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        return iter(())

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        return iter(())

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        self.grid.check()
        require(self.columns == self.grid.columns and not self.grid.views, "columns")
        checks.floats(self.typical, self.starts[len(self.grid.numeric)])
        checks.floats(self.places, self.starts[-1], self.places.shape[-1])
        checks.indices(self.widths, np.int64, self.places.shape[1] + 1, len(self.columns))
        checks.counts(self.statistic.counts, self.starts[-1], n_classes)
        checks.indices(self.keys, np.int64, len(self.columns), self.keys.size)
        checks.floats(self.lines, self.keys.size + 1, N_POWERS + len(self.classes))
        size = self.widths.sum()
        checks.floats(self.statistic.products, *[n_classes][: self.by_class], size * (size + 1) // 2)

    def lines_for(self, classes: tuple[Any, ...], priors: Array) -> Array:
        """`lines` for a model's classes, with the log priors added to the offsets."""
        places = np.array(list(map(Matcher(self.classes), classes)))
        offsets = np.where(places < 0, 0, self.lines[:, N_POWERS + places]) + np.log(priors.clip(1e-300))
        return np.ascontiguousarray(np.column_stack([self.lines[:, :N_POWERS], offsets]))

    @cached_property
    def starts(self) -> Array:
        """Where each column's cells begin, and where the last one's end."""
        return starts_of(self.grid.sizes)

    @cached_property
    def complete(self) -> Names:
        """The columns that had almost no gaps, too few to say what one means."""
        totals = self.statistic.counts.sum(axis=1)
        most = np.clip(_SMALL_SHARE * totals[: self.starts[1]].sum(), FEWEST_ROWS, _FEW_GAPS)
        return tuple(name for name, n in zip(self.columns, totals[self.starts[:-1]], strict=True) if n < most)

    @cached_property
    def dependence(self) -> Dependence:
        """The estimates that completions are drawn from."""
        is_complete = np.isin(self.columns, self.complete)
        return estimated_dependence(self.statistic, self.starts, self.places, self.widths, is_complete)

    @cached_property
    def values(self) -> list[Any]:
        """For each column, what each cell is filled in with: an array of numbers, or a list of categories."""
        numbers = np.split(self.typical, self.starts[1 : len(self.grid.numeric) + 1])[:-1]
        categories = [[*levels, _RARE_CATEGORY] for levels in self.grid.levels]
        return [np.append(np.nan, own[1:]) for own in numbers] + categories
