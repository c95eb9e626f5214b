"""Where the table lies in a grid of cells: its header, and its empty rows and columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from minrisk.errors import InputError
from minrisk.files.options import ReadOptions
from minrisk.files.refusals import LayoutError
from minrisk.files.source import CellBlock, note_with_flag
from minrisk.tables.values.reading import MISSING

SAMPLE_ROWS = 100

_MOST_TITLE_ROWS, _LONGEST_NAME = 20, 30
_NO_HEADER = "Or pass --header-row 0 to number the columns (--header-row {} if these are their names)."
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


class SampleRow(NamedTuple):
    """A row's cells, and the line on which it starts."""

    line: int
    cells: list[str]

    @property
    def next_line(self) -> int:
        """The line after the row's last."""
        return self.line + 1 + "".join(self.cells).count("\n")

    @property
    def filled(self) -> list[int]:
        """The positions of the cells that hold something."""
        return [position for position, cell in enumerate(self.cells) if cell.strip()]


class Header(NamedTuple):
    """The names of the columns by their positions, the first line of data, and the header's own width."""

    names: dict[int, str]
    data_line: int
    width: int


def usual_width(rows: Iterable[SampleRow]) -> int:
    """The commonest number of cells in a row; of equals, the first met."""
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width > 1), default=0)


def find_header(sample: list[SampleRow], origin: str, options: ReadOptions) -> Header:
    """Find the header among a file's first rows. A column without a name or a value is left out."""
    rows = [row for row in sample if row.filled and row.line >= (options.header_row or 0)]
    if not rows:
        beyond = f" from line {options.header_row} on" if options.header_row else ""
        raise InputError(f"{origin.rpartition(', ')[0]} is empty{beyond}. A table needs a header and rows.")
    if options.header_row == 0:
        width = usual_width(rows)
        return Header(_named([""] * width, rows, origin, options), rows[0].line, width)
    if options.header_row is None:
        if titles := count_titles(rows):
            note_with_flag(
                f"{origin} {rows[titles].line} is read as the header.", "--header-row chooses another."
            )
        rows = rows[titles:]
        _refuse_numbers_as_names(rows[0], origin)
        _refuse_values_as_names(rows, origin)
    header, body = rows[0], rows[1:]
    names = _named(header.cells, body, f"{origin} {header.line}", options)
    return Header(names, header.next_line, len(header.cells))


def distinct_names(names: Iterable[str], place: str, options: ReadOptions) -> list[str]:
    """Names without surrounding spaces or line breaks. A repeat is an error, or is numbered on request."""
    tidy = [re.sub(r"\s*\n\s*", " ", name.strip()) for name in names]
    taken, seen = set(tidy), Counter[str]()
    for position, name in enumerate(tidy):
        if name == "*" or name[:1] + name[-1:] == "^$":
            raise InputError(f"{place}: Polars would read the name {name!r} as a pattern. Rename the column.")
        seen[name] += 1
        if seen[name] > 1 and not options.rename_duplicates:
            raise LayoutError(
                f"{place}: columns {tidy.index(name) + 1} and {position + 1} are both named {name!r}. "
                "Rename one.",
                f"Or pass --rename-duplicates to read the second as {name + '_2'!r}.",
            )
        if seen[name] > 1:
            while f"{name}_{seen[name]}" in taken:
                seen[name] += 1
            tidy[position] = f"{name}_{seen[name]}"
            taken.add(tidy[position])
    return tidy


def under_header(grid: CellBlock, header: Header, options: ReadOptions) -> CellBlock:
    """Name the columns of some rows, and drop the rows and the unnamed columns that are empty."""
    columns = grid.cells.get_columns()
    for position, column in enumerate(columns):
        if position not in header.names and not options.allow_ragged and not _is_blank(column).all():
            row = (~_is_blank(column)).arg_true()[0]
            raise LayoutError(
                f"{grid.origin} {grid.lines[row]}: cell {position + 1} holds {str(column[row])[:60]!r} "
                "but has no header. Name its column.",
                "Or pass --allow-ragged to leave such cells out.",
            )
    named = [columns[position].alias(name) for position, name in header.names.items()]
    block = grid._replace(cells=pl.DataFrame(named))
    if len(columns) == 1:
        return block
    blank = _is_blank(named[0])
    for column in named[1:]:
        if not blank.any():
            return block
        blank &= _is_blank(column)
    return block.rows(~blank)


def _is_blank(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() == "").fill_null(True) if column.dtype == pl.String else column.is_null()


def count_titles(rows: list[SampleRow]) -> int:
    """The rows above the header: sparse ones, and details above a row that clearly heads numbers."""
    width = usual_width(rows)
    filled = [row.filled for row in rows]
    full = max(len(cells) for row, cells in zip(rows, filled, strict=True) if len(row.cells) == width)
    # A header that lacks only its first name, above a data frame's index, is as good as whole.
    whole = [len(cells) >= full or cells == list(range(1, full)) for cells in filled]
    first = next(index for index, cells in enumerate(filled) if whole[index] or 2 * len(cells) > full)
    for later in range(first + 1, min(len(rows) - 1, first + _MOST_TITLE_ROWS)):
        # Details such as "Exported by,Ann" are as wide as a table of two columns, but a gap follows them.
        set_apart = full == 2 and rows[later].line > rows[later - 1].next_line
        if whole[later] and (set_apart or not any(whole[:later])) and _heads_numbers(rows, later):
            return later
    return first


def _heads_numbers(rows: list[SampleRow], index: int) -> bool:
    """Whether a row is all words that its columns never repeat, and is the last row before numbers start."""
    names = rows[index].cells
    if _numeric(rows[index]) or any(name.strip() in MISSING for name in names if name):
        return False
    below = (zip(names, row.cells, strict=False) for row in rows[index + 1 :])
    if any(name and name == cell for pairs in below for name, cell in pairs):
        return False
    return bool(_numeric(rows[index + 1]).difference(*map(_numeric, rows[:index])))


def _numeric(row: SampleRow) -> set[int]:
    return {position for position, cell in enumerate(row.cells) if _NUMBER.fullmatch(cell.strip())}


def _refuse_numbers_as_names(row: SampleRow, origin: str) -> None:
    """Rising whole numbers, such as years or 0, 1, 2, may be names. Other numbers are a row of data."""
    numeric, filled = sorted(_numeric(row)), row.filled
    if filled[0] not in numeric or 2 * len(numeric) <= len(filled):
        return
    names = [row.cells[position].strip() for position in numeric]
    if all(name.isdecimal() for name in names):
        rising = all((len(a), a) < (len(b), b) for a, b in pairwise(names))
        if rising and (len(names) > 2 or names[0] == "0"):
            return
    raise LayoutError(
        f"{origin} {row.line} holds numbers such as {names[0]}, not column names. Add a header.",
        _NO_HEADER.format(row.line),
    )


def holds_names(rows: list[SampleRow], under_groups: Collection[int]) -> bool:
    """Whether the first row is a lower row of a header: no cell recurs, and numbers are only under groups."""
    first, numeric = rows[0], _numeric(rows[0])
    years = all(re.fullmatch(r"(19|20)\d\d", first.cells[position]) for position in numeric)
    return years and numeric <= set(under_groups) <= set(first.filled) and not _recurring(rows)


def _recurring(rows: list[SampleRow]) -> set[int]:
    """Where the first row's cell comes again in its column, other than in a copy of the whole row."""
    first = [cell.strip() for cell in rows[0].cells]
    below = [cells for row in rows[1:] if (cells := [cell.strip() for cell in row.cells]) != first]
    return {at for at in rows[0].filled if any(cells[at : at + 1] == [first[at]] for cells in below)}


def _refuse_values_as_names(rows: list[SampleRow], origin: str) -> None:
    """A column may be named after one of its values, as "spam" is, but most columns are not."""
    cells = [cell.strip() for cell in rows[0].cells]
    recurring = sorted(at for at in _recurring(rows) - _numeric(rows[0]) if cells[at] not in MISSING)
    if not recurring:
        return
    others = [at for at in rows[0].filled if at not in recurring and cells[at] not in MISSING]
    figures = [at for at in others if re.match(r"\W*\d", cells[at])]
    names = [at for at in others if at not in figures and len(cells[at]) <= _LONGEST_NAME]
    if len(recurring) + len(figures) > len(names) and not _numeric(rows[1]).intersection(names):
        raise LayoutError(
            f"{origin} {rows[0].line} holds values such as {cells[recurring[0]]!r}, which recur in their "
            "columns, not column names. Add a header.",
            _NO_HEADER.format(rows[0].line),
        )


def _named(cells: list[str], body: list[SampleRow], place: str, options: ReadOptions) -> dict[int, str]:
    names = {
        position: cell.strip() or f"column_{position + 1}"
        for position, cell in enumerate(cells)
        if cell.strip() or any("".join(row.cells[position : position + 1]).strip() for row in body)
    }
    return dict(zip(names, distinct_names(names.values(), place, options), strict=True))
