"""What lies around a table's rows: totals, a missing header, loose quotes and other programs' leavings."""

import csv
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from minrisk.errors import InputError
from minrisk.files.reader import read_table
from minrisk.files.writing.writer import table_writer

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.errors.MinriskNote")

AGES, SPENT = np.random.default_rng(0).integers(20, 900, (2, 40))
SALES = "name,age,spent,class\n" + "".join(
    f"c{n},{age},{spent}.5,{'ab'[n % 2]}\n" for n, (age, spent) in enumerate(zip(AGES, SPENT, strict=True))
)
SUMS, MEANS = f"{AGES.sum()},{SPENT.sum() + 20}", f"{AGES.mean():.1f},{SPENT.mean() + 0.5:.2f}"


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    "last",
    [
        f"Total customers,{SUMS},40",
        "Total customers,,,40",
        f"Average,{MEANS},",
        f"平均值,{MEANS},",
        f",{SUMS},",
        f",{MEANS},",
        f"Whole firm,{SUMS},a",
        f',,"${SPENT.sum() + 20:,}.00",',
        f"Sum of rows,{SUMS},\nMean,{MEANS},",
        f",{SUMS},\nSource: us,,,",
    ],
)
def test_last_rows_of_sums_or_means(read, request, last, chunked):
    if chunked:
        request.getfixturevalue("small_chunks")
    count = len(last.splitlines())
    with pytest.raises(InputError, match=rf"line 42.*totals or means.*--footer-rows {count} "):
        read(SALES + last)
    assert read(SALES + last, footer_rows=count) == read(SALES)


@pytest.mark.parametrize(
    "contents",
    [
        SALES + "Total Recall,33,12.5,a",
        SALES + ",33,12.5,",
        SALES + "Big,90000,120000.5,a",
        "a,b\nx,1\ny,1\nw,2\nz,4",
        "rating,n\nGood,1\nAverage,3\nPoor,2\nAverage,2",
        "a,b,c\nx,0,1\ny,0,1\nz,0,1\n,0,1",
    ],
)
def test_a_last_row_that_only_looks_like_a_summary(read, contents):
    assert {len(cells) for cells in read(contents).values()} == {contents.count("\n")}


@pytest.mark.parametrize(
    "contents",
    [
        "sunny,hot,no\nsunny,mild,yes\nrain,hot,no\n",
        "Ann,34,good\nBob,51,bad\nCy,28,good\n",
        "ham\tSee you at the station at half past nine\nspam\tWin now\nham\tOk\n",
    ],
)
def test_no_header_above_words(read, contents):
    with pytest.raises(InputError, match=r"line 1 holds values.*--header-row 0"):
        read(contents)
    assert len(read(contents, header_row=0)["column_1"]) == 3


def test_a_column_may_be_named_after_a_value(read):
    assert read("text,spam\nhi,ham\nwin,spam\n")["spam"] == ["ham", "spam"]
    assert read("age,male,sick\n3,male,sick\n5,female,well\n")["age"] == [3, 5]


def test_arff_is_named(read):
    with pytest.raises(InputError, match="ARFF"):
        read("% Weather\n\n@RELATION weather\n@attribute a {x,y}\n@attribute b numeric\n@data\nx,1\n")


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx", "a.parquet"])
def test_what_is_guarded_against_spreadsheets_is_read_back(tmp_path, name):
    frame = pl.DataFrame({"=x": ["=1+1", "@home", "'tis"], "-y": ["-A1", "it's", "+a"]})
    with table_writer(tmp_path / name) as writer:
        writer.write(frame)
    assert read_table(tmp_path / name).equals(frame)


def test_what_pandas_keeps_in_parquet(tmp_path):
    frame = pd.DataFrame({"x": np.arange(9.0), "code": pd.Categorical([1, 2, 3] * 3)})
    frame.sample(6, random_state=0).to_parquet(tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet")
    assert table.columns == ["x", "code"]
    assert not table["code"].dtype.is_numeric()


def test_json_lines_as_python_writes_them(save):
    lines = map(json.dumps, [{"a": float("nan"), "b": {"x": 1}}, {"a": 1.5, "b": [2]}])
    assert read_table(save("\n\n".join(lines), "a.jsonl")).rows() == [(None, '{"x": 1}'), (1.5, "[2]")]


def test_a_lone_quote_in_the_last_row(read):
    assert read('a,b\nx,nail\ny,5" disk\n')["b"] == ["nail", '5" disk']


def test_columns_aligned_with_spaces(read):
    assert read("a   b\n1   2\n 30 4\n", delimiter=" ") == {"a": [1, 30], "b": [2, 4]}


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(*[st.text('ab ,;"\n好', max_size=6)] * 2), min_size=1, max_size=60), st.booleans())
def test_any_cells_that_python_writes_are_read(read, small_chunks, pairs, with_blank_lines):
    rows, buffer = [(f"x{first}x", f"y{second}y") for first, second in pairs], io.StringIO()
    csv.writer(buffer, lineterminator="\n" * (1 + with_blank_lines)).writerows([("p", "q"), *rows])
    table = read(buffer.getvalue(), types={"p": "string", "q": "string"}, delimiter=",", letter_case="keep")
    squeezed = [
        ["".join(cell.split()) for cell in row] for row in [*zip(*table.values(), strict=True), *rows]
    ]
    assert squeezed[: len(rows)] == squeezed[len(rows) :]
