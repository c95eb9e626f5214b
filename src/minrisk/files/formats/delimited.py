"""CSV and its relatives. Polars parses each regular chunk, and Python's more lenient parser the others."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

import polars as pl

from minrisk.errors import InputError, note
from minrisk.files import layout
from minrisk.files.formats import text
from minrisk.files.layout import SampleRow
from minrisk.files.options import ReadOptions
from minrisk.files.refusals import LayoutError
from minrisk.files.source import MAX_CELL_BYTES, CellBlock, numbered, too_long

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?\s*')
_LONE_NUMBER = re.compile(r"[-+]?\d+(,\d+)?\s*")
_MOST_SAMPLE_CHARACTERS = 2 << 20


class DelimitedFile:
    """A source whose cells are all strings."""

    delimiter: str | None

    def __init__(self, file: text.TextFile, label: str, options: ReadOptions) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
        self.label, self._file, self._options, self._origin = label, file, options, f"{label}, line"
        lines = self._first_lines()
        if hint := _EXCEL_HINT.fullmatch(lines[0] if lines else ""):
            lines[0] = "\n"
        self.delimiter = self._delimiter = options.delimiter or (hint[1] if hint else self._detect(lines))
        sample = self._sample(lines, self._delimiter)
        self._header = layout.find_header(sample, self._origin, options)
        self.schema: dict[str, pl.DataType] = dict.fromkeys(self._header.names.values(), pl.String())
        named = max(self._header.names) + 1
        body = [row for row in sample if row.line >= self._header.data_line and row.filled]
        self._width = max(layout.usual_width(body), named)
        self._widths = {self._width, self._header.width, named}

    def blocks(self) -> Iterator[CellBlock]:
        named = (layout.under_header(grid, self._header, self._options) for grid in self._grids())
        return layout.without_footer(named, self._options)

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        wanted, size = layout.SAMPLE_ROWS + (self._options.header_row or 0), 0
        for chunk in self._file.chunks(text.SAMPLE_BYTES):
            lines += islice(io.StringIO(self._file.decoded(chunk, len(lines) + 1)), wanted - len(lines))
            size += len(chunk)
            if len(lines) == wanted or (size > _MOST_SAMPLE_CHARACTERS and len(lines) > wanted - 95):
                break
        return lines

    def _sample(self, lines: list[str], delimiter: str) -> list[SampleRow]:
        return [row for row, _ in self._parse(lines, 1, delimiter)]

    def _detect(self, lines: list[str]) -> str:
        """The delimiter that splits the most lines into one same number of cells."""
        lines = [line for line in lines[max((self._options.header_row or 0) - 1, 0) :] if line.strip()]
        if lines and not set(lines[0]) & set(_DELIMITERS) and all(map(_LONE_NUMBER.fullmatch, lines[1:])):
            return "\t"  # one column, whose commas belong to its numbers

        def regularity(delimiter: str) -> tuple[int, int]:
            rows = self._sample(lines, delimiter)
            width = layout.usual_width(rows)
            return sum(len(row.cells) == width > 1 for row in rows), width

        present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in lines)]
        scores = {delimiter: regularity(delimiter) for delimiter in present}
        return max((key for key in scores if scores[key][0]), key=scores.__getitem__, default=",")

    def _parse(self, lines: list[str], first: int, delimiter: str) -> Iterator[tuple[SampleRow, int]]:
        """Each row, with the count of lines used so far: one too many if its quote is still open."""
        reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
        used = 0
        try:
            for cells in reader:
                if used < len(lines):
                    yield SampleRow(first + used, cells), reader.line_num
                used = reader.line_num
        except csv.Error:
            raise too_long(f"{self._origin} {first + used}") from None

    def _grids(self) -> Iterator[CellBlock]:
        line, rest = self._header.data_line, b""
        for chunk in _after_lines(self._file.chunks(text.chunk_size(self._width)), line - 1):
            data = rest + chunk
            grid, rest, line = self._regular(data, line) or self._irregular(data, line)
            yield grid
        if rest:
            raise self._open_quote(line)

    def _regular(self, data: bytes, line: int) -> tuple[CellBlock, bytes, int] | None:
        """The chunk's whole rows, the bytes left and the next line; None unless it is strict, even CSV."""
        quoted, rest = b'"' in data, b""
        if quoted:
            data, rest = _whole_rows(data)
            if not data or f'{self._delimiter} "'.encode() in data.replace(b'""', b"") or data[:2] == b' "':
                return None
        try:
            schema = dict.fromkeys(map(str, range(self._width)), pl.String)
            # The added line keeps Polars from taking a first cell such as "x^2" for compressed data.
            cells = pl.read_csv(
                b"\n" + data, skip_lines=1, has_header=False, separator=self._delimiter, schema=schema
            )
        except pl.exceptions.PolarsError:
            return None
        if cells[:, -1].has_nulls() and not self._is_even(data, cells, quoted):
            return None
        lines = numbered(line, cells.height)
        count = data.count(b"\n") if quoted else cells.height
        if count > cells.height:
            breaks = _occurrences(cells, "\n")
            lines += breaks.cum_sum() - breaks
        return CellBlock(cells, lines, self._origin), rest, line + count

    def _is_even(self, data: bytes, cells: pl.DataFrame, quoted: bool) -> bool:
        """Polars fills a short row with nulls, so only the count of delimiters can tell."""
        inside = int(_occurrences(cells, self._delimiter).sum()) if quoted else 0
        return data.count(self._delimiter.encode()) - inside == cells.height * (self._width - 1) > 0

    def _irregular(self, data: bytes, line: int) -> tuple[CellBlock, bytes, int]:
        lines = list(io.StringIO(self._file.decoded(data, line)))
        rows, done, after_blank = [], 0, False
        for row, used in self._parse(lines, line, self._delimiter):
            if used > len(lines):
                break
            if used > done + 1:
                self._refuse_swallowed_rows(lines[done:used], row.line)
            # In a file of one column, "" is how a missing value is written.
            if "".join(row.cells).strip() or (self._width == 1 and '"' in lines[done]):
                rows.append(row)
                if after_blank:
                    note(f'Blank lines in {self.label} are skipped. For a row with no value, write "" or NA.')
            after_blank = self._width == 1 and not lines[done].strip()
            done = used
        schema = dict.fromkeys(map(str, range(max(self._widths))), pl.String)
        cells = pl.DataFrame([self._fitted(row, len(schema)) for row in rows], schema, orient="row")
        numbers = pl.Series([row.line for row in rows], dtype=pl.Int64)
        block = CellBlock(cells.select(pl.all().replace("", None)), numbers, self._origin)
        return block, "".join(lines[done:]).encode(), line + done

    def _fitted(self, row: SampleRow, width: int) -> list[str]:
        if len(row.cells) not in self._widths and not self._options.allow_ragged and not self._in_footer(row):
            raise self._ragged_error(row)
        return row.cells[:width] + [""] * (width - len(row.cells))

    def _in_footer(self, row: SampleRow) -> bool:
        return bool(self._options.footer_rows) and row.line in self._footer_lines

    @cached_property
    def _footer_lines(self) -> deque[int]:
        lines = (line for chunk in self._file.chunks(text.CHUNK_BYTES) for line in io.BytesIO(chunk))
        blank = b" \t\n" + self._delimiter.encode()
        return deque((n for n, line in enumerate(lines, 1) if line.strip(blank)), self._options.footer_rows)

    def _ragged_error(self, row: SampleRow) -> InputError:
        return LayoutError(
            f"{self._origin} {row.line} has {len(row.cells)} cell(s), the header {self._header.width}: "
            f"{self._delimiter.join(row.cells)[:60]!r}. Mend the row (a cell that holds {self._delimiter!r} "
            "needs quotes).",
            "Or pass --allow-ragged to fill short rows and cut long ones. "
            "--delimiter, --header-row and --footer-rows say where the table is.",
        )

    def _refuse_swallowed_rows(self, lines: list[str], line: int) -> None:
        """A cell may span lines only if it is properly quoted: a stray quote would merge rows."""
        tight = [re.sub(r'" +', '"', text) for text in lines]
        try:
            list(csv.reader(tight, delimiter=self._delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            raise self._open_quote(line) from None

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f'{self._origin} {line}: a cell opens a quote that is not closed. Close it, and write "" for a '
            "quote inside a quoted cell."
        )


def _after_lines(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        start = 0
        while count and start < len(chunk):
            start, count = chunk.index(b"\n", start) + 1, count - 1
        if start < len(chunk):
            yield chunk[start:]


def _whole_rows(data: bytes) -> tuple[bytes, bytes]:
    """Split at the last line end that is outside quotes."""
    end, quotes = len(data), data.count(b'"')
    while quotes % 2:
        start = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1
        end, quotes = start, quotes - data.count(b'"', start, end)
    return data[:end], data[end:]


def _occurrences(cells: pl.DataFrame, character: str) -> pl.Series:
    return cells.select(pl.all().str.count_matches(character, literal=True)).sum_horizontal()
