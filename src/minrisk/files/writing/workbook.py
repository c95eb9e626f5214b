"""Writing a table as an xlsx workbook, row by row."""

import math
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from minrisk.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CHARACTERS = 1_048_576, 16_384, 32_767

# What a spreadsheet can hold as a number without changing it: no leading zeros, and no more than 15 digits.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")
_FIRST_YEAR = 1900


@contextmanager
def workbook_writer(path: Path) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that appends rows. Text is stored as text, so it is never run as a formula."""
    with tempfile.TemporaryDirectory(prefix="minrisk-") as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
        book = xlsxwriter.Workbook(path, settings)
        try:
            yield _SheetWriter(book).write
        except BaseException:
            with suppress(XlsxFileError, OSError):
                book.close()
            raise
        try:
            book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from error


class _SheetWriter:
    def __init__(self, book: xlsxwriter.Workbook) -> None:
        self._sheet, self._row = book.add_worksheet(), 0
        self._bold = book.add_format({"bold": True})
        self._date = book.add_format({"num_format": "yyyy-mm-dd"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, frame: pl.DataFrame) -> None:
        if max(self._row, 1) + frame.height > MAX_ROWS or frame.width > MAX_COLUMNS:
            raise _too_large(f"A sheet holds at most {MAX_ROWS - 1:,} rows and {MAX_COLUMNS:,} columns")
        if not self._row:
            self._write_header(frame)
        for cells in frame.iter_rows():
            for column, value in enumerate(cells):
                if value is not None:
                    self._write_cell(column, value)
            self._row += 1

    def _write_header(self, frame: pl.DataFrame) -> None:
        self._sheet.freeze_panes(1, 0)
        for column, (name, dtype) in enumerate(frame.schema.items()):
            self._sheet.set_column(
                column, column, 20 if dtype == pl.Datetime else min(max(len(name) + 2, 12), 40)
            )
            self._write_text(column, name, self._bold)
        self._row = 1

    def _write_cell(self, column: int, value: Any) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(self._row, column, value)
        elif isinstance(value, date) and value.year >= _FIRST_YEAR:
            style = self._time if isinstance(value, datetime) else self._date
            self._sheet.write_datetime(self._row, column, value, style)
        elif math.isfinite(value) if isinstance(value, float) else _NUMBER.fullmatch(str(value)):
            self._sheet.write_number(self._row, column, float(value))
        else:
            self._write_text(column, str(value))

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
