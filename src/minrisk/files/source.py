"""What every file format provides: named columns of cells, in blocks that know their place in the file."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Protocol

import polars as pl

from minrisk.errors import FileError, InputError, MinriskError, note

MAX_CELL_BYTES = 10_000_000
BLOCK_CELLS = 2_000_000
FLAGS_APPLY = ContextVar("flags_apply", default=True)


class CellBlock(NamedTuple):
    """Some rows as the file holds them. `origin` and a row's entry in `lines` name it: 'a.csv, line' 7."""

    cells: pl.DataFrame
    lines: pl.Series
    origin: str

    def where(self, row: int, column: str) -> str:
        """A cell's place, for a message."""
        return f"{self.origin} {self.lines[row]}, column {column!r}"

    def quote(self, wrong: pl.Series) -> tuple[str, str]:
        """The place and the text of the first cell flagged in a mask that is named after its column."""
        row = wrong.arg_true()[0]
        text = str(self.cells[row, wrong.name]).strip()
        return self.where(row, wrong.name), text if len(text) <= 60 else text[:57] + "..."

    def rows(self, which: slice | pl.Series) -> CellBlock:
        """The rows in a slice or a mask."""
        if isinstance(which, slice):
            return CellBlock(self.cells[which], self.lines[which], self.origin)
        return CellBlock(self.cells.filter(which), self.lines.filter(which), self.origin)


class FileSource(Protocol):
    """One open file. `delimiter` is None in formats that have none."""

    label: str
    schema: dict[str, pl.DataType]
    delimiter: str | None

    def blocks(self) -> Iterator[CellBlock]:
        """The data rows from the start, a bounded number at a time."""


def note_with_flag(remark: str, flag: str) -> None:
    """Say how a file is read, and which flag changes that, if the reading flags apply to this file."""
    note(f"{remark} {flag}" if FLAGS_APPLY.get() else remark)


def numbered(first: int, count: int) -> pl.Series:
    """Consecutive line numbers."""
    return pl.int_range(first, first + count, eager=True)


def refuse_long_cells(block: CellBlock) -> None:
    """Enforce the limit on the length of a cell."""
    lengths = block.cells.select(pl.col(pl.String).str.len_bytes().max())
    for name, length in lengths.row(0, named=True).items() if lengths.width else ():
        if (length or 0) > MAX_CELL_BYTES:
            place, _ = block.quote(block.cells[name].str.len_bytes() > MAX_CELL_BYTES)
            raise too_long(place)


def too_long(place: str) -> InputError:
    """The error for a cell past the limit."""
    return InputError(
        f"{place}: a cell is longer than the limit of {MAX_CELL_BYTES:,} bytes. "
        "Shorten it, or look for a quote that is never closed."
    )


@contextmanager
def reading(label: str, *damage: type[Exception]) -> Iterator[None]:
    """Turn what the system and the parsers raise for an unreadable file into one clear error."""
    broken: tuple[type[BaseException], ...] = (
        EOFError,
        zlib.error,
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        *damage,
    )
    try:
        yield
    except MinriskError:
        raise
    except OSError as error:
        raise FileError(f"Cannot read {label}: {error.strerror or error}. Check the file.") from error
    except broken as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{label} is damaged or cut short ({cause}). Save or export it again.") from error
