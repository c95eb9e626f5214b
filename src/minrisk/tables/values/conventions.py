"""A table's decimal mark and order of day and month, from the cells that can be read only one way."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

import polars as pl

from minrisk.tables.values.numbers import is_ambiguous, marks_shown
from minrisk.tables.values.times import OPEN_DATE, orders_shown

# A comma between digits, or points that can only separate thousands.
_NOT_PLAIN = r"^[^\d,]{0,5}[\d.\s]*\d(?:[,，]\d|\.\d{3}\.\d{3})[\d.,]*(?:[eE][-+]?\d+)?[^\d,]{0,5}$"
_NUMBER_WITH_MARK = r"\d[.,，．]\d"
_FIRST_ROWS = 1000


class Conventions:
    """A column follows its own cells, and failing that the rest of its table. None means that nothing tells.

    Each survey is a pass over `blocks`, made only once a cell raises the question. `delimiter` is None for a
    file that has none, where a true number may stand among typed ones.
    """

    def __init__(self, blocks: Callable[[], Iterable[pl.DataFrame]], delimiter: str | None = ",") -> None:
        self._blocks, self._delimiter = blocks, delimiter
        self._first_rows: pl.DataFrame | None = None

    def notice(self, block: pl.DataFrame) -> None:
        """Keep the first rows, to save reading them again."""
        if self._first_rows is None:
            self._first_rows = block.head(_FIRST_ROWS)

    def decimal(self, name: str, words: pl.Series | None = None) -> str | None:
        """The decimal mark of a column, of which `words` are cells that are not plain numbers."""
        if not self._in_doubt and (words is None or not words.str.contains(_NOT_PLAIN).any()):
            return "."
        if not self._in_doubt and name in self._columns_with_points:
            return "."  # as the rows before were read
        if own := self._marks.get(name):
            return max(own, key=own.__getitem__)
        # In a comma-separated or typed file, one column's decimal comma says little of the others.
        if self._table_marks == {","} and self._delimiter not in (",", None):
            return ","
        return "." if self._table_marks == {"."} else None

    def points_are_decimal(self, name: str) -> bool:
        """Whether 1.234 has its plain meaning in a column."""
        mark = self.decimal(name)
        return mark == "." or (mark is None and self._delimiter != ";" and "," not in self._table_marks)

    def doubtful(self, cleaned: pl.Series, plain: pl.Series, mark: str | None) -> pl.Series | None:
        """Among a column's cells, of which some are `plain` numbers, those that have two readings."""
        name = cleaned.name
        mark = mark or self.decimal(name, cleaned.filter(~plain))
        if mark is None:
            return is_ambiguous(cleaned) & ~(plain & self.points_are_decimal(name))
        if mark == "," and self._delimiter is None:  # a true number would have no zero at its end
            return is_ambiguous(cleaned) & plain & ~cleaned.str.ends_with("0")
        return None

    def date_order(self, cells: pl.Series) -> str | None:
        """'dmy' or 'mdy' for dates that do not start with a whole year. With points, the day comes first."""
        shown = self._orders.get(cells.name)
        if not shown and not cells.str.contains(r"^\d\d?[-/]").any():
            return "dmy"
        shown = shown or set().union(*self._orders.values())
        return next(iter(shown)) if len(shown) == 1 else None

    @cached_property
    def _in_doubt(self) -> bool:
        """Commas in the first rows' numbers put a plain 1.234 in doubt too."""
        if self._delimiter == ";":
            return True
        first = next(iter(self._blocks()), pl.DataFrame()) if self._first_rows is None else self._first_rows
        found = first.head(_FIRST_ROWS).select(pl.col(pl.String).str.contains(_NOT_PLAIN).any())
        return any(column.item() for column in found)

    @cached_property
    def _marks(self) -> dict[str, Counter[str]]:
        marks = defaultdict[str, Counter[str]](Counter)
        for words in self._matching(_NUMBER_WITH_MARK, marks):
            marks[words.name] += marks_shown(words)
        return marks

    @cached_property
    def _columns_with_points(self) -> dict[str, bool]:
        found: dict[str, bool] = {}
        for words in self._matching(r"^\s*[-+]?\d+\.\d+\s*$", found):
            found[words.name] = True
        return found

    @cached_property
    def _table_marks(self) -> set[str]:
        return set().union(*self._marks.values())

    @cached_property
    def _orders(self) -> dict[str, set[str]]:
        orders = defaultdict[str, set[str]](set)
        for words in self._matching(OPEN_DATE, orders):
            orders[words.name] |= orders_shown(words)
        return orders

    def _matching(self, pattern: str, settled: Mapping[str, object]) -> Iterator[pl.Series]:
        """Block by block, the cells that match in each column that is still unsettled."""
        for block in self._blocks():
            for cells in block:
                if cells.dtype == pl.String and not settled.get(cells.name):
                    found = cells.filter(cells.str.contains(pattern))
                    if len(found):
                        yield found.str.strip_chars()
