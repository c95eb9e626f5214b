import json
import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import minrisk as mr

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.multivariate_normal([1, 2, 3], [[4, 2, 1], [2, 3, 0], [1, 0, 2]], 30)
SAMPLES = {
    "bernoulli": RANDOM.integers(2, size=30),
    "categorical": RANDOM.choice(["a", "b", "c"], 30),
    "poisson": RANDOM.poisson(3, 30),
    "gaussian": ROWS[:, 0],
    "multivariate_gaussian": ROWS,
    "kernel": ROWS[:, 0],
}


@pytest.mark.parametrize(("method", "p"), [("ml", 1), ("unbiased", 1), ("map", 4 / 5), ("bayes", 5 / 7)])
def test_three_heads(method, p):
    found = mr.estimate([1, 1, 1], "bernoulli", method, mr.Beta(2, 2))
    assert (found.parameters["p"], found.predictive.pmf(1)) == approx((p, p))
    assert found.interval(0.9) == approx(stats.beta(5, 2).interval(0.9))
    assert found.log_evidence == approx(math.log(2 / 4 * 3 / 5 * 4 / 6))


def test_heights_with_a_known_sd():
    girls = mr.estimate([170] * 5, "gaussian", prior="about 160, give or take 5", sd=5)
    boys = mr.estimate([168, 172, 174, 176, 180], "gaussian", prior=mr.Normal(172, 5), sd=5)
    figures = girls.posterior.mean(), girls.posterior.std(), girls.predictive.std()
    assert figures == approx((168.333333, 2.04124145, 5.40061725), rel=1e-8)
    girl, boy = girls.predictive.pdf([170, 160]), boys.predictive.pdf([170, 160])
    assert girl / (girl + boy) == approx([0.545587332, 0.881991792], abs=1e-9)
    marginal = stats.multivariate_normal([172] * 5, 25 * np.eye(5) + 25)
    assert boys.log_evidence == approx(marginal.logpdf([168, 172, 174, 176, 180]))


@pytest.mark.parametrize(("method", "variance"), [("ml", 1.25), ("unbiased", 5 / 3)])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-150, 0), (1e150, 0), (1, 1e9)])
def test_variance_in_any_units(method, variance, scale, shift):
    found = mr.estimate(np.arange(1, 5) * scale + shift, "gaussian", method)
    assert found.parameters["variance"] / scale**2 == approx(variance)


@pytest.mark.parametrize("family", ["gaussian", "kernel"])
@pytest.mark.parametrize("scale", [1e-150, 1e150])
def test_default_priors_follow_the_units(family, scale):
    plain, scaled = mr.estimate(ROWS[:, 0], family), mr.estimate(ROWS[:, 0] * scale, family)
    assert np.divide(scaled.interval(), scale) == approx(plain.interval())
    assert scaled.predictive.cdf(scale) == approx(plain.predictive.cdf(1))


def test_small_samples_get_honest_intervals():
    low, high = mr.estimate(ROWS[:5, 0], "gaussian").interval()
    assert stats.t(4).cdf((high - low) / 2 / stats.sem(ROWS[:5, 0])) == approx(0.975, abs=0.005)


def test_a_stated_prior_on_the_mean_against_a_plain_double_sum():
    values = ROWS[:6, 0]
    found = mr.estimate(values, "gaussian", prior=mr.Normal(0, 3))
    means, logs = np.linspace(-25, 25, 2001)[:, None], np.linspace(-4, 12, 401)
    density = stats.norm(0, 3).pdf(means) * found.priors["variance"].pdf(np.exp(logs))
    for value in values:
        density = density * stats.norm(means, np.exp(logs / 2)).pdf(value)
    mass = density * np.exp(logs) * 0.025 * 0.04
    shares = mass / mass.sum()
    assert found.log_evidence == approx(np.log(mass.sum()))
    assert found.parameters["mean"] == approx((shares * means).sum())
    assert found.parameters["variance"] == approx((shares * np.exp(logs)).sum(), rel=1e-4)
    assert shares[means[:, 0] < found.interval()[0]].sum() == approx(0.025, abs=1e-3)
    assert found.predictive.pdf(1) == approx((shares * stats.norm(means, np.exp(logs / 2)).pdf(1)).sum())
    peak = np.unravel_index(density.argmax(), density.shape)
    assert found.by("map").parameters["mean"] == approx(means[peak[0], 0], abs=0.03)


def test_the_prior_is_the_one_stated_and_the_result_moves_smoothly():
    fit = [mr.estimate([170] * 4 + [last], "gaussian", prior="165, give or take 10") for last in (170, 170.1)]
    assert fit[0].priors["mean"].ppf([0.025, 0.975]) == approx([145.4, 184.6], abs=0.01)
    assert fit[0].interval() == approx(fit[1].interval(), abs=0.05)
    assert np.ptp(fit[0].interval()) > 0.5
    both = mr.estimate(ROWS[:, :2], "gaussian", prior={0: mr.Normal(0, 0.001), 1: mr.Normal(0, 1000)})
    assert [each.std() for each in both.priors.values()] == approx([0.001, 1000])
    assert both.parameters["mean"][0] == approx(0, abs=1e-3)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e100])
def test_a_vague_prior_leaves_the_estimate_to_the_data_in_any_units(unit):
    found = mr.estimate(ROWS[:, 0] * unit, "gaussian", prior=mr.Normal(0, 1000 * unit))
    assert np.divide(found.interval(), unit) == approx(
        mr.estimate(ROWS[:, 0], "gaussian").interval(), abs=0.03
    )


def test_seeing_one_value_never_makes_it_certain():
    found = mr.estimate(["正"] * 3, "categorical")
    assert found.parameters["正"] == approx(0.8)
    assert found.interval()["正"] == approx(mr.estimate([1, 1, 1], "bernoulli").interval())
    assert found.update(["反"]).parameters == approx({"正": 4 / 6, "反": 2 / 6})


def test_poisson():
    found = mr.estimate([2, 4], "poisson", prior=mr.Gamma(3, 1))
    assert [found.by(method).parameters["rate"] for method in ("ml", "map", "bayes")] == approx([3, 8 / 3, 3])
    assert found.predictive.pmf(0) == approx(0.75**9)
    assert found.log_evidence == approx(stats.nbinom(3, 1 / 2).logpmf(2) + stats.nbinom(5, 2 / 3).logpmf(4))


def test_categories_of_the_prior_need_not_be_seen():
    with pytest.warns(mr.MinriskNote, match="1 of 4"):
        found = mr.estimate(["红", "红", None, "green"], "categorical", prior="红=2, Green=1, blue=1")
    assert found.parameters == approx({"红": 4 / 7, "green": 2 / 7, "blue": 1 / 7})
    assert found.log_evidence == approx(math.log(2 / 4 * 3 / 5 * 1 / 6))
    assert found.interval()["blue"] == approx(stats.beta(1, 6).interval(0.95))


def test_priors_in_an_experts_words():
    beta, gamma = mr.Beta.about(0.3, 0.1), mr.Gamma.about(4, 2)
    assert stats.beta.stats(beta.a, beta.b) == approx((0.3, 0.01))
    assert stats.gamma.stats(gamma.shape, scale=1 / gamma.rate) == approx((4, 4))
    assert mr.Dirichlet.about({"a": 0.75, "b": 0.25}, rows=8).concentration == {"a": 6, "b": 2}
    assert mr.estimate([1], "bernoulli", prior="30% +- 10%").stated == beta


def test_multivariate_marginals_and_conditionals():
    table = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    by_ml = mr.estimate(table, "gaussian", "ml")
    assert by_ml.parameters["covariance"] == approx(np.cov(ROWS.T, ddof=0))
    assert by_ml.marginal("a", "b").given(a=2).mean() == approx(np.polyval(np.polyfit(*ROWS.T[:2], 1), 2))
    for found in by_ml, by_ml.by("bayes"):
        chained = found.marginal("a").logpdf(0) + found.given(a=0).logpdf([1, 5])
        assert found.predictive.logpdf([0, 1, 5]) == approx(chained)
    assert by_ml.update(table[["c", "a", "b"]]).parameters["mean"] == approx(ROWS.mean(axis=0))


def test_one_column_of_a_multivariate_is_the_gaussian():
    several, one = mr.estimate(ROWS[:, :1], "multivariate_gaussian"), mr.estimate(ROWS[:, 0], "gaussian")
    assert several.log_evidence == approx(one.log_evidence)
    assert mr.estimate(ROWS, "gaussian").interval()[0] == approx(one.interval())


def test_awkward_columns_have_a_proper_posterior():
    for rows in np.column_stack([ROWS, ROWS[:, 0]]), ROWS.T:
        assert np.isfinite(mr.estimate(rows, "gaussian").predictive.logpdf(rows)).all()
    scales = np.array([1e9, 1, 1e-9])
    plain, scaled = (mr.estimate(rows, "gaussian").predictive.logpdf(rows) for rows in (ROWS, ROWS * scales))
    assert scaled == approx(plain)


def test_kernel_density():
    values = np.round(stats.norm.rvs([[-3], [3]], size=(2, 1500), random_state=0), 1).ravel()
    grid = np.linspace(-6, 6, 25)
    truth = (stats.norm.pdf(grid, -3) + stats.norm.pdf(grid, 3)) / 2
    assert mr.estimate(values, "kernel").predictive.pdf(grid) == approx(truth, abs=0.025)
    fixed = mr.estimate(values, "kernel", bandwidth=0.5).predictive
    assert fixed.pdf(grid) == approx(stats.gaussian_kde(values, 0.5 / values.std(ddof=1))(grid))
    assert fixed.rvs(5000, random_state=0).std() == approx(fixed.std(), rel=0.02)


@pytest.mark.parametrize("family", SAMPLES)
@given(split=st.integers(3, 29))
def test_updating_equals_one_estimate(family, split):
    data = SAMPLES[family]
    whole, stepwise = (
        mr.estimate(data, family),
        mr.estimate(data[split - 1 :: -1], family).update(data[split:]),
    )
    assert stepwise.figures == approx(whole.figures)
    assert str(stepwise) == str(whole)


def test_nist_means_and_sds(shared_data):
    certified = json.loads((shared_data / "reference/nist.json").read_text())
    for case in (case for case in certified.values() if case["kind"] == "univariate"):
        found = mr.estimate(pl.read_csv(shared_data / "reference" / case["file"]), "gaussian", "unbiased")
        assert found.parameters["mean"] == approx(float(case["mean"]), rel=1e-12)
        assert found.parameters["sd"] == approx(float(case["sd"]), rel=1e-8)


@pytest.mark.parametrize("family", SAMPLES)
def test_empty_data(family):
    with pytest.raises(mr.InputError, match="empty"):
        mr.estimate(SAMPLES[family][:0], family)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 2], "bernoulli"), "0 or 1"),
        (([1.5], "poisson"), "counts"),
        (([1], "gaussian", "unbiased"), "at least 2"),
        (([5, 5], "gaussian"), "known sd"),
        (([1, np.inf], "gaussian"), "row 2"),
        ((["a"], "gaussian"), "numbers"),
        (([1, 2], "cauchy"), "'poisson'"),
        (([1, 2], "kernel", "unbiased"), "'ml'"),
        (([1], "bernoulli", "map", mr.Normal(0, 1)), "Beta prior"),
        (([1], "bernoulli", "map", "about 0.5, give or take 0.6"), "less than 0.5"),
        (([1], "bernoulli", "map", "beta(0, 1)"), "above 0"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(mr.InputError, match=message):
        mr.estimate(*arguments)


@pytest.mark.parametrize("table", [dict, pa.table, pl.DataFrame, pd.DataFrame])
def test_new_rows_are_matched_by_name_in_any_table(table):
    first, more = {"a": ROWS[:9, 0], "b": ROWS[:9, 1]}, {"b": ROWS[9:, 1], "a": ROWS[9:, 0]}
    found = mr.estimate(table(first), "multivariate_gaussian", "ml").update(table(more))
    assert found.parameters["mean"] == approx(ROWS[:, :2].mean(axis=0))


def test_the_bandwidth_posterior_is_smooth():
    posterior = mr.estimate(ROWS[:, 0], "kernel").posterior
    density = posterior.pdf(np.linspace(*posterior.ppf([0.01, 0.99]), 300))
    assert np.abs(np.diff(density)).max() < 0.05 * density.max()
