import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.special import softmax

import minrisk as mr

every_model = pytest.mark.parametrize(
    ("covariance", "estimate"), [(c, e) for c in ("full", "shared") for e in ("ml", "map", "bayes")]
)


def correlated(n_rows=90, n_columns=5, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    mixing = np.eye(n_columns) + 0.4 * rng.normal(size=(3, n_columns, n_columns))
    return np.einsum("nij,nj->ni", mixing[y], rng.normal(size=(n_rows, n_columns))) + 0.5 * y[:, None], y


def with_gaps(X, share):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def textbook(X, y, covariance, estimate):
    """(degrees of freedom, mean, matrix) of each class."""
    (n, d), groups = X.shape, [X[y == k] for k in range(3)]
    sizes, means = np.bincount(y), [group.mean(axis=0) for group in groups]
    scatters = [len(group) * np.cov(group.T, bias=True) for group in groups]
    prior = np.diag((np.diag(sum(scatters)) + 0.01 * X.var(axis=0)) / (n - 3 + 0.01))
    if estimate != "ml":
        gaps = [mean - X.mean(axis=0) for mean in means]
        scatters = [
            s + 0.01 * m / (m + 0.01) * np.outer(g, g) for s, m, g in zip(scatters, sizes, gaps, strict=True)
        ]
        means = [X.mean(axis=0) + m / (m + 0.01) * gap for m, gap in zip(sizes, gaps, strict=True)]
    for size, mean, own in zip(sizes, means, scatters, strict=True):
        rows, scatter, n_means = (n, sum(scatters), 3) if covariance == "shared" else (size, own, 1)
        yield {
            "ml": (np.inf, mean, scatter / rows),
            "map": (np.inf, mean, (prior + scatter) / (rows + 2 * d + 1 + n_means)),
            "bayes": (rows + 1, mean, (prior + scatter) * (1 + 1 / (size + 0.01)) / (rows + 1)),
        }[estimate]


def log_densities(densities, row):
    kept = np.flatnonzero(~np.isnan(row))
    return np.array(
        [
            stats.multivariate_t(mean[kept], matrix[np.ix_(kept, kept)], dof).logpdf(row[kept])
            if len(kept)
            else 0
            for dof, mean, matrix in densities
        ]
    )


@every_model
def test_posteriors_equal_scipy_with_missing_values_integrated_out(covariance, estimate):
    X, y = correlated()
    asked = np.vstack([X[:5], with_gaps(X[:30], 0.4), np.full(5, np.nan)])
    densities = list(textbook(X, y, covariance, estimate))
    expected = softmax([log_densities(densities, row) + np.log(np.bincount(y)) for row in asked], axis=1)
    model = mr.GaussianBayes(covariance, estimate=estimate).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(asked), expected, atol=1e-10)


@every_model
def test_contributions_follow_the_chain_rule_in_the_order_of_names(covariance, estimate):
    X, y = correlated(n_columns=3)
    names, row = ["b", "c", "a"], np.array([[0.3, -1.0, 0.8]])
    model = mr.GaussianBayes(covariance, estimate=estimate).fit(pl.DataFrame(X, names), y)
    densities = list(textbook(X, y, covariance, estimate))
    of_a, of_ab = (
        log_densities(densities, row[0] + hidden) for hidden in ([np.nan, np.nan, 0], [0, np.nan, 0])
    )
    found = model.explain(pl.DataFrame(row, names)).contributions[0]
    np.testing.assert_allclose(softmax(found[[2, 0]], axis=1), softmax([of_a, of_ab - of_a], axis=1))
    asked = pl.DataFrame(with_gaps(X, 0.3), names)
    explanation = model.explain(asked)
    summed = explanation.baseline + explanation.contributions.sum(axis=1)
    np.testing.assert_allclose(softmax(summed, axis=1), model.predict_proba(asked), atol=1e-12)


@pytest.mark.parametrize("estimate", ["ml", "map", "bayes"])
def test_one_numeric_column_and_a_category_are_naive_bayes(estimate):
    X, y = correlated()
    table = pl.DataFrame({"x": X[:, 0], "sign": np.where(X[:, 1] > 0, "up", "down")})
    ours, naive = (kind(estimate=estimate).fit(table, y) for kind in (mr.GaussianBayes, mr.NaiveBayes))
    np.testing.assert_allclose(ours.predict_proba(table), naive.predict_proba(table), atol=1e-12)


@every_model
def test_units_and_constant_columns_do_not_matter(covariance, estimate):
    X, y = correlated()
    X = with_gaps(np.round(X * 64) / 64, 0.05)
    model = mr.GaussianBayes(covariance, estimate=estimate)
    expected = model.fit(X, y).predict_proba(X)
    for changed in (X * 1e-150, X * 1e150, X * [1e-150, 1, 1e150, 0.01, 1e9], X + 1e9):
        np.testing.assert_allclose(model.fit(changed, y).predict_proba(changed), expected, atol=1e-5)
    model.fit(np.insert(X, 2, 0.1, axis=1), y)
    np.testing.assert_allclose(model.predict_proba(np.insert(X, 2, 1e200, axis=1)), expected, atol=1e-12)


@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_by_maximum_likelihood_a_duplicated_column_changes_nothing(covariance):
    X, y = correlated()
    model, doubled = mr.GaussianBayes(covariance, estimate="ml"), np.column_stack([X, 3 * X[:, 1]])
    expected = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.fit(doubled, y).predict_proba(doubled), expected, atol=1e-6)
    doubled[:, 1] = np.nan
    np.testing.assert_allclose(model.predict_proba(doubled), expected, atol=1e-6)


@every_model
def test_degenerate_tables_give_proper_posteriors(covariance, estimate):
    X, y = correlated()
    wide = np.random.default_rng(0).normal(size=(9, 40))
    tables = [
        (wide, [0, 1, 2] * 3),
        (with_gaps(wide, 0.3), [0, 1, 2] * 3),
        (np.column_stack([X, X]), y),
        (with_gaps(X, 0.7), y),
        (np.where((y == 0)[:, None] & (np.arange(5) == 2), np.nan, X), y),
        (X[:3], [0, 1, 2]),
        (X[:1], [0]),
        (np.ones((4, 2)), [0, 0, 0, 1]),
    ]
    for values, labels in tables:
        model = mr.GaussianBayes(covariance, estimate=estimate, columns="numeric").fit(values, labels)
        for asked in (values, with_gaps(values + 1, 0.3), values * 1e17, with_gaps(values * 1e200, 0.1)):
            np.testing.assert_allclose(model.predict_proba(asked).sum(axis=1), 1)
            assert np.isfinite(model.explain(asked).contributions).all()
        assert model.parameters()["estimate"].is_finite().all()


@every_model
def test_a_column_constant_within_each_class_decides(covariance, estimate):
    X, y = correlated()
    X[:, 0] = y
    assert (mr.GaussianBayes(covariance, estimate=estimate).fit(X, y).predict(X) == y).all()


@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_small_examples(covariance):
    model = mr.GaussianBayes(covariance, estimate="ml").fit(np.arange(6.0)[:, None], list("aaabbb"))
    assert model.predict_proba([[2]])[0, 0] == pytest.approx(0.904651, abs=1e-6)
    assert model.predict([[1e6]]) == ["b"]
    assert mr.GaussianBayes(covariance).fit([[0], [1], [2], [10]], list("aaab")).predict([[10.01]]) == ["b"]


@every_model
def test_batches_weights_and_files_equal_one_fit(covariance, estimate, tmp_path):
    X, y = correlated()
    X, y = with_gaps(X, 0.1)[np.argsort(y)], np.sort(y)
    weights = np.arange(len(y)) % 3
    model = mr.GaussianBayes(covariance, estimate=estimate)
    model.partial_fit(X[:9], y[:9], classes=[0, 1, 2], sample_weight=weights[:9])
    np.testing.assert_allclose(model.predict_proba(X), [[1, 0, 0]] * len(X))
    for rows in np.array_split(np.arange(9, len(y)), 5):
        model.partial_fit(X[rows], y[rows], sample_weight=weights[rows])
    model.save(tmp_path / "model")
    whole = mr.GaussianBayes(covariance, estimate=estimate).fit(X.repeat(weights, 0), y.repeat(weights))
    np.testing.assert_allclose(
        mr.load(tmp_path / "model").predict_proba(X), whole.predict_proba(X), atol=1e-9
    )


@every_model
def test_gaps_in_the_training_rows_of_close_columns_cost_little(covariance, estimate):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    X = rng.normal(size=(4000, 1)) + 0.05 * rng.normal(size=(4000, 8))
    X[:, -1] = rng.normal(size=4000) + 2 * y

    def log_loss(training):
        model = mr.GaussianBayes(covariance, estimate=estimate).fit(training, y[:1000])
        return -model.predict_log_proba(X[1000:])[np.arange(3000), y[1000:]].mean()

    assert log_loss(with_gaps(X[:1000], 0.2)) < 1.25 * log_loss(X[:1000])


def test_parameters_are_in_the_columns_own_units():
    X, y = correlated()
    model = mr.GaussianBayes(estimate="ml").fit(X * 100 + 7, y)
    found = model.parameters().filter(column="x1", **{"class": 2})
    own = X[y == 2] * 100 + 7
    np.testing.assert_allclose(found["estimate"], [own[:, 1].mean(), *np.cov(own.T, bias=True)[1, 1:]])
    assert len(model.describe().terms) == 5


def test_limits_are_named():
    with pytest.raises(mr.MinriskError, match="at most 5,792 numeric columns"):
        mr.GaussianBayes().fit(np.random.default_rng(0).random((4, 6000)), [0, 0, 1, 1])
    with pytest.raises(mr.MinriskError, match=r"'x0' has values too large"):
        mr.GaussianBayes().fit([[1e200], [3e200], [0.5], [1]], [0, 0, 1, 1])
