import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import minrisk as mr

FORMS = {
    "polars": pl.from_pandas,
    "lazy": lambda X: pl.from_pandas(X).lazy(),
    "arrow": pa.Table.from_pandas,
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.convert_dtypes(),
    "pyarrow dtypes": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "category dtype": lambda X: X.astype({"colour": "category"}),
    "polars categorical": lambda X: pl.from_pandas(X).cast({"colour": pl.Categorical}),
    "object array": lambda X: X.to_numpy(object),
    "records": lambda X: X.to_dict("records"),
    "dict": lambda X: X.to_dict("list"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("model", [mr.NaiveBayes, mr.BayesClassifier])
def test_every_form_of_a_table_gives_the_same_posteriors(mixed, form, model):
    X, y = mixed()
    fitted, other = model().fit(X, y), FORMS[form](X)
    assert_allclose(fitted.predict_proba(other), fitted.predict_proba(X))
    assert_allclose(model().fit(other, y).predict_proba(X), fitted.predict_proba(X), atol=1e-9)


def test_layouts_blocks_and_threads_agree():
    random = np.random.default_rng(0)
    y = random.integers(3, size=150_000)
    X = random.normal(size=(len(y), 4)) + y[:, None]
    expected = mr.NaiveBayes(n_jobs=1).fit(X, y).predict_proba(X)
    assert (mr.NaiveBayes(n_jobs=3).fit(X, y).predict_proba(X) == expected).all()
    for table in np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], pd.DataFrame(X), pl.DataFrame(X):
        assert_allclose(mr.NaiveBayes().fit(table, y).predict_proba(table), expected, atol=1e-12)


@pytest.mark.parametrize(
    "labels", [[3, 10], [1.0, 2.0], [False, True], ["否", "是"], pd.Categorical(["x", "y"])]
)
def test_labels_keep_their_type(labels):
    y = pd.Series(labels).iloc[[0, 0, 1, 1]]
    for given in y, y.to_numpy(), y.tolist(), pl.Series(y.tolist()), pa.array(y.tolist()):
        predicted = mr.NaiveBayes().fit([[0], [1], [8], [9]], given).predict([[0], [9]]).tolist()
        assert predicted == list(labels) and type(predicted[0]) is type(y.tolist()[0])


def test_kinds_are_inferred():
    n, random = 80, np.random.default_rng(0)
    days = [datetime.date(2024, 1, 1) + datetime.timedelta(int(d)) for d in random.integers(400, size=n)]
    columns = {
        "numeric": {
            "x": random.normal(size=n),
            "income": random.permutation(10**6)[:n],
            "typed": random.normal(size=n).astype(str),
        },
        "categorical": {
            "flag": random.random(n) < 0.5,
            "zip": random.choice(["01234", "02345"], n),
            "plan": random.choice(["no known savings", "under 100"], n),
        },
        "time": {"day": pd.to_datetime(days), "written": list(map(str, days))},
        "text": {
            "note": [f"called about order {i} again" for i in range(n)],
            "评论": [f"送餐很快味道不错{i}" for i in range(n)],
        },
        "identifier": {"row": np.arange(n), "userId": random.permutation(10**6)[:n]},
    }
    table = pd.DataFrame({name: values for named in columns.values() for name, values in named.items()})
    with pytest.warns(mr.MinriskNote, match="'row', 'userId'"):
        model = mr.NaiveBayes().fit(table, np.arange(n) % 2)
    assert model.kinds_ == {name: kind for kind, named in columns.items() for name in named}


def test_a_stray_word_among_numbers_is_named():
    values = [*np.linspace(0, 1, 60).tolist(), "twelve"]
    with pytest.raises(mr.InputError, match=r"'x'.*row 61.*twelve"):
        mr.NaiveBayes().fit(pd.DataFrame({"x": values}), np.arange(61) % 2)


def test_a_column_too_sparse_for_the_sample_is_still_used():
    y, rare = np.arange(100_000) % 2, np.full(100_000, None)
    rare[[1, 3, 5, 8, 10, 12]] = list("pppqqq")
    model = mr.NaiveBayes().fit({"rare": rare}, y)
    assert model.predict_proba_one({"rare": "p"})[1] == pytest.approx(0.8)


def test_columns_match_by_name_whatever_their_order_and_case(mixed):
    X, y = mixed()
    model = mr.NaiveBayes().fit(X, y)
    assert_allclose(
        model.predict_proba(X.iloc[:, ::-1].rename(columns=str.upper).assign(more=1)), model.predict_proba(X)
    )


def test_no_rows(make, mixed):
    X, y = mixed()
    assert make().fit(X, y).predict_proba(X[:0]).shape == (0, 3)
    with pytest.raises(mr.InputError, match="nothing to learn"):
        make().fit(X[:0], y[:0])
