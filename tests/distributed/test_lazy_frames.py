import numpy as np
import polars as pl
import pytest

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")


@pytest.fixture(scope="module")
def long(cases):
    """Several batches' worth of rows, still sorted by class."""
    rows = pl.from_pandas(cases)[np.arange(len(cases)).repeat(25)]
    return rows.with_columns(serial=pl.int_range(pl.len()))


@pytest.mark.parametrize("make", [mr.NaiveBayes, mr.GaussianBayes])
def test_a_streamed_fit_equals_one_in_memory(make, long, tmp_path):
    long.write_parquet(tmp_path / "cases.parquet")
    found = make().fit(pl.scan_parquet(tmp_path / "cases.parquet"), "outcome", "weight")
    expected = make().fit(long, "outcome", "weight")
    assert found.kinds_ == expected.kinds_
    np.testing.assert_allclose(found.predict_proba(long[::99]), expected.predict_proba(long[::99]), atol=1e-9)


def test_binned_terms_equal_one_fit_given_the_plan(long):
    rows, labels = long.drop("outcome", "weight"), long["outcome"]
    found = mr.NaiveBayes(dependence="aode").fit(rows.lazy(), labels)
    np.testing.assert_allclose(
        found.predict_proba(rows[::99]), found.refit(rows, labels).predict_proba(rows[::99])
    )


def test_the_default_costs_the_same_within_two_percent():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(160_000, 3))
    y = X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=len(X)) > 1
    table = pl.DataFrame(X).with_columns(outcome=y)
    training, held_out = table[:140_000].sort("outcome"), table[140_000:]

    def cost(rows):
        return 1 - mr.BayesClassifier().fit(rows, "outcome").score(held_out, held_out["outcome"])

    assert cost(training.lazy()) == pytest.approx(cost(training), rel=0.02)
