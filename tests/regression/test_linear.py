import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks
from sklearn.utils.validation import check_array

import minrisk as mr

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(20, 3))
Y = 5 + X @ [1, -2, 0.5] + RANDOM.normal(size=20)


class CurveOfFirstColumn(mr.BayesianCurve):
    """scikit-learn's checks bring several columns, and skip an estimator that takes only one."""

    def _table(self, X):
        return super()._table(check_array(X)[:, 0])

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = False, True
        tags.regressor_tags.poor_score = True
        return tags


def expected_failures(estimator):
    if isinstance(estimator, mr.BayesianRegression):
        return {}
    counting = (
        "check_n_features_in",
        "check_n_features_in_after_fitting",
        "check_estimators_partial_fit_n_features",
    )
    return dict.fromkeys(counting, "a curve has one feature, however many columns the check brings")


@parametrize_with_checks(
    [mr.BayesianRegression(), CurveOfFirstColumn()], expected_failed_checks=expected_failures
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_map_is_ridge_regression(fit_intercept):
    ours = mr.BayesianRegression("map", 6, 2, fit_intercept).fit(X, Y)
    theirs = Ridge(3, fit_intercept=fit_intercept).fit(X, Y)
    assert (*ours.coef_, ours.intercept_) == approx((*theirs.coef_, theirs.intercept_))


@pytest.mark.parametrize(("alpha", "beta"), [(2, 0.5), (2, None), (None, 0.5), (None, None)])
def test_predictive_and_evidence_equal_direct_integration(alpha, beta):
    x, y, new = X / np.sqrt((X**2).mean(axis=0)), Y - 5, np.array([1.0, 2, -1])
    step, logs = 0.1, np.arange(-8, 8, 0.1)
    b, a = (axis.ravel() for axis in np.meshgrid(beta or np.exp(logs), alpha or np.exp(logs)))
    spectrum, vectors = np.linalg.eigh(x @ x.T)
    variances = 1 / b[:, None] + spectrum / a[:, None]
    mass = stats.norm.pdf(y @ vectors, 0, variances**0.5).prod(axis=1) * (1 if beta else step)
    if alpha is None:
        mass *= stats.halfcauchy.pdf((b / a) ** 0.5, scale=5) * (b / a) ** 0.5 / 2 * step
    cross = (x @ new) @ vectors / a[:, None]
    means = (cross / variances) @ (y @ vectors)
    spreads = 1 / b + new @ new / a - (cross**2 / variances).sum(axis=1)
    mean = np.average(means, weights=mass)
    sd = np.average(spreads + (means - mean) ** 2, weights=mass) ** 0.5

    model = mr.BayesianRegression("bayes", alpha, beta, fit_intercept=False).fit(x, y)
    assert np.ravel(model.predict([new], return_std=True)) == approx([mean, sd], rel=1e-4)
    assert model.log_evidence_ == approx(np.log(mass.sum()), abs=1e-3)


@pytest.mark.parametrize("estimate", ["ml", "map", "bayes"])
def test_units(estimate):
    scales, plain = np.array([1e-150, 1e6, 1e150]), mr.BayesianRegression(estimate).fit(X, Y)
    scaled = mr.BayesianRegression(estimate).fit(X * scales, Y * 1e-6)
    assert np.array(scaled.predict_interval(X * scales)) * 1e6 == approx(np.array(plain.predict_interval(X)))


def test_a_constant_column_has_no_effect():
    model = mr.BayesianRegression().fit(np.column_stack([X, np.full(20, 0.1)]), Y)
    plain = mr.BayesianRegression().fit(X, Y).predict(X, True)
    assert np.array(model.predict(np.column_stack([X, np.full(20, 1e9)]), True)) == approx(np.array(plain))


def test_duplicated_columns_and_more_columns_than_rows():
    with pytest.warns(mr.MinriskNote, match="follow from others"):
        doubled = mr.BayesianRegression("ml").fit(np.hstack([X, X]), Y)
    assert 2 * doubled.coef_[:3] == approx(mr.BayesianRegression("ml").fit(X, Y).coef_)
    wide = np.random.default_rng(1).normal(size=(25, 60))
    low, high = mr.BayesianRegression().fit(wide[:20], Y).predict_interval(wide[20:])
    assert ((low < Y.mean()) & (Y.mean() < high) & (high - low < 10 * Y.std())).all()
    with pytest.raises(mr.InputError, match="61 coefficients"):
        mr.BayesianRegression("ml").fit(wide[:20], Y)


@pytest.mark.parametrize(("nearness", "noise"), [(1, 1), (1, 1e-8), (1e-6, 1e-8)])
def test_many_rows_keep_their_digits(nearness, noise):
    generator = np.random.default_rng(0)
    x = 100 + generator.normal(size=(9000, 1)) + nearness * generator.normal(size=(9000, 4))
    y = generator.normal(x @ [1, 2, 3, 4], noise)
    coefficients, (squares,), *_ = np.linalg.lstsq(x - x.mean(axis=0), y - y.mean())
    whole, stepwise = mr.BayesianRegression("ml").fit(x, y), mr.BayesianRegression("ml")
    for rows in np.split(np.arange(9000), [1, 3, 5000]):
        stepwise.partial_fit(x[rows], y[rows])
    for model in whole, stepwise:
        assert model.coef_ == approx(coefficients, rel=1e-7)
        assert model.noise_precision_ == approx(9000 / squares, rel=1e-4)


def test_float32_far_from_zero():
    x = np.random.default_rng(0).normal(10_000, 1, (100_000, 2)).astype(np.float32)
    y = x[:, 0] - x[:, 1] / 3
    single, double = (mr.BayesianRegression().fit(x.astype(kind), y).predict(x[:9]) for kind in ("f4", "f8"))
    assert single == approx(double, rel=1e-12)


def test_tables_are_matched_by_name():
    table = pd.DataFrame(X, columns=["a", "b", "c"])
    model = mr.BayesianRegression().fit(table, Y)
    assert model.predict(table[["c", "a", "b"]].assign(id="x")) == approx(model.predict(X))
    with pytest.raises(mr.InputError, match="lacks 'b'"):
        model.predict(table[["a", "c"]])


@pytest.mark.parametrize("n_rows", [20, 5000])
@pytest.mark.parametrize("cell", [np.nan, np.inf])
def test_a_bad_batch_is_named_and_loses_nothing(n_rows, cell):
    model = mr.BayesianRegression().fit(pd.DataFrame(X, columns=["a", "b", "c"]), Y)
    before, batch = model.coef_, np.resize(X, (n_rows, 3))
    batch[6, 1] = cell
    with pytest.raises(mr.InputError, match=r"'b'.* row 7"):
        model.partial_fit(batch, np.resize(Y, n_rows))
    with pytest.raises(mr.InputError, match="negative"):
        model.partial_fit(X, Y, -np.ones(20))
    assert np.array_equal(model.coef_, before)
