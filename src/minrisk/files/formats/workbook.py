"""One sheet of a spreadsheet."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import fastexcel
import polars as pl

from minrisk.errors import InputError, listed
from minrisk.files import footer, layout
from minrisk.files.formats import merged
from minrisk.files.formats.number_formats import NumberFormat, number_formats
from minrisk.files.formats.sheet_xml import SheetFacts, facts_by_sheet
from minrisk.files.options import ReadOptions
from minrisk.files.refusals import LayoutError
from minrisk.files.source import BLOCK_CELLS, CellBlock, note_with_flag, numbered, reading
from minrisk.tables.values.equality import Matcher

_DAY_ZERO = date(1899, 12, 31)
_OTHER_READINGS: tuple[fastexcel.DType | None, ...] = (None, "float")

# It warns of every empty column, which Python would print for want of a handler.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


class Sheet:
    """A source that is read whole. A column of only numbers, dates or booleans keeps that type."""

    delimiter: str | None = None

    def __init__(self, path: Path, label: str, options: ReadOptions) -> None:
        self.label, self._options = label, options
        contents = self._contents = path.read_bytes()
        facts = facts_by_sheet(contents, label)
        with reading(label, fastexcel.FastExcelError):
            self._book = fastexcel.read_excel(contents)
            self._name = self._choose()
            self._origin = f"{label}, sheet {self._name!r}, row"
            has_merges, uncalculated = facts.get(self._name, SheetFacts(True, {}))
            texts = self._load(0, "string")
            self._merges = merged.merges_in(contents, self._name, texts, label) if has_merges else []
            texts = merged.filled(texts, self._merges)
            header = self._layout = self._header(texts)
            cells = self._typed(texts, header.data_line - 1)
        grid = CellBlock(cells, numbered(header.data_line, cells.height), self._origin)
        self._block = layout.under_header(grid, header, options)
        self.schema = dict(self._block.cells.schema)
        left_out = self._block.lines.tail(options.footer_rows or 0).to_list()
        for row, column in uncalculated.items():
            if row >= header.data_line - 1 and row not in left_out:
                raise InputError(
                    f"{self._origin} {row}: the formula in {column}{row} has no stored value. "
                    "Open the workbook in a spreadsheet, recalculate it and save it."
                )

    def blocks(self) -> Iterator[CellBlock]:
        step = max(BLOCK_CELLS // len(self.schema), 1)
        starts = range(0, self._block.cells.height, step)
        parts = [self._block.rows(slice(start, start + step)) for start in starts]
        return footer.without_footer(lambda: parts, self._options)

    def number_formats(self) -> dict[str, NumberFormat]:
        """How the sheet displays each column of numbers or dates."""
        with reading(self.label, SyntaxError, ValueError):
            found = number_formats(self._contents, self._name, self._layout.data_line)
        return {name: found[at] for at, name in self._layout.names.items() if at in found}

    def _header(self, texts: pl.DataFrame) -> layout.Header:
        options, asked = self._options, self._options.header_row
        first = texts.head(layout.SAMPLE_ROWS + (asked or 0)).fill_null("").rows()
        sample = [layout.SampleRow(line, list(cells)) for line, cells in enumerate(first, 1)]
        merges = [merge for merge in self._merges if merge.rows[0] < len(sample)]
        if merges and asked != 0 and any(row.filled for row in sample[(asked or 1) - 1 :]):
            top, names = merged.joined_header(sample, merges, asked)
            sample[names.line - 1] = names
            if top < names.line:
                options = replace(options, header_row=names.line)
                if not asked:
                    joined = f"{self._origin}s {top} to {names.line} are joined as the header."
                    note_with_flag(joined, "--header-row chooses another.")
        # A line break in a name does not move the rows of a sheet.
        flat = [row._replace(cells=[re.sub(r"\s*\n\s*", " ", cell) for cell in row.cells]) for row in sample]
        return layout.find_header(flat, self._origin, options)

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
            note_with_flag(f"Sheet {largest.name!r} of {self.label} is read.", "--sheet chooses another.")
        return largest.name

    def _load(self, skip: int, dtype: fastexcel.DType | None) -> pl.DataFrame:
        return self._book.load_sheet(
            self._name, header_row=None, skip_rows=skip, schema_sample_rows=None, dtypes=dtype
        ).to_polars()

    def _typed(self, texts: pl.DataFrame, skip: int) -> pl.DataFrame:
        """The data rows. The typed reading loses words such as None, and the text one loses digits."""
        texts = texts[skip:]
        if texts.is_empty():
            return texts
        columns = []
        others = (merged.filled(self._load(skip, dtype), self._merges, skip) for dtype in _OTHER_READINGS)
        for text, typed, number in zip(texts, *others, strict=True):
            if typed.dtype not in (pl.String, pl.Null) and typed.null_count() == text.null_count():
                columns.append(_whole_if_possible(typed))
            else:
                rounded = (text.cast(pl.Float64, strict=False) - number).abs().is_between(0, 1e-8, "right")
                columns.append(number.cast(pl.String).zip_with(rounded.fill_null(False), text))
        return pl.DataFrame(columns)


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """A spreadsheet stores 3 as 3.0, a date as its midnight, and a time of day on a day 0."""
    if column.dtype == pl.Datetime and (column.dt.date() == _DAY_ZERO).all():
        return column.dt.time()
    if column.dtype == pl.Float64 or column.dtype == pl.Datetime:
        whole = column.cast(pl.Int64 if column.dtype == pl.Float64 else pl.Date, strict=False)
        if whole.cast(column.dtype).equals(column):
            return whole
    return column
