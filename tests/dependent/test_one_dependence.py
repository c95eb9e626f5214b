from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import softmax
from sklearn.metrics import mutual_info_score

import minrisk as mr

SIZES = (2, 3, 2, 4, 3)
both = pytest.mark.parametrize("dependence", ["tan", "aode"])


def chained(n_rows=400):
    """Codes in which each column mostly copies an earlier one."""
    rng = np.random.default_rng(0)
    y, X = rng.integers(3, size=n_rows), rng.integers(SIZES, size=(n_rows, 5))
    for child, parent in ((3, 0), (1, 3), (4, 3), (2, 1)):
        X[:, child] = np.where(rng.random(n_rows) < 0.6, (X[:, parent] + y) % SIZES[child], X[:, child])
    return X, y


def worded(X):
    """Code -1 is missing."""
    return pl.DataFrame(
        {name: [f"v{v}" if v >= 0 else None for v in X[:, j]] for j, name in enumerate("abcde")}
    )


def parents_of(dependence, X, y):
    if dependence == "aode":
        return [[-1 if j == parent else parent for j in range(5)] for parent in range(5)]
    costs = np.zeros((5, 5))
    for i, j in combinations(range(5), 2):
        costs[i, j] = -sum((y == k).mean() * mutual_info_score(X[y == k, i], X[y == k, j]) for k in range(3))
    return [breadth_first_order(minimum_spanning_tree(costs), 0, directed=False)[1]]


def enumerated(dependence, X, y, extra):
    """P(class, row) of every possible row."""

    def chance(row, k, child, parent):
        given = (y == k) & (X[:, child] >= 0) & (X[:, parent] == row[parent] if parent >= 0 else True)
        return ((X[given, child] == row[child]).sum() + extra) / (given.sum() + extra * SIZES[child])

    joint, trees = np.zeros((*SIZES, 3)), parents_of(dependence, X, y)
    for *row, k in product(*map(range, joint.shape)):
        members = [np.prod([chance(row, k, *edge) for edge in enumerate(parents)]) for parents in trees]
        joint[(*row, k)] = (y == k).mean() * np.mean(members)
    return joint


def marginal(joint, row):
    return joint[tuple(slice(None) if v < 0 else v for v in row)].reshape(-1, 3).sum(axis=0)


@both
@pytest.mark.parametrize(("estimate", "alpha", "extra"), [("bayes", 0.5, 0.5), ("map", 3, 2), ("ml", 1, 0)])
def test_every_pattern_of_missing_values_equals_enumeration(dependence, estimate, alpha, extra):
    X, y = chained()
    joint = enumerated(dependence, X, y, extra)
    asked = np.array(list(product(*(range(-1, size) for size in SIZES))))
    expected = np.array([marginal(joint, row) for row in asked])
    model = mr.NaiveBayes(dependence=dependence, estimate=estimate, alpha=alpha).fit(worded(X), y)
    np.testing.assert_allclose(model.predict_proba(worded(asked)), expected / expected.sum(axis=1)[:, None])
    explanation = model.explain(worded(asked))
    for j in range(5):
        first = np.array([marginal(joint, np.where(np.arange(5) <= j, row, -1)) for row in asked])
        summed = explanation.baseline + explanation.contributions[:, : j + 1].sum(axis=1)
        np.testing.assert_allclose(softmax(summed, axis=1), first / first.sum(axis=1)[:, None])


def test_training_rows_count_for_the_pairs_that_they_have():
    X, y = chained()
    X[np.random.default_rng(1).random(X.shape) < 0.2] = -1
    joint = enumerated("aode", X, y, 1)
    expected = np.array([marginal(joint, row) for row in X])
    found = mr.NaiveBayes(dependence="aode").fit(worded(X), y).predict_proba(worded(X))
    np.testing.assert_allclose(found, expected / expected.sum(axis=1)[:, None])


@both
def test_an_unseen_value_is_missing(dependence):
    X, y = chained()
    model = mr.NaiveBayes(dependence=dependence).fit(worded(X), y)
    row = worded(X).row(0, named=True)
    assert model.predict_proba_one(row | {"d": "new"}) == model.predict_proba_one(row | {"d": None})
    assert model.predict_proba_one(row | {"d": "new"}) != model.predict_proba_one(row)


@both
def test_late_categories_and_classes_equal_one_fit(dependence, tmp_path):
    X, y = chained()
    order = np.lexsort([X[:, 3], y])
    table, y, weights = worded(X[order]), y[order], 1 + np.arange(400) % 3
    model = mr.NaiveBayes(dependence=dependence)
    for rows in np.split(np.arange(400), [1, 10, 150]):
        model.partial_fit(table[rows], y[rows], sample_weight=weights[rows])
    model.save(tmp_path / "model")
    repeated = np.arange(400).repeat(weights)[::-1].copy()
    whole = mr.NaiveBayes(dependence=dependence).fit(table[repeated].select(*"ecadb"), y[repeated])
    np.testing.assert_allclose(mr.load(tmp_path / "model").predict_proba(table), whole.predict_proba(table))


def test_ties_in_the_tree_go_by_name():
    X, y = chained()
    table = pl.DataFrame(dict.fromkeys("dbca", worded(X)["d"]))
    terms = mr.NaiveBayes(dependence="tan").fit(table, y).classifier_.terms
    assert [part.columns for part, _ in terms[0].information()] == [
        ("a",),
        ("b", "a"),
        ("c", "a"),
        ("d", "a"),
    ]


@both
def test_binned_numbers_learn_an_interaction_in_any_units(dependence):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    y = X[:, 0] * X[:, 2] > 0
    model = mr.NaiveBayes(dependence=dependence)
    expected = model.fit(X, y).predict_proba(X)
    assert model.score(X, y) > 0.93
    assert np.isfinite(model.predict_proba(X * 1e200)).all()
    for changed in (X * 1e-150, X * 1e150, X + 1e9):
        np.testing.assert_allclose(model.fit(changed, y).predict_proba(changed), expected)
    model.fit(np.insert(X, 0, 5, axis=1), y)
    np.testing.assert_allclose(model.predict_proba(np.insert(X, 0, 1e9, axis=1)), expected)


@both
def test_degenerate_tables(dependence):
    model = mr.NaiveBayes(dependence=dependence)
    assert model.fit([[0], [1], [2], [10]], list("aaab")).predict([[10.01]]) == ["b"]
    np.testing.assert_allclose(
        model.fit(np.ones((4, 2)), list("aaab")).predict_proba([[1, 2]]), [[0.75, 0.25]]
    )
    assert not model.explain([[1, 2]]).contributions.any()
    assert model.fit([[0.5, 1], [1, 2]], ["a", "a"]).predict_proba([[0, 0]]) == 1
    waiting = mr.NaiveBayes(dependence=dependence, estimate="ml").partial_fit(
        [[0, 1], [1, 0]], [0, 1], [0, 1, 2]
    )
    np.testing.assert_allclose(waiting.predict_proba([[0, 1], [np.nan, 0]]), [[1, 0, 0], [0, 1, 0]])


@both
def test_zero_counts_are_never_nan(dependence):
    table = pl.DataFrame({"a": list("xxyy"), "b": list("ppqq"), "c": list("uvuv")})
    model = mr.NaiveBayes(dependence=dependence, estimate="ml").fit(table, [0, 0, 1, 1])
    explanation = model.explain(table)
    summed = explanation.baseline + explanation.contributions.sum(axis=1)
    assert (
        softmax(summed, axis=1).tolist() == model.predict_proba(table).tolist() == [[1, 0]] * 2 + [[0, 1]] * 2
    )
    with pytest.raises(mr.MinriskError, match="smoothing"):
        model.predict_proba_one({"a": "x", "b": "q", "c": None})


@both
def test_columns_beyond_the_limits_stay_naive(dependence):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(2000, 150))
    y = X[:, -1]
    table = pl.DataFrame(X).with_columns(shop=rng.integers(400, size=2000))
    with pytest.warns(mr.MinriskNote, match=r"independent given the class.*at most 100 columns"):
        model = mr.NaiveBayes(dependence=dependence, columns="categorical").fit(table, y)
    paired, naive = model.classifier_.terms
    assert len(paired.columns) == 100 and "column_149" in paired.columns and "shop" in naive.columns
    assert model.score(table[:200], y[:200]) == 1


@both
def test_a_column_that_outgrows_the_pairs_is_refused_and_the_model_kept(dependence):
    table = pl.DataFrame({"shop": ["a", "b"] * 2, "till": list("ppqq")})
    model = mr.NaiveBayes(dependence=dependence).fit(table, [0, 1, 0, 1])
    with pytest.raises(mr.MinriskError, match="7,000 categories"):
        model.partial_fit(pl.DataFrame({"shop": [f"s{i}" for i in range(7000)], "till": "p"}), [0, 1] * 3500)
    assert model.predict(table).tolist() == [0, 1, 0, 1]


@both
def test_parameters_name_the_parent(dependence):
    table = pl.DataFrame({"colour": ["red"] * 8 + ["blue"] * 4, "size": [1, 1, 1, 2] * 3})
    model = mr.NaiveBayes(dependence=dependence).fit(table, [0] * 10 + [1] * 2)
    found = model.parameters().filter(parameter="probability given colour = red", **{"class": 0})
    assert found.select("value", "estimate").rows() == [("(-inf, 1.5001]", 0.7), ("(1.5001, inf]", 0.3)]
    assert "colour" in str(model.describe())
