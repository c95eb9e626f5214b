"""From what the user names (files, folders, standard input) to open sources."""

import atexit
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from minrisk.errors import FileError, InputError
from minrisk.files.formats.delimited import DelimitedFile
from minrisk.files.formats.records import JsonLinesFile, ParquetFile
from minrisk.files.formats.text import SAMPLE_BYTES, TextFile
from minrisk.files.options import ReadOptions
from minrisk.files.source import CellBlock, FileSource, reading

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".jsonl", ".ndjson")
_ARFF = re.compile(rb"(%.*\n\s*)*@relation\s", re.IGNORECASE)
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def as_paths(paths: Paths) -> list[Path]:
    """One path or several, as a list."""
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]


def format_suffix(path: Path) -> str:
    """The suffix that tells the format: '.csv' for both A.CSV and a.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def with_sheet(path: PathLike) -> tuple[Path, str | None]:
    """book.xlsx#Costs is a sheet of book.xlsx, unless a file has that whole name."""
    found = re.fullmatch(r"(.+\.(?:xls[xmb]?|ods))[#:](.+)", os.fspath(path), re.IGNORECASE)
    return (Path(found[1]), found[2]) if found and not Path(path).exists() else (Path(path), None)


def sheet_names(path: Path) -> list[str]:
    """Nothing, unless the file is a workbook."""
    if not path.is_file():
        return []
    with reading(str(path)), path.open("rb") as file:
        if not file.read(4).startswith(_WORKBOOK_SIGNATURES):
            return []
    import fastexcel

    with reading(str(path), fastexcel.FastExcelError):
        return fastexcel.read_excel(path.read_bytes()).sheet_names


def tables_in(folder: Path) -> list[Path]:
    """The table files in and below a folder, by name, without hidden files and other programs' markers."""
    return sorted(
        path
        for path in folder.rglob("*")
        if format_suffix(path) in TABLE_SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
    )


def open_sources(paths: Paths, options: ReadOptions) -> list[FileSource]:
    """Open every file that the paths name, in order."""
    sources: list[FileSource] = []
    for path in as_paths(paths):
        with reading(str(path)):
            if str(path) == "-":
                sources.append(_open(_copy_of(sys.stdin), "standard input", options))
            elif not path.exists():
                raise FileError(f"Cannot read {path}: there is no such file or folder. Check the name.")
            elif not path.is_dir():
                sources.append(_open(path if path.is_file() else _copy_of(path), str(path), options))
            elif files := tables_in(path):
                sources += [
                    _Partition(_open(file, str(file), options), file.relative_to(path)) for file in files
                ]
            else:
                raise FileError(f"The folder {path} holds no {', '.join(TABLE_SUFFIXES)} file. Name a file.")
    if not sources:
        raise InputError("There is no file to read. Name a file or a folder, or - for standard input.")
    return sources


def _open(path: Path, label: str, options: ReadOptions) -> FileSource:
    """The contents tell the format, since standard input has no suffix and exports often have a wrong one."""
    with path.open("rb") as file:
        signature = file.read(5)
    if signature == b"PAR1\x15" or (signature and path.suffix.lower() in (".parquet", ".pq")):
        return ParquetFile(path, label, options)
    if signature.startswith(_WORKBOOK_SIGNATURES):
        from minrisk.files.formats.workbook import Sheet

        return Sheet(path, label, options)
    text = TextFile(path, label, options.encoding)
    start = next(text.chunks(SAMPLE_BYTES), b"").lstrip()
    if _ARFF.match(start):
        raise InputError(
            f"{label} is in Weka's ARFF format, which minrisk does not read. Save it as CSV: replace the "
            "lines up to @data with one line of the columns' names, separated by commas."
        )
    if format_suffix(path) in _JSON_SUFFIXES or start.startswith((b'{"', b'{ "', b'[{"')):
        return JsonLinesFile(text, label, options)
    return DelimitedFile(text, label, options)


@cache
def _copy_of(stream: object) -> Path:
    """A pipe can be read only once, so it is kept in a private file until the program ends."""
    with tempfile.NamedTemporaryFile(prefix="minrisk-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        if isinstance(stream, Path):
            with stream.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
        else:
            shutil.copyfileobj(sys.stdin.buffer, copy)
    return Path(copy.name)


class _Partition:
    """A file in a folder. Partitioned data sets keep a column in the path: region=north/part-0.parquet."""

    def __init__(self, source: FileSource, relative: Path) -> None:
        parts = (unquote(part).partition("=") for part in relative.parent.parts)
        self._values = {name: value for name, sign, value in parts if sign and name not in source.schema}
        self._source, self.label, self.delimiter = source, source.label, source.delimiter
        self.schema = source.schema | dict.fromkeys(self._values, pl.String())

    def blocks(self) -> Iterator[CellBlock]:
        added = [pl.lit(value).alias(name) for name, value in self._values.items()]
        return (block._replace(cells=block.cells.with_columns(added)) for block in self._source.blocks())
