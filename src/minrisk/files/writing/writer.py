"""Writing a table batch by batch, as CSV, Parquet or a workbook."""

import codecs
import gzip
import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import polars as pl

from minrisk.errors import FileError, InputError
from minrisk.files.formulas import guarded
from minrisk.files.paths import (
    TABLE_SUFFIXES,
    PathLike,
    Paths,
    as_paths,
    format_suffix,
    tables_in,
    with_sheet,
)
from minrisk.files.writing.atomic import replacing
from minrisk.tables.values.stored import as_text

if TYPE_CHECKING:
    from minrisk.files.reader import TableFile

Write = Callable[[pl.DataFrame], None]

_UNWRITTEN_SUFFIXES = (
    ".xls",
    ".xlsm",
    ".ods",
    ".json",
    ".jsonl",
    ".ndjson",
    ".zip",
    ".feather",
    ".arrow",
    ".model",
)


class TableWriter(NamedTuple):
    """`write(frame)` appends rows. Every frame has the columns of the first."""

    write: Write


@contextmanager
def table_writer(
    path: PathLike | None, *, inputs: Paths = (), like: TableFile | None = None
) -> Iterator[TableWriter]:
    """Write in the format that the suffix names; None or "-" is CSV on standard output.

    The file appears only if the block succeeds, and never in place of one of the `inputs`. A workbook shows
    the columns of the file that it is `like` as that does, and rounds the display of the others.
    """
    if path is None or str(path) == "-":
        sys.stdout.flush()
        yield TableWriter(_CsvWriter(sys.stdout.buffer, ",", for_excel=False).write)
        return
    path = Path(path)
    refuse_overwriting(path, inputs)
    suffix, zipped = format_suffix(path), path.suffix.lower() == ".gz"
    if suffix in _UNWRITTEN_SUFFIXES or (zipped and suffix in (".parquet", ".pq", ".xlsx")):
        raise InputError(
            f"Cannot write {path} in that format. End its name in .csv, .csv.gz, .tsv, .parquet or .xlsx."
        )
    with replacing(path) as temporary:
        if suffix in (".parquet", ".pq"):
            opened = _gathered(temporary, lambda rows, path: rows.sink_parquet(path.absolute()))
        elif suffix == ".xlsx":
            from minrisk.files.writing.workbook import require_room, write_workbook

            opened = _gathered(
                temporary,
                partial(write_workbook, formats=like.number_formats() if like else None),
                require_room,
            )
        else:
            opened = _csv(temporary, suffix, zipped)
        with opened as write:
            yield TableWriter(write)


def refuse_overwriting(path: PathLike, inputs: Paths) -> None:
    """Refuse an output that is one of the inputs under any name, or a table in an input folder."""
    path = Path(path)
    if not path.is_file():
        return
    for given in as_paths(inputs):
        given = Path("/dev/stdin") if str(given) == "-" else with_sheet(given)[0]
        for file in tables_in(given) if given.is_dir() else [given]:
            if file.exists() and path.samefile(file):
                raise InputError(f"Writing {path} would overwrite the input {file}. Choose another name.")


def refuse_table_name(path: PathLike, suffix: str) -> None:
    """For an output that is no table. Such a name is a slip, which could replace someone's data."""
    if str(path) == "-" or format_suffix(Path(path)) in TABLE_SUFFIXES:
        raise InputError(
            f"Cannot write {path}: the output is not a table. Give it a name that ends in {suffix}."
        )


@contextmanager
def _csv(path: Path, suffix: str, zipped: bool) -> Iterator[Write]:
    delimiter = "\t" if suffix == ".tsv" else ","
    with path.open("wb") as file:
        if zipped:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as stream:
                yield _CsvWriter(stream, delimiter, for_excel=False).write
        else:
            yield _CsvWriter(file, delimiter, for_excel=suffix in (".csv", ".tsv")).write


class _CsvWriter:
    def __init__(self, stream: IO[bytes] | gzip.GzipFile, delimiter: str, for_excel: bool) -> None:
        self._stream, self._delimiter, self._for_excel, self._started = stream, delimiter, for_excel, False

    def write(self, frame: pl.DataFrame) -> None:
        data = self._encoded(frame)
        if not self._started:
            names = pl.DataFrame([frame.columns], orient="row")
            header = self._encoded(names)
            # Without the mark, Excel reads UTF-8 in the local code page.
            marked = self._for_excel and not (header.isascii() and data.isascii())
            data, self._started = (codecs.BOM_UTF8 if marked else b"") + header + data, True
        try:
            self._stream.write(data)
            self._stream.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise FileError(
                f"Cannot write the table: {error.strerror}. Check that the disk has room."
            ) from error

    def _encoded(self, frame: pl.DataFrame) -> bytes:
        buffer = io.BytesIO()
        # A lone missing value would be a blank line, which readers skip.
        missing = '""' if frame.width == 1 else ""
        frame = pl.DataFrame([cells if _fits_csv(cells.dtype) else as_text(cells) for cells in frame])
        guarded(frame).write_csv(buffer, include_header=False, separator=self._delimiter, null_value=missing)
        return buffer.getvalue()


def _fits_csv(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Time)


@contextmanager
def _gathered(
    path: Path,
    finish: Callable[[pl.LazyFrame, Path], object],
    check_size: Callable[[int, int], None] = lambda rows, columns: None,
) -> Iterator[Write]:
    """Batches wait on disk: Parquet cannot be appended to, and a workbook is slow to write only to refuse."""
    with tempfile.TemporaryDirectory(prefix=".minrisk-", dir=path.parent) as folder:
        parts: dict[Path, int] = {}

        def write(frame: pl.DataFrame) -> None:
            part = Path(folder, f"{len(parts)}.parquet").absolute()
            parts[part] = frame.height
            check_size(sum(parts.values()), frame.width)
            with _disk_errors():
                frame.write_parquet(part, compression="lz4")

        yield write
        if not parts:
            write(pl.DataFrame())
        with _disk_errors():
            finish(pl.scan_parquet(list(parts), glob=False, hive_partitioning=False), path)


@contextmanager
def _disk_errors() -> Iterator[None]:
    """Polars reports a full disk as an error of its own."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise OSError(str(error)) from error
