"""A budget against the linear programme."""

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linprog
from scipy.sparse import eye, kron

import minrisk as mr

LOSS = mr.Loss.by_action(
    {"skip": {"stay": 0, "go": 100}, "call": {"stay": 4, "go": 70}, "gift": {"stay": 15, "go": 45}}
)


def cases(seed, n_rows, is_coarse=False):
    rng = np.random.default_rng(seed)
    chance, bill = rng.random(n_rows), rng.lognormal(4, 1, n_rows)
    if is_coarse:
        chance, bill = chance.round(1), rng.choice([0.0, 50, 100], n_rows)
    return np.column_stack([1 - chance, chance]), pl.DataFrame({"bill": bill})


def decided(posterior, data, total, **settings):
    budget = mr.Budget(total, {"call": 5, "gift": "0.1 * bill"})
    return mr.decide(posterior, LOSS, ["stay", "go"], data, budget=budget, **settings)


def spends_of(data):
    return np.column_stack([np.zeros(len(data)), np.full(len(data), 5), 0.1 * data["bill"].to_numpy()])


@pytest.mark.parametrize("capacity", [{}, {"gift": 20}, {"gift": 25, "call": 10}])
@pytest.mark.parametrize("is_coarse", [False, True])
@pytest.mark.parametrize("total", [0, 7, 60, 133, 300, 5000])
def test_within_one_row_of_the_linear_programme(total, is_coarse, capacity):
    for seed in range(4):
        posterior, data = cases(seed, 120, is_coarse)
        found, spends = decided(posterior, data, total, capacity=capacity), spends_of(data)
        caps = [np.tile(np.array(LOSS.actions) == action, 120) for action in capacity]
        best = linprog(
            found.risks.ravel(),
            np.array([spends.ravel(), *caps]),
            [total, *capacity.values()],
            kron(eye(120), np.ones((1, 3))),
            np.ones(120),
        )
        assert spends[np.arange(120), found.choice].sum() <= total + 1e-9
        assert all(found.counts[action] <= cap for action, cap in capacity.items())
        assert -1e-6 <= found.risk.sum() - best.fun <= np.ptp(found.risks, axis=1).max()
        if total and not is_coarse and not capacity:
            assert found.prices["budget"] == pytest.approx(-best.ineqlin.marginals[0], abs=1e-6)


def test_the_prices_follow_the_policy_row_by_row():
    posterior, data = cases(0, 3000)
    found = decided(posterior, data, 3000, capacity={"gift": 0.2})
    again = decided(posterior, data, np.inf, prices=found.prices)
    assert np.count_nonzero(found.choice != again.choice) <= 5
    with pytest.raises(mr.InputError, match="needs the spends"):
        mr.decide(posterior, LOSS, ["stay", "go"], prices=found.prices)


def test_small_spends_use_what_a_large_one_cannot():
    loss = mr.Loss.by_action({"skip": {"go": "worth"}, "call": {"go": 0}})
    data = pl.DataFrame({"worth": [900, 2, 3, 1, 2], "fee": [9.0, 0.1, 0.1, 0.1, 0.1]})
    found = mr.decide(np.ones((5, 1)), loss, ["go"], data, budget=mr.Budget(0.3, {"call": "fee"}))
    assert found.action.tolist() == ["skip", "call", "call", "skip", "call"]


@pytest.mark.parametrize(
    ("total", "spend", "message"),
    [
        (-1, {"call": 1}, "from 0 up"),
        (9, {}, "what each action spends"),
        (9, {"ring": 1}, "not among the actions"),
        (9, {"call": "50 - bill"}, "is negative"),
        (9, {"call": [1, 2]}, "has 2 values"),
        (9, {"call": 1, "gift": 2, "skip": 1}, "least that these rows can spend is 20"),
    ],
)
def test_refusals(total, spend, message):
    posterior, data = cases(0, 20)
    with pytest.raises(mr.InputError, match=message):
        mr.decide(posterior, LOSS, ["stay", "go"], data, budget=mr.Budget(total, spend))


def test_evaluate_keeps_to_it():
    posterior, data = cases(1, 400)
    y = np.where(np.random.default_rng(0).random(400) < posterior[:, 1], "go", "stay")
    budget = mr.Budget(300, {"call": 5, "gift": "0.1 * bill"})
    result = mr.evaluate(mr.NaiveBayes(), data.with_columns(x=posterior[:, 1]), y, LOSS, budget=budget)
    assert 290 < spends_of(data)[result.rows, result.decisions.choice].sum() <= 300
    assert (result.constant_action, result.beats_constant) == ("skip", True)
    assert "Price of the budget" in str(result)


def test_a_total_that_numpy_worked_out():
    budget = mr.Budget(np.array([1.0, 0.5]).sum(), {"b": 1})
    assert mr.decide([[0.1, 0.9], [0.2, 0.8]], classes=["a", "b"], budget=budget).action.tolist() == [
        "b",
        "a",
    ]


@pytest.mark.parametrize("capacity", [{}, {"gift": 9000, "call": 4000}])
@pytest.mark.parametrize("is_coarse", [False, True])
@pytest.mark.parametrize("total", [0, 40, 60_000, 700_000])
def test_many_rows_come_within_one_of_the_bound_that_the_prices_give(total, is_coarse, capacity):
    posterior, data = cases(0, 90_000, is_coarse)
    found, spends = decided(posterior, data, total, capacity=capacity), spends_of(data)
    prices, price = np.array([found.prices.get(a, 0) for a in LOSS.actions]), found.prices["budget"]
    bound = (found.risks + prices + price * spends).min(axis=1).sum()
    bound -= price * total + sum(found.prices[action] * cap for action, cap in capacity.items())
    assert found.spend.sum() <= total
    assert all(found.counts[action] <= cap for action, cap in capacity.items())
    assert -1e-3 <= found.risk.sum() - bound <= np.ptp(found.risks, axis=1).max()
