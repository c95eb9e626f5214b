"""A cell has one meaning. Six evenly spaced values in the classes a, a, a, b, b, b are asked at the third."""

import datetime as dt
import re
import shlex
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
AB, THIRD, SIX = list("aaabbb"), approx(0.904651, abs=1e-6), range(1, 7)
WRITTEN = ["{}.5%", "${},000.50", "{}.000,00", "1/1{}/2024", "01.2{}.2024", "2024-01-01 0{}:00:00 UTC"]
WRITTEN += ["0{}:30", "{}:30 PM", "{} days 02:00:00", "{}.5万", "¥1.{}亿", "2024年1月{}日", "{} Sept 24"]


def fitted(cells, **options):
    return mr.NaiveBayes(**{"estimate": "ml"} | options).fit(pd.DataFrame({"x": cells}), AB)


def answers(model, cell):
    frames = pd.DataFrame({"x": [cell]}), pl.DataFrame({"x": [cell]}), [{"x": cell}]
    return [model.predict_proba_one({"x": cell})["a"], *(model.predict_proba(X)[0, 0] for X in frames)]


@pytest.mark.parametrize("form", WRITTEN)
def test_written_values_by_every_route(form, by_command, decide):
    cells = [form.format(n) for n in SIX]
    for model in fitted(cells), by_command(cells, "--estimate", "ml"):
        model.save("m.model")
        assert [*answers(model, cells[2]), *decide(cells[2:3])] == [THIRD] * 5


@pytest.mark.parametrize(("form", "flags"), [("{}.000,00", []), ("{}.000", ["--decimal", "comma"])])
def test_the_decimal_mark_is_remembered(by_command, decide, run, form, flags):
    model = by_command([form.format(n) for n in SIX], "--estimate", "ml", *flags)
    assert [*answers(model, "3.000"), *answers(model, 3000.0), *decide(["3.000"])] == [THIRD] * 9
    assert decide(["3000.0"]) == decide(["3,000"], "--decimal", "point") == [THIRD]
    assert "--decimal" in decide(["3.000", "2.5"]) and "--decimal" in decide(["3,000.5"])
    pl.DataFrame({"x": ["3.000"], "y": ["a"]}).write_csv("more.csv")
    assert run("update", "m.model", "more.csv").code == 0
    means = mr.load("m.model").parameters().filter(parameter="mean")["estimate"]
    assert means.to_list() == approx([2250, 5000])


def test_the_order_of_day_and_month_is_remembered(by_command, decide):
    model = by_command([f"{n}/2/2024" for n in range(10, 16)], "--estimate", "ml")
    assert [*answers(model, "12/02/2024"), *decide(["12/02/2024"]), *decide(["2024-02-12"])] == [THIRD] * 6
    assert "--date-order" in decide(["2/13/2024"])
    assert decide(["2/12/2024", "2/13/2024"], "--date-order", "mdy")[0] == THIRD


@pytest.mark.parametrize(
    ("cells", "asked", "message"),
    [
        ([dt.date(2024, 1, n) for n in SIX], 1704240000, "a number, where a date is expected"),
        ([f"2024-01-0{n}" for n in SIX], "1704240000", "not a date"),
        ([dt.timedelta(hours=n) for n in SIX], 3, "where a duration is expected"),
        ([1.5 * n for n in SIX], dt.date(2024, 1, 1), "a date, where a number is expected"),
        ([f"${n}000" for n in SIX], "¥8000", r"amounts in \$"),
        ([1.5 * n for n in SIX], "1,500", "decimal mark or a thousands separator"),
    ],
)
def test_a_contradiction_gets_a_message(cells, asked, message, decide):
    model = fitted(cells)
    for X in pd.DataFrame({"x": [asked]}), pl.DataFrame({"x": [asked]}):
        with pytest.raises(mr.InputError, match=f"'x'.*row 1.*{message}"):
            model.predict_proba(X)
    with pytest.raises(mr.InputError, match=message):
        model.predict_proba_one({"x": asked})
    model.save("m.model")
    assert "line 2, column 'x'" in decide([str(asked)])
    assert answers(model, None) == [0.5] * 4


@pytest.mark.parametrize("word", ["#DIV/0!", "?", " NA ", "none", "-"])
def test_missing_words_among_numbers_in_a_frame(word):
    X = pd.DataFrame({"x": [*SIX, word]})
    model = mr.NaiveBayes(estimate="ml", priors=[0.5, 0.5]).fit(X, [*AB, "a"])
    assert answers(model, 3) == [THIRD] * 4 and answers(model, word) == [0.5] * 4


@pytest.mark.parametrize(("word", "flags"), [("?", []), ("unknown", ["--missing", "unknown"])])
def test_a_missing_category_is_evidence_in_python_too(by_command, decide, word, flags):
    model = by_command([word, "p", "q", "p"] * 50, "--model", "auto", *flags, labels="abbb" * 50)
    assert answers(model, word) == approx(decide([""]) * 4) and decide([word])[0] > 0.9


def test_a_number_that_means_missing(by_command):
    model = by_command(list(SIX), "--missing=-999")
    assert answers(model, -999) == [0.5] * 4 and model.predict_proba(np.array([[-999.0]]))[0, 0] == 0.5


@pytest.mark.parametrize("make", [lambda n: dt.timedelta(minutes=n), lambda n: dt.time(0, n)])
def test_stored_durations_are_numbers(run, make):
    pl.DataFrame({"x": list(map(make, SIX)), "y": AB}).write_parquet("rows.parquet")
    run("fit", "rows.parquet", "--target", "y", "--model", "naive", "--estimate", "ml", "-o", "m.model")
    for model in mr.load("m.model"), fitted(list(map(make, SIX))):
        assert model.kinds_ == {"x": "numeric"}
        assert answers(model, make(3)) + answers(model, "00:03") == [THIRD] * 8


def test_decimals_and_true_numbers_among_written_ones():
    X = pd.DataFrame(
        {"x": [Decimal(n) / 4 for n in SIX], "y": pd.Series([True] * 3 + [False] * 3, dtype=object)}
    )
    for table in X, dd.from_pandas(X, 2):
        model = mr.NaiveBayes(estimate="ml").fit(table, "y")
        assert (
            model.classes_.tolist() == [False, True] and model.predict_proba_one({"x": 0.75})[True] == THIRD
        )
    assert answers(fitted(["1,125", 2.125, "3,1250", 4.125, "5,125", 6.125]), 3.125) == [THIRD] * 4


def test_an_open_file_is_a_source_with_its_options():
    pl.DataFrame({"x": [f"{n}.000" for n in SIX], "y": AB}).write_csv("rows.csv")
    model = mr.NaiveBayes(estimate="ml").fit(mr.open_table("rows.csv", mr.ReadOptions(decimal="comma")), "y")
    assert answers(model.partial_fit(mr.open_table("rows.csv"), "y"), 3000) == [THIRD] * 4


@pytest.mark.parametrize("stray", ["ask", "it's late", "-x", "see the note " * 9])
def test_each_remedy_for_a_stray_word_works(run, stray):
    cells = [*map(str, np.linspace(0, 1, 30)), stray]
    pl.DataFrame({"net pay": cells, "y": (AB * 6)[:31]}).write_csv("rows.csv")
    command = "fit", "rows.csv", "--target", "y", "--model", "naive", "-o", "m.model"
    message = " ".join(run(*command).err.split())
    remedies = re.search(r"pass (--missing=.*) if it means.*pass (--columns .*)\.$", message).groups()
    for remedy, kind in zip(remedies, ["numeric", "categorical"], strict=True):
        assert run(*command, *shlex.split(remedy)).code == 0
        assert mr.load("m.model").kinds_ == {"net pay": kind}
    with pytest.raises(mr.InputError, match="kind set to categorical"):
        mr.NaiveBayes().fit(pl.read_csv("rows.csv", infer_schema=False), "y")
    assert mr.NaiveBayes(columns="categorical").fit(pl.read_csv("rows.csv", infer_schema=False), "y")


def test_regression_and_estimation_read_as_classifiers_do():
    prices, y = [f"{n}.000,00 €" for n in SIX], [2.0 * n for n in SIX]
    line = mr.BayesianRegression("ml").fit({"price": prices, "y": y}, "y")
    assert line.predict([{"price": "7.000"}]) == approx([14])
    curve = mr.BayesianCurve(1, "ml").fit([f"2024-01-0{n}" for n in SIX], y)
    assert curve.predict(dt.date(2024, 1, 7)) == approx([14])
    with pytest.raises(mr.InputError, match="a date is expected"):
        curve.predict([7])
    assert mr.estimate(["10%", "30%", "#N/A"], "gaussian", method="ml").figures["mean"] == approx(0.2)
