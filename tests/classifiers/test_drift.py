"""Drift and the feed check, from a model's own statistics."""

import copy
import warnings
from functools import cache

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import minrisk as mr

MODELS = {
    "default": mr.BayesClassifier,
    "additive": lambda: mr.BayesClassifier(interactions=False, monotone={"rate": True}),
    "naive": mr.NaiveBayes,
    "tan": lambda: mr.NaiveBayes(dependence="tan"),
    "gaussian": mr.GaussianBayes,
}
each_model = pytest.mark.parametrize("name", MODELS)


def rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "rate": rng.beta(2, 5, n_rows),
            "income": np.where(rng.random(n_rows) < 0.2, np.nan, rng.lognormal(8, 0.7, n_rows)),
            "late": rng.poisson(0.3, n_rows),
            "shop": rng.choice(["web", "street", "phone"], n_rows, p=[0.6, 0.3, 0.1]),
            "tail": rng.lognormal(0, 2, n_rows),
            "noise": rng.normal(size=n_rows),
            "town": [f"town {i}" for i in rng.zipf(1.5, n_rows)],
        }
    ).fill_nan(None)
    odds = 5 * frame["rate"] + frame["late"] + (frame["shop"] == "web") - frame["income"].log().fill_null(8)
    return frame, (odds + 5).to_numpy() > rng.logistic(size=n_rows)


@cache
def fitted(name):
    return MODELS[name]().fit(*rows(3000, 0))


def alarms(model, frame):
    return model.drift(frame).filter("alarm")["column"].to_list()


@each_model
def test_ordinary_batches_of_any_size_pass(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", mr.MinriskNote)
        for seed, n_rows in enumerate([1, 2, 3, 5, 10, 30, 100, 1000] * 5 + [30_000], 1):
            frame, _ = rows(n_rows, seed)
            fitted(name).decide(frame)
            assert alarms(fitted(name), frame) == []


@each_model
@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("noise", pl.col("noise") + 0.4),
        ("noise", pl.col("noise") * 2),
        ("income", pl.when(pl.col("noise") > 0).then("income")),
        ("shop", pl.col("shop").replace("phone", "app")),
        ("shop", pl.col("shop").replace("street", "phone")),
    ],
)
def test_only_the_column_that_moved_raises_an_alarm(name, column, change):
    assert alarms(fitted(name), rows(2000, 1)[0].with_columns(change)) == [column]


def test_the_figures():
    old, new = rows(3000, 0)[0], rows(5000, 1)[0].with_columns(pl.col("shop").replace("phone", "app"))
    new = new.with_columns(pl.col("rate") + 0.04)
    found = fitted("default").drift(new).rows_by_key("column", named=True, unique=True)
    edges = np.quantile(old["rate"], np.arange(1, 10) / 10)
    shares = np.bincount(np.searchsorted(edges, new["rate"].clip(edges[0])), minlength=10) / 5000
    assert found["rate"]["shift"] == pytest.approx((shares - 0.1) @ np.log(shares / 0.1), rel=0.1)
    assert found["income"]["missing"] == pytest.approx(new["income"].null_count() / 5000)
    assert found["shop"]["unseen"] == pytest.approx((new["shop"] == "app").mean())


@each_model
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("rate") * 100, "'rate' is on another scale"),
        (pl.col("rate") / 100, "'rate' is on another scale"),
        (pl.col("income") / 1000, "'income' is on another scale"),
        (pl.col("rate") * 12, "'rate' is on another scale"),
        (pl.col("late") * 100, "'late' is on another scale"),
        (pl.lit(None).alias("income"), "'income' is empty in every row"),
        (pl.lit(None).alias("shop"), "'shop' is empty in every row"),
        (pl.col("shop") + "_2", "'shop' has only values that training never saw"),
    ],
)
def test_a_broken_feed_stops_decisions(name, change, message):
    frame = rows(200, 1)[0].with_columns(change)
    with pytest.raises(mr.InputError, match=f"(?s){message}.*check_feed=False"):
        fitted(name).decide(frame)


@pytest.mark.parametrize("name", ["default", "additive", "tan"])
@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
def test_a_shrunken_count_stops_decisions_though_most_of_it_is_zero(name):
    frame = rows(200, 1)[0]
    for factor in 10, 100:
        with pytest.raises(mr.InputError, match="'late' is on another scale"):
            fitted(name).decide(frame.with_columns(pl.col("late") / factor))
    filled = pl.when(pl.col("noise") > 0).then(0.05).otherwise("late").alias("late")
    assert len(fitted(name).decide(frame.with_columns(filled)).action) == 200


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
def test_a_selection_of_the_largest_cases_is_no_fault():
    frame, model = rows(5000, 1)[0], fitted("default")
    for column in "income", "late", "rate", "tail":
        for descending in True, False:
            model.decide(frame.sort(column, descending=descending, nulls_last=True).head(300))
    (past, y), new = rows(3000, 0), rows(5000, 1)[0]
    past, new = (own.select(square=pl.col("noise") ** 2) for own in (past, new))
    model = mr.BayesClassifier().fit(past, y)
    assert len(model.decide(new.top_k(12, by="square")).action) == 12


@pytest.mark.parametrize("name", ["default", "naive"])
def test_the_ways_past_a_broken_feed(name):
    model, frame = (
        copy.deepcopy(fitted(name)),
        rows(200, 1)[0].with_columns(income=None, town=pl.lit("town 1")),
    )
    with pytest.warns(mr.MinriskNote, match=r"'income' is empty.*unknown=\['income'\]") as notes:
        posterior, _ = model.predict_proba(frame), model.predict_proba(frame)
    assert sum("income" in str(each.message) for each in notes) == 1
    with pytest.warns(mr.MinriskNote, match="'income' is empty"):
        assert model.decide(frame, check_feed=False).posterior == pytest.approx(posterior)
    with warnings.catch_warnings(action="error"):
        declared = model.decide(frame, unknown="income")
    assert declared.posterior == pytest.approx(model.predict_proba(frame.drop("income"), unknown="income"))


@pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
def test_a_table_in_parts_is_judged_whole(run, tmp_path):
    model, frame = fitted("naive"), rows(1000, 1)[0].sort("income")
    model.save(path := tmp_path / "m.model")
    parts = dd.from_pandas(frame.to_pandas(), npartitions=10)
    assert len(model.decide(parts).compute()) == 1000
    assert model.drift(parts)["missing"].to_list() == pytest.approx(model.drift(frame)["missing"].to_list())
    with pytest.raises(mr.InputError, match="'income' is empty"):
        model.decide(parts.assign(income=np.nan)).compute()

    gaps, rest, cents = (tmp_path / f"{name}.parquet" for name in "abc")
    frame[:100].write_parquet(gaps), frame[100:].write_parquet(rest)
    frame.with_columns(pl.col("income") * 100).write_parquet(cents)
    assert run("decide", path, gaps, rest).code == 0
    assert "--unknown income" in run("decide", path, gaps).err
    assert [
        run("decide", path, gaps, *flags).code for flags in ([], ["--unknown", "income"], ["--no-feed-check"])
    ] == [1, 0, 0]
    assert run("decide", path, cents, "-o", tmp_path / "out.csv").code == 1
    assert not (tmp_path / "out.csv").exists()
