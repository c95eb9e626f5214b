"""From a workbook to a list and a report."""

import re
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from pytest import approx

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")

COSTS = [
    ["call", "leaves", "40% * 500 - 40"],
    ["call", "stays", -40],
    ["skip", "leaves", 0],
    ["skip", "stays", 0],
]
GAIN = mr.Loss.from_matrix(
    [[160, -40], [0, 0]], actions=["call", "skip"], truths=["leaves", "stays"], gain=True
)
LOSS = mr.Loss.from_matrix([[340, 40], [500, 0]], actions=["call", "skip"], truths=["leaves", "stays"])
N = 400


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    rng, book = np.random.default_rng(0), openpyxl.Workbook()
    sheet = book.active
    sheet["B1"] = "Customers"
    sheet.append([])
    sheet.append([None, "id", "bill", "joined", "status"])
    for i in range(N):
        leaves = rng.random() < 0.25
        joined = date(2024, 1, 1) + timedelta(int(rng.integers(300)))
        sheet.append(
            [None, f"C{i}", rng.normal(50 + 15 * leaves, 10), joined, "leaves" if leaves else "stays"]
        )
        sheet.cell(sheet.max_row, 3).number_format = '"¥"#,##0.00'
        sheet.cell(sheet.max_row, 4).number_format = "dd/mm/yyyy"
    costs = book.create_sheet("Costs")
    for row in [["行动", "实际", "收益"], *COSTS]:
        costs.append(row)
    book.save(path := tmp_path_factory.mktemp("analyst") / "book.xlsx")
    return path


def test_the_template_has_the_classes_and_must_be_filled_in(run, book, tmp_path):
    command = "loss", book, "--target", "Status", "--actions", "call，skip", "-o", tmp_path / "loss.csv"
    assert run(*command).code == 0
    template = pl.read_csv(tmp_path / "loss.csv")
    assert template.rows() == [(action, truth, None) for action, truth, _ in COSTS]
    with pytest.raises(mr.InputError, match="Fill it in"):
        mr.Loss.read(tmp_path / "loss.csv")
    template.with_columns(loss=pl.Series(["40 + 60% * 500", "40", "500", "0"])).write_csv(
        tmp_path / "loss.csv"
    )
    assert "exists" in run(*command).err
    assert "looks like a quantity" in run("loss", book, "--target", "bill").err
    assert mr.Loss.read(tmp_path / "loss.csv") == LOSS


def test_a_gain_in_a_sheet_or_a_grid(book, tmp_path):
    (tmp_path / "grid.csv").write_text("Profit: truth \\ action,call,skip\nleaves,160,0\nstays,-40,0\n")
    for loss in map(mr.Loss.read, [book, f"{book}#costs", tmp_path / "grid.csv"]):
        assert loss.is_gain
        assert loss.matrix.tolist() == [[-160, 40], [0, 0]]
        assert "160" in str(loss)
        assert "-160" not in str(loss)


def test_gains_that_vary_by_row_are_saved_as_gains(tmp_path):
    gains = {"call": {"a": "net worth", "b": "-(x) - (30% * x)"}, "skip": {"a": "x % 3", "b": 0}}
    table = {"x": [4.0, 10.0], "net worth": [7, 8], "y": ["a", "b"]}
    mr.NaiveBayes(loss=mr.Loss.by_action(gains, gain=True)).fit(table, "y").save(tmp_path / "m.model")
    model = mr.load(tmp_path / "m.model")
    assert model.loss.as_stated(model.loss.values(2, table)).ravel() == approx([7, 8, -5.2, -13, 1, 1, 0, 0])
    assert model.kinds_["net worth"] == "ignore"


def test_a_matrix_must_fit_its_names():
    with pytest.raises(mr.InputError, match="transpose"):
        mr.Loss.from_matrix(np.ones((2, 3)), actions="abc", truths="xy")


def test_the_list(run, book, tmp_path):
    model, out = tmp_path / "m.model", tmp_path / "list.xlsx"
    assert run("fit", book, "--target", "status", "--loss", book, "--model", "naive", "-o", model).code == 0
    done = run("decide", model, book, "--capacity", "call=30", "--sort", "--reasons", "2", "-o", out)
    assert "Expected gain" in done.err
    listed = pl.read_excel(out, infer_schema_length=None)
    worth = 200 * listed["p_leaves"] - 40
    assert listed["rank"].to_list() == list(range(1, N + 1))
    assert listed["action"].to_list() == ["call"] * 30 + ["skip"] * (N - 30)
    assert worth.is_sorted(descending=True)
    assert listed["expected_saving"].to_list() == approx([*worth[:30], *[0] * (N - 30)])
    assert (listed["note"] == "no room for call").arg_true().to_list() == list(range(30, (worth > 0).sum()))
    assert listed[30, "reasons"].startswith("No room for call (expected gain")
    assert "The odds of leaves are" in listed[30, "reasons"]
    assert not listed["reasons"].str.contains(r"00:00|bill is \d+\.\d{3}").any()

    sheet = openpyxl.load_workbook(out).active
    formats = {name.value: cell.number_format for name, cell in zip(sheet[1], sheet[2], strict=True)}
    wanted = {
        "bill": '"¥"#,##0.00',
        "joined": "dd/mm/yyyy",
        "p_leaves": "0.0%",
        "expected_saving": "#,##0.00",
    }
    assert wanted.items() <= formats.items()
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", sheet.dimensions)

    table = mr.read_table(book)
    in_python = mr.worklist(mr.load(model), table, LOSS, capacity={"call": 30})
    assert table["id"].gather(in_python["row"]).equals(listed["id"])
    assert in_python["expected_saving"].to_list() == approx(listed["expected_saving"].to_list())


@pytest.mark.parametrize(("hour", "said"), [(0, "Friday, 2024-03-01."), (18, "Friday, 18:00 on 2024-03-01.")])
def test_reasons_name_a_time_as_people_do(hour, said):
    times = [datetime(2024, month, day) for month in (3, 9) for day in (1, 2, 3)]
    model = mr.NaiveBayes().fit({"at": times}, list("aaabbb"))
    for case in datetime(2024, 3, 1, hour), f"2024-03-01 {hour:02}:00:00":
        assert mr.reasons(model, {"at": [case]})[0].endswith(f"at is {said}")


def test_the_report_in_chinese_numbers_rows_as_the_sheet_does(run, book, tmp_path):
    flags = "--model", "naive", "--report", tmp_path / "r.html", "--language", "zh"
    assert run("evaluate", book, "--target", "status", "--loss", book, *flags).code == 0
    page, sheet = (tmp_path / "r.html").read_text("utf-8"), openpyxl.load_workbook(book).active
    assert "“leaves”的概率高于 20% 时，选择“call”" in page
    quoted = re.findall(
        r"<td>(\d+)</td><td>(?:call|skip)</td>(?:(?!</tr>).)*?“bill”为 ([\d.]+)", page, re.DOTALL
    )
    assert quoted
    assert [sheet.cell(int(row), 3).value for row, _ in quoted] == approx(
        [float(b) for _, b in quoted], abs=0.01
    )
    words = set(re.findall(r"[A-Za-z]{2,}", re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page)))
    assert words <= {"book", "xlsx", "status", "leaves", "stays", "call", "skip", "id", "bill", "joined"}


def test_doing_nothing_is_neither_a_spend_nor_a_test(book):
    table = mr.read_table(book)
    model = mr.NaiveBayes().fit(table, "status")
    cheap = mr.Loss.from_matrix([[10, 1], [50, 2]], actions=["call", "skip"], truths=["leaves", "stays"])
    listed = mr.worklist(model, table, cheap, budget=mr.Budget(50, {"call": 5}), tests={"bill": 0})
    assert listed["action"][:10].to_list() == ["call"] * 10
    assert listed["expected_saving"].to_numpy() == approx(
        (39 * listed["p_leaves"].to_numpy() + 1) * (np.arange(N) < 10)
    )
