import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy import stats

import minrisk as mr

SKEWED = np.random.default_rng(0).exponential(size=41)


def test_bias_of_the_ml_variance():
    found = mr.bootstrap([1, 2, 3, 4], "variance", n_resamples=400_000)
    assert (found.estimate, found.bias) == approx((1.25, -0.3125), abs=3e-3)


@pytest.mark.parametrize("method", ["bca", "percentile", "basic"])
def test_intervals_agree_with_scipy(method):
    theirs = stats.bootstrap((SKEWED,), np.mean, n_resamples=100_000, method=method, rng=0)
    ours = mr.bootstrap(SKEWED, "mean", 100_000, method)
    assert ours.interval == approx(tuple(theirs.confidence_interval), abs=0.01)
    assert ours.standard_error == approx(SKEWED.std() / 41**0.5, rel=0.01)
    assert ours.method == method


@pytest.mark.parametrize("size", [40, 41])
@pytest.mark.parametrize(
    ("name", "q", "function"),
    [
        ("mean", None, np.mean),
        ("variance", None, np.var),
        ("sd", None, np.std),
        ("median", None, np.median),
        ("quantile", 0.8, partial(np.quantile, q=0.8)),
    ],
)
def test_compiled_statistics_equal_plain_ones(size, name, q, function):
    compiled, plain = mr.bootstrap(SKEWED[:size], name, 300, q=q), mr.bootstrap(SKEWED[:size], function, 300)
    assert compiled.replicates == approx(plain.replicates)
    assert compiled.interval == approx(plain.interval)


def test_the_seed_alone_fixes_the_answer():
    values = np.random.default_rng(0).normal(size=3000)
    one, many = (mr.bootstrap(values, n_jobs=n_jobs).replicates for n_jobs in (1, 3))
    assert np.array_equal(one, many)
    assert not np.array_equal(one, mr.bootstrap(values, random_state=1).replicates)


@pytest.mark.parametrize(("data", "name"), [([0.1] * 9, "mean"), ([1, 2, 2, 2, 2, 2, 3], "median")])
def test_bca_falls_back_where_it_is_undefined(data, name):
    found = mr.bootstrap(data, name)
    assert found.method == "percentile" and "percentile" in str(found)
    assert found.interval == (data[3], data[3])


def test_rows_stay_paired():
    columns = {"a": SKEWED, "b": 2 * SKEWED}
    for table in pd.DataFrame(columns), pl.DataFrame(columns):
        assert mr.bootstrap(table, lambda rows: rows["b"].sum() / rows["a"].sum(), 20).interval == (2, 2)
    assert mr.bootstrap((SKEWED, 2 * SKEWED), lambda a, b: b.sum() / a.sum(), 20).interval == (2, 2)
    medians = mr.bootstrap(pd.DataFrame(columns), "median", 20).replicates
    assert medians[:, 1] == approx(2 * medians[:, 0])


def test_memory_is_linear_in_the_rows():
    values = np.random.default_rng(0).normal(size=1_000_000)
    mr.bootstrap(SKEWED)
    tracemalloc.start()
    found = mr.bootstrap(values, n_resamples=100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * values.nbytes
    assert found.standard_error == approx(0.001, rel=0.25)


@pytest.mark.parametrize(("scale", "shift"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_units(scale, shift):
    low, high = mr.bootstrap(SKEWED * scale + shift, "sd", 500).interval
    assert (low / scale, high / scale) == approx(mr.bootstrap(SKEWED, "sd", 500).interval, rel=1e-5)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "empty"),
        ([1], {}, "at least 2"),
        ([1, np.inf], {}, "row 2"),
        ([1, 2], {"level": 95}, "0.95"),
        ([1, 2], {"statistic": "mode"}, "'median'"),
        ([1, 2], {"statistic": "quantile"}, "q="),
        ([1, np.nan], {"statistic": np.mean, "n_resamples": 9}, "missing"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(mr.InputError, match=message):
        mr.bootstrap(data, **options)


def test_columns_pair_alike_in_every_container():
    columns = {"a": SKEWED.tolist(), "b": (SKEWED**2).tolist()}
    run = partial(mr.bootstrap, n_resamples=99)
    expected = run((SKEWED, SKEWED**2), np.dot).interval
    assert run(tuple(columns.values()), np.dot).interval == approx(expected)
    for table in columns, pa.table(columns):
        assert run(table, lambda rows: np.dot(rows["a"], rows["b"])).interval == approx(expected)
    assert run(tuple(columns.values())).estimate == approx([SKEWED.mean(), (SKEWED**2).mean()])
    assert run((SKEWED,)).interval == run(SKEWED).interval
