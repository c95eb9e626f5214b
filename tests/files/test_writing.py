import csv
import gzip
import io
import os
import stat
from datetime import date

import openpyxl
import pandas as pd
import polars as pl
import pytest

from minrisk.errors import FileError, InputError
from minrisk.files.writing import workbook as workbook_writer
from minrisk.files.writing.atomic import replacing
from minrisk.files.writing.writer import table_writer

FRAME = pl.DataFrame({"名字": ["张三", 'a,"b"\nc', None], "risk": [0.25, None, -1.5]})
READERS = {
    "a.csv": pd.read_csv,
    "a.csv.gz": pd.read_csv,
    "a.tsv": pd.read_table,
    "a.parquet": pd.read_parquet,
    "a.XLSX": lambda path: pd.read_excel(path, engine="openpyxl"),
}
FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@cmd", " =A1", "-A1", "-1-1", "\t=1"]
HARMLESS = ["+", "-", "-5", "+1.5", "-1e-5", "-1,5", "-5%", "-$3", "a=b", "007"]


def write(path, *frames, inputs=()):
    with table_writer(path, inputs=inputs) as writer:
        for frame in frames:
            writer.write(frame)


@pytest.mark.parametrize("name", READERS)
def test_pandas_reads_back_every_batch(tmp_path, name):
    write(tmp_path / name, FRAME.clear(), FRAME, FRAME[:1])
    assert pl.from_pandas(READERS[name](tmp_path / name)).rows() == FRAME.rows() + FRAME[:1].rows()
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", READERS)
def test_a_failure_leaves_the_old_file(save, tmp_path, name):
    path = save("old", name)
    with pytest.raises(KeyboardInterrupt), table_writer(path) as writer:
        writer.write(FRAME)
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_formulas_stay_text_in_csv(capfd):
    write(None, pl.DataFrame({"=name": FORMULAS + HARMLESS}))
    cells = [row[0] for row in csv.reader(io.StringIO(capfd.readouterr().out))]
    assert cells == ["'" + cell for cell in ["=name", *FORMULAS]] + HARMLESS


def test_cells_of_a_workbook(tmp_path):
    texts = [*FORMULAS, "007", "110101199003071234", "http://example.invalid", "<r>a & b</r>"]
    write(tmp_path / "a.xlsx", pl.DataFrame({"=name": [*texts, "-1.5"], "day": date(2024, 1, 31)}))
    first, second = openpyxl.load_workbook(tmp_path / "a.xlsx").active.columns
    assert [(cell.value, cell.data_type) for cell in first] == [
        *((t, "s") for t in ["=name", *texts]),
        (-1.5, "n"),
    ]
    assert second[1].value.date() == date(2024, 1, 31)


def test_limits_of_a_workbook(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="32,767"):
        write(tmp_path / "a.xlsx", pl.DataFrame({"a": ["x" * 40_000]}))
    monkeypatch.setattr(workbook_writer, "MAX_ROWS", 6)
    with pytest.raises(InputError, match="at most 5 rows"):
        write(tmp_path / "a.xlsx", FRAME, FRAME)
    assert not list(tmp_path.iterdir())


def test_byte_order_mark_only_where_excel_needs_it(tmp_path, capfd):
    write(tmp_path / "a.csv", FRAME), write(tmp_path / "a.csv.gz", FRAME), write(None, FRAME)
    write(tmp_path / "b.csv", FRAME.select("risk"))
    assert (tmp_path / "a.csv").read_text("utf-8").startswith("\ufeff名字")
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode().startswith("名字")
    assert capfd.readouterr().out.startswith("名字")
    assert (tmp_path / "b.csv").read_text() == 'risk\n0.25\n""\n-1.5\n'


def test_an_input_is_never_overwritten(save, tmp_path):
    source = save("a\n1\n", "in/data.csv")
    (tmp_path / "soft.csv").symlink_to(source)
    (tmp_path / "hard.csv").hardlink_to(source)
    for output in (source, tmp_path / "soft.csv", tmp_path / "hard.csv"):
        for inputs in ([source], [source.parent]):
            with pytest.raises(InputError, match="overwrite the input"):
                write(output, FRAME, inputs=inputs)
    assert source.read_text() == "a\n1\n"


def test_replacing_follows_a_link_and_keeps_permissions(save, tmp_path):
    target, link = save("old"), tmp_path / "link"
    target.chmod(0o640)
    link.symlink_to(target)
    with replacing(link) as temporary:
        temporary.write_text("new")
        assert target.read_text() == "old"
    assert (link.is_symlink(), target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (
        True,
        "new",
        0o640,
    )


def test_replacing_sends_bytes_to_a_pipe():
    out, into = os.pipe()
    with replacing(f"/dev/fd/{into}") as temporary:
        temporary.write_text("sent")
    os.close(into)
    with os.fdopen(out) as pipe:
        assert pipe.read() == "sent"


@pytest.mark.parametrize("name", ["absent/a.csv", "."])
def test_a_place_that_cannot_be_written(tmp_path, name):
    with pytest.raises(FileError, match="Cannot write"):
        write(tmp_path / name, FRAME)


def test_too_many_rows_are_refused_before_a_cell_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_writer, "xlsxwriter", None)
    half = pl.DataFrame({"a": range(2**19)})
    with pytest.raises(InputError, match="at most 1,048,575 rows"):
        write(tmp_path / "a.xlsx", half, half)
    assert not list(tmp_path.iterdir())


def test_codes_stay_apart_in_a_workbook(tmp_path):
    codes = ["1.1", "004.20", "123456789012345678", "123456789012345679", "1.10"]
    frame = pl.DataFrame({"code": codes, "amount": "12.50", "id": range(10**17, 10**17 + 5)})
    write(tmp_path / "a.xlsx", frame[:1], frame[1:])
    rows = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1:]
    assert rows == [(code, 12.5, str(10**17 + n)) for n, code in enumerate(codes)]


def test_replacing_keeps_owner_and_group(save):
    path = save("old")
    # Only root can give a file away; anyone else can choose among their groups.
    owners = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max(os.getgroups(), default=os.getegid()))
    os.chown(path, *owners)
    write(path, FRAME)
    assert (path.stat().st_uid, path.stat().st_gid) == owners
