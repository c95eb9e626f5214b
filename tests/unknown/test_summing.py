"""Unknown values are summed out."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import minrisk as mr


def test_a_gap_gives_the_posterior_of_the_known_columns(model, clinic, chance_without_marker):
    X = clinic(500, 1)[0]
    ill = model.predict_proba(X.drop(columns="marker"), unknown=["marker"])[:, 0]
    assert np.abs(ill - chance_without_marker(X)).mean() < 0.03
    gappy = X.assign(marker=X.marker.where(X.index % 2 == 0))
    assert_allclose(model.predict_proba(gappy)[1::2, 0], ill[1::2])
    assert_allclose(model.predict_proba(gappy)[::2], model.predict_proba(X)[::2])


def test_a_pending_result_is_not_good_news(clinic, chance_without_marker):
    X, y = clinic(4000, 2)
    model = mr.BayesClassifier().fit(X.assign(marker=X.marker.mask((y == "well") & (X.index % 2 == 0))), y)
    new = clinic(300, 3)[0].assign(marker=np.nan)
    with pytest.warns(mr.MinriskNote, match="marker"):
        skipped = model.predict_proba(new)
    assert skipped[:, 0].mean() < 0.03
    assert_allclose(model.predict_proba(new[:1]), skipped[:1])
    assert np.abs(model.predict_proba(new, unknown="marker")[:, 0] - chance_without_marker(new)).mean() < 0.04


def test_a_row_gets_one_answer_by_every_route(model, clinic, tmp_path):
    X = clinic(40, 4)[0]
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.4)
    together = model.predict_proba(X)
    records = X.astype(object).where(X.notna(), None).to_dict("records")
    assert_allclose([list(model.predict_proba_one(row).values()) for row in records], together, atol=1e-9)
    assert_allclose(model.predict_proba(pl.DataFrame(records))[::-1], model.predict_proba(X[::-1]), atol=1e-9)
    assert_allclose(model.predict_proba(dd.from_pandas(X, npartitions=3)).compute(), together, atol=1e-9)
    model.save(tmp_path / "m")
    assert_allclose(mr.load(tmp_path / "m").predict_proba(X), together)


def test_explanations_add_up_and_credit_nothing_to_an_unknown_column(model, clinic):
    X, unknown = clinic(30, 5)[0][["scan", "copy"]], ["marker", "cough"]
    why = model.explain(X, unknown=unknown)
    assert not why.contributions[:, [why.columns.index(name) for name in unknown]].any()
    assert_allclose(
        softmax(why.baseline + why.contributions.sum(axis=1), axis=1), model.predict_proba(X, unknown)
    )


def test_knowing_nothing_gives_the_priors(model):
    assert_allclose(
        list(model.predict_proba_one({}, ["marker", "scan", "copy", "cough"]).values()), model.priors_
    )


def test_a_textbook_model_gives_the_fit_without_the_column(clinic):
    X, y = clinic(300, 6)
    known = X.drop(columns="marker")
    summed = mr.NaiveBayes().fit(X, y).predict_proba(known, unknown="marker")
    assert_allclose(summed, mr.NaiveBayes().fit(known, y).predict_proba(known), atol=1e-9)


@pytest.mark.parametrize("half_life", [None, 2000])
def test_updates_reach_the_completions(clinic, half_life):
    """At first the marker says nothing of the scan. Later rows tie the two."""
    X, y = clinic(9000, 7)
    X = X[["marker", "scan"]].assign(marker=X.marker.where(X.index < 600, 2 * X["copy"]))
    model = mr.BayesClassifier(half_life=half_life).fit(X[:600], y[:600])
    before = model.value_of_information(X[["scan"]][-300:], ["marker"]).mean()
    model.partial_fit(X[600:], y[600:])
    assert model.value_of_information(X[["scan"]][-300:], ["marker"]).mean() < before / 2


def test_times_and_large_categories_can_be_unknown():
    random, n = np.random.default_rng(8), 6000
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(24 * 300, size=n), "h")
    X = pd.DataFrame(
        {"at": at, "shop": random.integers(400, size=n).astype(str), "size": random.normal(size=n)}
    )
    y = random.logistic(size=n) < X["size"] + 2 * (at.hour > 17) + X.shop.astype(int) % 2 - 1
    model = mr.BayesClassifier(columns={"shop": "categorical"}).fit(X, y)
    refit = mr.BayesClassifier().fit(X[["size"]], y).predict_proba(X[["size"]])
    assert np.abs(model.predict_proba(X[["size"]], unknown=["at", "shop"]) - refit).mean() < 0.06


def test_a_monotone_column_stays_so_beside_gaps(clinic):
    X, y = clinic(1500, 9)
    model, rows = mr.BayesClassifier(monotone={"scan": "ill"}).fit(X, y), X[["cough"]][:20]
    ill = [model.predict_proba(rows.assign(scan=v), ["marker", "copy"])[:, 0] for v in np.linspace(-3, 4, 15)]
    assert np.diff(ill, axis=0).min() > -1e-12


def test_a_model_of_format_1_refuses_with_a_remedy(request):
    model = mr.load(request.config.rootpath / "tests/model_files/format1/default_table.mr")
    with pytest.raises(mr.InputError, match="Fit it again"):
        model.predict_proba_one({}, unknown=model.classifier_.schema.of_kind("numeric")[0])


def test_a_misspelt_column_is_refused(model, clinic):
    with pytest.raises(mr.InputError, match=r"no column 'merker'.*marker, scan"):
        model.predict_proba(clinic(3, 0)[0], unknown=["merker"])
