"""Times, places, large categories and boosting. All the tables are simulated."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
START = pd.Timestamp("2023-01-01")


def times(days):
    return pd.Series(START + pd.to_timedelta(np.asarray(days, float), "D")).dt.round("s")


def fitted_on_times(log_odds, span, n=8000):
    random = np.random.default_rng(0)
    days = random.uniform(0, span, n)
    return mr.BayesClassifier().fit(
        {"at": times(days)}, random.random(n) < expit(log_odds(days, times(days).dt))
    )


def chances(model, days):
    return model.predict_proba({"at": times(days)})[:, 1]


def test_friday_evenings_are_learnt_and_carry_on_after_training():
    model = fitted_on_times(lambda _, at: np.where((at.weekday == 4) & (at.hour >= 17), 2, -2), 200)
    friday = 5 + 7 * 60
    assert chances(model, [friday + 20 / 24]) > 0.7
    assert chances(model, [friday + 10 / 24, friday + 3 + 20 / 24]).max() < 0.2


def test_the_season_and_the_trend_carry_on():
    model = fitted_on_times(lambda days, at: 2.0 * at.month.isin([6, 7, 8]) + days / 500 - 2.5, 1095)
    winter, summer = chances(model, [1095 + 45, 1095 + 195])
    assert 0.25 < winter < 0.5 and summer > 0.7  # in training, winters averaged 0.19 and summers 0.64


@pytest.mark.parametrize("span", [30, 200, 800])
def test_the_last_days_speak_for_themselves_and_not_for_later_dates(span):
    model = fitted_on_times(lambda days, _: np.where(days > span * 0.985, 2.5, -1.5), span, 12_000)
    assert chances(model, [span * 0.995]) > 0.7
    assert np.abs(chances(model, span + np.array([0.1, 1, 3, 10, 100])) - expit(-1.5)).max() < 0.08


def test_an_unseen_category_borrows_from_no_arbitrary_group():
    random = np.random.default_rng(0)
    is_rare = random.random(6000) < 0.02
    shop = np.where(is_rare, 1000 + np.arange(6000), random.integers(280, size=6000))
    X = pd.DataFrame({"shop": [f"s{n}" for n in shop], "x": random.normal(size=6000)})
    y = random.random(6000) < np.where(is_rare, 0.95, expit(X.x - 1.5))
    assert mr.BayesClassifier().fit(X, y).predict_proba({"shop": ["new"], "x": [0.0]})[0, 1] < 0.3


def test_the_difference_of_two_dates_is_found():
    random = np.random.default_rng(0)
    ordered, wait = random.uniform(0, 900, 2000), random.uniform(0, 10, 2000)
    X, y = pd.DataFrame({"ordered": times(ordered), "sent": times(ordered + wait)}), wait > 7
    assert np.mean(mr.BayesClassifier().fit(X[:1500], y[:1500]).predict(X[1500:]) == y[1500:]) > 0.95


def orders(n, seed):
    """The class depends on a shop's day, a small square of the map, and a fine interaction of numbers."""
    random, world = np.random.default_rng(seed), np.random.default_rng(123)
    day, shop = random.integers(40, size=n), random.integers(30, size=n)
    north, east, a, b = random.random((4, n))
    log_odds = (
        world.normal(size=(40, 30))[day, shop]
        + world.normal(size=(16, 16))[(16 * north).astype(int), (16 * east).astype(int)]
    )
    log_odds += 2 * np.sin(9 * a) * np.sin(9 * b)
    X = pd.DataFrame(
        {
            "at": times(day + 0.5),
            "shop": [f"s{s}" for s in shop],
            "north": north,
            "east": east,
            "a": a,
            "b": b,
        }
    )
    return X, random.random(n) < expit(log_odds), expit(log_odds)


@pytest.fixture(scope="module")
def large():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("minrisk.models.fitting.passes.PLANNING_ROWS", 9000)
        X, y, _ = orders(40_000, 0)
        return mr.BayesClassifier().fit(X, y)


def test_fine_cells_come_near_the_truth(large):
    X, y, truth = orders(10_000, 1)
    posterior = large.predict_proba(X)
    assert log_loss(y, posterior) < log_loss(y, truth) + 0.05
    assert abs(np.mean(1 - posterior.max(axis=1)) - np.mean(posterior.argmax(axis=1) != y)) < 0.015


def boosted_model(n_classes):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(24_000, 8)), columns=list("abcdefgh")).assign(
        k=random.choice(list("uvw"), 24_000)
    )
    score = 3 * np.sin(2 * X.a) * X.c + 3 * np.sin(2 * X.b) * X.g + 2 * (X.k == "u") * X.d * X.h + X.e + X.f
    y = np.digitize(score + random.logistic(size=len(X)), [0] if n_classes == 2 else [-2, 2])
    X.loc[::50, "b"] = np.nan
    model = mr.BayesClassifier().fit(X[:20_000], y[:20_000])
    assert "boosted trees" in [term.family for term in model.describe().terms]
    return model, X[20_000:], y[20_000:]


@pytest.fixture(params=["nested", "boosted", "boosted, three classes"], scope="module")
def learnt(request, large):
    """A model, and new labelled rows."""
    return (
        (large, *orders(4000, 2)[:2])
        if request.param == "nested"
        else boosted_model(2 + ("three" in request.param))
    )


def test_the_new_terms_explain_save_merge_and_update(learnt, tmp_path):
    model, X, y = learnt
    posterior, why = model.predict_proba(X), model.explain(X)
    assert_allclose(softmax(why.baseline + why.contributions.sum(axis=1), axis=1), posterior, atol=1e-9)
    model.save(tmp_path / "m")
    loaded = mr.load(tmp_path / "m")
    assert_allclose(loaded.predict_proba(X), posterior, atol=1e-12)
    halves = loaded.refit(X[:1000], y[:1000]).merge(model.refit(X[1000:], y[1000:]))
    assert_allclose(halves.predict_proba(X), model.refit(X, y).predict_proba(X), atol=1e-8)
    loaded.partial_fit(X[:2000], y[:2000])
    assert log_loss(y[2000:], loaded.predict_proba(X[2000:])) < log_loss(y[2000:], posterior[2000:]) + 0.005
    assert loaded.partial_fit(X[:30], ["late"] * 30).predict_proba(X).shape[1] == posterior.shape[1] + 1


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_a_query_gives_the_same_posteriors(learnt, dialect):
    model, X, _ = learnt
    cases = X[:40].dropna().reset_index(drop=True)
    if "at" in cases:
        cases.loc[:4, "at"] += pd.Timedelta(days=45)
    query = model.to_sql("cases", dialect)
    if dialect == "sqlite":
        with sqlite3.connect(":memory:") as database:
            cases.to_sql("cases", database, index=False)
            answers = pd.read_sql(query, database)
    else:
        answers = duckdb.connect().register("cases", cases).execute(query).df()
    assert_allclose(answers.iloc[:, -len(model.classes_) :], model.predict_proba(cases), atol=1e-6)


def test_a_stream_of_batches_learns_as_a_frame_does(large, monkeypatch):
    import polars as pl

    monkeypatch.setattr("minrisk.models.fitting.passes.PLANNING_ROWS", 9000)
    monkeypatch.setattr("minrisk.estimators.sources._ROWS_OF_A_BATCH", 7000)
    (X, y, _), (new, truth, _) = orders(40_000, 0), orders(10_000, 1)
    streamed = mr.BayesClassifier().fit(pl.from_pandas(X.assign(y=y)).lazy(), "y")
    assert log_loss(truth, streamed.predict_proba(new)) < log_loss(truth, large.predict_proba(new)) + 0.01
