import json
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx
from scipy import stats

import minrisk as mr

RNG = np.random.default_rng(0)
Y = np.repeat(["p", "q"], 20)
TABLE = pl.DataFrame({"a": RNG.normal(100 + 8.0 * (Y == "q"), 7), "b": RNG.normal(Y == "q", 0.1), "y": Y})
CASE = {"a": 103.0, "b": 0.45}
LOSS = mr.Loss.from_matrix([[0, 6], [1, 0]], actions=["a1", "a2"], truths=["p", "q"])


def rows_of(name):
    return TABLE.filter(y=name)["a", "b"].to_numpy()


@pytest.mark.parametrize(("estimate", "ddof"), [("ml", 0), ("unbiased", 1)])
def test_the_working_is_the_textbook_s(estimate, ddof):
    found = mr.NaiveBayes(estimate=estimate).fit(TABLE, "y").working(CASE, LOSS)
    for name in "pq":
        densities = stats.norm(rows_of(name).mean(axis=0), rows_of(name).std(axis=0, ddof=ddof)).pdf(
            [103, 0.45]
        )
        assert [found.likelihoods[column][name] for column in "ab"] == approx(densities)
        assert found.joint[name] == approx(densities.prod() / 2)
        assert found.posterior[name] == approx(found.joint[name] / found.evidence)
    assert found.risks == approx({"a1": 6 * found.posterior["q"], "a2": found.posterior["p"]})
    assert "x a is 103" in str(found)


@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_joint_gaussians_multiply_to_their_density(covariance):
    found = mr.GaussianBayes(covariance, estimate="unbiased").fit(TABLE, "y").working(CASE)
    matrices = {name: np.cov(rows_of(name).T) for name in "pq"}
    for name, own in matrices.items():
        matrix = own if covariance == "full" else sum(matrices.values()) / 2
        density = stats.multivariate_normal(rows_of(name).mean(axis=0), matrix).pdf([103, 0.45])
        assert found.joint[name] == approx(density / 2)


@pytest.mark.parametrize("model", [mr.NaiveBayes(), mr.GaussianBayes(), mr.GaussianBayes("shared")])
def test_a_predictive_likelihood_integrates_to_one(model):
    model.fit(TABLE["a", "y"], "y")
    points, weights = np.polynomial.legendre.leggauss(40)
    densities = [model.working([100 + 60 * x]).likelihoods["a"]["p"] for x in points]
    assert 60 * weights @ densities == approx(1, abs=1e-4)


def test_counts_and_gaps():
    table = {"n": [1, 3, 4, 8], "c": ["x", "z", "x", "x"], "y": list("ppqq")}
    model = mr.NaiveBayes({"n": "poisson"}, estimate="ml").fit(table, "y")
    assert model.working({"n": 3, "c": None}).likelihoods == {
        "n": approx({"p": stats.poisson(2).pmf(3), "q": stats.poisson(6).pmf(3)}),
        "c": {"p": 1, "q": 1},
    }
    assert model.working({"n": 3, "c": "z"}).posterior == {"p": 1, "q": 0}


def test_the_watermelon(shared_data):
    table = pl.read_csv(shared_data / "reference" / "watermelon3.csv").drop("编号")
    found = mr.NaiveBayes(estimate="ml").fit(table, table.columns[-1]).working(table[0])
    assert found.joint == approx({"是": 0.04455231, "否": 4.3658767e-5})


def test_the_default_shows_weighted_evidence_for_a_row_in_any_form():
    model = mr.BayesClassifier().fit(TABLE, "y")
    for row in CASE, [CASE], [103, 0.45], pd.Series(CASE), pl.DataFrame(CASE):
        found = model.working(row)
        assert found.posterior == approx(model.predict_proba_one(CASE))
        assert found.joint["p"] / found.evidence == approx(found.posterior["p"])
    assert "weighs its evidence" in str(found)
    with pytest.raises(mr.InputError, match="one case"):
        model.working(TABLE)


def test_zeros_and_ones_are_counted_by_every_route(tmp_path):
    X, y = {"x": [0, 0, 0, 0, 1, 0, 0, 1, 1, 1, 1, 0]}, ["p"] * 6 + ["q"] * 6
    mr.NaiveBayes().fit(X, y).save(tmp_path / "m.model")
    model = mr.load(tmp_path / "m.model")
    assert model.predict_proba({"x": [1, 2, None]})[:, 0] == approx([2 / 7, 2 / 7, 0.5])
    database = sqlite3.connect(":memory:")
    database.executescript("CREATE TABLE cases (x); INSERT INTO cases VALUES (1)")
    assert database.execute(f"SELECT p_p FROM ({model.to_sql()})").fetchone()[0] == approx(2 / 7)
    database.close()
    whole = mr.NaiveBayes("gaussian").fit({"x": [*X["x"], 2]}, [*y, "q"])
    assert model.partial_fit({"x": [2]}, ["q"]).predict_proba(X) == approx(whole.predict_proba(X))


def test_explain_and_an_expert_s_prior_on_the_command_line(run, tmp_path):
    TABLE.write_csv(data := tmp_path / "t.csv")
    flags = "--model", "naive", "--mean-prior", "a:p=90+-1", "--plot", tmp_path / "fit.png"
    assert run("fit", data, "--target", "y", "-o", tmp_path / "m.model", *flags).code == 0
    shown = run("explain", tmp_path / "m.model", "A=103", "b=45%", "--json", "--plot", tmp_path / "r.png")
    model = mr.NaiveBayes(parameter_priors={"a": {"p": mr.Normal(90, 1)}}).fit(TABLE, "y")
    assert json.loads(shown.out)["posterior"] == approx(model.predict_proba_one(CASE))
    assert {path.name for path in tmp_path.glob("*.png")} == {"fit.png", "r.png"}
    assert "Add b=" in run("explain", tmp_path / "m.model", "a=103").err
    assert "b is missing" in run("explain", tmp_path / "m.model", "a=103", "b=").out
    assert "'c=1' does not fit" in run("explain", tmp_path / "m.model", "c=1").err


def test_the_rule_command(run, tmp_path):
    (tmp_path / "loss.csv").write_text("action,ill,well\ntreat,0,1\nwait,10,0\n")
    flags = (
        "--prior",
        "ill=1/100,well=99%",
        "--likelihood",
        "ill=0.99,well=0.01",
        "--loss",
        tmp_path / "loss.csv",
    )
    found = json.loads(run("rule", *flags, "--json").out)
    assert (found["evidence"], found["posterior"]["ill"]) == approx((0.0198, 0.5))
    assert found["risks"] == approx({"treat": 0.5, "wait": 5})
    assert run("rule", *flags).out.endswith("Choose treat.\n")


def test_the_bootstrap_flag(run, tmp_path):
    TABLE.write_csv(data := tmp_path / "t.csv")
    found = json.loads(run("estimate", data, "--column", "a", "--bootstrap", "90%", "--json").out)
    expected = mr.bootstrap(TABLE["a"], "quantile", q=0.9)
    assert found["groups"][0]["bootstrap"]["interval"] == approx(expected.interval)


@pytest.mark.parametrize(
    ("X", "case"),
    [([[1.0], [2.0], [4.0], [6.0]], 3), (["buy it now", "buy more", "see you", "see it"], "buy")],
)
def test_a_lone_value_is_a_case(X, case):
    model = mr.NaiveBayes(columns="text" if case == "buy" else None).fit(X, list("aabb"))
    assert list(model.working(case).posterior.values()) == approx(model.predict_proba([[case]])[0])
