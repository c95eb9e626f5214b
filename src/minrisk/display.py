"""How results print, in a terminal and in a notebook."""

import html
import unicodedata
from collections.abc import Iterable, Sequence


class Printable:
    """A result whose `__str__` is also what a prompt or a notebook shows."""

    def __repr__(self) -> str:
        return str(self)

    def __str__(self) -> str:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def text_table(header: Sequence[object], rows: Iterable[Sequence[object]], digits: int = 4) -> str:
    """Aligned columns: numbers to the right with `digits` significant digits, text to the left."""
    body = [list(row) for row in rows]
    numeric = [any(isinstance(row[j], int | float) for row in body) for j in range(len(header))]
    cells = [[_cell(value, digits) for value in row] for row in [header, *body]]
    widths = [max(_width(row[j]) for row in cells) for j in range(len(header))]
    lines = ("  ".join(map(_padded, row, widths, numeric)).rstrip() for row in cells)
    return "\n".join(lines)


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else str(value)


def _padded(text: str, width: int, right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding


def _width(text: str) -> int:
    """Terminal cells taken: two for a Chinese character."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
