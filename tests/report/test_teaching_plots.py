import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from pytest import approx
from scipy import stats

import minrisk as mr

RNG = np.random.default_rng(0)
POINTS = RNG.multivariate_normal([0, 0], [[1, 0.7], [0.7, 2]], 1000) + np.repeat(
    [[0, 0], [3, 0]], 500, axis=0
)
TABLE = pl.DataFrame(
    {"id": range(1000), "a": POINTS[:, 0], "b": POINTS[:, 1], "y": np.repeat(["p", "q"], 500)}
)


def lines(plot, *arguments, **options):
    return {
        line.get_label(): line.get_xydata()
        for line in plot(*arguments, **options, ax=Figure().add_subplot()).lines
    }


def test_the_likelihood_peaks_at_ml_and_the_posterior_at_map():
    drawn = lines(mr.plot_posterior, mr.estimate([1, 1, 1, 0], "bernoulli", prior=mr.Beta(2, 2)))
    for curve, mark, peak in ("likelihood, scaled", "ML", 3 / 4), ("posterior", "MAP", 4 / 6):
        assert drawn[curve][np.nanargmax(drawn[curve][:, 1]), 0] == approx(peak, abs=0.005)
        assert drawn[mark][0, 0] == approx(peak)


def test_groups_share_the_axes():
    data = {name: TABLE.filter(y=name)["a"] for name in "pq"}
    estimates = {name: mr.estimate(values, "gaussian") for name, values in data.items()}
    for drawn in lines(mr.plot_posterior, estimates), lines(mr.plot_density, estimates, data):
        assert [drawn[name][drawn[name][:, 1].argmax(), 0] for name in "pq"] == approx([0, 3], abs=0.15)


def test_the_ellipse_is_the_contour_that_holds_the_level():
    x = POINTS[:500]
    gaps = lines(mr.plot_joint, mr.estimate(x, "gaussian", "unbiased"), x)["ellipse"] - x.mean(axis=0)
    assert (gaps @ np.linalg.inv(np.cov(x.T)) * gaps).sum(axis=1) == approx(stats.chi2(2).ppf(0.95))


def test_three_curves_reach_beyond_the_data(examples):
    x, y = pl.read_csv(examples / "wave.csv")
    drawn = lines(mr.plot_curve, mr.BayesianCurve(3).fit(x, y), x, y)
    grid, by_ml = drawn["ML"].T
    assert by_ml == approx(np.polyval(np.polyfit(x, y, 3), grid))
    assert {"MAP", "Bayes"} <= drawn.keys()
    assert grid.min() < x.min() < x.max() < grid.max()


def test_a_fitted_gaussian_is_drawn_as_itself_from_the_training_table():
    model = mr.NaiveBayes({"b": "ignore"}, estimate="ml").fit(TABLE, "y")
    x, density = lines(mr.plot_densities, model, X=TABLE)["p"].T
    assert density == approx(stats.norm(POINTS[:500, 0].mean(), POINTS[:500, 0].std()).pdf(x) / 2)


def test_quadratic_contours_are_ellipses():
    ax = mr.plot_densities(
        mr.GaussianBayes(estimate="ml").fit(TABLE, "y"), X=TABLE, ax=Figure().add_subplot()
    )
    gaps = ax.collections[0].get_paths()[1].vertices - POINTS[:500].mean(axis=0)
    distances = (gaps @ np.linalg.inv(np.cov(POINTS[:500].T, ddof=0)) * gaps).sum(axis=1)
    assert distances == approx(-2 * np.log(0.4), rel=0.01)


def test_regions_need_one_or_two_numeric_columns():
    with pytest.raises(mr.InputError, match="one or two numeric"):
        mr.plot_densities(mr.NaiveBayes().fit(TABLE.with_columns(c=pl.col("a") ** 2), "y"))
