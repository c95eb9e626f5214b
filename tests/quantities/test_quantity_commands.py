import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import minrisk as mr


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, shops):
    monkeypatch.chdir(tmp_path)
    for name, seed in ("rows", 0), ("new", 1):
        X, y, *_ = shops(200, seed)
        X.with_columns(y).write_csv(f"{name}.csv")


def test_fit_decide_update_and_show(run, shops, examples):
    assert run("fit", "rows.csv", "--target", "demand", "--under", "4", "--over", "0,5", "-o", "m").code == 0
    expected = mr.BayesRegressor().fit(*shops(200)[:2]).decide(shops(200, 1)[0], mr.Loss.linear(4, 0.5))
    written = pl.read_csv(run("decide", "m", "new.csv").out.encode())
    assert written.columns[-5:] == ["action", "risk", "mean", "low", "high"]
    assert_allclose(written["action"], expected.action)
    limits = "--loss", examples / "vehicles.csv", "--capacity", "lorry=7", "--reject", "200"
    assert (
        json.loads(run("decide", "m", "new.csv", *limits, "-o", "o.csv", "--json").out)["counts"]["lorry"]
        == 7
    )
    assert json.loads(run("update", "m", "new.csv", "--json").out)["rows"] == 400
    assert "already holds" in run("update", "m", "new.csv").err
    assert json.loads(run("show", "m", "--json").out)["rows"] == 400
    assert "Default regressor of 'demand'" in run("show", "m", "--terms").out
    assert "SQL" in run("export", "m").err
    assert "only for classes: --sort" in run("decide", "m", "new.csv", "--sort").err


@pytest.mark.parametrize(
    ("n_values", "flags", "kind", "remark"),
    [
        (150, [], mr.BayesRegressor, "--target-kind class"),
        (150, ["--target-kind", "class", "--model", "naive"], mr.NaiveBayes, ""),
        (60, [], mr.BayesRegressor, "--target-kind class"),
        (5, [], mr.BayesClassifier, ""),
        (5, ["--target-kind", "quantity"], mr.BayesRegressor, ""),
        (5, ["--under", "1", "--over", "1"], mr.BayesRegressor, ""),
    ],
)
def test_the_kind_of_a_target(run, n_values, flags, kind, remark):
    y = np.sort(np.arange(450) % n_values)
    pl.DataFrame({"x": np.random.default_rng(0).normal(y, n_values), "y": y}).write_csv("t.csv")
    assert remark in run("fit", "t.csv", "--target", "y", *flags, "-o", "m").err
    assert type(mr.load("m")) is kind


def test_evaluate_and_its_report(run, shops, tmp_path):
    flags = "--under", 4, "--over", 1, "--folds", 2, "--report", "r.html", "--language", "zh", "--json"
    figures = json.loads(run("evaluate", "rows.csv", "--target", "demand", *flags).out)
    expected = mr.evaluate(mr.BayesRegressor(), *shops(200)[:2], mr.Loss.linear(4, 1), cv=2)
    assert [figures["loss"], figures["coverage"]] == pytest.approx([expected.loss, expected.coverage])
    page = (tmp_path / "r.html").read_text("utf-8")
    assert ("区间可信吗？" in page, page.count("<img")) == (True, 2)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--under", "4"], "--under and --over go together"),
        (["--under", "4", "--over", "1", "--model", "naive"], "takes only the columns' kinds"),
        (["--half-life", "100"], "takes only the columns' kinds"),
        (["--model", "additive"], "takes only the columns' kinds"),
        (["--under", "-4", "--over", "1"], "cannot be negative"),
        (["--target-kind", "amount"], "class"),
        (["--plot", "p.png"], "--plot draws classes"),
    ],
)
def test_flags_that_do_not_suit(run, flags, message):
    outcome = run("fit", "rows.csv", "--target", "demand", *flags, "-o", "m")
    assert (outcome.code, message in outcome.err) == (1, True)
