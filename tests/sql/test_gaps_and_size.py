"""A query gives Python's answer or NULLs on incomplete rows, and keeps to a size."""

import numpy as np
import polars as pl
import pytest

import minrisk as mr


def simulated(n_rows, n_columns, n_classes):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_columns))
    y = (X @ random.normal(size=(n_columns, n_classes)) + random.gumbel(size=(n_rows, n_classes))).argmax(
        axis=1
    )
    return pl.DataFrame(X, [f"measure_{j}" for j in range(n_columns)]), y


@pytest.fixture(scope="module")
def gappy(cases):
    """Training has gaps in all but two columns."""
    return cases.drop_nulls(["height", "colour"])


def test_only_the_rows_that_python_sums_over_get_nulls(database, cases, gappy):
    model = mr.BayesClassifier().fit(gappy, "truth")
    is_summed = (cases["height"].is_null() | cases["colour"].is_null()).to_numpy()
    found = database.decide(model, cases)
    assert [action is None for action in found["action"]] == is_summed.tolist()
    expected = np.where(is_summed, np.nan, model.predict_proba(cases)[:, 0])
    np.testing.assert_allclose(np.array(found["p_a"], float), expected, atol=1e-6)


def test_a_scorecard_answers_every_row(database, cases, gappy):
    database.agrees(mr.BayesClassifier(interactions=False).fit(gappy, "truth"), cases)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_scorecard_of_20_numbers_is_under_50_kb(n_classes):
    model = mr.BayesClassifier(interactions=False).fit(*simulated(3000, 20, n_classes))
    assert max(len(model.to_sql(dialect=name).encode()) for name in ("sqlite", "duckdb", "postgres")) < 50_000


def test_a_scorecard_of_20_mixed_columns_is_under_50_kb(shared_data):
    model = mr.BayesClassifier(interactions=False).fit(
        pl.read_csv(shared_data / "tables/credit_g.csv.gz"), "class"
    )
    assert max(len(model.to_sql(dialect=name).encode()) for name in ("sqlite", "duckdb", "postgres")) < 50_000


def test_a_long_query_is_refused_unwritten_and_a_scorecard_fits(monkeypatch):
    X, y = simulated(1500, 3, 8)
    monkeypatch.setattr("minrisk.sql.query._MOST_BYTES", 100_000)
    assert mr.BayesClassifier(interactions=False).fit(X, y).to_sql().startswith("SELECT")
    model = mr.BayesClassifier().fit(X, np.where(X["measure_0"] * X["measure_1"] > 0, y, 7 - y))
    monkeypatch.delattr("minrisk.sql.query.decision_formulas")
    with pytest.raises(mr.InputError, match=r"too large.*interactions=False"):
        model.to_sql()
