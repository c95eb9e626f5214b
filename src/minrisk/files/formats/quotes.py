"""Quotes in CSV: where a chunk's last whole row ends, and the loose quoting that people type."""

import re


class OpenQuoteError(Exception):
    """Raised with the number of lines above a quote that is not closed where a cell ends."""


def whole_rows(data: bytes) -> tuple[bytes, bytes]:
    """Split at the last line end that is outside quotes."""
    end, quotes = len(data), data.count(b'"') if b'"' in data else 0
    while quotes % 2:
        start = data.rfind(b"\n", 0, data.rfind(b'"', 0, end)) + 1
        end, quotes = start, quotes - data.count(b'"', start, end)
    return data[:end], data[end:]


def outlines(data: bytes) -> list[bytes]:
    """Each row of strict CSV, with one quote in place of what is quoted."""
    return b'"'.join(data.split(b'"')[::2]).split(b"\n")[:-1]


def made_strict(data: bytes, delimiter: bytes) -> bytes:
    """Without spaces before cells or after quotes, and with cells such as 5" disk quoted, as Polars needs."""
    ends = re.escape(delimiter) + rb"\n"
    proper = rb'"[^"]*+(?:""[^"]*+)*+(?:"(?= *[%b])|\Z)' % ends
    loose = rb'(?:"[^"\n]*+|[^"%b]++)"[^%b]*+' % (ends, ends)

    def strict(cell: re.Match[bytes]) -> bytes:
        if cell[3]:  # it would swallow the rows below
            raise OpenQuoteError(data.count(b"\n", 0, cell.start()))
        return b'"%b"' % cell[2].replace(b'"', b'""') if cell[2] else cell[1] or b""

    cell = rb'(?<![^%b])(?: *+(?:(%b)(?: +(?=[%b]))?|(%b)|("))| +)' % (ends, proper, ends, loose)
    return re.sub(cell, strict, data)
