import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

import minrisk as mr


def held_out_log_loss(X, y, n_fitted, model=None):
    model = (model or mr.BayesClassifier()).fit(X[:n_fitted], y[:n_fitted])
    return log_loss(y[n_fitted:], model.predict_proba(X[n_fitted:]))


def test_it_comes_close_to_the_true_posterior():
    random = np.random.default_rng(0)
    X = random.normal(size=(9000, 6))
    truth = expit(X[:, 0] - X[:, 1] ** 2 + 2 * (X[:, 2] > 0.5) * np.sign(X[:, 3]) + 1)
    y = random.random(len(X)) < truth
    assert held_out_log_loss(X, y, 5000) < log_loss(y[5000:], truth[5000:]) + 0.035


def test_it_finds_a_parity_that_no_column_shows():
    X = np.random.default_rng(0).integers(2, size=(1500, 12))
    model = mr.BayesClassifier().fit(X[:1000], X[:1000, 3] ^ X[:1000, 7])
    assert (model.predict(X[1000:]) == X[1000:, 3] ^ X[1000:, 7]).all()
    assert ("x3", "x7") in [term.columns for term in model.describe().terms if term.family == "group"]


def test_it_beats_naive_bayes_by_far_on_digits():
    X, y = load_digits(return_X_y=True)
    assert held_out_log_loss(X, y, 1200) < 0.2 < 1 < held_out_log_loss(X, y, 1200, mr.NaiveBayes())


@pytest.mark.parametrize("column", ["a", "colour"])
def test_duplicating_a_column_barely_moves_the_posteriors(mixed, column):
    X, y = mixed(600)
    padded = X.assign(**{f"copy {n}": X[column] for n in range(5)})
    moved = mr.BayesClassifier().fit(padded, y).predict_proba(padded) - mr.BayesClassifier().fit(
        X, y
    ).predict_proba(X)
    assert np.abs(moved).mean() < 0.02


@pytest.mark.parametrize(("n_columns", "seed"), [*((50, seed) for seed in range(8)), (2000, 0)])
def test_it_finds_nothing_in_noise(n_columns, seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(2200, n_columns)), random.integers(2, size=2200)
    assert held_out_log_loss(X, y, 200) < log_loss(y[200:], np.full(2000, y[:200].mean())) + 0.03


def test_a_seed_gives_one_model_on_any_number_of_threads(mixed):
    X, y = mixed(3000)
    one, many, other = (
        mr.BayesClassifier(**k).fit(X, y).predict_proba(X)
        for k in ({"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1})
    )
    assert (one == many).all() and (one != other).any()


def test_a_rare_class_survives_sampling_and_stays_calibrated():
    random = np.random.default_rng(0)
    y = np.arange(200_000) < 200
    model = mr.BayesClassifier().fit(random.normal(size=(len(y), 3)) + 1.5 * y[:, None], y)
    posterior = model.predict_proba(random.normal(size=(len(y), 3)) + 1.5 * y[:, None])[:, 1]
    assert posterior.mean() == pytest.approx(0.001, rel=0.2) and posterior[y].mean() > 0.08


def test_stated_families_are_weighed(mixed):
    X, y = mixed(600)
    X = X.assign(n=np.random.default_rng(0).poisson(1 + 2 * (y == "top")), flag=X["size"] == "large")
    model = mr.BayesClassifier(
        columns={"n": "poisson", "a": "gaussian", "flag": "bernoulli", "size": "bernoulli"}
    ).fit(X, y)
    assert 0.6 < next(term.weight for term in model.describe().terms if term.family == "poisson") < 1.4


def test_it_says_when_it_has_outgrown_its_plan(mixed):
    X, y = mixed(1000)
    with pytest.warns(mr.MinriskNote, match="outgrown"):
        mr.BayesClassifier().fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])


def test_german_credit(shared_data):
    table = pd.read_csv(shared_data / "tables" / "credit_g.csv.gz")
    loss = mr.Loss.by_action({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})
    result = mr.evaluate(mr.BayesClassifier(), table.drop(columns="class"), table["class"], loss)
    assert result.loss <= 0.57 and abs(result.claimed_loss - result.loss) <= 0.08


@pytest.mark.filterwarnings("ignore:The data has outgrown")
def test_it_keeps_learning_from_batches(shared_data):
    table = pd.read_csv(shared_data / "tables" / "adult.csv.gz").sample(frac=1, random_state=0)
    y, test = table.pop("income").to_numpy(), slice(40_000, None)
    model = mr.BayesClassifier().fit(table[:8000], y[:8000])
    first = log_loss(y[test], model.predict_proba(table[test]))
    for start in range(8000, 40_000, 800):
        model.partial_fit(table[start : start + 800], y[start : start + 800])
    last = log_loss(y[test], model.predict_proba(table[test]))
    assert last < first and last < 1.05 * held_out_log_loss(table, y, 40_000)


@pytest.mark.parametrize(("values", "foreign"), [(["m", "f"], ["new", None]), ([1.5, 7.5], [np.nan])])
def test_a_foreign_value_is_no_evidence(values, foreign):
    noise = np.random.default_rng(0).normal(size=400)
    model = mr.BayesClassifier().fit(pd.DataFrame({"c": values * 200, "z": noise}), ["a", "b"] * 200)
    cases = pd.DataFrame({"c": foreign, "z": 0.0})
    posterior, explanation = model.predict_proba(cases), model.explain(cases)
    assert_allclose(posterior, 0.5, atol=0.1)
    assert_allclose(softmax(explanation.baseline + explanation.contributions.sum(axis=1), axis=1), posterior)


def test_a_lone_row_can_be_the_second_class():
    model = mr.BayesClassifier().fit(np.c_[[0, 1, 2] * 20 + [10.0]], ["a"] * 60 + ["b"])
    assert model.predict([[10.01]]) == "b"


def test_it_says_when_a_second_class_makes_a_plan_possible():
    X, y = np.random.default_rng(0).normal(size=(200, 2)), np.repeat(["a", "b"], 100)
    model = mr.BayesClassifier().partial_fit(X[:100], y[:100], classes=["a", "b"])
    with pytest.warns(mr.MinriskNote, match="outgrown"):
        model.partial_fit(X[100:], y[100:])


def test_its_trees_grow_as_fine_as_the_classes_need():
    random = np.random.default_rng(0)
    X = random.integers(40, size=(14_000, 2))
    y = random.integers(2, size=(40, 40))[X[:, 0], X[:, 1]]
    assert (mr.BayesClassifier().fit(X[:12_000], y[:12_000]).predict(X[12_000:]) == y[12_000:]).mean() > 0.98
