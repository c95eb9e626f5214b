"""A file's decimal mark and order of day and month, from the cells that can be read only one way."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import polars as pl

from minrisk.files.numbers import is_ambiguous, marks_shown
from minrisk.files.options import ReadOptions
from minrisk.files.source import Block
from minrisk.files.times import orders_shown

# A comma between digits, or points that can only separate thousands.
_NOT_PLAIN = r"^[^\d,]{0,5}[\d.\s]*\d(?:[,，]\d|\.\d{3}\.\d{3})[\d.,]*(?:[eE][-+]?\d+)?[^\d,]{0,5}$"
_NUMBER_WITH_MARK = r"\d[.,，．]\d"
_OPEN_DATE = r"^\s*[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2}"
_FIRST_ROWS = 1000


class Conventions:
    """A column follows its own cells, and failing that the rest of its file. None means that nothing tells.

    Each survey is a pass over the file, made only once a cell raises the question.
    """

    def __init__(
        self, blocks: Callable[[], Iterator[Block]], delimiter: str | None, options: ReadOptions
    ) -> None:
        self._blocks, self._delimiter, self.options = blocks, delimiter, options
        self._in_doubt: bool | None = True if delimiter == ";" else None

    def notice(self, block: Block) -> None:
        """Look in the first rows for commas in numbers, which put a plain 1.234 in doubt too."""
        if self._in_doubt is None:
            found = block.cells.head(_FIRST_ROWS).select(pl.col(pl.String).str.contains(_NOT_PLAIN).any())
            self._in_doubt = any(column.item() for column in found)

    def decimal(self, name: str, words: pl.Series | None = None) -> str | None:
        """The decimal mark of a column, of which `words` are cells that are not plain numbers."""
        if self.options.decimal:
            return self.options.decimal
        if not self._in_doubt and (words is None or not words.str.contains(_NOT_PLAIN).any()):
            return "."
        if not self._in_doubt and name in self._columns_with_points:
            return "."  # as the rows before were read
        if own := self._marks.get(name):
            return max(own, key=own.__getitem__)
        # In a comma-separated or typed file, one column's decimal comma says little of the others.
        if self._file_marks == {","} and self._delimiter not in (",", None):
            return ","
        return "." if self._file_marks == {"."} else None

    def points_are_decimal(self, name: str) -> bool:
        """Whether 1.234 has its plain meaning in a column."""
        mark = self.decimal(name)
        return mark == "." or (mark is None and self._delimiter != ";" and "," not in self._file_marks)

    def doubtful(self, cleaned: pl.Series, plain: pl.Series) -> pl.Series | None:
        """Among a column's cells, of which some are `plain` numbers, those that have two readings."""
        name = cleaned.name
        mark = self.decimal(name, cleaned.filter(~plain))
        if mark is None:
            return is_ambiguous(cleaned) & ~(plain & self.points_are_decimal(name))
        if mark == "," and self._delimiter is None and not self.options.decimal:
            return is_ambiguous(cleaned) & plain  # perhaps a true number among typed ones
        return None

    def date_order(self, name: str) -> str | None:
        """'dmy', 'mdy' or 'ymd' for a column's dates that do not start with a whole year."""
        if self.options.date_order:
            return self.options.date_order
        shown = self._orders.get(name) or set().union(*self._orders.values())
        return next(iter(shown)) if len(shown) == 1 else None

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
    def _file_marks(self) -> set[str]:
        return set().union(*self._marks.values())

    @cached_property
    def _orders(self) -> dict[str, set[str]]:
        orders = defaultdict[str, set[str]](set)
        for words in self._matching(_OPEN_DATE, orders):
            orders[words.name] |= orders_shown(words)
        return orders

    def _matching(self, pattern: str, settled: Mapping[str, object]) -> Iterator[pl.Series]:
        """Block by block, the distinct cells that match in each column that is still unsettled."""
        for block in self._blocks():
            for cells in block.cells:
                if cells.dtype == pl.String and not settled.get(cells.name):
                    found = cells.filter(cells.str.contains(pattern))
                    if len(found):
                        yield found.str.strip_chars()
