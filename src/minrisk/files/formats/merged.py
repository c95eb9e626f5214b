"""Merged cells of a sheet. Each has the value of the first, and the rows of a merged header are joined."""

import io
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from minrisk.files import layout
from minrisk.files.layout import SampleRow
from minrisk.files.source import reading


class Merge(NamedTuple):
    """Positions in the grid of cells, from 0. The value is in the first row and column."""

    rows: range
    columns: list[int]


def merges_in(contents: bytes, sheet: str, texts: pl.DataFrame, label: str) -> list[Merge]:
    """Those that repeat a value: not a title or note alone on its row, nor one that widens a column."""
    from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

    with reading(label, CalamineError):
        book = CalamineWorkbook.from_filelike(io.BytesIO(contents))
        try:
            found = book.get_sheet_by_name(sheet, load_merged_cells=True)
        except MergedCellsNotSupported:  # OpenDocument
            return []
    offset = found.start[1] if found.start else 0
    used = [cells.null_count() < texts.height for cells in texts]
    merges = []
    for (top, left), (bottom, right) in found.merged_cell_ranges or ():
        columns = [
            at for at in range(left - offset, min(right - offset + 1, len(used))) if at >= 0 and used[at]
        ]
        if top >= texts.height or columns[:1] != [left - offset]:
            continue
        if len(columns) == 1 or columns[0] > 0 or any(texts.row(top)[1:]):
            merges.append(Merge(range(top, min(bottom + 1, texts.height)), columns))
    return merges


def filled(cells: pl.DataFrame, merges: list[Merge], skipped: int = 0) -> pl.DataFrame:
    """Copy each merge's value to its other cells, where the columns have one type."""
    copies: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
    for rows, columns in merges:
        for column in columns if skipped <= rows[0] < skipped + cells.height else ():
            copies[columns[0], column] |= {
                row - skipped: rows[0] - skipped for row in rows if row - skipped < cells.height
            }
    result = cells.get_columns()
    for (source, target), origins in copies.items():
        if result[source].dtype == result[target].dtype != pl.Null:
            values = result[source].gather(list(origins.values()))
            result[target] = result[target].clone().scatter(list(origins), values)
    return pl.DataFrame(result)


def joined_header(sample: list[SampleRow], merges: list[Merge], asked: int | None) -> tuple[int, SampleRow]:
    """The header's first line, and its names on its last line. `sample` is filled, and starts at line 1."""
    rows = [row for row in sample if row.filled and row.line >= (asked or 0)]
    top = bottom = rows[0 if asked else layout.count_titles(rows)].line - 1

    def groups(row: int) -> set[int]:
        """The columns under a name that spans several. With a colon, it is a detail such as a date."""
        wide = (merge.columns for merge in merges if len(merge.columns) > 1 and merge.rows[-1] == row)
        return {at for columns in wide for at in columns if not set(sample[row].cells[at]) & set(":：")}

    def is_tied(row: int) -> bool:
        return any(row in merge.rows[:-1] for merge in merges)

    while not asked and top > 0 and (is_tied(top - 1) or groups(top - 1)):
        top -= 1
    while bottom + 2 < len(sample) and (
        is_tied(bottom) or (groups(bottom) and layout.holds_names(sample[bottom + 1 :], groups(bottom)))
    ):
        bottom += 1
    levels = zip(*(row.cells for row in sample[top : bottom + 1]), strict=True)
    names = [" ".join(dict.fromkeys(" ".join(cell.split()) for cell in cells)).strip() for cells in levels]
    for merge in merges:  # one name over columns that have none of their own goes to the first
        for column in merge.columns[1:] if bottom in merge.rows else ():
            names[column] = ""
    return top + 1, SampleRow(bottom + 1, names)
