"""What holds for every model, on tables drawn at random."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import softmax

import minrisk as mr

seeds = st.integers(0, 10_000)
few = settings(max_examples=4)


@few
@given(seed=seeds, cuts=st.lists(st.integers(1, 119), min_size=1, max_size=4, unique=True))
def test_any_batching_equals_one_fit(make_unplanned, mixed, seed, cuts):
    X, y = mixed(120, seed, gaps=0)
    order = np.lexsort([X["colour"], y])  # so that classes and categories arrive late
    X, y, batched = X.iloc[order], y[order], make_unplanned()
    for rows in np.split(np.arange(120), sorted(cuts)):
        batched.partial_fit(X.iloc[rows], y[rows])
    assert_allclose(batched.predict_proba(X), make_unplanned().fit(X, y).predict_proba(X), atol=1e-9)


def test_a_column_that_starts_empty_joins_later(mixed):
    X, y = mixed()
    X.loc[:99, ["a", "colour"]] = None
    with pytest.warns(mr.MinriskNote, match="no values"):
        batched = mr.NaiveBayes().partial_fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
    assert_allclose(batched.predict_proba(X), mr.NaiveBayes().fit(X, y).predict_proba(X), atol=1e-9)


@few
@given(seed=seeds)
def test_merged_halves_equal_the_whole(make, mixed, seed):
    X, y = mixed(200, seed)
    whole = make().fit(X, y)
    merged = whole.refit(X[:70], y[:70]).merge(whole.refit(X[70:], y[70:]))
    assert_allclose(merged.predict_proba(X), whole.predict_proba(X), atol=1e-9)


def test_loaded_models_merge_update_and_explain_as_the_saved_ones_did(make, mixed, tmp_path):
    (X, y), (new, labels) = mixed(900), mixed(100, 1)
    first = make().fit(X[:600], y[:600])
    second = first.refit(X[600:], y[600:])
    first.save(tmp_path / "a")
    second.save(tmp_path / "b")
    loaded = mr.load(tmp_path / "a").merge(mr.load(tmp_path / "b")).partial_fit(new, labels)
    kept = first.merge(second).partial_fit(new, labels)
    assert_allclose(loaded.predict_proba(X), kept.predict_proba(X), atol=1e-9)
    assert_allclose(loaded.explain(new).contributions, kept.explain(new).contributions, atol=1e-9)


def test_separate_fits_merge_only_under_one_plan(mixed):
    X, y = mixed()
    halves = [mr.NaiveBayes().fit(X[rows], y[rows]) for rows in (slice(100), slice(100, None))]
    assert_allclose(halves[0].merge(halves[1]).predict_proba(X), mr.NaiveBayes().fit(X, y).predict_proba(X))
    with pytest.raises(mr.MinriskError, match="do not share a plan"):
        halves[0].merge(mr.NaiveBayes(columns={"a": "kernel"}).fit(X, y))


@few
@given(seed=seeds)
def test_a_weight_equals_repetition(make_textbook, mixed, seed):
    X, y = mixed(150, seed)
    weights = np.random.default_rng(seed).integers(0, 4, 150)
    rows = np.repeat(np.arange(150), weights)
    weighted, repeated = make_textbook().fit(X, y, weights), make_textbook().fit(X.iloc[rows], y[rows])
    assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-9)


@few
@given(seed=seeds)
def test_the_order_of_rows_and_columns_does_not_matter(make, mixed, seed):
    X, y = mixed(200, seed)
    order = np.random.default_rng(seed).permutation(200)
    shuffled = make().fit(X.iloc[order, ::-1], y[order])
    assert_allclose(shuffled.predict_proba(X), make().fit(X, y).predict_proba(X), atol=1e-6)


@few
@given(seed=seeds, scale=st.sampled_from([1e-150, 0.01, 1e150]), shift=st.sampled_from([0, 1000]))
def test_units_do_not_matter(make, mixed, seed, scale, shift):
    X, y = mixed(200, seed)
    rescaled = X.assign(a=(X["a"] + shift) * scale)
    assert_allclose(
        make().fit(rescaled, y).predict_proba(rescaled), make().fit(X, y).predict_proba(X), atol=1e-6
    )


@few
@given(seed=seeds)
def test_contributions_add_up_to_posteriors_that_sum_to_one(make, mixed, seed):
    (X, y), (new, _) = mixed(400, seed), mixed(50, seed + 1, gaps=0.3)
    model = make(columns={"size": "ignore"}).fit(X, y)
    posterior, why = (
        model.predict_proba(new.replace("red", "pink")),
        model.explain(new.replace("red", "pink")),
    )
    assert_allclose(posterior.sum(axis=1), 1)
    assert_allclose(softmax(why.baseline + why.contributions.sum(axis=1), axis=1), posterior, atol=1e-9)
    assert not why.contributions[:, list(why.columns).index("size")].any()


def test_a_saved_or_pickled_model_predicts_the_same(make, mixed, tmp_path):
    X, y = mixed()
    model = make(loss=mr.Loss.zero_one(set(y)).with_reject(0.4)).fit(X, y)
    model.save(tmp_path / "m")
    for copy in mr.load(tmp_path / "m"), pickle.loads(pickle.dumps(model)):
        assert type(copy) is type(model) and copy.get_params() == model.get_params()
        assert (copy.predict_proba(X) == model.predict_proba(X)).all()
        assert (copy.decide(X).action == model.decide(X).action).all()


def test_one_row_and_logs_agree_with_the_table(make, mixed):
    X, y = mixed(gaps=0.2)
    model = make().fit(X, y)
    posterior = model.predict_proba(X)
    assert_allclose(
        [list(model.predict_proba_one(row).values()) for row in X[:20].to_dict("records")], posterior[:20]
    )
    assert_allclose(np.exp(model.predict_log_proba(X)), posterior)


def test_a_large_sample_recovers_its_parameters():
    random = np.random.default_rng(0)
    y = random.random(200_000) < 0.3
    X = {
        "x": random.normal(2 * y, 1 + y),
        "n": random.poisson(1 + 3 * y),
        "c": np.where(random.random(len(y)) < 0.2 + 0.5 * y, "u", "v"),
    }
    found = (
        mr.NaiveBayes(columns={"n": "poisson"}, estimate="ml")
        .fit(X, y)
        .parameters()
        .filter(**{"class": True})
    )
    by_name = {(parameter, value): estimate for _, parameter, value, _, estimate in found.rows()}
    truth = {
        ("prior", None): 0.3,
        ("mean", None): 2,
        ("variance", None): 4,
        ("rate", None): 4,
        ("probability", "u"): 0.7,
    }
    assert {key: by_name[key] for key in truth} == pytest.approx(truth, rel=0.02)
