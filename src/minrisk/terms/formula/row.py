"""The cells of a row, read as the terms read them: as numbers, counts, categories and codes of a grid."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from string import ascii_lowercase, ascii_uppercase, digits
from typing import TYPE_CHECKING, Any

from minrisk.tables.table import LARGEST_FLOAT
from minrisk.tables.values.equality import Matcher, folded
from minrisk.tables.values.numbers import ISO_DATE
from minrisk.terms.formula.functions import LARGEST_COUNT, standardised
from minrisk.terms.formula.language import (
    Formula,
    call,
    choice,
    edges_below,
    kept,
    looked_up,
    matched,
    string,
)

if TYPE_CHECKING:
    from minrisk.terms.binned.grid import Grid

_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)


class Row:
    """Reads each column once. `faults` gathers the conditions under which Python would refuse the row."""

    def __init__(self) -> None:
        self.faults: list[Formula] = []
        self._read: dict[Hashable, Formula] = {}

    def text(self, column: str) -> Formula:
        """The cell as it is written. NaN is missing."""
        return self._once(("text", column), lambda: Formula("text", (), column))

    def number(self, column: str) -> Formula:
        """The cell as a float, or a time as days since 1970. Infinity or any other text is a fault."""
        if ("number", column) not in self._read:
            self.faults.append(call("abs", self._parsed(column)) > LARGEST_FLOAT)
        return self._read.setdefault(("number", column), self._parsed(column))

    def count(self, column: str) -> Formula:
        """The cell as a number that must not be negative, and 0 if it is missing."""
        self.faults.append(self.number(column) < 0.0)
        return kept(call("greatest", standardised(self.number(column), 0, 1, LARGEST_COUNT), 0.0))

    def category(self, column: str, levels: tuple[Any, ...], unseen: int = 0) -> Formula:
        """The value's place in `levels`, which begin with None for missing, as `Matcher` finds it."""

        def code() -> Formula:
            readings = self.text(column), self._folded(column), self._parsed(column)
            found = [matched(r, keys) for r, keys in zip(readings, _keys(levels), strict=True) if keys]
            place = call("coalesce", *found, unseen) if found else unseen
            return choice((self.text(column).is_missing(), 0), otherwise=place)

        return self._once((column, levels, unseen), code)

    def code(self, grid: "Grid", j: int) -> Formula:
        """The code of the grid's column j."""
        column = grid.columns[j]
        if j >= len(grid.numeric):
            levels = grid.levels[j - len(grid.numeric)]
            return self.category(column, levels, unseen=len(levels))
        number, edges = self.number(column), grid.edges[j]
        return self._once(
            (column, edges.tobytes()),
            lambda: choice((number.is_missing(), 0), otherwise=edges_below(number, edges) + 1),
        )

    def unplanned(self, grid: "Grid", j: int) -> Formula:
        """1 if that code is unplanned to the grid, and otherwise 0."""
        code, marks = self.code(grid, j), grid.is_unplanned[j, : grid.sizes[j]]
        return self._once((code, marks.tobytes()), lambda: looked_up(code, marks.astype(int)))

    def _plain(self, column: str) -> Formula:
        return self._once(("plain", column), lambda: Formula("trimmed lower case", (self.text(column),)))

    def _parsed(self, column: str) -> Formula:
        return self._once(("parsed", column), lambda: Formula("number", (self._plain(column),), column))

    def _folded(self, column: str) -> Formula:
        """As `folded`, short of Unicode's tables: a whole number loses its point and the zeros after it."""
        plain = self._plain(column)
        short = call("rtrim", plain, string("0"))
        is_whole = call("ltrim", short, string("-" + digits)).equals(string("."))
        return choice((is_whole, call("rtrim", short, string("."))), otherwise=plain)

    def _once(self, key: Hashable, read: Callable[[], Formula]) -> Formula:
        if key not in self._read:
            self._read[key] = kept(read())
        return self._read[key]


def _keys(levels: tuple[Any, ...]) -> list[dict[Any, int]]:
    """The levels' places by exact text, by folded text and by number, to be tried in that order."""
    exact: dict[str, int] = {}
    loose: dict[str, int] = {}
    numbers: dict[float, int] = {}
    uses, find = Counter(map(folded, levels[1:])), Matcher(levels)
    for place, level in enumerate(levels[1:], start=1):
        text, key = str(level), folded(level)
        if uses[key] > 1 or not (text.isascii() and text.isprintable()):
            exact[text] = place
        if uses[key] == 1:
            # A database may lower the case of ASCII letters only.
            forms = key, key.upper(), key.title(), text.strip(), text.strip().lower()
            spellings = [form.translate(_ASCII_LOWER) for form in forms if folded(form) == key]
            loose |= dict.fromkeys(spellings + [f"{key} 00:00:00"] * bool(re.match(ISO_DATE, key)), place)
        # Databases do not agree on how to write a float.
        if isinstance(level, float) and not (level.is_integer() and abs(level) < 1e15):
            numbers[level] = place
    for truth in (False, True, 0, 1):
        if find(truth) > 0:
            loose.setdefault(folded(truth), find(truth))
    return [exact, loose, numbers]
