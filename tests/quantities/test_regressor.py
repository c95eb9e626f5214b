import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy import stats
from sklearn.utils.estimator_checks import parametrize_with_checks

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
LEVELS = np.array([0.001, 0.05, 0.5, 0.95, 0.999])


@parametrize_with_checks([mr.BayesRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_the_distribution_nears_the_true_one(model, shops):
    X, _, usual, sd = shops(500, seed=1)
    assert np.abs(model.predict(X) - usual).mean() < 0.7
    truth = stats.norm.ppf([0.1, 0.9], usual[:, None], sd[:, None])
    assert np.abs(model.predict_quantiles(X, [0.1, 0.9]) - truth).mean() < 1.2
    assert np.abs(model.predict_cdf(X, 110) - stats.norm.cdf(110, usual, sd)).mean() < 0.02
    assert_allclose(model.predict_cdf(X, model.predict_quantiles(X, 0.3)[:, 0]), 0.3)


def test_numeric_codes_are_learnt_as_well_as_categories():
    rng = np.random.default_rng(0)
    effects, shop, x = rng.normal(size=400), rng.integers(400, size=3500), rng.normal(size=3500)
    X, usual = pl.DataFrame({"shop": 1000 + 7 * shop, "x": x}), effects[shop] + x
    y = rng.normal(usual, 0.5)
    as_numbers, as_categories = (
        np.std(mr.BayesRegressor(columns).fit(X[:3000], y[:3000]).predict(X[3000:]) - usual[3000:])
        for columns in (None, {"shop": "categorical"})
    )
    assert as_numbers < 1.2 * as_categories < 0.4


@pytest.mark.parametrize(
    ("draw", "low", "high"),
    [
        (lambda r, x: r.lognormal(x), 0, np.inf),
        (lambda r, x: x + r.standard_t(2, len(x)), -np.inf, np.inf),
        (lambda r, x: r.poisson(np.exp(x)), 0, np.inf),
        (lambda r, x: (r.logistic(x) > 0) * r.lognormal(4 + x / 2), 0, np.inf),
        (lambda r, x: r.beta(np.exp(x), 1), 0, 1),
        (lambda r, x: np.round(r.normal(3.5 + x)).clip(1, 5), 1, 5),
    ],
    ids=["skewed", "heavy tails", "counts", "zeros", "shares", "stars"],
)
def test_outcomes_of_every_shape(draw, low, high, coverage):
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 2))
    y = draw(random, X[:, 0])
    model = mr.BayesRegressor().fit(X[:800], y[:800])
    quantiles = model.predict_quantiles(np.vstack([X, 10 * X]), LEVELS)
    assert low <= quantiles.min() and quantiles.max() <= high
    assert (np.diff(quantiles) >= 0).all()
    assert (quantiles % 1 == 0).all() == (y % 1 == 0).all()
    assert coverage(model, X[800:], y[800:]) == approx(0.9, abs=0.035)
    assert model.predict_cdf(X[:800], 0).mean() == approx(np.mean(y[:800] <= 0), abs=0.03)


def test_thirty_rows_give_wide_honest_intervals(shops, model, coverage):
    X, y, *_ = shops(1000, seed=99)
    small = [mr.BayesRegressor().fit(*shops(30, seed)[:2]) for seed in range(8)]
    assert np.mean([coverage(each, X, y) for each in small]) == approx(0.9, abs=0.05)
    widths = [np.diff(each.predict_quantiles(X, [0.05, 0.95])).mean() for each in (model, *small)]
    assert np.mean(widths[1:]) > widths[0]


def test_order_copies_threads_and_the_scale_of_weights_do_not_matter(shops):
    X, y, *_ = shops(200)
    expected, order = mr.BayesRegressor(n_jobs=1).fit(X, y).predict(X), y.arg_sort()
    assert_allclose(mr.BayesRegressor(n_jobs=2).fit(X[order], y[order]).predict(X), expected)
    assert_allclose(mr.BayesRegressor().fit(X, y, np.full(200, 0.01)).predict(X), expected, rtol=0.02)
    copied = mr.BayesRegressor().fit(pl.concat([X] * 5), pl.concat([y] * 5))
    assert_allclose(copied.predict(X), expected, rtol=1e-4)
    assert [finding.kind for finding in copied.findings_] == ["repeats"]


def test_one_mistyped_outcome_does_not_move_the_means(shops):
    X, y, usual, _ = shops(300)
    assert np.abs(mr.BayesRegressor().fit(X, y.scatter(0, 1e7)).predict(X) - usual).mean() < 3


def test_equal_rows_do_not_give_their_outcomes_away():
    random = np.random.default_rng(0)
    X = random.integers(3, size=(3000, 2))
    usual = 1 + X[:, 0] * X[:, 1]
    assert np.std(mr.BayesRegressor().fit(X, random.poisson(usual)).predict(X) - usual) < 0.15


def test_intervals_widen_with_the_horizon_and_narrow_after_an_update():
    random = np.random.default_rng(0)
    X = pl.DataFrame({"day": np.datetime64("2024-01-01") + np.arange(501)})
    y = random.normal(random.normal(size=501).cumsum())
    model = mr.BayesRegressor().fit(X[:300], y[:300])
    near, far = np.diff(model.predict_quantiles(X[[300, 500]], [0.05, 0.95]))[:, 0]
    model.partial_fit(X[300:500], y[300:500])
    assert near < np.diff(model.predict_quantiles(X[500:], [0.05, 0.95])).item() < far


def test_findings(shops):
    X, y, *_ = shops(200)
    leaky = mr.BayesRegressor().fit(X.with_columns(sold=2 * y, id=pl.row_index()), y)
    assert [(f.kind, f.columns) for f in leaky.findings_] == [("leak", ("sold",)), ("left_out", ("id",))]
    assert [finding.kind for finding in mr.BayesRegressor().fit(X, y.shuffle(1)).findings_] == ["no_signal"]


@pytest.mark.parametrize("changed", [{"place": pl.lit("port")}, {"heat": pl.lit(None, pl.Float64)}])
def test_a_value_that_training_lacked_widens_the_interval(model, shops, coverage, changed):
    X, y, *_ = shops(1000, seed=1)
    assert coverage(model, X.with_columns(**changed), y) > 0.83
    with pytest.raises(mr.InputError, match="check_feed=False"):
        model.decide(X.with_columns(**changed))
    assert len(model.decide(X.with_columns(**changed), check_feed=False)) == 1000
    assert model.drift(X.with_columns(**changed)).filter("alarm")["column"].to_list() == list(changed)


def test_a_trend_and_the_weekdays_carry_on(coverage):
    days = np.arange(460)
    X, usual = pl.DataFrame({"day": np.datetime64("2024-01-01") + days}), 100 + days / 5 + 15 * (days % 7 > 4)
    y = np.random.default_rng(0).normal(usual, 5)
    model = mr.BayesRegressor().fit(X[:400], y[:400])
    assert np.abs(model.predict(X[400:]) - usual[400:]).mean() < 3
    assert coverage(model, X[400:], y[400:]) > 0.8


@pytest.mark.parametrize(("kind", "n_values"), [("categorical", 400), ("text", 40)])
def test_many_categories_and_words_are_learnt(kind, n_values):
    random = np.random.default_rng(0)
    effects, which = random.normal(0, 3, n_values), random.integers(n_values, size=3000)
    X = pl.DataFrame({"item": [f"new item{k}" for k in which]})
    model = mr.BayesRegressor({"item": kind}).fit(X, random.normal(effects[which]))
    assert np.std(model.predict(X) - effects[which]) < 0.6


def test_updates_follow_a_shift_and_merge(shops, coverage):
    first, (X, y, usual, _) = mr.BayesRegressor().fit(*shops(300)[:2]), shops(4000, seed=1)
    merged = first.merge(first.refit(X[:3000], y[:3000] + 20))
    first.partial_fit(X[:3000], y[:3000] + 20)
    assert_allclose(merged.predict(X), first.predict(X), rtol=1e-3)
    assert np.mean(first.predict(X) - usual) == approx(19, abs=1.5)
    assert coverage(first, X[3000:], y[3000:] + 20) == approx(0.9, abs=0.04)
    with pytest.raises(mr.InputError, match="already holds"):
        first.partial_fit(X[:3000], y[:3000] + 20, again=False)


def test_rows_beyond_the_plan_count_from_memory_a_stream_and_dask(shops, coverage, vehicles, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    monkeypatch.setattr("minrisk.models.quantities.fit.PLANNING_ROWS", 300)
    monkeypatch.setattr("minrisk.estimators.sources._ROWS_OF_A_BATCH", 1000)
    X, y, usual, _ = shops(3000)
    rows = X.with_columns(y)
    parted = dd.from_pandas(rows.to_pandas(), npartitions=3)
    for table in rows, rows.lazy(), parted:
        model = mr.BayesRegressor().fit(table, "demand")
        assert np.abs(model.predict(X) - usual).mean() < 1.2
        assert coverage(model, *shops(2000, seed=1)[:2]) == approx(0.9, abs=0.03)
    assert_allclose(model.predict(parted).compute(), model.predict(X))
    assert_allclose(model.predict_quantiles(parted, LEVELS).compute(), model.predict_quantiles(X, LEVELS))
    for loss, capacity in (mr.Loss.linear("margin", 1), None), (vehicles, {"lorry": 50}):
        lazy = model.decide(parted, loss, capacity).compute()
        assert_array_equal(lazy["action"], model.decide(X, loss, capacity).action)


def test_a_saved_model_answers_alike(model, shops, vehicles, tmp_path):
    X = shops(50, seed=1)[0]
    mr.BayesRegressor(loss=vehicles).fit(*shops(2000)[:2]).save(tmp_path / "m.mr")
    loaded = mr.load(tmp_path / "m.mr")
    assert_array_equal(loaded.predict_quantiles(X, LEVELS), model.predict_quantiles(X, LEVELS))
    assert_array_equal(loaded.decide(X).risks, model.decide(X, vehicles).risks)
    assert list(loaded.describe().card.columns)[:2] in (["heat", "place"], ["place", "heat"])
