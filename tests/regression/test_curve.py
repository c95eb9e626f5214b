import json
import pickle
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from pytest import approx

import minrisk as mr

X = np.linspace(0, 1, 10)
Y = np.sin(2 * np.pi * X) + np.random.default_rng(0).normal(0, 0.25, 10)
GRID = np.linspace(-0.1, 1.1, 7)
SETTINGS = [
    {},
    {"estimate": "map"},
    {"estimate": "ml", "degree": 3},
    {"degree": 5, "noise_precision": 16},
    {"degree": 5, "prior_precision": 0.01},
    {"prior_precision": 0.01, "noise_precision": 16},
]


@pytest.fixture
def textbook(shared_data):
    return pl.read_csv(shared_data / "reference/prml_curvefitting.csv").to_numpy().T


def test_textbook_maximum_likelihood(textbook):
    cubic, ninth = (mr.BayesianCurve(degree, "ml").fit(*textbook) for degree in (3, 9))
    assert cubic.coef_ == approx([0.31370273, 7.985371, -25.426102, 17.374077], rel=1e-7)
    assert cubic.noise_precision_ == approx(28.600038, rel=1e-7)
    assert ninth.coef_[[0, 1, 2, 9]] == approx([0.349486, 232.36671, -5321.7919, 125200.8], rel=1e-6)
    assert ninth.predict(textbook[0]) == approx(textbook[1])


def test_textbook_bayes(textbook):
    fits = {degree: mr.BayesianCurve(degree, "bayes", 0.005, 11.1).fit(*textbook) for degree in (0, 3, 4, 9)}
    mean, sd = fits[9].predict([0, 0.5, 1.2], return_std=True)
    assert mean == approx([0.43258293, 0.18499975, 1.0399104], rel=1e-7)
    assert sd == approx([0.40138182, 0.34436374, 7.780831], rel=1e-7)
    assert fits[9].predict_interval([0])[1] == approx(mean[0] + 1.959964 * sd[0])
    evidences = [fit.log_evidence_ for fit in fits.values()]
    assert evidences == approx([-23.102677, -13.934109, -13.712935, -16.290274], rel=1e-7)


@pytest.mark.parametrize(("x", "degree"), [(X, 9), (X[:2], 9), (X[:1], 4), (2000 + 9 * X, 6), (X / 1000, 6)])
def test_map_is_ridge_regression_on_raw_powers(x, degree):
    powers = np.array([[Fraction(value) ** k for k in range(degree + 1)] for value in x])
    system = np.column_stack([powers.T @ powers, powers.T @ [*map(Fraction, Y[: len(x)])]])
    system[np.diag_indices(degree + 1)] += Fraction(1, 2000)
    for k in range(degree + 1):  # Gauss-Jordan in exact arithmetic
        pivot = system[k] / system[k, k]
        system -= np.outer(system[:, k], pivot)
        system[k] = pivot
    model = mr.BayesianCurve(degree, "map", 0.005, 10).fit(x, Y[: len(x)])
    assert model.predict(x) == approx((powers @ system[:, -1]).astype(float), abs=1e-6)


def test_nist_certified_coefficients(shared_data):
    certified = json.loads((shared_data / "reference/nist.json").read_text())
    for case in (case for case in certified.values() if case["kind"] == "regression"):
        table = pl.read_csv(shared_data / "reference" / case["file"], infer_schema_length=None)
        curve = case["intercept"] and len(case["predictors"]) == 1
        model = (
            mr.BayesianCurve(case["degree"], "ml")
            if curve
            else mr.BayesianRegression("ml", None, None, case["intercept"])
        )
        model.fit(table[case["predictors"]], table["y"])
        found = model.coef_ if curve or not case["intercept"] else [model.intercept_, *model.coef_]
        assert found == approx(list(map(float, case["coefficients"])), rel=1e-8, abs=0)


def test_the_default_band_is_honest_on_ten_points():
    generator, grid = np.random.default_rng(0), np.linspace(0, 1, 25)
    truth, covered, errors = np.sin(2 * np.pi * grid), [], []
    for _ in range(200):
        model = mr.BayesianCurve().fit(X, np.sin(2 * np.pi * X) + generator.normal(0, 0.25, 10))
        (low, high), new = model.predict_interval(grid), generator.normal(truth, 0.25)
        covered.append((low < new) & (new < high))
        errors.append(np.sqrt(np.mean((model.predict(grid) - truth) ** 2)))
    assert 0.92 <= np.mean(covered) <= 0.98
    assert np.mean(errors) <= 0.22


@pytest.mark.parametrize("settings", SETTINGS[:3])
@pytest.mark.parametrize(("across", "up"), [(1e6, 1e-6), (1e-6, 1e6), (1e150, 1e-150), (1e-150, 1e150)])
def test_units(settings, across, up):
    plain, scaled = (
        mr.BayesianCurve(**settings).fit(X, Y),
        mr.BayesianCurve(**settings).fit(X * across, Y * up),
    )
    assert np.divide(scaled.predict(GRID * across, True), up) == approx(np.array(plain.predict(GRID, True)))
    assert np.divide(scaled.predict_interval(GRID * across), up) == approx(
        np.array(plain.predict_interval(GRID))
    )


@pytest.mark.parametrize("degree", ["auto", 3])
@pytest.mark.parametrize("estimate", ["ml", "map", "bayes"])
def test_a_cubic_in_years(degree, estimate):
    years = np.arange(2000, 2011)
    model = mr.BayesianCurve(degree, estimate).fit(years, (years - 2005) ** 3)
    assert (model.degree_, model.predict(2011)) == (3, approx([216], abs=1e-8))


@pytest.mark.parametrize("level", [0, 7.1])
def test_a_flat_line(level):
    low, high = mr.BayesianCurve().fit(X, np.full(10, level)).predict_interval(GRID)
    assert np.append(low, high) == approx(level)


@pytest.mark.parametrize("settings", SETTINGS)
def test_batches_weights_and_pickling_change_nothing(settings):
    weights = np.array([1, 2, 1, 1, 3, 1, 1, 2, 1, 1])
    repeated = mr.BayesianCurve(**settings).fit(np.repeat(X, weights), np.repeat(Y, weights))
    weighted = mr.BayesianCurve(**settings).fit([*X, 1e9], [*Y, 1e9], [*weights, 0])
    stepwise = mr.BayesianCurve(**settings)
    for i in range(10):
        stepwise = pickle.loads(pickle.dumps(stepwise.partial_fit(X[[i]], Y[[i]], weights[[i]])))
    for model in weighted, stepwise:
        assert np.array(model.predict(GRID, True)) == approx(np.array(repeated.predict(GRID, True)))
    assert np.polyval(repeated.coef_[::-1], GRID) == approx(repeated.predict(GRID))


def test_a_large_sample_recovers_its_curve():
    generator = np.random.default_rng(0)
    x = generator.uniform(-2, 3, 50_000)
    model = mr.BayesianCurve().fit(x, generator.normal(1 - 2 * x + x**2, 0.5))
    assert model.degree_probabilities_[2] > 0.9
    assert (*model.coef_[:3], model.noise_precision_) == approx((1, -2, 1, 4), rel=0.02)


@pytest.mark.parametrize(
    ("settings", "x", "message"),
    [
        ({"degree": 3, "estimate": "ml"}, [0, 1, 2, 2], "at least 4 points"),
        ({"degree": 10}, X, "degree 9 or less"),
        ({"degree": 10**9}, X, "from 0 to 50"),
        ({"degree": 2.5}, X, "whole number"),
        ({"prior_precision": -1}, X, "above 0"),
        ({}, [0, 1], "at least 3 points"),
        ({}, [], "empty"),
        ({}, [0, 1, np.nan], "row 3"),
        ({}, np.ones((10, 2)), "BayesianRegression"),
    ],
)
def test_refusals(settings, x, message):
    with pytest.raises(mr.InputError, match=message):
        mr.BayesianCurve(**settings).fit(x, Y[: len(x)])


@pytest.mark.parametrize("kind", [mr.BayesianCurve, mr.BayesianRegression])
def test_use_before_fit_is_a_minrisk_error(kind):
    with pytest.raises(mr.MinriskError, match="Call fit first"):
        kind().predict([[1.0]])
    assert not hasattr(kind(), "coef_")


def test_a_regression_takes_a_dict_of_columns_by_name():
    model = mr.BayesianRegression("ml").fit({"a": X, "b": X**2}, 1 + X + 3 * X**2)
    assert model.predict({"b": [4], "a": [2]}) == approx([15])
