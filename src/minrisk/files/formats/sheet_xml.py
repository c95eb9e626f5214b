"""What an xlsx file says that its parser does not: a sheet's size, and formulas without values."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple
from xml.etree import ElementTree

from minrisk.errors import InputError
from minrisk.files.source import reading

MAX_SHEET_CELLS = 100_000_000
_FILLED_CELL = re.compile(rb'c r="([A-Za-z]{1,20})([0-9]{1,20})"[^/>]*><[^/]')
_FORMULA = re.compile(rb'c r="([A-Z]+)([0-9]{1,20})"([^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?')
_PIECE_BYTES, _LONGEST_CELL = 1 << 22, 50_000


class SheetFacts(NamedTuple):
    """Whether a sheet may have merged cells, and a column with a formula but no value, by row."""

    has_merges: bool
    uncalculated: dict[int, str]


def facts_by_sheet(contents: bytes, label: str) -> dict[str, SheetFacts]:
    """Refuses a huge sheet: the parser allocates the whole rectangle, and ends the process if it cannot."""
    if not contents.startswith(b"PK"):  # the older .xls is small by design
        return {}
    damage = zipfile.BadZipFile, RuntimeError, ValueError, KeyError, ElementTree.ParseError
    with reading(label, *damage), zipfile.ZipFile(io.BytesIO(contents)) as book:
        index = book.read("xl/workbook.xml") if "xl/workbook.xml" in book.namelist() else b""
        recalculates = b'fullCalcOnLoad="1"' in index
        parts = [name for name in book.namelist() if "worksheets/" in name]
        facts = {part: _facts(_pieces(book, part), label, recalculates) for part in parts}
        return {name: facts[part] for name, part in parts_by_sheet(book).items() if part in facts}


def parts_by_sheet(book: zipfile.ZipFile) -> dict[str, str]:
    """Where in the archive each sheet is."""
    if "xl/workbook.xml" not in book.namelist():
        return {}
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): "xl/" + link.attrib["Target"].rpartition("xl/")[2] for link in links}
    return {
        sheet.attrib["name"]: targets[link]
        for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*")
        for key, link in sheet.items()
        if key.endswith("}id") and link in targets
    }


def column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    return reduce(lambda n, letter: 26 * n + ord(letter) - 64, letters.upper(), 0)


def _pieces(book: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """They overlap, so that every cell is whole in one of them."""
    piece = b""
    with book.open(part) as sheet:
        while more := sheet.read(_PIECE_BYTES):
            yield (piece := piece[-_LONGEST_CELL:] + more)


def _facts(pieces: Iterator[bytes], label: str, recalculates: bool) -> SheetFacts:
    columns, last_row, has_merges = {b"A"}, 1, False
    empty: dict[int, str] = {}
    zero: dict[int, str] = {}
    for piece in pieces:
        cells = _FILLED_CELL.findall(piece)
        columns.update(letters for letters, _ in cells)
        last_row = max([last_row, *map(int, {digits for _, digits in cells})])
        has_merges |= b"mergeCell " in piece
        formulas = _FORMULA.findall(piece, 0, piece.rfind(b"</c>")) if b"<f" in piece else ()
        for letters, digits, attributes, value in formulas:
            if not value and b't="str"' not in attributes:
                empty.setdefault(int(digits), letters.decode())
            elif recalculates := recalculates and value == b"0":
                zero.setdefault(int(digits), letters.decode())
    # A sheet's stated size also counts empty cells.
    column = max(columns, key=lambda letters: (len(letters), letters)).decode().upper()
    if column_number(column) * last_row > MAX_SHEET_CELLS:
        raise InputError(
            f"{label} has a sheet that reaches column {column} and row {last_row:,}, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Delete any stray cells there, or save the table as CSV."
        )
    # Some programs store 0 for every formula, and ask the spreadsheet to work them out on opening.
    return SheetFacts(has_merges, (zero if recalculates else {}) | empty)
