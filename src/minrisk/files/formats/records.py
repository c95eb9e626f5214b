"""The formats that name their own columns: Parquet and JSON Lines."""

import io
import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import jsonlines
import polars as pl

from minrisk.errors import InputError
from minrisk.files.formats import text
from minrisk.files.layout import distinct_names
from minrisk.files.options import ReadOptions
from minrisk.files.source import BLOCK_CELLS, CellBlock, numbered, reading
from minrisk.tables.adapters.inputs import STORED_INDEX

_FEWEST_ROWS = 256
_TICKS_A_DAY = {"day": 1, "ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_FIRST_DAY, _LAST_DAY = ((day - date(1970, 1, 1)).days for day in (date.min, date.max))


class ParquetFile:
    """A source whose cells keep their types."""

    delimiter: str | None = None

    def __init__(self, path: Path, label: str, options: ReadOptions) -> None:
        self.label = label
        with reading(label, json.JSONDecodeError):
            self._scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
            names = self._scan.collect_schema().names()
            self._scan = self._scan.drop(name for name in names if STORED_INDEX.fullmatch(name))
            self._scan = self._scan.with_columns(_declared_categories(path, self._scan.collect_schema()))
            stored = self._scan.collect_schema()
        self.schema = dict(zip(distinct_names(stored, label, options), stored.values(), strict=True))
        self._bytes = path.stat().st_size

    def blocks(self) -> Iterator[CellBlock]:
        with reading(self.label):
            total = self._scan.select(pl.len()).collect().item()
            # Long texts make a block large in bytes well before it is large in cells.
            most = min(BLOCK_CELLS // max(len(self.schema), 1), total * 2 * text.CHUNK_BYTES // self._bytes)
            step = max(most, _FEWEST_ROWS)
            for start in range(0, total, step):
                cells = self._scan.slice(start, step).collect()
                cells.columns = list(self.schema)
                block = CellBlock(cells, numbered(start + 1, cells.height), f"{self.label}, row")
                _refuse_far_dates(block)
                yield block


def _declared_categories(path: Path, schema: pl.Schema) -> Iterator[pl.Expr]:
    """pandas stores a categorical of numbers as plain numbers, and says so only in its own notes."""
    notes = json.loads(pl.read_parquet_metadata(path.absolute()).get("pandas", "{}"))
    for column in notes.get("columns", ()):
        name = column.get("field_name")
        if column.get("pandas_type") == "categorical" and name in schema and schema[name].is_numeric():
            yield pl.nth(schema.names().index(name)).cast(pl.String).cast(pl.Categorical)


def _refuse_far_dates(block: CellBlock) -> None:
    """Databases export 'infinity' as the largest integer, which Polars cannot print."""
    for cells in block.cells:
        if cells.dtype in (pl.Date, pl.Datetime):
            days = cells.to_physical() // _TICKS_A_DAY[getattr(cells.dtype, "time_unit", "day")]
            if (far := ~days.is_between(_FIRST_DAY, _LAST_DAY)).any():
                raise InputError(
                    f"{block.where(far.arg_true()[0], cells.name)}: the date is outside the years 1 to 9999. "
                    "Correct it, or leave it empty."
                )


class JsonLinesFile:
    """A source of one object a line. Values become strings, since a key may hold any type on any line."""

    delimiter: str | None = None

    def __init__(self, file: text.TextFile, label: str, options: ReadOptions) -> None:
        self.label, self._file = label, file
        keys = {key: None for records in self._records() for record in records.values() for key in record}
        if not keys:
            raise InputError(f"{label} is empty. JSON Lines needs one object a line.")
        with reading(label, UnicodeError):
            self._keys = pl.Series(list(keys)).to_list()
        self.schema: dict[str, pl.DataType] = dict.fromkeys(distinct_names(keys, label, options), pl.String())

    def blocks(self) -> Iterator[CellBlock]:
        for records in filter(None, self._records()):
            columns = [[_as_cell(record.get(key)) for record in records.values()] for key in self._keys]
            with reading(self.label, UnicodeError, TypeError):
                cells = pl.DataFrame(columns, self.schema, orient="col")
            yield CellBlock(cells, pl.Series(list(records)), f"{self.label}, line")

    def _records(self) -> Iterator[dict[int, dict[str, Any]]]:
        first = 1
        for chunk in self._file.chunks(text.CHUNK_BYTES):
            lines = list(io.StringIO(self._file.decoded(chunk, first)))
            numbers = (number for number, line in enumerate(lines, first) if line.strip())
            # Python's own parser takes the NaN that Python writes, which Polars and orjson refuse.
            records = jsonlines.Reader(lines, loads=json.loads).iter(type=dict, skip_empty=True)
            try:
                with reading(self.label, RecursionError):
                    yield dict(zip(numbers, records, strict=True))
            except jsonlines.InvalidLineError as error:
                number = first + error.lineno - 1
                raise InputError(
                    f"{self.label}, line {number}, is not a JSON object: {error.line[:60]!r}. "
                    'JSON Lines has one whole object a line, such as {"age": 31}, and no commas between them.'
                ) from None
            first += len(lines)


def _as_cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return repr(value) if type(value) in (int, float) else json.dumps(value, ensure_ascii=False)
