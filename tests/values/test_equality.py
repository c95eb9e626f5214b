"""Categories and labels. Two categories with three rows each give the first class 0.8."""

import datetime as dt
from zoneinfo import ZoneInfo

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import minrisk as mr
from minrisk.estimators import sources

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")
AB = list("aaabbb")
NOON = dt.datetime(2024, 1, 1, 12, tzinfo=ZoneInfo("Asia/Shanghai"))
LONG = 110101199003071234


def thrice(first, second):
    return [first] * 3 + [second] * 3


def fitted(cells, **options):
    return mr.NaiveBayes(**options).fit(pd.DataFrame({"x": cells}), AB)


@pytest.mark.parametrize(
    ("known", "asked", "expected"),
    [
        (("02139", "10001"), 2139, 0.8),
        (("02139", "10001"), 2139.0, 0.8),
        (("02139", "10001"), "2139", 0.8),
        (("02139", "002139"), 2139, 0.5),
        (("TRUE", "FALSE"), 1, 0.8),
        (("TRUE", "FALSE"), False, 0.2),
        (("004.20", "004.2"), "004.20", 0.8),
        (("004.20", "005.1"), "004.2", 0.5),
        (("004.20", "005.1"), 4.2, 0.8),
        ((LONG, LONG + 1), LONG, 0.8),
        ((str(LONG), str(LONG + 1)), LONG + 1, 0.2),
        (("New York", "Rome"), " new  york", 0.8),
    ],
)
def test_a_value_joins_its_one_candidate(by_command, known, asked, expected):
    for model in fitted(thrice(*known)), by_command(thrice(*known)):
        assert model.predict_proba_one({"x": asked})["a"] == approx(expected)
        assert model.predict_proba(pl.DataFrame({"x": [asked]}))[0, 0] == approx(expected)


def test_numbers_and_their_spellings_are_one_value():
    assert fitted([1, "1", 1.0, 2, "2", 2], columns="categorical").predict_proba([[1]])[0, 0] == approx(0.8)
    assert mr.NaiveBayes().fit(np.arange(4.0)[:, None], [0, "0", 1, "1"]).classes_.tolist() == [0, 1]


def test_a_variant_that_the_sample_lacks_is_joined():
    cells, y = np.array(["north", "south"] * 20_000, object), np.arange(40_000) % 2
    clean = mr.NaiveBayes().fit({"x": cells}, y)
    cells[[10, 11]] = "North ", "SOUTH"
    assert mr.NaiveBayes().fit({"x": cells}, y).parameters().equals(clean.parameters())


@pytest.mark.parametrize("n_rows", [20, 40, 80])
@pytest.mark.parametrize("code", ["C.A. 5547", "SC/Paris 2123", "85123A"])
def test_lettered_codes_among_digits_are_no_strays(by_command, n_rows, code):
    cells, y = [code, *(str(347_001 + 37 * (n // 2)) for n in range(1, n_rows))], "ab" * (n_rows // 2)
    for model in mr.NaiveBayes().fit({"x": cells}, list(y)), by_command(cells, labels=y):
        assert model.kinds_ == {"x": "categorical"}


def test_a_few_long_digit_strings_stay_codes():
    model = fitted(thrice("113803", "373451"))
    assert model.predict_proba({"x": ["113803", "A/5 21171"]})[:, 0] == approx([0.8, 0.5])


def test_a_full_stop_makes_no_class(by_command):
    labels = ["good.", "good", "good", "bad", "bad", "bad"]
    for model in by_command(list(range(6)), labels=labels), mr.NaiveBayes().fit({"x": range(6)}, labels):
        assert model.classes_.tolist() == ["bad", "good"]


def test_partial_fit_names_new_categories():
    with pytest.warns(mr.MinriskNote, match="such as 'rented'"):
        fitted(thrice("own", "rent")).partial_fit({"x": ["rented"]}, ["b"])


def test_a_declared_category_stays_one():
    codes = pd.DataFrame({"x": pd.Categorical(thrice(1, 2))})
    polars = pl.DataFrame({"x": thrice("1", "2")}).cast(pl.Categorical)
    polars.with_columns(y=pl.Series(AB)).write_parquet("rows.parquet")
    forms = codes, polars, pa.Table.from_pandas(codes), dd.from_pandas(codes, 2), {"x": codes["x"]}
    for X, y in [*((X, AB) for X in forms), (mr.open_table("rows.parquet"), "y")]:
        model = mr.NaiveBayes().fit(X, y)
        assert model.kinds_ == {"x": "categorical"} and model.predict_proba_one({"x": 1})["a"] == approx(0.8)
    assert fitted(pd.Categorical(thrice("NA", "EU"))).predict_proba_one({"x": "NA"})["a"] == approx(0.8)


@pytest.mark.parametrize("asked", [NOON, NOON.astimezone(dt.UTC), pd.Timestamp(NOON), NOON.isoformat()])
def test_a_zoned_time_as_a_category(asked):
    model = fitted(thrice(NOON, NOON + dt.timedelta(1)), columns="categorical")
    assert model.predict_proba_one({"x": asked})["a"] == approx(0.8)
    for frame in pd.DataFrame, pl.DataFrame:
        assert model.predict_proba(frame({"x": [asked]}))[0, 0] == approx(0.8)


@pytest.mark.parametrize("later", [["Good"], ["Good", "good", " BAD"] * 5])
def test_partial_fit_spells_labels_and_categories_as_the_model_does(later):
    X = pd.DataFrame({"x": thrice("good", "bad")})
    model = mr.NaiveBayes().fit(X, X["x"]).partial_fit({"x": later}, later)
    cells = [*X["x"], *(word.strip().lower() for word in later)]
    assert model.parameters().equals(mr.NaiveBayes().fit({"x": cells}, cells).parameters())


def test_batches_that_spell_a_label_differently(monkeypatch):
    monkeypatch.setattr(sources, "_ROWS_OF_A_BATCH", 4)
    X = pd.DataFrame({"x": np.arange(12.0), "y": ["good", "bad"] * 4 + ["Good", "bad", "?", "bad"]})
    for table in X, dd.from_pandas(X, 3), pl.from_pandas(X).lazy():
        assert mr.NaiveBayes().fit(table, "y").classes_.tolist() == ["bad", "good"]


def test_labels_that_training_kept_apart(by_command):
    model = by_command(list(range(6)), labels=thrice("1.1", "1.10"))
    assert model.partial_fit({"x": [9]}, ["1.10"]).classes_.tolist() == ["1.1", "1.10"]
    model = by_command(list(range(6)), "--not-missing", "NA", labels=thrice("NA", "EU"))
    assert model.partial_fit({"x": [9]}, ["NA"]).classifier_.totals.tolist() == [3, 4]


def test_signed_labels_match_the_loss_file(by_command, tmp_path):
    (tmp_path / "loss.csv").write_text("action,-1,+1\nskip,0,5\ncall,1,0\n")
    model = by_command(list(range(6)), "--loss", "loss.csv", labels=thrice("-1", "+1"))
    assert list(model.decide({"x": [0, 5]}).action) == ["skip", "call"]
