"""A model fitted on a table, typed or as a person writes it, decides both in each database."""

import runpy
from functools import cache
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")

# The tables on which the other routes agree.
simulated = runpy.run_path(str(Path(__file__).parents[1] / "values" / "test_routes.py"))["simulated"]
MODELS = [mr.NaiveBayes(), mr.NaiveBayes(), mr.NaiveBayes(dependence="tan"), mr.BayesClassifier()]


@cache
def fitted(seed):
    typed, written = simulated(seed)
    return MODELS[seed].fit(written, "y"), typed, written


@pytest.mark.parametrize("seed", range(len(MODELS)))
def test_a_model_of_the_written_table_decides_it_and_the_typed_one(database, seed):
    model, typed, written = fitted(seed)
    expected = mr.NaiveBayes().fit(typed, "y") if seed < 2 else model
    for table in typed, written:
        assert_allclose(
            database.agrees(model, table)["p_bad"], expected.predict_proba(typed)[:, 0], atol=1e-6
        )


def test_so_does_the_commands_model_under_any_settings(unusual, run, tmp_path):
    model, typed, written = fitted(1)
    written.write_csv(tmp_path / "past.csv", separator=";")
    assert (
        run("fit", tmp_path / "past.csv", "--target", "y", "--model", "naive", "-o", tmp_path / "m").code == 0
    )
    for table in typed, written:
        found = unusual.decide(mr.load(tmp_path / "m"), table, keep=["place"])
        assert_allclose(found["p_bad"], model.predict_proba(typed)[:, 0], atol=1e-6)


def test_a_model_of_typed_columns_decides_those_that_have_one_reading_as_text(database):
    _, typed, written = fitted(0)
    typed_model = mr.NaiveBayes().fit(typed.drop("amount", "rate", "opened"), "y")
    database.agrees(typed_model, written)


def test_a_cost_reads_a_column_as_the_model_does(database):
    model, typed, written = fitted(1)
    cost = "COALESCE(amount, 0) * (1 + COALESCE(rate, 0)) + COALESCE(MONTH(opened), 0)"
    loss = mr.Loss.by_action({"act": {"good": cost, "bad": cost}})
    amount, rate, month = (
        column.fill_null(0) for column in (typed["amount"], typed["rate"], typed["opened"].dt.month())
    )
    assert_allclose(database.agrees(model, written, loss=loss)["risk"], amount * (1 + rate) + month)
    rows = written.iter_slices(1)
    assert_allclose([model.decide(row, loss).risk[0] for row in rows], amount * (1 + rate) + month)
