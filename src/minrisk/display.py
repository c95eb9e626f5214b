"""How results print, in a terminal and in a notebook."""

import html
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
    from prettytable import PrettyTable

    body = [list(row) for row in rows]
    table = PrettyTable(header=False, border=False, padding_width=0, right_padding_width=2)
    table.add_rows([[_cell(value, digits) for value in row] for row in [header, *body]])
    for j, field in enumerate(table.field_names):
        table.align[field] = "r" if any(isinstance(row[j], int | float) for row in body) else "l"
    return "\n".join(line.rstrip() for line in table.get_string().split("\n"))


def _cell(value: object, digits: int) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return "" if value is None else str(value)
