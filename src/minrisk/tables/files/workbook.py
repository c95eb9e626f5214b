"""One sheet of a spreadsheet."""

import logging
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import polars as pl

from minrisk.errors import InputError, listed, note
from minrisk.tables.files import layout
from minrisk.tables.files.options import ReadOptions
from minrisk.tables.files.refusals import LayoutError
from minrisk.tables.files.source import BLOCK_CELLS, Block, numbered, reading
from minrisk.tables.values import matcher

# It warns of every empty column, which Python would print for want of a handler.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


class Sheet:
    """A source that is read whole. A column of only numbers, dates or booleans keeps that type."""

    delimiter: str | None = None

    def __init__(self, path: Path, label: str, options: ReadOptions) -> None:
        self.label, self._options = label, options
        with reading(label, fastexcel.FastExcelError):
            self._book = fastexcel.read_excel(path.read_bytes())
            self._name = self._choose()
            origin = f"{label}, sheet {self._name!r}, row"
            texts = self._load(0, "string")
            first = texts.head(layout.SAMPLE_ROWS + (options.header_row or 0)).fill_null("").rows()
            sample = [layout.Row(line, list(cells)) for line, cells in enumerate(first, 1)]
            header = layout.find_header(sample, origin, options)
            cells = self._typed(texts, header.data_line - 1)
        grid = Block(cells, numbered(header.data_line, cells.height), origin)
        self._block = layout.under_header(grid, header, options)
        self.schema = dict(self._block.cells.schema)

    def blocks(self) -> Iterator[Block]:
        step = max(BLOCK_CELLS // len(self.schema), 1)
        starts = range(0, self._block.cells.height, step)
        parts = (self._block.rows(slice(start, start + step)) for start in starts)
        return layout.without_footer(parts, self._options)

    def _choose(self) -> str:
        """The sheet asked for, or the first visible one that holds a table and not just notes."""
        names, asked = self._book.sheet_names, self._options.sheet
        if asked is not None:
            position = matcher(names)(asked)
            position = matcher(range(1, len(names) + 1))(asked) if position < 0 else position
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


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """A spreadsheet stores 3 as 3.0, and a date as its midnight."""
    if column.dtype == pl.Float64 or column.dtype == pl.Datetime:
        whole = column.cast(pl.Int64 if column.dtype == pl.Float64 else pl.Date, strict=False)
        if whole.cast(column.dtype).equals(column):
            return whole
    return column
