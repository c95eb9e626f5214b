"""Inputs that break other libraries. B is one column with a = 0, 1, 2 and b = 3, 4, 5, asked at 2."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import minrisk as mr

B, AB = np.arange(6.0)[:, None], np.array(list("aaabbb"))


@pytest.fixture(params=[1, 20], ids=["6 rows", "120 rows"])
def b(request):
    """B, and B repeated often enough for the default classifier to weigh its terms."""
    return B.repeat(request.param, axis=0), AB.repeat(request.param)


def test_b_by_maximum_likelihood():
    model = mr.NaiveBayes(estimate="ml").fit(B, AB)
    assert model.predict_proba([[2]])[0, 0] == pytest.approx(0.904651, abs=1e-6)
    assert model.predict([[1e6]]) == "b"


@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (0.01, 0), (1e150, 0), (1, 1e9)])
def test_units(make, b, scale, shift):
    X, y = b
    changed = make().fit(X * scale + shift, y).predict_proba([[2 * scale + shift]])
    assert_allclose(changed, make().fit(X, y).predict_proba([[2]]), atol=1e-6)


def test_the_scale_of_an_uninformative_column(make, b):
    X, y = b
    other = np.array([1, -2, 1, 1, -2, 1]).repeat(len(X) // 6)[:, None]
    small, large = (make().fit(np.hstack([X, other * s]), y).predict_proba([[2, s]]) for s in (1, 1e9))
    assert_allclose(large, small, atol=1e-6)


def test_a_constant_column_has_no_effect(make, b):
    X, y = b
    padded = make().fit(np.hstack([X, 0 * X + 0.1]), y).predict_proba([[2, 1e6]])
    assert_allclose(padded, make().fit(X, y).predict_proba([[2]]), atol=1e-9)


@pytest.mark.parametrize("model", [mr.NaiveBayes(), mr.GaussianBayes(), mr.BayesClassifier()])
def test_a_class_of_one_row(model):
    assert model.fit([[0], [1], [2], [10]], list("aaab")).predict([[10.01]]) == "b"


def test_a_column_constant_within_each_class_decides(make, b):
    X, y = b
    model = make().fit(np.hstack([X % 3, X // 3]), y)
    assert list(model.predict([[1, 0], [1, 1]])) == ["a", "b"]


@pytest.mark.parametrize("far", [1e6, 1e17, 1e200, -1.7e308])
def test_distant_values(make, b, far):
    posterior = make().fit(*b).predict_proba([[far]])
    assert np.isfinite(posterior).all() and posterior.sum() == pytest.approx(1)


def test_float32_is_computed_as_float64(make):
    random = np.random.default_rng(0)
    y = random.integers(2, size=100_000)
    X = (10_000 + random.normal(size=(len(y), 2)) + y[:, None]).astype(np.float32)
    narrow, wide = (make().fit(table, y).predict_proba(table[:99]) for table in (X, X.astype(float)))
    assert_allclose(narrow, wide, atol=1e-9)


@pytest.mark.parametrize("model", [mr.NaiveBayes(), mr.BayesClassifier()])
def test_a_hundred_thousand_columns(model):
    y = np.arange(80) % 2
    X = np.random.default_rng(0).standard_normal((80, 100_000), np.float32)
    X[:, :3000] += y[:, None]
    assert (model.fit(X[:60], y[:60]).predict(X[60:]) == y[60:]).all()


def test_infinity_names_its_column_and_row(make, mixed):
    X, y = mixed()
    bad = X.assign(b=X["b"].where(X.index != 170, np.inf))
    for call in (lambda: make().fit(bad, y)), (lambda: make().fit(X, y).predict_proba(bad)):
        with pytest.raises(ValueError, match=r"column 'b'.*170"):
            call()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_zero_counts(form):
    model = mr.NaiveBayes(columns="multinomial", estimate="ml").fit(form([[2, 0], [1, 1]]), ["a", "b"])
    assert_allclose(model.predict_proba(form([[1, 0]])), [[2 / 3, 1 / 3]])


def test_a_row_impossible_in_every_class():
    model = mr.NaiveBayes(estimate="ml").fit({"u": ["p", "q"], "v": ["p", "q"]}, ["a", "b"])
    with pytest.raises(mr.MinriskError, match="smoothing"):
        model.predict_proba({"u": ["p"], "v": ["q"]})


def test_missing_and_unseen_values_are_no_evidence(make_textbook, mixed):
    model = make_textbook().fit(*mixed())
    row = {"a": None, "b": np.nan, "colour": "pink", "size": None}
    assert_allclose(list(model.predict_proba_one(row).values()), model.priors_)


@pytest.mark.parametrize("column", ["a", "colour"])
def test_the_default_reads_missingness(mixed, column):
    X, _ = mixed(gaps=0.3)
    model = mr.BayesClassifier().fit(X, X[column].isna())
    assert model.predict_proba(X)[X[column].isna(), 1].min() > 0.9


def test_empty_columns_and_unlabelled_rows_are_left_out_and_said_once(make, mixed):
    X, y = mixed()
    with pytest.warns(mr.MinriskNote) as notes:
        model = make().fit(X.assign(void=np.nan), np.where(np.arange(300) < 10, None, y))
    assert sorted(str(n.message)[:16] for n in notes) == ["Left out 'void':", "Left out 10 rows"]
    assert_allclose(model.predict_proba(X), make().fit(X[10:], y[10:]).predict_proba(X), atol=1e-9)


def test_an_absent_column_is_named(make, mixed):
    X, y = mixed()
    with pytest.raises(mr.MinriskError, match="lacks 'colour'"):
        make().fit(X, y).predict(X.drop(columns="colour"))


@pytest.mark.parametrize(
    ("fitted", "asked"),
    [
        ([0.2, 0.7], [0.7]),
        ([0, 10**9], [10**9]),
        ([0, 1], [1.0]),
        ([0, 1], ["1"]),
        (["no", "yes"], [" YES"]),
        (pd.Categorical(["p", "q"]), pd.Categorical(["q"], categories=["q", "p"])),
    ],
)
def test_categories_match_by_value(make, fitted, asked):
    X = pd.DataFrame({"c": fitted}).iloc[[0, 1] * 30]
    assert (
        make(columns="categorical").fit(X, ["a", "b"] * 30).predict_proba(pd.DataFrame({"c": asked}))[0, 1]
        > 0.9
    )


@pytest.mark.parametrize("ids", [np.arange(60), 1000 + np.arange(60) ** 2, [f"C-{n:04}" for n in range(60)]])
def test_an_id_in_a_table_sorted_by_class_is_left_out(make, mixed, ids):
    X, y = mixed(60)[0], np.repeat(["a", "b"], 30)
    with pytest.warns(mr.MinriskNote, match="'customer'") as notes:
        model = make().fit(X.assign(customer=ids), y)
    assert sum("Left out" in str(each.message) for each in notes) == 1
    assert_allclose(model.predict_proba(X), make().fit(X, y).predict_proba(X))


def test_weight_zero_is_no_row(make, b):
    X, y = b
    model = make().fit(np.vstack([[1e9], X]), ["c", *y], sample_weight=[0] + [1] * len(y))
    assert_allclose(model.predict_proba([[2]]), make().fit(X, y).predict_proba([[2]]))


@pytest.mark.parametrize("bad", [-1, np.nan])
def test_bad_weights_priors_and_counts(make, bad):
    calls = [
        lambda: make().fit(B, AB, sample_weight=[bad, 1, 1, 1, 1, 1]),
        lambda: make(priors=[bad, 2]).fit(B, AB),
        lambda: make().fit(B, AB).with_priors({"a": bad, "b": 2}),
        lambda: mr.NaiveBayes().fit(sparse.csr_array(B + bad), AB),
        lambda: mr.NaiveBayes().fit(sparse.csr_array(B), AB).predict(sparse.csr_array([[bad]])),
        lambda: mr.NaiveBayes(columns="multinomial").fit(B + bad, AB),
        lambda: mr.NaiveBayes(columns="multinomial").fit(B, AB).predict([[bad]]),
        lambda: mr.NaiveBayes(columns="poisson").fit(B, AB).predict([[-1]]),
    ]
    for call in calls:
        with pytest.raises(mr.InputError):
            call()


def test_one_class_and_tiny_classes(make, mixed):
    X, y = mixed()
    assert (make().fit(X, ["only"] * 300).predict_proba(X) == 1).all()
    model = make().fit(X, ["pair", "pair", "single", *y[3:]])
    assert list(model.classes_) == ["low", "mid", "pair", "single", "top"]
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_classes_that_are_announced_or_arrive_late(make, mixed):
    X, y = mixed(900, gaps=0)
    early = y != "mid"
    model = make().partial_fit(X[early], y[early], classes=["low", "mid", "top"])
    assert not model.predict_proba(X)[:, 1].any()
    for grown in model, make().fit(X[early], y[early]):
        posterior = grown.partial_fit(X[~early], y[~early]).predict_proba(X)
        assert posterior[~early, 1].mean() > posterior[early, 1].mean() > 0.05


def test_priors_shift_the_posterior(make, mixed):
    X, y = mixed()
    model, priors = make().fit(X, y), {"low": 0.005, "mid": 0.005, "top": 0.99}
    expected = model.predict_proba(X) * list(priors.values()) / model.priors_
    for shifted in model.with_priors(priors), make(priors=priors).fit(X, y):
        assert_allclose(shifted.predict_proba(X), expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("target", [np.linspace(0, 1, 300), np.arange(300)])
def test_a_continuous_target_is_refused(make, mixed, target):
    with pytest.raises(mr.InputError, match="continuous"):
        make().fit(mixed()[0], target)


@pytest.mark.parametrize("first", [0, np.nan])
@pytest.mark.parametrize("name", ["id", "number"])
def test_an_id_may_have_a_gap_or_a_repeat(name, first):
    X = pd.DataFrame({name: np.r_[first, :199], "z": np.random.default_rng(0).normal(size=200)})
    with pytest.warns(mr.MinriskNote, match="like an ID"):
        assert mr.NaiveBayes().fit(X, np.repeat(["a", "b"], 100)).kinds_[name] == "identifier"


def test_categories_match_between_float32_and_float64():
    X = np.array([[0.2], [0.7]] * 10)
    for fitted, asked in (X, X.astype(np.float32)), (X.astype(np.float32), X):
        model = mr.NaiveBayes(columns="categorical").fit(fitted, ["a", "b"] * 10)
        assert_allclose(model.predict_proba(asked[:2])[:, 0], [11 / 12, 1 / 12])


def test_a_sparse_cell_may_have_several_entries():
    X = sparse.csr_array(([1, 1, 1, 1, 1], [0, 0, 1, 0, 1], [0, 2, 3, 4, 5]), shape=(4, 2))
    model = mr.NaiveBayes(columns="bernoulli").fit(X, list("abab"))
    assert_allclose(model.predict_proba(X)[:, 0], [0.9, 0.1, 0.9, 0.1])
    assert X.nnz == 5


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_a_column_that_fills_late_joins_the_covariance(covariance):
    random, y = np.random.default_rng(0), np.arange(90) % 2
    X = random.normal(size=(90, 3)) @ random.normal(size=(3, 3)) + y[:, None]
    X[:10, 1] = np.nan
    batched = mr.GaussianBayes(covariance).fit(X[:10], y[:10]).partial_fit(X[10:], y[10:])
    assert_allclose(batched.predict_proba(X), mr.GaussianBayes(covariance).fit(X, y).predict_proba(X))
