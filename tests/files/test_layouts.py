"""Files as people save them give the same table as a clean one, or a message that names the cause."""

import gzip
import warnings

import pytest

from minrisk.errors import FileError, InputError, MinriskNote
from minrisk.files.reader import read_table
from minrisk.files.source import MAX_CELL_BYTES

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.errors.MinriskNote")

CLEAN = "name,amount,class\nAnn,1234.5,good\nBob,20,bad\nCy,,good\n"
TABLE = {"name": ["Ann", "Bob", "Cy"], "amount": [1234.5, 20, None], "class": ["good", "bad", "good"]}
SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "BOM": "\ufeff" + CLEAN,
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n") + "  \n",
    "empty rows": CLEAN + ",,\n , ,\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "delimiter after each data row": CLEAN.replace("good", "good,").replace("bad", "bad,"),
    "spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace(",good", ', "good" '),
    "title": "Loans\n\n" + CLEAN,
    "padded title": "Loans,,\n,,\n" + CLEAN,
    "title with a comma": "Loans, by branch\n" + CLEAN.replace(",", ";"),
    "export details": "Exported,2024-01-31\nBy,Ann\n\n" + CLEAN,
    "group names": "Customer,Loan,\n" + CLEAN,
}


@pytest.mark.parametrize("variant", SAME)
def test_same_table(read, variant):
    assert read(SAME[variant]) == TABLE


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (words, encoding)
        for words, legacy in [
            (["色泽", "青绿", "乌黑", "浅白"], "gbk"),
            (["x", "是", "否"], "gbk"),
            (["性别", "男", "女"], "gbk"),
            (["city", "Zürich", "Köln", "Besançon"], "cp1252"),
            (["name", "Müller", "Smith"], "cp1252"),
            (["Größe", "groß", "klein"], "cp1252"),
            (["name", "café", "it’s €5"], "cp1252"),
        ]
        for encoding in (legacy, "utf-8", "utf-8-sig", "utf-16")
    ],
)
def test_encodings(read, words, encoding):
    contents = f"{words[0]},n\n" + "".join(f"{word},1\n" for word in words[1:])
    assert read(contents.encode(encoding))[words[0]] == words[1:]


@pytest.mark.parametrize("cell", ["°C", "Ů", "12Ԫ", "Ã©", "coding: gbk é", "x\0\0\0\0"])
def test_valid_utf_8_is_read_as_such(read, cell):
    assert read("a,b\n" + f"{cell},1\n" * 50)["a"] == [cell] * 50


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_a_late_character_at_the_end_of_a_chunk(read, small_chunks, encoding):
    for padding in range(500, 512):
        cells = ["x" * padding, "青绿乌黑"]
        assert read("\n".join(["a", *cells]).encode(encoding))["a"] == cells


def test_any_encoding_but_utf_8_is_said(read):
    contents = "色泽\n青绿\n乌黑\n浅白\n"
    with pytest.warns(MinriskNote, match=r"is read as gb18030, which gives '色泽'.+--encoding"):
        read(contents.encode("gbk"))
    with warnings.catch_warnings(action="error"):
        assert (
            read(contents.encode("gbk"), encoding="gbk")
            == read(contents)
            == {"色泽": ["青绿", "乌黑", "浅白"]}
        )


def test_encoding_can_be_given(read):
    contents = "имя,n\nАнна,1\n".encode("cp1251")
    assert read(contents, encoding="cp1251")["имя"] == ["Анна"]
    with pytest.raises(InputError, match=r"line 1.*--encoding"):
        read(contents, encoding="utf-8")
    with pytest.raises(InputError, match="unknown"):
        read(contents, encoding="klingon")


def test_header_of_a_table_of_words_may_lack_a_name(read):
    assert read(",a,b\nr,x,y\ns,z,w\n") == {"column_1": ["r", "s"], "a": ["x", "z"], "b": ["y", "w"]}
    assert read(",a\n0,x\n1,y\n") == {"column_1": [0, 1], "a": ["x", "y"]}


@pytest.mark.parametrize("rest", ["\nmore,a\n\n2,a\n\n4,b\n", '"x\ny",c\nmore,a\n2,b\n'])
def test_a_row_of_words_above_numbers_is_not_a_second_header(read, rest):
    table = read("doors,class\n" + rest)
    assert list(table) == ["doors", "class"]
    assert len(table["doors"]) == 3


def test_details_above_a_table_of_two_columns(read):
    assert read("Exported by,Ann\n\nx,y\n1,a\n2,b\n") == {"x": [1, 2], "y": ["a", "b"]}


def test_one_column(read):
    assert read("height\n1,75\n1,8\n2\n") == {"height": [1.75, 1.8, 2]}
    assert read('text\nhello\n""\n\n"a, b"\n') == {"text": ["hello", None, "a, b"]}


@pytest.mark.parametrize("name", ["*", "^a.*$"])
def test_names_that_polars_would_expand(read, name):
    with pytest.raises(InputError, match="Rename the column"):
        read(f"{name},ab\n1,x\n")


def test_quotes(read):
    contents = 'a,b\nx^2,5" disk\n"two\nlines","say ""hi"", then go"\nz,3" nail\n'
    assert read(contents) == {
        "a": ["x^2", "two\nlines", "z"],
        "b": ['5" disk', 'say "hi", then go', '3" nail'],
    }


@pytest.mark.parametrize(
    ("contents", "message", "options", "table"),
    [
        (
            "a,a\n1,2\n",
            "both named 'a'.*--rename-duplicates",
            {"rename_duplicates": True},
            {"a": [1], "a_2": [2]},
        ),
        (
            "a,b\n1,2\n3\n",
            "line 3 has 1 cell.*--allow-ragged",
            {"allow_ragged": True},
            {"a": [1, 3], "b": [2, None]},
        ),
        ("a,b\n1,2\n3,4,5\n", "line 3 has 3 cell", {"allow_ragged": True}, {"a": [1, 3], "b": [2, 4]}),
        ("a,b\n1,2,5\n3,4,5\n", "line 2.*--allow-ragged", {"allow_ragged": True}, {"a": [1, 3], "b": [2, 4]}),
        ("1.5\n2.5\n", "--header-row 0", {"header_row": 0}, {"column_1": [1.5, 2.5]}),
        (
            "a,b\nx,1\ny,2\nTotal,3\n",
            "line 4.*--footer-rows 1",
            {"footer_rows": 1},
            {"a": ["x", "y"], "b": [1, 2]},
        ),
        ("a,b\nx,1\n\nSource: us\n", "line 4.*--footer-rows", {"footer_rows": 1}, {"a": ["x"], "b": [1]}),
    ],
)
def test_a_flag_settles_what_is_ambiguous(read, contents, message, options, table):
    with pytest.raises(InputError, match=message):
        read(contents)
    assert read(contents, **options) == table


@pytest.mark.parametrize(
    "word", ["Gesamtergebnis", "合 计", "合\u3000计：", "小计", "Grand Total", "Total général", "Suma"]
)
def test_totals_in_other_words(read, word):
    with pytest.raises(InputError, match=r"line 4.*row of totals"):
        read(f"a,b\nx,1\ny,2\n{word},3\n")


def test_header_row(read):
    assert read("one,two\na,b\nx,y\n", header_row=2) == {"a": ["x"], "b": ["y"]}


@pytest.mark.parametrize("rest", ["y,2\n", 'y,2\n"z",3\n'])
def test_an_open_quote_never_swallows_rows(read, rest):
    with pytest.raises(InputError, match="line 3: a cell opens a quote"):
        read('a,b\nw,0\n"x,1\n' + rest)


def test_header_without_rows(read):
    assert read("a,b\n") == {"a": [], "b": []}


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "is empty"),
        (b" \n,,\n", "is empty"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged"),
        (b"PK\x03\x04 not a workbook", "damaged"),
        (b"PAR1\x15 not Parquet", "damaged"),
    ],
)
def test_unreadable_files(read, contents, message):
    with pytest.raises(InputError, match=message):
        read(contents)


def test_missing_file(tmp_path):
    with pytest.raises(FileError, match=r"absent\.csv: there is no such file"):
        read_table(tmp_path / "absent.csv")


def test_cell_length_limit(read):
    assert len(read("a,b\n1," + "x" * 200_000)["b"][0]) == 200_000
    with pytest.raises(InputError, match=r"line 202.*10,000,000 bytes"):
        read("a,b\n" + "1,x\n" * 200 + "1," + "x" * (MAX_CELL_BYTES + 1))
