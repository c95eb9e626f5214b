import pandas as pd
import polars as pl
import pytest

from minrisk.files.writing.writer import table_writer


@pytest.mark.parametrize(
    ("word", "encoding"),
    [(word, "gbk") for word in ("好", "北京", "5号", "B类")]
    + [(word, "cp1252") for word in ("Köln", "São Paulo", "año", "März", "é", "£", "Très bien")],
)
@pytest.mark.filterwarnings("ignore::minrisk.errors.MinriskNote")
def test_one_word_outside_ascii_tells_the_encoding(read, word, encoding):
    rows = "".join(f"L{i:04},{i * 37 % 90},{word},rent\n" for i in range(30))
    assert read(f"id,age,city,housing\n{rows}".encode(encoding))["city"] == [word] * 30


def test_variants_are_joined_in_a_chosen_string_column(read):
    values = read("g,x\n" + "north,1\n" * 9 + "North,2\n", types={"g": "string"}, only=["g"])
    assert values == {"g": ["north"] * 10}


@pytest.mark.parametrize("first", ["城市", "city", "city, region"])
def test_pandas_and_polars_skip_the_byte_order_mark(tmp_path, first):
    frame, path = pl.DataFrame({first: ["北京"], "n": [1]}), tmp_path / "out.csv"
    with table_writer(path) as writer:
        writer.write(frame)
    assert pl.read_csv(path).equals(frame) and pl.scan_csv(path).collect().equals(frame)
    assert pd.read_csv(path).to_dict("list") == frame.to_dict(as_series=False)
