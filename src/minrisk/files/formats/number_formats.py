"""How a workbook displays its columns, so that a copy of them can look the same."""

import io
import zipfile
from itertools import islice
from xml.etree import ElementTree

from minrisk.files.formats.sheet_xml import column_number, parts_by_sheet

NumberFormat = str | int  # a format's code, or the number of one that spreadsheets have built in

_ROWS_TO_LOOK_AT = 100


def number_formats(contents: bytes, sheet: str, first_row: int) -> dict[int, NumberFormat]:
    """By each column's position, the format of its first number from `first_row` on. Only xlsx has them.

    Positions count from the first column in use, as the sheet's cells do.
    """
    if not contents.startswith(b"PK"):
        return {}
    with zipfile.ZipFile(io.BytesIO(contents)) as book:
        if "xl/styles.xml" not in book.namelist() or not (part := parts_by_sheet(book).get(sheet)):
            return {}
        styles = ElementTree.fromstring(book.read("xl/styles.xml"))
        codes = {own.get("numFmtId"): own.get("formatCode") for own in styles.iterfind("{*}numFmts/*")}
        numbers = [style.get("numFmtId", "0") for style in styles.iterfind("{*}cellXfs/*")]
        by_style = {str(i): codes.get(number) or int(number) for i, number in enumerate(numbers)}
        found: dict[int, NumberFormat] = {}
        used = set()
        with book.open(part) as cells:
            rows = (row for _, row in ElementTree.iterparse(cells) if row.tag.endswith("}row"))
            for row in islice(rows, first_row + _ROWS_TO_LOOK_AT):
                for cell in (cell for cell in row if len(cell) and cell.get("r")):
                    used.add(column := column_number(cell.attrib["r"].rstrip("0123456789")))
                    if cell.get("t", "n") == "n" and int(row.get("r", 0)) >= first_row:
                        found.setdefault(column, by_style.get(cell.get("s", "0"), 0))
    return {column - min(used): style for column, style in found.items() if style}
