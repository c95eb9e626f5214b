"""The value of a test, against enumeration, and tests as actions."""

import io
from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import minrisk as mr

COSTS = np.array([[3, 0], [0, 1]])  # wait and treat, by ill and well


def enumerated(joint):
    """From outcomes x classes of P(outcome, class | known), with any axes before those."""
    risks = joint @ COSTS.T
    return risks.sum(axis=-2).min(axis=-1) - risks.min(axis=-1).sum(axis=-1)


def test_naive_bayes_equals_enumeration(clinic, loss):
    X, y = clinic(500, 1)
    X = X[["cough"]].assign(high=np.where(X.marker > 1, "y", "n"), shade=np.where(X.scan > 0.5, "y", "n"))
    model, shares = (
        mr.NaiveBayes(estimate="ml").fit(X, y),
        pd.Series(y).value_counts().sort_index().to_numpy(),
    )

    def given(column, value):
        return (X[column] == value).groupby(y).mean().to_numpy()

    now = shares * given("cough", "no") / (shares @ given("cough", "no"))
    one = np.array([now * given("high", a) for a in "yn"])
    both = np.array([now * given("high", a) * given("shade", b) for a, b in product("yn", "yn")])
    found = model.value_of_information(pd.DataFrame({"cough": ["no"]}), ["high", ("high", "shade")], loss)
    assert_allclose(found, [[enumerated(one), enumerated(both)]], atol=1e-12)
    assert found.min() > 0.05


@pytest.mark.parametrize("structure", ["tan", "aode"])
def test_dependent_models_equal_enumeration(clinic, loss, structure):
    """A result of two values has the one chance under which the posteriors average to the present one."""
    X, y = clinic(500, 2)
    X = X[["cough"]].assign(high=np.where(X.marker > 1, "y", "n"), shade=np.where(X.scan > 0.5, "y", "n"))
    model = mr.NaiveBayes(dependence=structure).fit(X, y)
    row = pd.DataFrame({"cough": ["no"], "shade": ["y"]})
    now = model.predict_proba(row, unknown="high")[0, 0]
    yes, no = (model.predict_proba(row.assign(high=value))[0] for value in "yn")
    chance = (now - no[0]) / (yes[0] - no[0])
    expected = enumerated(np.array([chance * yes, (1 - chance) * no]))
    assert_allclose(model.value_of_information(row, ["high"], loss), [[expected]], atol=1e-9)


def test_the_default_is_near_the_true_value(model, clinic, loss, chance_without_marker):
    X, grid = clinic(200, 3)[0].drop(columns="marker"), np.linspace(-6, 8, 1401)
    ill = chance_without_marker(X)[:, None]
    joint = np.stack([ill * norm.pdf(grid, 2), (1 - ill) * norm.pdf(grid)], axis=-1) * 0.01
    found = model.value_of_information(X, ["marker"], loss)[:, 0]
    assert found.min() >= 0
    assert np.abs(found - enumerated(joint)).mean() < 0.04


def test_a_known_value_and_a_near_copy_are_worth_nothing(model, clinic, loss):
    X = clinic(200, 4)[0].drop(columns="copy")
    known, copy = model.value_of_information(X, ["marker", "copy"], loss).T
    assert not known.any()
    assert copy.mean() < 0.002


def test_the_best_buy_is_chosen_and_then_the_next(model, clinic, loss):
    X, tests = clinic(200, 5)[0], {"marker": 0.1, ("scan", "copy"): 0.02}
    first = model.decide(X[["cough"]], loss, tests=tests, reasons=1)
    gains = model.value_of_information(X[["cough"]], list(tests), loss) - list(tests.values())
    assert_allclose(first.risk, first.risks[:, :2].min(axis=1) - gains.max(axis=1).clip(0))
    assert set(first.action) == {"test marker"}
    assert first.reasons[0].startswith("Chose test marker: its result is worth 0.")
    second = model.decide(X[["cough", "marker"]], loss, tests=tests)
    assert set(second.action) == {"wait", "treat", "test scan, copy"}
    assert set(model.decide(X, loss, tests=tests).action) == {"wait", "treat"}


def test_a_capacity_goes_to_the_rows_that_gain_most_at_their_own_prices(model, clinic, loss):
    X = clinic(100, 6)[0].drop(columns="marker").assign(fee=np.linspace(0, 0.3, 100))
    settings = {"tests": {"marker": "fee"}, "capacity": {"test marker": 10}}
    actions = model.decide(X, loss, **settings).action
    gains = model.value_of_information(X, ["marker"], loss)[:, 0] - X.fee
    assert set(np.flatnonzero(actions == "test marker")) == set(np.argsort(-gains)[:10])
    lazy = model.decide(dd.from_pandas(X, npartitions=2), loss, **settings)
    assert lazy.compute().action.tolist() == actions.tolist()


@pytest.mark.parametrize(
    ("tests", "message"),
    [({"marker": -1}, "negative"), (["marker"], "dict of prices"), ({"x": 1}, "no column")],
)
def test_faulty_tests_are_refused(model, clinic, loss, tests, message):
    with pytest.raises(mr.InputError, match=message):
        model.decide(clinic(5, 0)[0], loss, tests=tests)


def test_the_command_decides_as_python_does(run, model, clinic, tmp_path):
    X = clinic(50, 7)[0][["scan", "copy"]]
    model.save(tmp_path / "m")
    X.to_csv(tmp_path / "new.csv", index=False)
    outcome = run(
        "decide", tmp_path / "m", tmp_path / "new.csv", "--test", "marker=0.1", "--unknown", "cough"
    )
    expected = model.decide(X, tests={"marker": 0.1}, unknown="cough").action.tolist()
    assert pd.read_csv(io.StringIO(outcome.out)).action.tolist() == expected
    assert {"test marker", "well"} <= set(expected)
