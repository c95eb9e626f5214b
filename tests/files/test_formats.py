"""Workbooks, Parquet and JSON Lines; several files, standard input and batches; the flags."""

import io
import json
import sys
from datetime import date

import openpyxl
import polars as pl
import pytest
import typer
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

from minrisk.cli.options.reading import with_read_options
from minrisk.errors import InputError, MinriskNote
from minrisk.files.formats import records
from minrisk.files.options import ReadOptions
from minrisk.files.reader import open_table, read_table

FRAME = pl.DataFrame(
    {
        "名字": ["张三", "None", None],
        "count": [1, None, 3],
        "share": [0.123456789012345, 1.234, 1e-12],
        "code": ["007", "120", "033"],
        "flag": [True, False, True],
        "day": [date(2024, 1, 31), None, date(1999, 12, 1)],
    }
)
VALUES = FRAME.with_columns(pl.col("day").cast(pl.Datetime("us")))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_ndjson", "write_excel"])
@pytest.mark.parametrize("piped", [False, True])
def test_every_format_gives_the_same_values(tmp_path, monkeypatch, write, piped):
    path = tmp_path / "table [1]"
    with path.open("wb") as file:
        getattr(FRAME, write)(file)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for _ in range(2):
        assert_frame_equal(read_table("-" if piped else path), VALUES, check_exact=True)


def test_untidy_sheet(tmp_path):
    rows = [[], [None, "Loans"], [], [None, "a", "b", 0], [None, 1e-12, "1,5", 1], [], [None, "?", 2, "None"]]
    with pytest.warns(MinriskNote, match="row 4 is read as the header"):
        table = read_table(workbook(tmp_path / "a.xlsx", data=rows))
    assert table.to_dict(as_series=False) == {"a": [1e-12, None], "b": [1.5, 2], "0": [1, None]}


def test_a_true_number_beside_typed_decimal_commas_is_not_read_as_thousands(tmp_path):
    with pytest.raises(InputError, match=r"row 3, column 'a': '1\.234'"):
        read_table(workbook(tmp_path / "a.xlsx", data=[["a"], ["1,5"], [1.234]]))


def test_a_stray_word_in_a_sheet_is_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[[], ["a", "b"], [1.5, 1], [2.5, 1], ["oops", 1]])
    with pytest.raises(InputError, match="sheet 'data', row 5, column 'a'"):
        read_table(path)


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("us"), pl.Datetime("ms", "UTC")])
def test_an_infinite_date_in_parquet_is_named(tmp_path, dtype):
    largest = 2**31 - 1 if dtype == pl.Date else 2**63 - 1
    pl.DataFrame({"until": pl.Series([0, None, largest]).cast(dtype)}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(InputError, match="row 3, column 'until': the date is outside"):
        read_table(tmp_path / "a.parquet")


def test_choice_of_sheet(tmp_path):
    small, large = [["a", "b"], [1, 2]], [["c", "d"], [3, 4], [5, 6]]
    with pytest.warns(MinriskNote, match="'data'"):
        assert read_table(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=small)).columns == [
            "a",
            "b",
        ]
    path = workbook(tmp_path / "b.xlsx", small=small, large=large)
    with pytest.raises(InputError, match="--sheet"):
        read_table(path)
    for sheet in ("Large", "2"):
        assert read_table(path, ReadOptions(sheet=sheet)).columns == ["c", "d"]


def test_json_lines_with_varied_keys_and_types(save):
    lines = [{"a": 1}, {"b": [1], "a": "2.5"}, {}]
    table = read_table(save("\n".join(map(json.dumps, lines)), "a.jsonl"))
    assert table.to_dict(as_series=False) == {"a": [1, 2.5, None], "b": [None, "[1]", None]}
    with pytest.raises(InputError, match="line 2"):
        read_table(save('{"a": 1}\n{"a": \n', "a.jsonl"))


def test_several_files_and_folders(save, tmp_path):
    first = save("a,b\n1,x\n", "all/1.csv")
    pl.DataFrame({"B": ["y"], "A": [2.5]}).write_parquet(second := tmp_path / "all/2.parquet")
    save("junk", "all/_SUCCESS"), save("junk", "all/.hidden.csv"), save("junk", "all/README.txt")
    for paths in ([first, second], tmp_path / "all"):
        assert read_table(paths).rows() == [(1, "x"), (2.5, "y")]
        assert pl.concat(batch.raw for batch in open_table(paths).batches()).rows() == [
            ("1", "x"),
            ("2.5", "y"),
        ]
    with pytest.raises(InputError, match="differ in the columns b, c"):
        read_table([first, save("a,c\n1,2\n")])


def test_partitioned_folder(save, tmp_path):
    save("a\n1\n", "all/region=north/part.csv"), save("a\n2\n", "all/region=south/part.csv")
    assert read_table(tmp_path / "all").rows() == [(1, "north"), (2, "south")]


@pytest.mark.filterwarnings("ignore:.*is read as gb18030")
def test_batches_agree_on_what_appears_late(save, small_chunks):
    rows = [f'{n};{n};1.{n:03};01/02/2024;"two\nlines";good\r\n' for n in range(300)]
    last = "0,5;007;2.000,5;25/02/2024;中文字符测试;Good\r\n"
    table = open_table(save(("a;b;c;d;e;f\r\n" + "".join(rows) + last).encode("gbk")))
    batches = [batch.values for batch in table.batches()]
    assert len(batches) > 10
    values = pl.concat(batches)
    assert values["a"].to_list() == [*range(300), 0.5]
    assert values["b"].to_list() == [*map(str, range(300)), "007"]
    assert values["c"].to_list() == [*range(1000, 1300), 2000.5]
    assert values["d"].dt.month().unique().to_list() == [2]
    assert values["e"].to_list() == ["two\nlines"] * 300 + ["中文字符测试"]
    assert set(values["f"]) == {"good"}
    assert table.read().equals(values)


def test_words_are_counted_over_all_batches(read, small_chunks):
    rows = ["Good"] * 100 + ["good"] * 900 + ["bad"]
    assert read("a,b\n" + "".join(f"{word},1\n" for word in rows))["a"] == ["good"] * 1000 + ["bad"]


def test_a_late_decimal_comma_never_changes_earlier_numbers_silently(save, small_chunks):
    path = save("a\tb\n" + "1.234\tx\n" * 300 + "0,5\tx\n")
    assert read_table(path, ReadOptions(decimal=","))["a"][0] == 1234
    with pytest.raises(InputError, match=r"line 302.*--decimal"):
        read_table(path, types={"a": "number"})
    assert read_table(save("a\tb\n" + "7\tx\n" * 300 + "0,5\tx\n"))["a"].to_list() == [7] * 300 + [0.5]


def test_line_numbers_count_blank_lines_and_breaks_in_cells(save, small_chunks):
    path = save("a,b\n" + '1.5,"x\ny"\n' * 200 + "\n" + '1.5,"x\ny"\n' * 200 + "oops,z\n")
    with pytest.raises(InputError, match="line 803, column 'a'"):
        read_table(path)


def test_parquet_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BLOCK_CELLS", 300)
    pl.DataFrame({"a": [*range(1000), None]}).write_parquet(tmp_path / "a.parquet")
    batches = [batch.values for batch in open_table(tmp_path / "a.parquet").batches()]
    assert [len(batch) for batch in batches] == [300, 300, 300, 101]
    assert pl.concat(batches)["a"].to_list() == [*range(1000), None]


def test_flags_reach_a_command():
    app, seen = typer.Typer(), []

    @app.command()
    @with_read_options
    def command(data: str, reading: ReadOptions, size: int = 1):
        seen.append((data, size, reading))

    flags = "a.csv --size 2 --delimiter tab --missing x --missing=-9 --allow-ragged --header-row 0"
    assert CliRunner().invoke(app, flags).exit_code == 0
    assert seen == [
        ("a.csv", 2, ReadOptions(delimiter="\t", missing=("x", "-9"), allow_ragged=True, header_row=0))
    ]
