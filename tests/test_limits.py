"""The limits in docs/reference/formats.md. Those too large to reach in a quick test are lowered."""

from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest

import minrisk as mr
from minrisk.files.reader import read_table

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")

FIT = "fit", "rows.csv", "--target", "y", "--model", "naive", "-o", "m.model"
TARGETS = {
    "1,001": np.arange(3003) % 1001,
    "21": np.arange(3003) % 21 / 2,
    "201": np.arange(300) % 201,
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def refusal(run):
    def message_of(*arguments):
        outcome = run(*arguments)
        assert (outcome.code, outcome.out) == (1, "")
        return outcome.err

    return message_of


def labelled(y, **columns):
    rows = pl.DataFrame({"x": np.sin(np.arange(len(y))), "y": y, **columns})
    rows.write_csv("rows.csv")
    return rows


@pytest.mark.parametrize("count", TARGETS)
def test_classes(run, refusal, count):
    labelled([0, 1] * 5)
    assert run(*FIT).code == 0
    rows, message = labelled(TARGETS[count]), f"has {count} distinct values"
    with pytest.raises(mr.InputError, match=f"{message}.*continuous.*at most 1,000 classes"):
        mr.BayesClassifier().fit(rows, "y")
    for command in FIT, ("evaluate", *FIT[1:6]), ("update", "m.model", "rows.csv"):
        assert message in refusal(*command)


def test_classes_up_to_the_limit_fit_and_no_update_passes_it():
    rows = labelled(np.arange(3000) % 1000)
    model = mr.NaiveBayes().fit(rows, "y")
    with pytest.raises(mr.InputError, match="1,001 distinct values"):
        model.partial_fit(rows[:1].drop("y"), [1000])
    assert len(model.classes_) == 1000


def test_columns(refusal, monkeypatch):
    monkeypatch.setattr("minrisk.tables.schema.MOST_COLUMNS", 2)
    rows, message = labelled([0, 1], a=[1, 2], b=[3, 4]), "has 3 columns; the limit is 2"
    with pytest.raises(mr.InputError, match=message):
        mr.BayesClassifier().fit(rows, "y")
    assert message in refusal(*FIT)


def test_categories_of_a_column_as_rows_arrive(run, refusal, monkeypatch):
    monkeypatch.setattr("minrisk.statistics.counts.MOST_CATEGORIES", 3)
    labelled([0, 1, 0], town=["a", "b", "c"])
    assert run(*FIT).code == 0
    rows, message = labelled([1], town=["d"]), "over 3 categories, which is the limit"
    with pytest.raises(mr.InputError, match=message):
        mr.load("m.model").partial_fit(rows.drop("y"), rows["y"])
    assert message in refusal("update", "m.model", "rows.csv")


def test_categories_and_groups_of_an_estimate(refusal):
    labelled(np.arange(100_001))
    with pytest.raises(mr.InputError, match="over 100,000 categories"):
        mr.estimate(np.arange(100_001), "categorical")
    assert "over 100,000 categories" in refusal("estimate", "rows.csv", "--column=y", "--family=categorical")
    assert "the limit is 1,000" in refusal("estimate", "rows.csv", "--column=x", "--by=y")


def test_polynomial_degree(refusal):
    rows = labelled(np.arange(60.0))
    with pytest.raises(mr.InputError, match="from 0 to 50, not 51"):
        mr.BayesianCurve(degree=51).fit(rows["x"], rows["y"])
    assert "from 0 to 50, not 51" in refusal("curve", "rows.csv", "--degree", 51)


def test_columns_of_a_regression():
    with pytest.raises(mr.InputError, match="at most 10,000 columns"):
        mr.BayesianRegression().fit(np.zeros((2, 10_001)), [0, 1])


def test_costs_in_a_loss_file(refusal, monkeypatch, examples):
    monkeypatch.setattr("minrisk.decision.losses.loss_file._MOST_PAIRS", 3)
    assert "has 4 costs. It needs from 1 to 3" in refusal(*FIT, "--loss", examples / "loss.csv")


def test_length_of_a_cell(refusal):
    labelled([0, 1], note=["a", "a" * 10_000_001])
    assert "longer than the limit of 10,000,000 bytes" in refusal(*FIT)


def test_length_of_a_line(refusal, monkeypatch):
    monkeypatch.setattr("minrisk.files.formats.text.MAX_LINE_BYTES", 1000)
    Path("rows.csv").write_text("x" * 2000)
    assert "a line longer than the limit of 1,000 bytes" in refusal(*FIT)


def test_extent_of_a_sheet_counts_values_and_not_formatting(refusal):
    book = openpyxl.Workbook()
    for row in ["x", "y"], [1, 2]:
        book.active.append(row)
    corner = book.active["XFD1048576"]
    corner.number_format = "0.00"
    book.save("rows.xlsx")
    assert read_table("rows.xlsx").rows() == [(1, 2)]
    corner.value = "stray"
    book.save("rows.xlsx")
    assert "column XFD and row 1,048,576, past the limit" in refusal("fit", "rows.xlsx", *FIT[2:])


def test_size_of_a_model(refusal, monkeypatch):
    monkeypatch.setattr("minrisk.storage.model_file.LARGEST_BYTES", 100)
    with pytest.raises(mr.InputError, match="holds at most 100"):
        mr.NaiveBayes().fit(labelled([0, 1] * 5), "y").save("m.model")
    assert "holds at most 100" in refusal(*FIT)
    assert not Path("m.model").exists()
