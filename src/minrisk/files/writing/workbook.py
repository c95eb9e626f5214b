"""Writing a table as an xlsx workbook, row by row."""

import math
import re
import tempfile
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
_FIRST_YEAR = 1900


def require_room(rows: int, columns: int) -> None:
    """Refuse a table that does not fit under a sheet's header."""
    if rows >= MAX_ROWS or columns > MAX_COLUMNS:
        raise _too_large(f"A sheet holds at most {MAX_ROWS - 1:,} rows and {MAX_COLUMNS:,} columns")


def write_workbook(rows: pl.LazyFrame, path: Path) -> None:
    """Text is stored as text, so it is never run as a formula, unless it is a number that loses nothing."""
    schema = rows.collect_schema()
    with tempfile.TemporaryDirectory(prefix="minrisk-") as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
        book = xlsxwriter.Workbook(path, settings)
        writer = _SheetWriter(
            book, [_lookalikes(rows, at, dtype) for at, dtype in enumerate(schema.values())]
        )
        try:
            writer.write_header(schema)
            step = BLOCK_CELLS // max(len(schema), 1)
            for start in range(0, rows.select(pl.len()).collect().item(), step):
                writer.write(rows.slice(start, step).collect())
            book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from error
        finally:
            book.worksheets()[0].row_data_fh.close()  # Windows cannot remove an open file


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
        self._bold = book.add_format({"bold": True})
        self._date = book.add_format({"num_format": "yyyy-mm-dd"})
        self._time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write(self, frame: pl.DataFrame) -> None:
        for cells in frame.iter_rows():
            for column, value in enumerate(cells):
                if value is not None:
                    self._write_cell(column, value)
            self._row += 1

    def write_header(self, schema: pl.Schema) -> None:
        self._sheet.freeze_panes(1, 0)
        for column, (name, dtype) in enumerate(schema.items()):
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
        elif math.isfinite(value) if isinstance(value, float) else self._is_number(column, str(value)):
            self._sheet.write_number(self._row, column, float(value))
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
