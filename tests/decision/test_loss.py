import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import minrisk as mr

LOANS = mr.Loss.by_action({"approve": {"good": 0, "bad": 1500.5}, "decline": {"good": 1, "bad": 0}})
TABLE = {"amount": [100, 2000], "loan size": [1.0, 2.0], "region": ["north", "south"], "gap": [1.0, None]}


def missed(cost):
    return mr.Loss.by_action({"pass": {"fine": 0, "fraud": cost}, "check": {"fine": 10, "fraud": 10}})


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, dict])
@pytest.mark.parametrize(
    ("cost", "values"),
    [
        ("0.02 * amount + 5", [7, 45]),
        ("AMOUNT / 8", [12.5, 250]),
        ("loan size", [1, 2]),
        ('round("loan size" / 3, 1)', [0.3, 0.7]),
        ("CASE WHEN region = 'north' THEN amount ELSE 3 END", [100, 3]),
        ("COALESCE(gap, 4)", [1, 4]),
        ("1/4", [0.25, 0.25]),
        (np.array([3, 50]), [3, 50]),
    ],
)
def test_costs_vary_by_row(frame, cost, values):
    decisions = mr.decide([[0.5, 0.5]] * 2, missed(cost), ["fine", "fraud"], data=frame(TABLE))
    assert decisions.risks[:, 0] == pytest.approx(np.array(values) / 2)
    assert decisions.action.tolist() == ["check" if value > 20 else "pass" for value in values]


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        ("amount +", "cannot be read"),
        ("5 euros", "operator"),
        ("avg(amount)", "each row alone"),
        ("(select 1)", "query"),
        ("price * 2", "'price', which the table lacks"),
        ("gap * 2", "row 2.*gap is missing"),
        ("region * 2", "north"),
        (np.nan, "missing or infinite"),
        (None, "missing or infinite"),
        ([1, 2, 3], "3 rows"),
    ],
)
def test_bad_costs_are_named(cost, message):
    with pytest.raises(mr.InputError, match=message):
        mr.decide([[0.5, 0.5]] * 2, missed(cost), ["fine", "fraud"], data=TABLE)


def test_costs_in_another_order_than_the_rows_are_refused_until_aligned():
    X, y = pd.DataFrame({"x": np.arange(20.0)}), np.tile(["fine", "fraud"], 10)
    model, amounts, reversed_rows = mr.NaiveBayes().fit(X, y), 5 * X.x, X[::-1]
    posterior = pd.DataFrame(model.predict_proba(reversed_rows), reversed_rows.index, model.classes_)
    for attempt in [
        lambda: model.decide(reversed_rows, missed(amounts)),
        lambda: model.decide(reversed_rows, missed(3).with_reject(amounts)),
        lambda: model.decide(X.to_numpy(), missed(amounts).with_reject(amounts[::-1])),
        lambda: mr.decide(posterior, missed(amounts)),
        lambda: mr.decide(posterior, missed("5 * x"), data=X),
        lambda: missed(amounts).scorer()(model, reversed_rows, y),
        lambda: mr.promise_errors(posterior, pd.Series(y), 0.1),
    ]:
        with pytest.raises(mr.InputError, match="another order"):
            attempt()
    expected = model.decide(reversed_rows, missed("5 * x")).risks
    for cost in amounts.loc[reversed_rows.index], amounts[::-1].to_numpy():
        assert model.decide(reversed_rows, missed(cost)).risks == pytest.approx(expected)
    with pytest.raises(mr.InputError, match="no fixed order"):
        model.decide(pl.LazyFrame({"x": np.arange(20.0)}).unique(), missed(amounts.to_numpy()))


def test_a_cost_reads_a_column_as_the_model_does():
    model = mr.NaiveBayes().fit({"amount": [f"{n}.000,00" for n in range(1, 7)]}, ["fine", "fraud"] * 3)
    decisions = model.decide({"amount": ["3.000"]}, missed("1 * amount"))
    assert decisions.risks[0, 0] == pytest.approx(3000 * decisions.posterior[0, 1])


def test_a_cost_finds_its_column_where_the_model_goes_by_position():
    model = mr.NaiveBayes().fit(np.arange(6.0)[:, None], ["fine", "fraud"] * 3)
    decisions = model.decide({"amount": [4.0]}, missed("amount"))
    assert decisions.risks[0, 0] == pytest.approx(4 * decisions.posterior[0, 1])


def test_truths_that_the_model_lacks_are_noted():
    model = mr.NaiveBayes().fit({"x": [1.0, 2, 3, 4]}, ["fine", "fraud"] * 2)
    with pytest.warns(mr.MinriskNote, match="get no weight: theft"):
        model.decide({"x": [2.0]}, mr.Loss.zero_one(["fine", "fraud", "theft"]))


def test_only_a_whole_cost_is_kept_from_the_features():
    loss = missed("2 * amount").with_reject("fee")
    assert (loss.columns, loss.cost_columns) == (("amount", "fee"), ("fee",))


def test_a_loss_survives_copying_and_saving():
    loss = missed("2 * amount").with_reject(3)
    assert (
        pickle.loads(pickle.dumps(loss))
        == clone(loss, safe=False)
        == mr.Loss.from_json(loss.to_json())
        == loss
    )
    with pytest.raises(mr.InputError, match="column"):
        missed([1, 2]).to_json()


def test_with_reject_replaces_a_fee_but_not_a_refusal():
    assert LOANS.with_reject(1).with_reject(2) == LOANS.with_reject(2)
    with pytest.raises(mr.InputError, match="decline"):
        mr.Loss.by_action({"accept": {"a": 0, "b": 5}, "reject": {"a": 1, "b": 0}}).with_reject(0.3)


@pytest.mark.parametrize(
    "text",
    [
        "action,truth,loss\napprove,good,0\napprove,bad,1500.5\ndecline,good,1\ndecline,bad,0\n",
        'Truth,Action,Cost,Note\ngood,approve,0,\nbad,Approve,"$1,500.50",ouch\nGood,decline,1,\nbad,decline,0,\n',
        "Costs for 2026\n\naction;good;bad\r\napprove; 0 ;1.500,5\r\ndecline;1;0\r\n;;\r\n",
        "truth \\ action,approve,decline\ngood,0,1\nbad,1500.5,0\n",
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    (tmp_path / "loss.csv").write_text(text)
    assert mr.Loss.read(tmp_path / "loss.csv") == LOANS


@pytest.mark.parametrize("classes", [[0, 1], [0.0, 1.0], ["0", "1"], [False, True]])
def test_truths_in_a_file_match_typed_classes(tmp_path, classes):
    (tmp_path / "loss.csv").write_text("action,1,0\n0,9,0\n1,0,1\n")
    action = mr.decide([[0.8, 0.2]], mr.Loss.read(tmp_path / "loss.csv"), classes).action.tolist()[0]
    assert (action, type(action)) == (classes[1], type(classes[1]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "action,truth,loss\napprove,good,0\napprove,bad,5\ndecline,good,1\n",
            "Add the row: decline,bad,<loss>",
        ),
        ("action,truth,loss\napprove,good,0\napprove,good,5\n", "two losses"),
        ("action,good,bad\napprove,,5\n", "write 0"),
        (",good,bad\napprove,0,5\ndecline,1,0\n", "first header cell"),
        ("action,truth,amount\napprove,good,0\n", "action,truth,loss"),
        ("action,truth,loss\n", "0 costs"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    (tmp_path / "loss.csv").write_text(text)
    with pytest.raises(mr.InputError, match=message):
        mr.Loss.read(tmp_path / "loss.csv")


@pytest.mark.parametrize("classes", [[-1, 1], ["-1", "+1"], [-1.0, 1.0]])
def test_truths_with_signs(tmp_path, classes):
    (tmp_path / "loss.csv").write_text("action,-1,+1\n-1,0,9\n+1,1,0\n")
    assert mr.decide([[0.8, 0.2]], mr.Loss.read(tmp_path / "loss.csv"), classes).action[0] == classes[1]


def test_classes_that_differ_do_not_share_a_truth():
    with pytest.raises(mr.InputError, match="when the truth is 'Aa'"):
        mr.decide([[0.5, 0.5]], mr.Loss.by_action({"keep": {"AA": 1}}), ["AA", "Aa"])


def test_the_scorer_is_minus_the_mean_loss_and_tunes_a_search():
    rng = np.random.default_rng(0)
    y = rng.choice(["fine", "fraud"], 300)
    X = pd.DataFrame({"x": rng.normal(2.0 * (y == "fraud")), "amount": rng.uniform(1, 9, 300)})
    scorer = missed("10 * amount").scorer()
    search = GridSearchCV(LogisticRegression(), {"C": [1e-9, 1]}, scoring=scorer, cv=3).fit(X, y)
    passed = search.predict_proba(X)[:, 1] * 10 * X.amount < 10
    assert search.best_params_ == {"C": 1}
    assert scorer(search, X, y) == pytest.approx(-np.where(passed, (y == "fraud") * 10 * X.amount, 10).mean())


def test_errors_name_the_remedy_for_short_tables():
    with pytest.raises(mr.InputError, match="The data has 2 rows, but there are 3"):
        mr.decide([[1.0]] * 3, mr.Loss.by_action({"act": {"a": "amount"}}), data=TABLE)
