"""A text file, perhaps gzipped, as chunks of whole UTF-8 lines."""

import codecs
import gzip
import math
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from minrisk.errors import InputError, note
from minrisk.files.refusals import LayoutError
from minrisk.files.source import MAX_CELL_BYTES, reading

CHUNK_BYTES = 8 << 20
CHUNK_BYTES_PER_COLUMN = 8 << 10
SAMPLE_BYTES = 64 << 10
MAX_LINE_BYTES = 5 * MAX_CELL_BYTES

_SAMPLE_LINES, _LEAST_SAMPLE_BYTES = 500, 100
# A guess is in doubt with so few cells, or with as much chaos as UTF-8 has when read as something else.
_FEW_CELLS, _GARBLED = 3, 0.25
# A byte order mark, or a zero byte in the header.
_WIDE = re.compile(rb"\xff\xfe|\xfe\xff|[^\n]*\n?\0")
_CELL = re.compile(rb'[^\n\t,;"]+')
_GUESSES = {"gb18030": "GBK", "cp1252": "Windows-1252"}


def chunk_size(width: int) -> int:
    """A wide file gets longer chunks, so that the work per column is spread over enough rows."""
    return max(CHUNK_BYTES, min(width * CHUNK_BYTES_PER_COLUMN, 4 * CHUNK_BYTES))


class TextFile:
    """Lines end in \\n whatever the file has. UTF-8 passes through unchecked, for the parser to validate."""

    def __init__(self, path: Path, label: str, encoding: str | None) -> None:
        self._path, self._label, self._given = path, label, encoding

    def chunks(self, size: int) -> Iterator[bytes]:
        """About `size` bytes at a time, each ending with a line."""
        rest, start = b"", codecs.BOM_UTF8
        for piece in self._recoded(size):
            data, start = (rest + piece).removeprefix(start), b""
            # A final \r may be half of a \r\n.
            end = (data.rfind(b"\n") + 1) or (data.rfind(b"\r", 0, -1) + 1)
            rest = data[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise InputError(
                    f"{self._label} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes "
                    f"({MAX_CELL_BYTES:,} for one cell). Check that it is a table, with one row a line."
                )
            if end:
                yield _with_plain_line_ends(data[:end])
        if rest:
            yield _with_plain_line_ends(rest + b"\n")

    def decoded(self, data: bytes, first_line: int) -> str:
        """Some lines of a chunk as a string."""
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            line = first_line + data.count(b"\n", 0, error.start)
            raise self._undecodable(f"{self._label}, line {line},", "utf-8") from None

    def _pieces(self, size: int) -> Iterator[bytes]:
        with reading(self._label), self._path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            while piece := stream.read(size) + stream.readline(size):
                yield piece

    def _recoded(self, size: int) -> Iterator[bytes]:
        pieces = self._pieces(size)
        for piece in pieces:
            if self._given is None and _is_plain(piece):
                yield piece
            elif codecs.lookup(self._encoding).name == "utf-8":
                yield piece
                yield from pieces
            else:
                decoder = codecs.getincrementaldecoder(self._encoding)()
                try:
                    yield decoder.decode(piece).encode()
                    yield from (decoder.decode(later).encode() for later in pieces)
                    yield decoder.decode(b"", final=True).encode()
                except UnicodeError:
                    raise self._undecodable(self._label, self._encoding) from None

    @cached_property
    def _encoding(self) -> str:
        """Judged where the file first departs from ASCII, which may be far from its start."""
        if self._given is not None:
            return self._given
        from charset_normalizer import from_bytes

        piece = next(piece for piece in self._pieces(CHUNK_BYTES) if not _is_plain(piece))
        # The cells outside ASCII, which their lines would drown. UTF-16, with its zeros, cannot be cut so.
        lines = b"\n".join([line for line in piece.splitlines() if not line.isascii()][:_SAMPLE_LINES])
        cells = [cell for cell in dict.fromkeys(_CELL.findall(lines)) if not cell.isascii()]
        is_wide = _WIDE.match(piece)
        sample = piece[:SAMPLE_BYTES] if is_wide else b" ".join(cells) + b"\n"
        matches = from_bytes(
            sample if is_wide else sample * (_LEAST_SAMPLE_BYTES // len(sample) + 1),
            cp_isolation=["utf_8", *(["utf_16", "utf_16_le", "utf_16_be"] if is_wide else _GUESSES)],
            threshold=math.inf,
            preemptive_behaviour=False,
        )
        if (best := matches.best()) is None:
            raise self._undecodable(self._label, "UTF-8, UTF-16, GBK or Windows-1252")
        if not is_wide and any(match.encoding == "utf_8" for match in matches):
            return "utf-8"
        if not is_wide and (best.chaos > _GARBLED or (len(matches) > 1 and len(cells) <= _FEW_CELLS)):
            word = cells[0].decode(best.encoding).strip()[:40]
            note(
                f"{self._label} is read as {_GUESSES[best.encoding]}, which gives {word!r}. "
                "If that is garbled, save it again as UTF-8, or pass --encoding with gbk or cp1252."
            )
        return best.encoding

    def _undecodable(self, place: str, encoding: str) -> InputError:
        return LayoutError(
            f"{place} is not {encoding} text. Save it again as UTF-8.",
            "Or name its encoding with --encoding.",
        )


def _is_plain(piece: bytes) -> bool:
    return piece.isascii() and b"\0" not in piece


def _with_plain_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
