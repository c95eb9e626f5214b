"""Merged cells, formulas and Excel's own formats."""

from datetime import datetime, time

import openpyxl
import pytest
import xlsxwriter

from minrisk.errors import InputError
from minrisk.files.options import ReadOptions
from minrisk.files.reader import open_table, read_table

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.errors.MinriskNote")


@pytest.fixture
def sheet(tmp_path):
    def read_sheet(rows, merges="", **options):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merges.split():
            book.active.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return read_table(tmp_path / "a.xlsx", ReadOptions(**options)).to_dict(as_series=False)

    return read_sheet


@pytest.mark.parametrize(
    ("margin", "merges"), [(0, "A1:C1 A3:A4 B4:B5 B6:C6"), (1, "B1:D1 B3:B4 C4:C5 C6:D6")]
)
def test_merged_cells_in_the_body(sheet, margin, merges):
    rows = [
        ["Loans"],
        ["region", "x", "y"],
        ["north", 1.5, 7],
        [None, 2.5, 8],
        ["south", None, 9],
        ["east", 4],
    ]
    assert sheet([[None] * margin + row for row in rows], merges) == {
        "region": ["north", "north", "south", "east"],
        "x": [1.5, 2.5, 2.5, 4],
        "y": [7, 8, 9, 4],
    }


BODY = [["Ann", 1, 20, "good"], ["Bob", 3, 40, "bad"], ["Cy", 6, 50, "good"]]


@pytest.mark.parametrize(
    ("header", "merges", "names"),
    [
        (
            [["name", "Income", None, "class"], [None, 2023, 2024]],
            "A1:A2 B1:C1 D1:D2",
            ["name", "Income 2023", "Income 2024", "class"],
        ),
        (
            [["贷款"], ["客户", None, "结果", None], ["姓名", "数", "数", "类"]],
            "A1:D1 A2:B2 C2:D2",
            ["客户 姓名", "客户 数", "结果 数", "结果 类"],
        ),
        (
            [[None, "Income"], ["name", "low", "high", "class"]],
            "B1:C1",
            ["name", "Income low", "Income high", "class"],
        ),
        ([["name", "a\nb", "c", "d"], []], "A1:A2 B1:B2 C1:C2 D1:D2", ["name", "a b", "c", "d"]),
        ([["name", "Range", None, "class"]], "B1:C1", ["name", "Range", "column_3", "class"]),
        ([["单位：甲", None, "日期：乙"], ["a", "b", "c", "d"]], "A1:B1 C1:D1", ["a", "b", "c", "d"]),
    ],
)
def test_merged_headers(sheet, header, merges, names):
    assert sheet(header + BODY, merges) == dict(zip(names, map(list, zip(*BODY, strict=True)), strict=True))


def test_the_lower_row_of_a_header_can_be_chosen(sheet):
    header = [["name", "Income", None, "class"], [None, "low", "high"]]
    assert list(sheet(header + BODY, "A1:A2 B1:C1 D1:D2", header_row=2)) == ["name", "low", "high", "class"]


def test_formulas_without_stored_values(sheet):
    with pytest.raises(InputError, match="formula in B2 has no stored value"):
        sheet([["a", "b"], [1, "=A2*2"], [2, "=A3*2"]])
    assert sheet([["a", "b"], ["x", 2], ["Total", "=SUM(B2:B2)"]], footer_rows=1) == {"a": ["x"], "b": [2]}


def test_formulas_whose_stored_zeros_are_placeholders(tmp_path):
    for name, values in {"stale.xlsx": [0, 0], "fresh.xlsx": [0, 2]}.items():
        with xlsxwriter.Workbook(tmp_path / name) as book:
            page = book.add_worksheet()
            page.write(0, 0, "a")
            for row, value in enumerate(values):
                page.write_formula(row + 1, 0, f"={row}*2", None, value)
    assert read_table(tmp_path / "fresh.xlsx")["a"].to_list() == [0, 2]
    with pytest.raises(InputError, match="formula in A2 has no stored value"):
        read_table(tmp_path / "stale.xlsx")


def test_chinese_dates_and_times_of_day(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        page = book.add_worksheet()
        page.write_row(0, 0, ["日期", "时间"])
        page.write(1, 0, 45322, book.add_format({"num_format": 31}))
        page.write(1, 1, 9.5 / 24, book.add_format({"num_format": "hh:mm"}))
    (batch,) = open_table(tmp_path / "a.xlsx").batches()
    assert batch.values["日期"][0] == datetime(2024, 1, 31)
    assert batch.raw["时间"][0] == time(9, 30)
