"""One sheet of a spreadsheet."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from typing import IO

import fastexcel
import polars as pl

from minrisk.errors import InputError, listed, note
from minrisk.files import layout
from minrisk.files.options import ReadOptions
from minrisk.files.refusals import LayoutError
from minrisk.files.source import BLOCK_CELLS, CellBlock, numbered, reading
from minrisk.tables.values.equality import Matcher

MAX_SHEET_CELLS = 100_000_000
_FILLED_CELL = re.compile(rb'c r="([A-Za-z]{1,20})([0-9]{1,20})"[^/>]*><[^/]')
_PIECE_BYTES, _LONGEST_TAG = 1 << 22, 200

# It warns of every empty column, which Python would print for want of a handler.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


class Sheet:
    """A source that is read whole. A column of only numbers, dates or booleans keeps that type."""

    delimiter: str | None = None

    def __init__(self, path: Path, label: str, options: ReadOptions) -> None:
        self.label, self._options = label, options
        with reading(label, fastexcel.FastExcelError):
            self._book = fastexcel.read_excel(_checked(path.read_bytes(), label))
            self._name = self._choose()
            origin = f"{label}, sheet {self._name!r}, row"
            texts = self._load(0, "string")
            first = texts.head(layout.SAMPLE_ROWS + (options.header_row or 0)).fill_null("").rows()
            sample = [layout.SampleRow(line, list(cells)) for line, cells in enumerate(first, 1)]
            header = layout.find_header(sample, origin, options)
            cells = self._typed(texts, header.data_line - 1)
        grid = CellBlock(cells, numbered(header.data_line, cells.height), origin)
        self._block = layout.under_header(grid, header, options)
        self.schema = dict(self._block.cells.schema)

    def blocks(self) -> Iterator[CellBlock]:
        step = max(BLOCK_CELLS // len(self.schema), 1)
        starts = range(0, self._block.cells.height, step)
        parts = (self._block.rows(slice(start, start + step)) for start in starts)
        return layout.without_footer(parts, self._options)

    def _choose(self) -> str:
        """The sheet asked for, or the first visible one that holds a table and not just notes."""
        names, asked = self._book.sheet_names, self._options.sheet
        if asked is not None:
            position = Matcher(names)(asked)
            position = Matcher(range(1, len(names) + 1))(asked) if position < 0 else position
            if position < 0:
                raise InputError(
                    f"{self.label} has no sheet {asked!r}. Give --sheet one of: {listed(names)}."
                )
            return names[position]
        if not names:
            raise InputError(f"{self.label} has no sheets. Save or export it again.")
        if len(names) == 1:
            return names[0]
        sheets = [self._book.load_sheet(name, header_row=None, dtypes="string") for name in names]
        used = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.height] or sheets
        tables = [sheet for sheet in used if min(sheet.width, sheet.height) > 1] or used
        largest = max(tables, key=lambda sheet: sheet.width * sheet.height)
        if largest is not tables[0]:
            choices = listed(repr(sheet.name) for sheet in tables)
            raise LayoutError(
                f"{self.label} has tables on several sheets: {choices}. Keep only one.",
                "Or choose with --sheet.",
            )
        if len(used) > 1:
            note(f"Sheet {largest.name!r} of {self.label} is read; --sheet chooses another.")
        return largest.name

    def _load(self, skip: int, dtype: "fastexcel.DType | None") -> pl.DataFrame:
        return self._book.load_sheet(
            self._name, header_row=None, skip_rows=skip, schema_sample_rows=None, dtypes=dtype
        ).to_polars()

    def _typed(self, texts: pl.DataFrame, skip: int) -> pl.DataFrame:
        """The data rows. The typed reading loses words such as None, and the text one loses digits."""
        texts = texts[skip:]
        if texts.is_empty():
            return texts
        columns = []
        for text, typed, number in zip(texts, self._load(skip, None), self._load(skip, "float"), strict=True):
            if typed.dtype not in (pl.String, pl.Null) and typed.null_count() == text.null_count():
                columns.append(_whole_if_possible(typed))
            else:
                rounded = (text.cast(pl.Float64, strict=False) - number).abs().is_between(0, 1e-8, "right")
                columns.append(number.cast(pl.String).zip_with(rounded.fill_null(False), text))
        return pl.DataFrame(columns)


def _checked(contents: bytes, label: str) -> bytes:
    """The parser allocates a sheet's whole rectangle, and ends the process if it cannot."""
    if not contents.startswith(b"PK"):  # the older .xls is small by design
        return contents
    with (
        reading(label, zipfile.BadZipFile, RuntimeError, ValueError),
        zipfile.ZipFile(io.BytesIO(contents)) as book,
    ):
        for name in (name for name in book.namelist() if "worksheets/" in name):
            with book.open(name) as sheet:
                column, row = _corner(sheet)
            if reduce(lambda n, letter: 26 * n + ord(letter) - 64, column, 0) * row > MAX_SHEET_CELLS:
                raise InputError(
                    f"{label} has a sheet that reaches column {column} and row {row:,}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells there, or save the table as CSV."
                )
    return contents


def _corner(sheet: IO[bytes]) -> tuple[str, int]:
    """The last column and row that hold a value. A sheet's stated size also counts empty cells."""
    columns, row, piece = {b"A"}, 1, b""
    while more := sheet.read(_PIECE_BYTES):
        piece = piece[-_LONGEST_TAG:] + more
        cells = _FILLED_CELL.findall(piece)
        columns.update(letters for letters, _ in cells)
        row = max([row, *map(int, {digits for _, digits in cells})])
    return max(columns, key=lambda letters: (len(letters), letters)).decode().upper(), row


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """A spreadsheet stores 3 as 3.0, and a date as its midnight."""
    if column.dtype == pl.Float64 or column.dtype == pl.Datetime:
        whole = column.cast(pl.Int64 if column.dtype == pl.Float64 else pl.Date, strict=False)
        if whole.cast(column.dtype).equals(column):
            return whole
    return column
