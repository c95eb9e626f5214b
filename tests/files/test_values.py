"""Numbers, dates, missing values and categories as people type them."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minrisk.errors import InputError, MinriskNote
from minrisk.files.options import ReadOptions
from minrisk.files.reader import open_table


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
        ("0,123", 0.123),
        ("7.3%", 0.073),
        ("12,5 %", 0.125),
        ("$1,200.50", 1200.5),
        ("-$5", -5),
        ("($15.25)", -15.25),
        ("15.25-", -15.25),
        ("12,50 €", 12.5),
        ("￥１２", 12),
        ("12元", 12),
        ("EUR 7", 7),
        ("−3", -3),
        ("1 234,50 zł", 1234.5),
        ("12,50 kr", 12.5),
        ("kr. 1.234,50", 1234.5),
        ("-12,50 Kč", -12.5),
        ("Fr. 1'234.50", 1234.5),
        (" $-   ", 0),
        (" -   € ", 0),
        ("1,5E+03", 1500),
    ],
)
@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("kind", [None, "number"])
def test_numbers(column, cell, value, delimiter, kind):
    assert column(["0", cell, "NA"], delimiter, kind) == [0, value, None]


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8), st.sampled_from([",.", ".,", " ,"]))
def test_any_amount_in_any_locale(column, cents, marks):
    cells = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert column(cells, ";") == [cent / 100 for cent in cents]


def test_a_number_that_reads_both_ways(column, read):
    for cells, delimiter in ((["5", "1,234"], ","), (["5", "1.234"], ";")):
        with pytest.raises(InputError, match=r"line 3, column 'x'.*--decimal"):
            column(cells, delimiter)
    assert column(["5", "1,234"], decimal="point") == [5, 1234]
    assert column(["5", "1,234"], decimal="comma") == [5, 1.234]
    assert column(["5", "1.234"]) == [5, 1.234]
    assert column(["0,5", "1,234"]) == [0.5, 1.234]
    assert read("a\tb\n0,5\t1.234\n")["b"] == [1234]
    assert read("a;b\n0.5;1.234\n")["b"] == [1.234]


def test_whole_numbers_and_codes(column):
    assert [type(value) for value in column(["1", "2.0"])] == [int, int]
    assert column(["110101199003071234", "110101199003071235"]) == [110101199003071234, 110101199003071235]
    assert column(["1" * 22, "5"]) == ["1" * 22, "5"]
    assert column(["007", "120"]) == ["007", "120"]
    assert column(["0", "0.5"]) == [0, 0.5]


@pytest.mark.parametrize(
    "cells",
    [
        ["25", "31", "abc", "47"],
        ["1.5", "2.5", "about 3"],
        ["0", "1", "oops"] + ["0", "1"] * 20,
        ["20", "21", "unknown", *map(str, range(30, 60))] + ["unknown"] * 50,
        ["1.5", "2.5", "1,5"],
        ["1.5", "2.5", "inf"],
        ["$1", "$2", "€3"],
        ["1 zł", "2 zł", "3 Kč"],
        ["6%", "7%", "6"],
        ["0.5%", "0.4 %", "0.6"],
        ["2024-01-01", "2024-01-02", "soon"],
        ["2024-01-01", "2024-01-02", "2024-02-30"],
    ],
)
def test_a_stray_cell_is_named(column, cells):
    with pytest.raises(InputError, match=f"line 4, column 'x': '{cells[2]}'"):
        column(cells)


def test_fractions_among_percentages(column):
    assert column(["6%", "0.06", "7%", "0"]) == [0.06, 0.06, 0.07, 0]
    assert column(["1%", "2%", "60%", "0.5"]) == [0.01, 0.02, 0.6, 0.5]
    assert column(["6%", "-999.0"], missing=("-999",)) == [0.06, None]


def test_a_column_of_accounting_zeros(column):
    assert column([" $-   "] * 3) == [0] * 3


def test_remedies_for_a_stray_word(column):
    assert column(["25", "31", "abc", "-999.0"], missing=("abc", "-999")) == [25, 31, None, None]
    assert column(["25", "31", "abc"], kind="string") == ["25", "31", "abc"]
    with pytest.raises(InputError, match="'a' is not a number"):
        column(["a", "b"], kind="number")


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3", "more"],
        ["2", "4", "5more"] * 30,
        ["A/5 21171", "PC 17599", "113803", "373450", "330877", "PP 9549"],
        [f"PC {n}" if n % 9 == 0 else str(1000 + n) for n in range(400)],
        ["1.2.3", "1.2.10", "2.0.1"],
        ["None", "Some", "-"],
    ],
)
def test_categories_with_numbers_among_them(column, cells):
    assert column(cells) == cells


def test_missing_values(column):
    assert column(["1", "NA", "?", "null", "#N/A", " ", "-", "None", "NaN"]) == [1] + [None] * 8
    assert column(["a", "NA", "?", "null", "#N/A", " ", "None"]) == ["a", *[None] * 5, "None"]
    assert column(["EU", "NA"], not_missing=("NA",)) == ["EU", "NA"]


def test_booleans(column):
    assert column(["TRUE", "false", ""]) == [True, False, None]
    assert column(["TRUE", "false"], kind="number") == [1, 0]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "2024年1月31日",
        "31/01/2024",
        "1/31/2024",
        "1/31/24",
        "31.01.2024",
        "31-01-2024",
        "31 Jan 2024",
        "31-Jan-24",
        "January 31, 2024",
        "Wednesday, January 31, 2024",
        "Wed 31 Jan 2024",
        "2024年1月31日 星期三",
        "2024年1月31日星期三",
        "2024/1/31 上午 12:00:00",
    ],
)
def test_dates(column, cell):
    assert column([cell, "NA"]) == [datetime(2024, 1, 31), None]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 21:05",
        "2024-01-31T21:05:00.000Z",
        "1/31/2024 9:05 PM",
        "2024/1/31 下午 9:05:00",
        "2024-02-01T05:05:00+08:00",
    ],
)
def test_times(column, cell):
    assert column([cell]) == [datetime(2024, 1, 31, 21, 5)]


def test_day_or_month_first(column):
    with pytest.raises(InputError, match=r"line 2, column 'x'.*--date-order"):
        column(["01/02/2024", "03/04/2024"])
    with pytest.raises(InputError, match="--date-order"):
        column(["13/02/2024", "02/13/2024"])
    assert column(["01/02/2024"], date_order="mdy") == [datetime(2024, 1, 2)]
    assert column(["01/02/2024", "25/02/2024"])[0] == datetime(2024, 2, 1)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["good", "Good", "bad", "good", "ｇｏｏｄ"], ["good", "good", "bad", "good", "good"]),
        (
            ["good", "GOOD", "bad", "BAD"] * 5 + ["good", "bad"],
            ["good", "good", "bad", "bad"] * 5 + ["good", "bad"],
        ),
        (["Y", "y", "N", "n", "Y", "N"], list("YYNNYN")),
        (["café", "cafe\u0301", "tea"], ["café", "café", "tea"]),
    ],
)
@pytest.mark.parametrize("kind", [None, "string"])
def test_variants_of_a_category_are_joined(column, cells, values, kind):
    assert column(cells, kind=kind) == values
    assert column(cells, letter_case="keep") == cells


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa"], ["a", "A", "b", "B"], ["Polish", "polish", "wax"] * 3])
def test_case_that_has_a_meaning_is_kept(column, cells):
    with pytest.warns(MinriskNote, match="--letter-case"):
        assert column(cells) == cells
    assert len(set(column(cells, letter_case="ignore"))) == len({cell.lower() for cell in cells})


def test_free_text_is_left_alone(column):
    cells = ["call me now for a free prize", "CALL ME NOW FOR A FREE PRIZE"]
    assert column(cells) == cells


def test_types_and_only(save):
    table = open_table(
        save("Age ,junk,ZIP\n31,1.5,1200\n40,2.5,1300\n50,oops,1400\n"),
        types={"age": "number", "zip": "string"},
        only=["zip", "age"],
    )
    (batch,) = table.batches()
    assert batch.values.to_dict(as_series=False) == {"zip": ["1200", "1300", "1400"], "age": [31, 40, 50]}
    assert batch.raw.columns == table.names == ["Age", "junk", "ZIP"]
    assert batch.raw["junk"].to_list() == ["1.5", "2.5", "oops"]
    assert table.find(" AGE") == "Age"
    with pytest.raises(InputError, match=r"no column 'sex'.*Age, junk, ZIP"):
        table.find("sex")


def test_cells_of_a_loss_file(save):
    table = open_table(save("action;0;1\nNA; 0,5 ;0.02 * amount\nNone;1.000;\n"))
    assert table.cells().rows() == [("NA", "0,5", "0.02 * amount"), ("None", "1.000", None)]
    assert [table.number(cell) for cell in ("0,5", "1.000", "0.02 * amount", "-3")] == [0.5, 1000, None, -3]
    path = save('action,a,b\nx,"1,000",0\n')
    with pytest.raises(InputError, match="--decimal"):
        open_table(path).number("1,000")
    assert open_table(path, ReadOptions(decimal=".")).number("1,000") == 1000
