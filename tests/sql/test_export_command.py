"""`minrisk export`."""

import io
import re
import shlex

import polars as pl
import pytest


@pytest.fixture
def model(run, examples, tmp_path):
    path = tmp_path / "loans.model"
    assert run("fit", examples / "loans.csv", "--target", "outcome", "--model", "naive", "-o", path).code == 0
    return path


def test_the_query_decides_as_the_decide_command(database, run, model, examples):
    costs = "--loss", examples / "loss_by_amount.csv", "--reject", 300
    expected = pl.read_csv(io.StringIO(run("decide", model, examples / "new_loans.csv", *costs).out))
    database.load(pl.read_csv(examples / "new_loans.csv"), "loans")
    sql = run("export", model, "--dialect", database.dialect, "--table", "loans", *costs).out
    found = pl.DataFrame(database.query(sql)).sort("id")
    assert found.columns == expected.columns
    assert found["action"].equals(expected["action"])
    assert found["p_bad"].to_list() == pytest.approx(expected["p_bad"].to_list(), abs=1e-6)


def test_keep_chooses_the_columns(database, run, model, examples):
    database.load(pl.read_csv(examples / "new_loans.csv"))
    sql = run("export", model, "--dialect", database.dialect, "--keep", "id", "--keep", "age").out
    assert list(database.query(sql)) == ["id", "age", "action", "risk", "p_bad", "p_good"]


def test_a_file_gets_the_query_and_standard_error_the_notes(run, model, tmp_path):
    written = run("export", model, "-o", tmp_path / "decide.sql")
    assert (written.code, written.out) == (0, "")
    assert "no loss" in written.err
    assert (tmp_path / "decide.sql").read_text("utf-8") == run("export", model).out


def test_the_model_is_not_overwritten(run, model):
    before = model.read_bytes()
    assert run("export", model, "-o", model).code != 0
    assert model.read_bytes() == before


def test_an_unknown_dialect_lists_the_known(run, model):
    outcome = run("export", model, "--dialect", "oracle")
    assert outcome.code != 0
    assert outcome.out == ""
    assert "duckdb" in outcome.err


def test_the_decimal_mark_that_a_loss_file_asks_for_can_be_given(run, model, tmp_path):
    (tmp_path / "loss.csv").write_text("action;good;bad\napprove;0;5,250\ndecline;1;0\n")
    refused = run("export", model, "--loss", tmp_path / "loss.csv")
    assert refused.code == 1
    assert "--decimal" in refused.err
    assert "* 5.25" in run("export", model, "--loss", tmp_path / "loss.csv", "--decimal", "comma").out


def test_a_text_column_is_left_out_as_the_message_says(run, tmp_path):
    reviews = [
        f"this one was very {word} indeed, as number {i} shows" for i, word in enumerate(["good", "bad"] * 10)
    ]
    pl.DataFrame({"the review": reviews, "stars": [5, 1] * 10, "y": ["a", "b"] * 10}).write_csv(
        tmp_path / "past.csv"
    )
    fit = "fit", tmp_path / "past.csv", "--target", "y", "--model", "naive", "-o"
    assert run(*fit, tmp_path / "text.model").code == 0
    remedy = re.search(r"(--columns .*)\. Otherwise", run("export", tmp_path / "text.model").err)[1]
    assert run(*fit, tmp_path / "plain.model", *shlex.split(remedy)).code == 0
    assert "stars" in run("export", tmp_path / "plain.model").out
