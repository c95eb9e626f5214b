import sqlite3

import numpy as np
import pytest

import minrisk as mr

X, Y = np.arange(1.0, 7)[:, None], list("aaabbb")
MODELS = [
    mr.NaiveBayes(estimate="ml"),
    mr.GaussianBayes(estimate="ml"),
    mr.GaussianBayes("shared", estimate="ml"),
]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("far", [1e6, 1e17, 1e60])
def test_a_far_value_goes_to_the_nearer_of_two_equally_wide_classes(model, far):
    assert model.fit(X, Y).predict_proba([[far], [-far]]).tolist() == [[0, 1], [1, 0]]


def test_a_query_agrees_on_far_values():
    query = mr.NaiveBayes(estimate="ml").fit({"x": X[:, 0]}, Y).to_sql("t")
    with sqlite3.connect(":memory:") as database:
        database.executescript("CREATE TABLE t (x REAL); INSERT INTO t VALUES (1e17), (-1e17), (3);")
        assert [row[-2] for row in database.execute(query)] == pytest.approx([0, 1, 0.904651], abs=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_numbers_too_small_to_square_are_refused(model):
    with pytest.raises(mr.InputError, match="too small to square"):
        model.fit(X * 1e-300, Y)
