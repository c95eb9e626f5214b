"""What a policy that buys tests costs on held-out rows."""

import json

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import minrisk as mr

HALVES = [(np.arange(1500), np.arange(1500, 3000))]


@pytest.fixture(scope="module")
def patients(clinic):
    X, y = clinic(3000, 1)
    return X.drop(columns="copy"), y


def test_the_loss_is_that_of_deciding_round_by_round(patients, loss):
    (X, y), tests = patients, {"marker": 0.15, "scan": 0.02}
    result = mr.evaluate(mr.NaiveBayes(), X, y, loss, cv=HALVES, tests=tests)
    model, new, ill = mr.NaiveBayes().fit(X[:1500], y[:1500]), X[1500:], y[1500:] == "ill"
    known, paid = new.assign(marker=np.nan, scan=np.nan), 0

    def cost(actions):
        return np.where(actions == "treat", ~ill, 3 * ill).mean()

    assert result.loss_testing_nobody == pytest.approx(
        cost(model.decide(known, loss, unknown=list(tests)).action)
    )
    for _ in range(3):
        actions = model.decide(known, loss, tests=tests).action
        for column, price in tests.items():
            known[column] = known[column].mask(actions == f"test {column}", new[column])
            paid += price * (actions == f"test {column}").mean()
    assert result.loss == pytest.approx(cost(actions) + paid)
    assert result.loss_testing_everybody == pytest.approx(cost(model.decide(new, loss).action) + 0.17)
    assert result.bought.all(axis=0).any()


def test_the_policy_beats_testing_nobody_and_everybody(patients, loss):
    result = mr.evaluate(mr.BayesClassifier(), *patients, loss, cv=2, tests={"marker": 0.2})
    assert result.loss < min(result.loss_testing_nobody, result.loss_testing_everybody)
    low, high = result.test_saving_interval
    assert low < result.claimed_test_saving < high


def test_limits_hold_over_all_rounds(patients, loss):
    tests, budget = {"marker": 0.01, "scan": 0.001}, mr.Budget(300, {"test scan": 2, "treat": 1})
    result = mr.evaluate(
        mr.NaiveBayes(), *patients, loss, tests=tests, capacity={"test marker": 0.1}, budget=budget
    )
    marker, scan = result.bought.sum(axis=1)
    assert 0 < marker <= 300
    assert 2 * scan + result.decisions.counts["treat"] <= 300


def test_an_unknown_column_is_hidden(patients, loss):
    X, y = patients
    hidden = mr.evaluate(mr.NaiveBayes(), X, y, loss, cv=HALVES, unknown="marker")
    assert hidden.loss == pytest.approx(
        mr.evaluate(mr.NaiveBayes(), X[["scan", "cough"]], y, loss, HALVES).loss
    )


def test_what_cannot_be_hidden_is_refused(patients, loss):
    with pytest.raises(mr.InputError, match="Only a minrisk classifier"):
        mr.evaluate(DummyClassifier(), *patients, loss, tests={"marker": 1})
    with pytest.raises(mr.InputError, match="A cost reads 'scan'"):
        mr.evaluate(mr.NaiveBayes(), *patients, loss, tests={"marker": "abs(scan)", "scan": 1})


def test_the_command_and_its_report(run, patients, tmp_path):
    patients[0].assign(truth=patients[1])[:400].to_csv(tmp_path / "d.csv", index=False)
    command = "evaluate", tmp_path / "d.csv", "--target", "truth", "--model", "naive", "--test", "marker=0.05"
    figures = json.loads(run(*command, "--json").out)
    assert 0 < figures["shares_tested"]["test marker"] < 1
    assert "test everybody" in run(*command, "--report", tmp_path / "r.html").out
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert f"<th>Nobody</th><td>{figures['loss_testing_nobody']:.3g}</td>" in page
