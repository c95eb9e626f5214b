"""A text file, perhaps gzipped, as chunks of whole UTF-8 lines."""

import codecs
import gzip
import math
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from minrisk.errors import InputError
from minrisk.files.refusals import LayoutError
from minrisk.files.source import MAX_CELL_BYTES, note_with_flag, reading

CHUNK_BYTES = 8 << 20
CHUNK_BYTES_PER_COLUMN = 8 << 10
SAMPLE_BYTES = 64 << 10
MAX_LINE_BYTES = 5 * MAX_CELL_BYTES

_ENCODINGS = ["utf_16", "utf_16_le", "gb18030", "cp1252"]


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
                piece += stream.read(len(piece) % 2 if b"\0" in piece else 0)  # whole units of UTF-16
                yield piece

    def _recoded(self, size: int) -> Iterator[bytes]:
        pieces = self._pieces(size)
        for piece in pieces:
            if self._given is None and _is_utf_8(piece):
                yield piece
                if not piece.isascii():
                    yield from pieces
            elif codecs.lookup(self._encoding).name == "utf-8":
                yield piece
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
        """Of text that is not UTF-8, judged where it first shows that, which may be far from its start."""
        if self._given is not None:
            return self._given
        from charset_normalizer import from_bytes

        piece = next((piece for piece in self._pieces(CHUNK_BYTES) if not _is_utf_8(piece)), b"")
        # A table is mostly digits and signs, so no amount of them rules an encoding out. Nor does an
        # English header speak for Windows-1252, unless the language is plain to see.
        best = from_bytes(piece, cp_isolation=_ENCODINGS, threshold=math.inf, language_threshold=0.8).best()
        if best is None:
            raise self._undecodable(self._label, "UTF-8, UTF-16, GBK or Windows-1252")
        word = re.search(r"\w{0,10}[^\0-\x7f\ufeff]\w{0,10}", str(best))
        note_with_flag(
            f"{self._label} is read as {best.encoding}{f', which gives {word[0]!r}' if word else ''}. "
            "If that is garbled, save it again as UTF-8.",
            "Or pass --encoding, such as gbk or cp1252.",
        )
        return best.encoding

    def _undecodable(self, place: str, encoding: str) -> InputError:
        return LayoutError(
            f"{place} is not {encoding} text. Save it again as UTF-8.",
            "Or name its encoding with --encoding.",
        )


def _is_utf_8(piece: bytes) -> bool:
    """Zeros at the start are UTF-16, although they are valid. A last character may be cut short."""
    try:
        piece.isascii() or codecs.getincrementaldecoder("utf-8")().decode(piece)
    except UnicodeDecodeError:
        return False
    return b"\0" not in piece[:4]


def _with_plain_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
