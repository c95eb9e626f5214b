"""Every table model gives the same posteriors, action and risk in each database as in Python."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import minrisk as mr
from minrisk.models.plans.default import plan
from minrisk.models.plans.default.densities import SHAPES
from minrisk.models.weighing import learning as weighing

ESTIMATES = ["ml", "map", "bayes"]
NUMBERS = ["height", "weight", "visits", "calls"]
FAMILIES = {
    "gaussian": NUMBERS,
    "kernel": NUMBERS,
    "categorical": ["colour", "member", "visits"],
    "bernoulli": ["member", "visits"],
    "poisson": ["visits", "calls"],
    "multinomial": ["visits", "calls"],
}


@pytest.fixture(scope="module")
def new(cases):
    """Ordinary rows, then an empty one, unseen values and values far outside the training range."""
    odd = [
        (None, None, None, None, None, None),
        (float("nan"), 60.0, 2, 2, True, "mauve"),
        (1e4, -1e4, 500, 0, False, ""),
        (1e300, 60.0, 10**6, 10**6, None, "red"),
        (-1e300, 1e-300, 0, 0, True, "blue"),
    ]
    X = cases.drop("truth")
    return pl.concat([X[:40], pl.DataFrame(odd, X.schema, orient="row")])


@pytest.mark.parametrize("estimate", ESTIMATES)
@pytest.mark.parametrize("family", FAMILIES)
def test_naive_bayes(database, cases, new, family, estimate):
    model = mr.NaiveBayes(columns=family, estimate=estimate, alpha=2)
    if family == "multinomial":
        cases, new = cases.fill_null(0), new.fill_null(0)
    database.agrees(model.fit(cases[FAMILIES[family]], cases["truth"]), new)


@pytest.mark.parametrize("estimate", ["map", "bayes"])
@pytest.mark.parametrize("dependence", ["tan", "aode"])
def test_one_dependence(database, cases, new, dependence, estimate):
    model = mr.NaiveBayes(dependence=dependence, estimate=estimate, alpha=2)
    database.agrees(model.fit(cases.drop("weight", "calls"), "truth"), new)


@pytest.mark.parametrize("estimate", ESTIMATES)
@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_gaussian_bayes(database, cases, new, covariance, estimate):
    model = mr.GaussianBayes(covariance, estimate=estimate)
    database.agrees(model.fit(cases[NUMBERS], cases["truth"]), new)


def test_a_row_with_more_gaps_than_the_query_integrates_gets_nulls(database, monkeypatch, cases):
    monkeypatch.setattr("minrisk.terms.joint.marginals._MOST_WORK", 30)
    model = mr.GaussianBayes().fit(cases[NUMBERS], cases["truth"])
    with pytest.warns(mr.MinriskNote, match="integrate out 2 missing"):
        frame = pl.DataFrame(
            [(170, 60, None, None), (170, None, None, None), (1, 1, 1, 1)], NUMBERS, orient="row"
        )
        found = database.decide(model, frame)
    assert found["p_a"][:2] == [pytest.approx(model.predict_proba(frame)[0, 0]), None]


@pytest.fixture(scope="module")
def default(cases):
    return mr.BayesClassifier().fit(cases, "truth")


def test_the_default(database, default, new):
    database.agrees(default, new)


@pytest.fixture(scope="module")
def default_with_every_term(cases):
    """A fit drops the terms it does not need. This one counts as wide, keeps all and gives each a weight."""
    shade = (pl.col("colour") == "red") ^ pl.col("member") ^ (pl.col("truth") == "a")
    frame = cases.with_columns(shade=shade, constant=pl.lit("same"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "MOST_COLUMNS", 7)
        patch.setattr(weighing, "pruned", lambda terms, theta: (terms, np.arange(len(theta) - 3)))
        model = mr.BayesClassifier().fit(frame, "truth")
    weights = model.classifier_.weights
    values = np.linspace(0.02, 0.1, len(weights.values))
    model.classifier_ = replace(model.classifier_, weights=replace(weights, values=values))
    return model


def test_every_term_of_the_default(database, default_with_every_term, new):
    terms = default_with_every_term.classifier_.terms
    kinds = {"Histogram", "ShrunkCategorical", "Groups", "Partitions", "Density", "Gaussian", "Tied"}
    assert {type(term).__name__.removesuffix("Term") for term in terms} >= kinds
    assert {getattr(term, "family", None) for term in terms} >= {shape.family for shape in SHAPES}
    shade = pl.Series([True, False, None] * 15)
    database.agrees(default_with_every_term, new.with_columns(shade=shade, constant=pl.lit("same")))


def test_stated_families_in_the_default(database, cases, new):
    families = {"height": "gaussian", "visits": "poisson", "member": "bernoulli"}
    database.agrees(mr.BayesClassifier(families).fit(cases[[*families]], cases["truth"]), new)


def test_a_model_that_has_grown_a_class_and_a_category(database, cases, new):
    first = cases.filter(pl.col("truth") != "c", pl.col("colour") != "grey")
    model = mr.NaiveBayes().fit(first, "truth").partial_fit(cases, "truth")
    assert "p_c" in database.agrees(model, new)


@pytest.mark.parametrize("priors", [{"a": 0.9, "b": 0.099, "c": 0.001}, {"a": 0.5, "b": 0.5, "c": 0}])
def test_other_priors(database, naive, new, priors):
    database.agrees(naive.with_priors(priors), new)


def test_a_zero_frequency_rules_a_class_out(database):
    model = mr.NaiveBayes(estimate="ml").fit(pl.DataFrame({"x": ["u", "u", "v"]}), ["a", "b", "b"])
    assert database.agrees(model, pl.DataFrame({"x": ["v"]}))["p_a"] == [0]


def test_more_classes_than_a_function_takes_arguments(database):
    X = pl.DataFrame({"x": [f"v{i}" for i in range(130)]})
    database.agrees(mr.NaiveBayes("categorical").fit(X, np.arange(130)), X[::20])


@pytest.fixture(scope="module", params=["credit_g", "titanic", "adult"])
def public_table(request, shared_data):
    target = {"credit_g": "class", "titanic": "Survived", "adult": "income"}[request.param]
    frame = pl.read_csv(shared_data / "tables" / f"{request.param}.csv.gz")
    return frame.drop("PassengerId", "Name", "Ticket", "Cabin", strict=False), target


@pytest.fixture(scope="module", params=[mr.BayesClassifier, mr.NaiveBayes])
def public_model(request, public_table):
    frame, target = public_table
    return request.param().fit(frame[::2][:3000], target)


def test_public_tables(database, public_table, public_model):
    rows = public_table[0][-1000:]
    # Two passengers have no port, too few to learn from, so the default sums that gap out.
    database.agrees(public_model, rows.drop_nulls("Embarked") if "Embarked" in rows.columns else rows)
