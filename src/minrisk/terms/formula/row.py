"""The cells of a row, as the terms read them: as numbers, counts, categories and codes of a grid."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

from minrisk.terms.formula.functions import LARGEST_COUNT, standardised
from minrisk.terms.formula.language import Formula, call, choice, edges_below, kept, looked_up

if TYPE_CHECKING:
    from minrisk.terms.binned.grid import Grid


class Row(ABC):
    """Reads each column once. `faults` gathers the conditions under which the row gets no answer."""

    def __init__(self) -> None:
        self.faults: list[Formula] = []
        self._read: dict[Hashable, Formula] = {}

    @abstractmethod
    def number(self, column: str) -> Formula:
        """The cell as a float, or a time as days since 1970. Infinity or any other text is a fault."""

    @abstractmethod
    def category(self, column: str, levels: tuple[Any, ...], unseen: int = 0) -> Formula:
        """The value's place in `levels`, which begin with None for missing, as `Matcher` finds it."""

    def count(self, column: str) -> Formula:
        """The cell as a number that must not be negative, and 0 if it is missing."""
        self.faults.append(self.number(column) < 0.0)
        return kept(call("greatest", standardised(self.number(column), 0, 1, LARGEST_COUNT), 0.0))

    def reading(self, grid: Grid, j: int) -> Formula:
        """The number in the grid's numeric column j."""
        number, view = self.number(grid.columns[j]), grid.views.get(j)
        return self._once((number, view), lambda: view.formula(number, self)) if view else number

    def code(self, grid: Grid, j: int) -> Formula:
        """The code of the grid's column j."""
        column = grid.columns[j]
        if j >= len(grid.numeric):
            levels = grid.levels[j - len(grid.numeric)]
            return self.category(column, levels, unseen=len(levels))
        number, edges = self.reading(grid, j), grid.edges[j]
        return self._once(
            (number, edges.tobytes()),
            lambda: choice((number.is_missing(), 0), otherwise=edges_below(number, edges) + 1),
        )

    def unplanned(self, grid: Grid, j: int) -> Formula:
        """1 if that code is unplanned to the grid, and otherwise 0."""
        code, marks = self.code(grid, j), grid.is_unplanned[j, : grid.sizes[j]]
        return self._once((code, marks.tobytes()), lambda: looked_up(code, marks.astype(int)))

    def _once(self, key: Hashable, read: Callable[[], Formula]) -> Formula:
        if key not in self._read:
            self._read[key] = kept(read())
        return self._read[key]
