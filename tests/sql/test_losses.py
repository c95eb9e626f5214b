"""Actions, ties and cost expressions."""

import polars as pl
import pytest

import minrisk as mr

ORDERS = pl.DataFrame(
    {
        "x": ["u", "v", "u", "v", "w"],
        "amount": [250.0, 2.5, -7.5, 0.0, 3.5],
        "unit count": [3, 2, 7, 1, 4],
        "rebate": [None, 1.0, None, 4.0, 0.5],
        "region": ["north", "North", "it's", "南", "n*"],
    }
)
UNSEEN = pl.DataFrame({"x": ["w"]})


@pytest.fixture(scope="module")
def model():
    """Its posterior for an unseen value is a half."""
    return mr.NaiveBayes().fit(pl.DataFrame({"x": ["u", "v"]}), ["good", "bad"])


def costing(cost):
    return mr.Loss.by_action({"ship": {"good": 0, "bad": cost}, "hold": {"good": 1000, "bad": -1}})


def test_reject(database, naive, cases):
    found = database.agrees(naive, cases[:80], loss=mr.Loss.zero_one(naive.classes_).with_reject(0.2))
    assert set(found["action"]) == {"a", "b", "c", "reject"}


@pytest.mark.parametrize("actions", [("ship", "hold"), ("hold", "ship"), (7, 3), (True, False), (0.5, 1.5)])
def test_a_tie_goes_to_the_first_action_which_keeps_its_type(database, model, actions):
    loss = mr.Loss.by_action({actions[0]: {"good": 0.1, "bad": 0.2}, actions[1]: {"good": 0.3, "bad": 0}})
    assert database.agrees(model, UNSEEN, loss=loss)["action"] == [actions[0]]


def test_a_tie_with_reject_goes_to_reject(database, model):
    loss = mr.Loss.zero_one(model.classes_).with_reject(0.5)
    assert database.agrees(model, UNSEEN, loss=loss)["action"] == ["reject"]


@pytest.mark.parametrize(
    "cost",
    [
        "amount",
        "unit count",
        "0.02 * amount + 5",
        '-amount / "unit count" + "unit count" / 2',
        "amount % 2",
        "amount - (1 - amount) * -2",
        "COALESCE(rebate, NULLIF(amount, 0), 9)",
        "GREATEST(amount, rebate, 1) + LEAST(rebate, 2)",
        "ROUND(amount) + ROUND(amount / 3, 1) + CEIL(amount) + FLOOR(amount)",
        "SQRT(ABS(amount)) + POWER(amount, 2) + EXP(amount / 100)",
        'LN("unit count") + LOG10("unit count") + LOG2("unit count") + LOG("unit count", 3)',
        "CAST(amount AS INTEGER) + CAST(amount AS DOUBLE)",
        "(amount > 3) * 5",
        'LOG(2, "unit count" + 1)',
        "LENGTH(TRIM(LOWER(region))) + (region = 'north')",
        "CASE WHEN amount BETWEEN 0 AND 3 OR NOT rebate IS NULL THEN 1 ELSE 2 END",
        "CASE WHEN amount NOT IN (0, 2.5) AND rebate IS NOT NULL THEN 1 ELSE 2 END",
        "CASE region WHEN 'north' THEN 9 WHEN 'it''s' THEN 8 WHEN '南' THEN 7 ELSE 5 END",
        "CASE WHEN region LIKE 'n_r%' THEN 1 WHEN region ILIKE 'NO%' THEN 2 ELSE 3 END",
        "CASE WHEN region NOT LIKE 'n*' THEN 1 ELSE 2 END",
        "CASE WHEN UPPER(region) IN ('NORTH') THEN 1 ELSE LENGTH(region) END",
    ],
)
def test_a_cost_means_what_it_does_in_python(database, model, cost):
    database.agrees(model, ORDERS, loss=costing(cost))


@pytest.mark.parametrize(
    ("cost", "undecided"),
    [("rebate", [0, 2]), ("1 / amount", [3]), ("LN(amount)", [2, 3]), ("SQRT(amount)", [2])],
)
def test_a_row_without_a_cost_has_a_posterior_but_no_action(database, model, cost, undecided):
    found = database.decide(model, ORDERS, loss=costing(cost))
    assert [i for i, action in enumerate(found["action"]) if action is None] == undecided
    assert None not in found["p_bad"]


@pytest.mark.parametrize(
    ("cost", "message"), [([1, 2], "array of costs"), ("region ~ '^n'", "regular expressions.*LIKE")]
)
def test_a_cost_that_cannot_be_exported_is_refused(model, cost, message):
    with pytest.raises(mr.MinriskError, match=message):
        model.to_sql(loss=costing(cost))
