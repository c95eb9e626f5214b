"""Writing a table as an xlsx workbook, row by row."""

import math
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from minrisk.errors import InputError
from minrisk.files.source import BLOCK_CELLS

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767

# What a spreadsheet can hold as a number without changing it: no leading zeros, and no more than 15 digits.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_MOMENT = re.compile(
    r"(19|2\d)\d\d-\d\d-\d\d \d\d:\d\d:\d\d"
)  # a sheet's date, in a column that also has words
_FIRST_YEAR = 1900
_ROWS_FOR_LAYOUT = 1000


def require_room(rows: int, columns: int) -> None:
    """Refuse a table that does not fit under a sheet's header."""
    if rows >= MAX_ROWS or columns > MAX_COLUMNS:
        raise _too_large(f"A sheet holds at most {MAX_ROWS - 1:,} rows and {MAX_COLUMNS:,} columns")


def write_workbook(rows: pl.LazyFrame, path: Path, formats: Mapping[str, Any] | None = None) -> None:
    """Text is stored as text, so it is never run as a formula, unless it is a number that loses nothing.

    `formats` has the number format, or None, of each column that was copied. The others were computed.
    """
    schema = rows.collect_schema()
    with tempfile.TemporaryDirectory(prefix="minrisk-") as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
        book = xlsxwriter.Workbook(path, settings)
        writer = _SheetWriter(
            book, [_lookalikes(rows, at, dtype) for at, dtype in enumerate(schema.values())]
        )
        try:
            n_rows, sample = rows.select(pl.len()).collect().item(), rows.head(_ROWS_FOR_LAYOUT).collect()
            writer.write_header(sample, n_rows, [_format_of(cells, formats) for cells in sample])
            step = BLOCK_CELLS // max(len(schema), 1)
            for start in range(0, n_rows, step):
                writer.write(rows.slice(start, step).collect())
            book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from error
        finally:
            book.worksheets()[0].row_data_fh.close()  # Windows cannot remove an open file


def _format_of(cells: pl.Series, formats: Mapping[str, Any] | None) -> Any:
    """A copied column's own. A computed one shows a percentage, or four digits of its largest amount."""
    copied = [name for name in (cells.name, cells.name.removeprefix("input_")) if name in (formats or ())]
    if formats and copied:
        return formats[copied[0]]
    if formats is None or not cells.dtype.is_float():
        return None
    if cells.name.startswith("p_"):
        return "0.0%"
    largest: Any = cells.filter(cells.is_finite()).abs().max()
    return "#,##0." + "0" * min(max(2, 3 - math.floor(math.log10(largest or 1))), 12)


def _width(cells: pl.Series) -> int:
    """In characters, with room for the filter's button. A Chinese character takes up about two."""
    texts = (
        cells if cells.dtype == pl.String else pl.Series([" " * (19 if cells.dtype == pl.Datetime else 10)])
    )
    texts = pl.concat([pl.Series([cells.name + "    "]), texts.rename("")])
    widest: Any = ((texts.str.len_chars() + texts.str.len_bytes()) // 2).max()
    return int(min(widest + 2, 100))


def _lookalikes(rows: pl.LazyFrame, position: int, dtype: pl.DataType) -> set[str]:
    """The texts of a column, such as 1.1 and 1.10, that would be one number."""
    if dtype not in (pl.String, pl.Categorical, pl.Enum):
        return set()
    text = pl.first()
    texts = rows.select(pl.nth(position).cast(pl.String)).filter(text.str.contains(f"^{_NUMBER.pattern}$"))
    return set(texts.unique().filter(text.cast(pl.Float64).is_duplicated()).collect().to_series())


class _SheetWriter:
    def __init__(self, book: xlsxwriter.Workbook, lookalikes: list[set[str]]) -> None:
        self._sheet, self._row, self._lookalikes = book.add_worksheet(), 0, lookalikes
        self._book, self._styles = book, list[Any]()
        self._bold = book.add_format({"bold": True})
        self._date = book.add_format({"num_format": "yyyy-mm-dd"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, frame: pl.DataFrame) -> None:
        for cells in frame.iter_rows():
            for column, value in enumerate(cells):
                if value is not None:
                    self._write_cell(column, value)
            self._row += 1

    def write_header(self, sample: pl.DataFrame, n_rows: int, formats: list[Any]) -> None:
        self._styles = [code and self._book.add_format({"num_format": code}) for code in formats]
        self._sheet.freeze_panes(1, 0)
        if sample.width:
            self._sheet.autofilter(0, 0, n_rows, sample.width - 1)
        for column, cells in enumerate(sample):
            self._sheet.set_column(column, column, _width(cells))
            self._write_text(column, cells.name, self._bold)
        self._row = 1

    def _write_cell(self, column: int, value: Any) -> None:
        style = self._styles[column]
        if style and isinstance(value, str) and _MOMENT.fullmatch(value):
            with suppress(ValueError):
                value = datetime.fromisoformat(value)
        if isinstance(value, bool):
            self._sheet.write_boolean(self._row, column, value)
        elif isinstance(value, date) and value.year >= _FIRST_YEAR:
            style = style or (self._time if isinstance(value, datetime) else self._date)
            self._sheet.write_datetime(self._row, column, value, style)
        elif math.isfinite(value) if isinstance(value, float) else self._is_number(column, str(value)):
            self._sheet.write_number(self._row, column, float(value), style)
        else:
            self._write_text(column, str(value))

    def _is_number(self, column: int, text: str) -> bool:
        return bool(_NUMBER.fullmatch(text)) and text not in self._lookalikes[column]

    def _write_text(self, column: int, text: str, style: Any = None) -> None:
        if len(text) > MAX_CHARACTERS:
            raise _too_large(
                f"Row {self._row + 1} has a text longer than a sheet's {MAX_CHARACTERS:,} characters"
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would copy this into the file as its own markup; in pieces, it is escaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text, style)


def _too_large(cause: str) -> InputError:
    return InputError(f"{cause}. Write a .csv or .parquet file instead.")
