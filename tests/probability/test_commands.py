import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from pytest import approx

import minrisk as mr

TEST = "diagnose", "--prevalence", "1%", "--sensitivity", "0.99", "--specificity", "99%"


@pytest.fixture
def table(tmp_path):
    def written(text):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return tmp_path / "data.csv"

    return written


def test_a_level_may_be_a_percentage(run, table):
    command = "estimate", table("x\n1.5\n2.5\n4\n"), "--column", "x", "--json", "--level"
    assert json.loads(run(*command, "90%").out) == json.loads(run(*command, "0.9").out)
    assert "--level" in run(*command, "high").err


def test_diagnose_with_costs_or_a_loss_file(run, table):
    loss = table("action,truth,loss\ntreat,Ill,0\ntreat,well,1\ndo not treat,Ill,10\ndo not treat,well,0\n")
    for costs in ("--miss-cost", 10, "--false-alarm-cost", 1), ("--loss", loss):
        found = json.loads(run(*TEST, *costs, "--json").out)
        assert (found["posterior"], found["action"]) == (approx(0.5), "treat")
        assert found["risks"] == approx({"treat": 0.5, "do not treat": 5})


def test_diagnose_prints_head_counts(run):
    assert "Of 10,000 people, 100 have" in run(*TEST, "--results", "-+").out


def test_estimate_by_group(run, table):
    data = table("Sex;height\n" + "girl;170,0\n" * 5 + "boy;171,5\nboy;NA\n")
    options = "--by", "sex", "--sd", 5, "--prior", "about 160, give or take 5", "--json"
    outcome = run("estimate", data, *options)
    boys, girls = json.loads(outcome.out)["groups"]
    assert (boys["n"], boys["estimates"]["ml"]["mean"]) == (1, 171.5)
    assert girls["estimates"]["bayes"]["mean"] == approx(168.333333)
    assert "Left out 1 of 7" in outcome.err


def test_a_group_without_spread_stops_no_other(run, table):
    outcome = run("estimate", table("g,v\na,1.5\nb,2\nb,4\n"), "--by", "g", "--json")
    assert json.loads(outcome.out)["groups"][1]["estimates"]["unbiased"]["variance"] == 2
    assert "g = a" in outcome.err


def test_a_coin_in_words(run, table):
    outcome = run("estimate", table("toss\nHead\nHead\nHead\n"), "--success", "head", "--prior", "beta(2,2)")
    assert outcome.out.splitlines()[-1].split()[:5] == ["p", "1", "1", "0.8", "0.7142857"]


def test_curve_equals_the_library(run, examples):
    found = json.loads(run("curve", examples / "wave.csv", "--at", 0.25, "--json").out)
    model = mr.BayesianCurve().fit(*pl.read_csv(examples / "wave.csv"))
    assert (found["degree"], found["coefficients"]) == (3, approx(model.coef_))
    assert found["predictions"][0]["high"] == approx(model.predict_interval([0.25])[1][0])


def test_curve_over_dates(run, table, tmp_path):
    data = table("day,sales\n" + "".join(f"2024-03-{day:02},{2 * day}\n" for day in range(1, 9)))
    outcome = run("curve", data, "--at", "2024-03-10", "--json", "--plot", tmp_path / "sales.png")
    assert json.loads(outcome.out)["predictions"][0]["mean"] == approx(20)


def test_curve_starts_without_the_slow_libraries(examples):
    command = [sys.executable, "-X", "importtime", "-m", "minrisk", "curve", examples / "wave.csv"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(name in imported for name in ("sklearn", "scipy.stats", "matplotlib"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["estimate", "--column", "$a$"], ["$a$", "posterior", "predictive"]),
        (["estimate", "--column", "$a$", "--family", "kernel"], ["bandwidth"]),
        (["estimate", "--column", "颜色"], ["红", "prior"]),
        (["estimate", "--column", "$a$", "--column", "b", "--by", "颜色"], ["mean b"]),
        (["curve", "--x", "$a$", "--y", "b"], ["$a$", "Evidence by degree"]),
    ],
)
def test_plots(run, table, tmp_path, arguments, words):
    data = table("$a$,b,颜色\n1.5,2,红\n2,3,红\n4,4,绿\n5,7,绿\n")
    assert run(arguments[0], data, *arguments[1:], "--plot", tmp_path / "plot.svg").code == 0
    assert all(word in (tmp_path / "plot.svg").read_text(encoding="utf-8") for word in words)


def test_the_belief_plot_shows_the_posteriors():
    found = mr.diagnose(0.1, "90/100", 0.9, "+-")
    ax = mr.plot_belief(found, Figure().add_subplot())
    assert np.array_equal(ax.lines[0].get_ydata(), [0.1, *found.posteriors])


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a,b\n1,2\n", ["estimate"], "--column"),
        ("a\n", ["estimate"], "empty"),
        ("a\n1.5\n2.5\nlost\n", ["estimate"], "lost"),
        ("a\n1.5\n2.5\nlost\n", ["estimate", "--family", "gaussian"], "lost"),
        ("a\nyes\nno\n", ["estimate", "--family", "bernoulli"], "--success"),
        ("a\n1.5\n2\n", ["estimate", "--prior", "tall"], "give or take"),
        ("a,b\n1,2\n2,3\n", ["curve", "--degree", 5], "at least 6 points"),
        ("a,b\n1,2\n2,3\n", ["curve", "--degree", 500], "from 0 to 50"),
        ("a,b\n1,2\n2,3\nlost,4\n", ["curve"], "lost"),
        ("a,b\n", ["curve"], "empty"),
    ],
)
def test_mistakes_get_a_message(run, table, text, arguments, message):
    outcome = run(arguments[0], table(text), *arguments[1:])
    assert (outcome.code, outcome.out) == (1, "")
    assert message in outcome.err


def test_groups_may_mix_numbers_and_words(run, table):
    data = table("children,rent\n" + "".join(f"{n},1.5\n{n},2.5\n" for n in [*range(12), "many"]))
    groups = json.loads(run("estimate", data, "--by", "children", "--json").out)["groups"]
    assert (len(groups), groups[-1]["group"]) == (13, "many")


def test_a_narrow_interval_gets_the_digits_that_it_needs(run, table):
    assert "1000000.2" in run("estimate", table("v\n" + "1000000.1\n1000000.3\n" * 50)).out


def test_a_named_prior_suggests_its_family(run, table):
    found = json.loads(run("estimate", table("v\n0\n1\n1\n"), "--prior", "gamma(2,1)", "--json").out)
    assert found["groups"][0]["family"] == "poisson"


def test_a_category_keeps_its_colour_from_group_to_group():
    def colours(data):
        ax = mr.plot_posterior(mr.estimate(list(data), "categorical"), ax=Figure().add_subplot())
        return {line.get_label(): line.get_color() for line in ax.lines}

    assert colours("aab") == colours("abb")
