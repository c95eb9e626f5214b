"""CSV and its relatives, which Polars parses a chunk at a time."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

import polars as pl

from minrisk.errors import InputError, note
from minrisk.files import footer, layout
from minrisk.files.formats import quotes, text
from minrisk.files.formulas import unguarded
from minrisk.files.options import ReadOptions
from minrisk.files.refusals import LayoutError
from minrisk.files.source import CellBlock, numbered, reading, too_long

_DELIMITERS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=([\t;,|])"?\s*')
_LONE_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)*\s*")
_MOST_SAMPLE_CHARACTERS = 2 << 20


class DelimitedFile:
    """A source whose cells are all strings."""

    delimiter: str | None

    def __init__(self, file: text.TextFile, label: str, options: ReadOptions) -> None:
        self.label, self._file, self._options, self._origin = label, file, options, f"{label}, line"
        lines = self._first_lines()
        hint = _EXCEL_HINT.fullmatch(lines[0] if lines else "")
        skipped = max((options.header_row or 0) - 1, bool(hint))
        lines = lines[skipped:]
        self.delimiter = self._delimiter = options.delimiter or (hint[1] if hint else _delimiter_of(lines))
        sample = self._sample("".join(lines).encode(), skipped + 1)
        self._header = layout.find_header(sample, self._origin, options)
        self.schema: dict[str, pl.DataType] = dict.fromkeys(self._header.names.values(), pl.String())
        named = max(self._header.names) + 1
        body = [row for row in sample if row.line >= self._header.data_line and row.filled]
        self._width = max(layout.usual_width(body), named)
        self._widths = {self._width, self._header.width, named}

    def blocks(self) -> Iterator[CellBlock]:
        return footer.without_footer(self._grids, self._options)

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        wanted, size = layout.SAMPLE_ROWS + (self._options.header_row or 0), 0
        for chunk in self._file.chunks(text.SAMPLE_BYTES):
            lines += islice(io.StringIO(self._file.decoded(chunk, len(lines) + 1)), wanted - len(lines))
            size += len(chunk)
            if len(lines) == wanted or (size > _MOST_SAMPLE_CHARACTERS and len(lines) > wanted - 95):
                break
        return lines

    def _sample(self, data: bytes, line: int) -> list[layout.SampleRow]:
        data, rest = self._strict_rows(data, line)
        if rest and not data.strip():
            raise self._open_quote(line + data.count(b"\n"))
        widths = [row.count(self._delimiter.encode()) + 1 for row in quotes.outlines(data)]
        with reading(self.label):
            grid = self._parsed(data, line, max(widths, default=1))
        rows = zip(grid.lines, grid.cells.rows(), widths, strict=True)
        return [layout.SampleRow(at, [cell or "" for cell in cells[:width]]) for at, cells, width in rows]

    def _grids(self) -> Iterator[CellBlock]:
        line, rest = self._header.data_line, b""
        chunks = _after_lines(self._file.chunks(text.chunk_size(self._width)), line - 1)
        for chunk in chain(chunks, [b""]):
            if len(rest) > text.MAX_LINE_BYTES:
                raise too_long(f"{self._origin} {line}")
            if data := rest + chunk:
                grid, rest, line = self._regular(data, line) or self._irregular(data, line)
                yield layout.under_header(grid, self._header, self._options)
        if rest:
            raise self._open_quote(line)

    def _parsed(self, data: bytes, line: int, width: int, cut: bool = False) -> CellBlock:
        """Whole rows of strict CSV. Short ones are filled with nulls, and long ones are an error or cut."""
        # The added line keeps Polars from taking a first cell such as "x^2" for compressed data.
        cells = pl.read_csv(
            self._delimiter.encode() * (width - 1) + b"\n" + data,
            separator=self._delimiter,
            has_header=False,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            truncate_ragged_lines=cut,
        )[1:]
        lines = numbered(line, cells.height)
        if b'"' in data and data.count(b"\n") > cells.height:
            breaks = _occurrences(cells, "\n")
            lines += breaks.cum_sum() - breaks
        return CellBlock(unguarded(cells) if b"'" in data else cells, lines, self._origin)

    def _regular(self, data: bytes, line: int) -> tuple[CellBlock, bytes, int] | None:
        """The chunk's whole rows, the bytes left and the next line; None unless it is strict, even CSV."""
        quoted, delimiter = b'"' in data, self._delimiter.encode()
        data, rest = quotes.whole_rows(data)
        if not data:
            return None
        if quoted and (data[:2] == b' "' or b'\n "' in data or delimiter + b' "' in data.replace(b'""', b"")):
            return None
        try:
            grid = self._parsed(data, line, self._width)
        except pl.exceptions.PolarsError:
            return None
        if grid.cells[:, -1].has_nulls():  # a short row looks the same, except for its count of delimiters
            inside = int(_occurrences(grid.cells, self._delimiter).sum()) if quoted else 0
            if not data.count(delimiter) - inside == grid.cells.height * (self._width - 1) > 0:
                return None
        return grid, rest, grid.lines[-1] + 1 + _occurrences(grid.cells[-1:], "\n").item()

    def _irregular(self, data: bytes, line: int) -> tuple[CellBlock, bytes, int]:
        """As `_regular`, for a chunk with loose quotes, blank lines or ragged rows."""
        self._file.decoded(data, line)
        data, rest = self._strict_rows(data, line)
        with reading(self.label):
            grid = self._parsed(data, line, max(self._widths), cut=True)
        rows, delimiter = quotes.outlines(data), self._delimiter.encode()
        for position, row in enumerate(rows):
            width = row.count(delimiter) + 1
            if width not in self._widths and row.strip(b" \t" + delimiter):
                self._refuse_ragged(grid.rows(slice(position, position + 1)), width)
        filled = pl.Series([bool(row.strip(b" \t" + delimiter)) for row in rows], dtype=pl.Boolean)
        if self._width == 1 and (filled & ~filled.shift(fill_value=True)).any():
            note(f'Blank lines in {self.label} are skipped. For a row with no value, write "" or NA.')
        grid = grid._replace(cells=grid.cells.select(pl.all().replace("", None)))
        return grid.rows(filled), rest, line + data.count(b"\n")

    def _strict_rows(self, data: bytes, line: int) -> tuple[bytes, bytes]:
        try:
            return quotes.whole_rows(quotes.made_strict(data, self._delimiter.encode()))
        except quotes.OpenQuoteError as error:
            raise self._open_quote(line + error.args[0]) from None

    def _refuse_ragged(self, row: CellBlock, width: int) -> None:
        if self._options.allow_ragged or (self._options.footer_rows and row.lines[0] in self._footer_lines):
            return
        start = self._delimiter.join(cell or "" for cell in row.cells.row(0)[:width])[:60]
        raise LayoutError(
            f"{self._origin} {row.lines[0]} has {width} cell(s), the header {self._header.width}: "
            f"{start!r}. Mend the row (a cell that holds {self._delimiter!r} needs quotes).",
            "Or pass --allow-ragged to fill short rows and cut long ones. "
            "--delimiter, --header-row and --footer-rows say where the table is.",
        )

    @cached_property
    def _footer_lines(self) -> deque[int]:
        lines = (line for chunk in self._file.chunks(text.CHUNK_BYTES) for line in io.BytesIO(chunk))
        blank = b" \t\n" + self._delimiter.encode()
        return deque((n for n, line in enumerate(lines, 1) if line.strip(blank)), self._options.footer_rows)

    def _open_quote(self, line: int) -> InputError:
        return InputError(
            f'{self._origin} {line}: a cell opens a quote that is not closed. Close it, and write "" for a '
            "quote inside a quoted cell."
        )


def _delimiter_of(lines: list[str]) -> str:
    """CleverCSV's choice among those that occur. It is slow to import, and most files leave no choice."""
    lines = [line for line in lines if line.strip()]
    if lines and not set(lines[0]) & set(_DELIMITERS) and all(map(_LONE_NUMBER.fullmatch, lines[1:])):
        return "\t"  # one column, whose commas belong to its numbers
    sample = "".join(lines)[: text.SAMPLE_BYTES]
    present = [delimiter for delimiter in _DELIMITERS if delimiter in sample]
    if present in ([], [","]):
        return ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=present)
    return (dialect and dialect.delimiter) or ","


def _after_lines(chunks: Iterable[bytes], count: int) -> Iterator[bytes]:
    for chunk in chunks:
        start = 0
        while count and start < len(chunk):
            start, count = chunk.index(b"\n", start) + 1, count - 1
        if start < len(chunk):
            yield chunk[start:]


def _occurrences(cells: pl.DataFrame, character: str) -> pl.Series:
    return cells.select(pl.all().str.count_matches(character, literal=True)).sum_horizontal()
