"""Rows and columns are matched, or refused."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import minrisk as mr

TABLE = pd.DataFrame({"u": np.arange(6.0), "v": [3.0, 1, 4, 1, 5, 9], "y": list("aaabbb"), "w": range(1, 7)})
X, Y = TABLE[["u", "v"]], TABLE["y"]
EXPECTED = mr.NaiveBayes().fit(X.to_numpy(), Y.to_numpy()).predict_proba(X.to_numpy())


@pytest.mark.parametrize(("fitted", "asked"), [([1, 0], [0, 1]), ([0, 1], [1, 0])])
def test_numbered_columns_match_by_name(fitted, asked):
    numbered = pd.DataFrame(X.to_numpy())
    assert_allclose(mr.NaiveBayes().fit(numbered[fitted], Y).predict_proba(numbered[asked]), EXPECTED)


@pytest.mark.parametrize("form", [lambda X: X, lambda X: dd.from_pandas(X, 2)])
def test_a_series_in_another_order_is_refused_and_the_remedies_work(form):
    shuffled = TABLE.iloc[[3, 0, 4, 1, 5, 2]]
    for parts in (shuffled["y"],), (Y, shuffled["w"]):
        with pytest.raises(mr.InputError, match=r"another order.*loc\[X.index\].*to_numpy"):
            mr.NaiveBayes().fit(form(X), *parts)
    for y in shuffled["y"].loc[X.index], Y.to_numpy(), Y.set_axis(range(10, 16)):
        assert_allclose(mr.NaiveBayes().fit(form(X), y).predict_proba(X), EXPECTED)


def test_regression_and_evaluation_refuse_another_order():
    for call in (
        lambda: mr.BayesianRegression().fit(X, TABLE["w"][::-1]),
        lambda: mr.BayesianCurve().fit(X["u"], TABLE["w"][::-1]),
        lambda: mr.evaluate(mr.NaiveBayes(), X, Y, groups=TABLE["w"][::-1]),
    ):
        with pytest.raises(mr.InputError, match="another order"):
            call()


@pytest.mark.parametrize(
    "step", [lambda q: q.group_by("u").first(), lambda q: q.unique(), lambda q: q.join(q.select("u"), on="u")]
)
def test_a_query_without_a_fixed_order_needs_its_labels_by_name(step):
    query = step(pl.from_pandas(TABLE.drop(columns="w")).lazy())
    for y in query.select("y"), query.collect()["y"]:
        with pytest.raises(mr.InputError, match="no fixed order"):
            mr.NaiveBayes().fit(query.drop("y"), y)
    for table in query, query.collect():
        assert_allclose(mr.NaiveBayes().fit(table, "y").predict_proba(X), EXPECTED)


def test_a_query_with_a_fixed_order_takes_its_labels_apart():
    query = pl.from_pandas(TABLE).lazy().group_by("u", maintain_order=True).first()
    assert_allclose(mr.NaiveBayes().fit(query.select("u", "v"), query.select("y")).predict_proba(X), EXPECTED)


def test_a_stored_index_is_no_feature():
    sampled = TABLE.drop(columns="w").iloc[[0, 2, 1, 5, 3, 4]]
    sampled.to_parquet("rows.parquet")
    for table in (
        pa.Table.from_pandas(sampled),
        pl.read_parquet("rows.parquet"),
        pl.scan_parquet("rows.parquet"),
    ):
        assert list(mr.NaiveBayes().fit(table, "y").kinds_) == ["u", "v"]


@pytest.mark.parametrize(
    "form", [lambda t: t.to_dict("list"), lambda t: t.to_dict("records"), pa.RecordBatch.from_pandas]
)
def test_any_table_may_hold_its_labels(form):
    table = form(TABLE.drop(columns="w"))
    model = mr.NaiveBayes().fit(table, "y")
    assert_allclose(model.predict_proba(table), EXPECTED)
    assert_allclose(list(model.predict_proba_one(TABLE.iloc[2]).values()), EXPECTED[2])
