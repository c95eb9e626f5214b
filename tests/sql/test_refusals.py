"""What cannot be exported is refused by name."""

import polars as pl
import pytest

import minrisk as mr


@pytest.mark.parametrize("estimator", [mr.NaiveBayes, mr.BayesClassifier])
def test_a_text_column(estimator):
    frame = pl.DataFrame({"review": ["very good indeed", "very bad indeed"] * 10})
    model = estimator(columns="text").fit(frame, ["a", "b"] * 10)
    with pytest.raises(mr.MinriskError, match=r"text in 'review'.*'ignore'"):
        model.to_sql()


def test_a_bag_of_counts_in_the_default():
    frame = pl.DataFrame({"cats": [5, 0] * 20, "dogs": [1, 4] * 20})
    model = mr.BayesClassifier(columns="multinomial").fit(frame, ["a", "b"] * 20)
    with pytest.raises(mr.MinriskError, match=r"counts in 'cats', 'dogs'.*naive"):
        model.to_sql()


@pytest.mark.parametrize("limit", ["_MOST_COLUMNS", "_MOST_STAGES", "_MOST_FORMULAS"])
def test_a_model_too_large_for_one_query(naive, monkeypatch, limit):
    monkeypatch.setattr(f"minrisk.sql.stages.{limit}", 3)
    with pytest.raises(mr.MinriskError, match="too large for one query"):
        naive.to_sql()


def test_a_nul_character():
    model = mr.NaiveBayes().fit(pl.DataFrame({"x": ["u\0", "v"]}), ["a", "b"])
    with pytest.raises(mr.MinriskError, match="NUL"):
        model.to_sql()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"dialect": "oracle"}, "duckdb"), ({"table": ""}, "cannot be a name"), ({"table": 3}, "table must be")],
)
def test_a_bad_argument(naive, options, message):
    with pytest.raises(mr.MinriskError, match=message):
        naive.to_sql(**options)
