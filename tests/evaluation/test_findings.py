import json

import numpy as np
import pandas as pd
import pytest

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")


@pytest.fixture
def churn():
    """Simulated customers, a fifth of whom leave."""
    random = np.random.default_rng(0)
    left = random.random(800) < 0.2
    X = pd.DataFrame(
        {"id": np.arange(800), "calls": random.normal(left * 1.0), "plan": random.choice(list("ab"), 800)}
    )
    return X, left, random


def leaks(fitted):
    return [finding.columns for finding in fitted.findings_ if finding.kind == "leak"]


@pytest.mark.parametrize("model", [mr.BayesClassifier(), mr.NaiveBayes(), mr.NaiveBayes(dependence="tan")])
@pytest.mark.parametrize("form", ["date", "status", "refund"])
def test_a_column_that_gives_the_outcome_away_is_found(churn, model, form):
    X, left, random = churn
    noisy = left ^ (random.random(800) < 0.01)
    X["after"] = {
        "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=800), "D")).where(
            noisy
        ),
        "status": np.where(noisy, "closed", "open"),
        "refund": left * random.uniform(50, 60, 800),
    }[form]
    assert leaks(model.fit(X, left)) == [("after",)]


def test_a_reason_for_leaving_is_a_leak_by_being_there(churn):
    X, left, _ = churn
    X["why"] = [f"moved to the town of w{n} for work" if gone else None for n, gone in enumerate(left)]
    assert leaks(mr.BayesClassifier().fit(X, left)) == [("why",)]


def test_a_strong_column_is_no_leak(churn):
    X, left, random = churn
    X["usage"], X["tier"] = random.normal(left * 3.5), left ^ (random.random(800) < 0.05)
    assert leaks(mr.BayesClassifier().fit(X, left)) == leaks(mr.NaiveBayes().fit(X, left)) == []


def test_findings_appear_wherever_the_model_is_shown(churn, run, tmp_path):
    X, left, _ = churn
    X.assign(cancelled=np.where(left, "2024-05-01", ""), left=left).to_csv(tmp_path / "d.csv", index=False)
    data, said = (tmp_path / "d.csv", "--target", "left"), "Whether 'cancelled' is filled in"
    assert said in run("fit", *data, "-o", tmp_path / "m.model").err
    assert said in run("show", tmp_path / "m.model").out
    assert [finding.kind for finding in mr.load(tmp_path / "m.model").findings_] == ["leak", "left_out"]
    printed = run("evaluate", *data, "--report", tmp_path / "r.html").out
    assert said in printed and "without cancelled" in printed
    assert "Without cancelled, the loss" in (tmp_path / "r.html").read_text(encoding="utf-8")
    figures = json.loads(run("evaluate", *data, "--json").out)
    honest = json.loads(run("evaluate", *data, "--json", "--columns", "cancelled=ignore").out)
    assert figures["loss"] < 0.01 and figures["loss_without_leaks"] == honest["loss"] > 0.15
