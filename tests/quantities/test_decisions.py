import re

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy import stats

import minrisk as mr


@pytest.fixture(scope="module", params=["line", "curve"])
def gaussian(request):
    """A model whose outcome is Gaussian with an sd of 10, some cases, and their means."""
    heat = np.linspace(-2, 2, 50)
    rows = pl.DataFrame({"heat": heat, "demand": 100 + 12 * heat})
    settings = {"estimate": "ml", "noise_precision": 0.01}
    model = mr.BayesianRegression(**settings) if request.param == "line" else mr.BayesianCurve(1, **settings)
    cases = pl.DataFrame({"margin": [1.0, 2, 3, 9], "heat": [-1.0, 0, 1, 2]})
    return model.fit(rows, "demand"), cases, 100 + 12 * cases["heat"].to_numpy()


def test_each_loss_against_its_closed_form(gaussian, vehicles):
    model, X, mean = gaussian
    margin = X["margin"].to_numpy()
    z = stats.norm.ppf(margin / (margin + 1))
    for under in "margin", margin:
        linear = model.decide(X, mr.Loss.linear(under, 1))
        assert_allclose(linear.action, mean + 10 * z)
        assert_allclose(linear.risk, (margin + 1) * 10 * stats.norm.pdf(z), rtol=1e-3)
    squared = model.decide(X)
    assert_allclose([squared.action, squared.risk], [mean, [100] * 4], rtol=1e-3)
    assert_allclose([squared.low, squared.high], stats.norm.interval(0.9, mean, 10))
    named, gap = model.decide(X, vehicles), (mean - 100) / 10
    assert_allclose(named.risks[:, 0], 80 + 30 * (gap * stats.norm.cdf(gap) + stats.norm.pdf(gap)), rtol=1e-3)
    assert named.action.tolist() == ["van", "van", "van", "lorry"]
    assert_allclose(model.predict_cdf(X, [90, 100, 110, 120]), stats.norm.cdf([90, 100, 110, 120], mean, 10))


def test_a_line_or_a_curve_is_saved_and_learns_on(gaussian, tmp_path, run):
    model, X, mean = gaussian
    model.save(tmp_path / "m.mr")
    loaded = mr.load(tmp_path / "m.mr")
    assert (type(loaded), loaded.get_params()) == (type(model), model.get_params())
    assert_allclose(loaded.partial_fit(X.select("heat"), mean).predict(X), mean)
    assert "24 higher because heat is 2" in mr.reasons(model, X)[-1]
    X.write_csv(tmp_path / "new.csv")
    written = run("decide", tmp_path / "m.mr", tmp_path / "new.csv", "--under", 1, "--over", 1).out
    assert_allclose(pl.read_csv(written.encode())["action"], mean)
    assert "of 'demand', fitted on 50 rows" in run("show", tmp_path / "m.mr").out


def test_a_mixture_of_degrees_has_quantiles_by_row():
    x = np.linspace(0, 1, 12)
    curve = mr.BayesianCurve().fit(x, np.sin(6 * x) + np.random.default_rng(0).normal(0, 0.3, 12))
    amounts = curve.decide(x, mr.Loss.linear(1 + x, 1)).action
    assert_allclose(curve.predict_cdf(x, amounts), (1 + x) / (2 + x), atol=1e-5)


def test_limits_go_to_the_rows_that_gain_most(model, shops, vehicles):
    X = shops(300, seed=1)[0]
    free = model.decide(X, vehicles)
    best = np.sort(np.argsort(free.risks[:, 1] - free.risks[:, 0])[:10])
    for limit in {"capacity": {"lorry": 10}}, {"budget": mr.Budget(50, {"lorry": 5})}:
        assert_array_equal(np.flatnonzero(model.decide(X, vehicles, **limit).action == "lorry"), best)
    assert_array_equal(model.decide(X, vehicles.with_reject(120)).action == "reject", free.risk >= 120)


def test_reasons_are_in_the_outcomes_units(model):
    [reason] = mr.reasons(model, [{"heat": 2.0, "place": "town", "margin": 3.0}], n=2)
    assert float(re.search(r": ([\d.]+) higher because heat is 2;", reason)[1]) == approx(24, abs=2.5)
    assert float(re.search(r"([\d.]+) lower because place is town", reason)[1]) == approx(25 / 3, abs=2)


def test_evaluate_gives_what_can_be_worked_out(shops):
    X, y, _, sd = shops(1500)
    result, y = mr.evaluate(mr.BayesRegressor(), X, y, mr.Loss.linear(4, 1), cv=3), y.to_numpy()
    assert result.loss == approx(5 * sd.mean() * stats.norm.pdf(stats.norm.ppf(0.8)), rel=0.08)
    assert result.claimed_loss == approx(result.loss, rel=0.05)
    assert result.mean_loss == approx(5 * sd.mean() * stats.norm.pdf(0), rel=0.08)
    assert result.constant_loss == approx(min(np.maximum(4 * (y - a), a - y).mean() for a in y))
    assert result.coverage == approx(0.9, abs=0.02)


def test_evaluate_takes_a_line_and_named_actions(shops, vehicles):
    X, y, *_ = shops(300)
    result = mr.evaluate(mr.BayesianRegression(), X.select("heat"), y, vehicles, capacity={"lorry": 0.1})
    by_van = 80 + 3 * np.maximum(y.to_numpy()[result.rows] - 100, 0)
    assert (result.decisions.counts["lorry"], result.constant_action) == (30, "van")
    assert result.loss == approx(np.where(result.decisions.action == "van", by_van, 130).mean())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m, X: m.decide(X, mr.Loss.zero_one("ab")), "must be about one"),
        (lambda m, X: m.decide(X, mr.Loss.linear(1, 1), {"under": 2}), "need named actions"),
        (lambda m, X: mr.Loss.linear(1, 1).with_reject(2), "needs named actions"),
        (lambda m, X: m.decide(X, mr.Loss.linear("-margin", 1)), "negative in"),
        (lambda m, X: m.decide(X, mr.Loss.by_outcome({"a": "2 * sales"})), "goes by the name 'demand'"),
        (lambda m, X: m.predict_quantiles(X, [10, 90]), "between 0 and 1"),
        (lambda m, X: m.predict_cdf(X, [1, 2]), "one for each of the 5 rows"),
        (lambda m, X: mr.Loss.squared().scorer(), "use minrisk.evaluate"),
        (lambda m, X: mr.decide([[1.0]], mr.Loss.squared()), "about a quantity"),
        (lambda m, X: m.to_sql(), "cannot be exported as SQL"),
        (lambda m, X: mr.BayesRegressor().fit(X, "place"), "must be numbers"),
        (lambda m, X: mr.NaiveBayes(loss=mr.Loss.squared()).fit(X, "place"), "Fit a BayesRegressor"),
    ],
)
def test_refusals(model, shops, call, message):
    with pytest.raises(mr.InputError, match=message):
        call(model, shops(5)[0])


def test_hundreds_of_numbers_are_not_silently_classes():
    with pytest.warns(mr.MinriskNote, match="use BayesRegressor"):
        mr.NaiveBayes().fit(np.arange(3000.0)[:, None] % 7, np.arange(3000) % 150)
