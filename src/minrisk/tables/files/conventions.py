"""A file's decimal mark and order of day and month, from the cells that can be read only one way."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

import polars as pl

from minrisk.tables.files.numbers import marks_shown
from minrisk.tables.files.options import ReadOptions
from minrisk.tables.files.source import Block
from minrisk.tables.files.times import orders_shown

_NUMBER_WITH_COMMA = r"^[^\d,]{0,5}[\d.\s]*\d[,，]\d[\d.,]*[^\d,]{0,5}$"
_NUMBER_WITH_MARK = r"\d[.,，．]\d"
_OPEN_DATE = r"^\s*[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2}"
_CELLS_PER_BLOCK = 1000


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
        """Look in the first block for commas in numbers, which put a plain 1.234 in doubt too."""
        if self._in_doubt is None:
            commas = pl.col(pl.String).head(_CELLS_PER_BLOCK).str.contains(",", literal=True).any()
            self._in_doubt = any(
                block.cells[found.name].head(_CELLS_PER_BLOCK).str.contains(_NUMBER_WITH_COMMA).any()
                for found in block.cells.select(commas)
                if found.item()
            )

    def decimal(self, name: str, words: pl.Series | None = None) -> str | None:
        """The decimal mark of a column, of which `words` are cells that are not plain numbers."""
        if self.options.decimal:
            return self.options.decimal
        if not self._in_doubt and (words is None or not words.str.contains(_NUMBER_WITH_COMMA).any()):
            return "."
        if own := self._marks.get(name):
            return max(own, key=own.__getitem__)
        # Where commas separate cells or numbers have a type, one column's decimal comma says little of another.
        if self._file_marks == {","} and self._delimiter not in (",", None):
            return ","
        return "." if self._file_marks == {"."} else None

    def points_are_decimal(self, name: str) -> bool:
        """Whether 1.234 has its plain meaning in a column."""
        mark = self.decimal(name)
        return mark == "." or (mark is None and self._delimiter != ";" and "," not in self._file_marks)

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
    def _file_marks(self) -> set[str]:
        return set().union(*self._marks.values())

    @cached_property
    def _orders(self) -> dict[str, set[str]]:
        orders = defaultdict[str, set[str]](set)
        for words in self._matching(_OPEN_DATE, orders):
            orders[words.name] |= orders_shown(words)
        return orders

    def _matching(self, pattern: str, settled: dict) -> Iterator[pl.Series]:
        """Block by block, the distinct cells that match in each column that is still unsettled."""
        for block in self._blocks():
            for cells in block.cells:
                if cells.dtype == pl.String and not settled.get(cells.name):
                    found = cells.filter(cells.str.contains(pattern))
                    if len(found):
                        yield found.str.strip_chars()
