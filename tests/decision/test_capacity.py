import numpy as np
import pytest
from scipy.optimize import linprog

import minrisk as mr

REVIEWED = mr.Loss.by_action({"approve": {0: 0, 1: 5}, "decline": {0: 1, 1: 0}}).with_reject(0.4)


def uniform(n_rows):
    return np.random.default_rng(0).dirichlet([1, 1], n_rows)


@pytest.mark.parametrize("seed", range(80))
def test_the_assignment_is_that_of_a_linear_programme(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_actions = rng.integers(5, 40), rng.integers(2, 6)
    posterior = rng.dirichlet(np.ones(3), n_rows)
    if seed % 2:  # many ties
        posterior = posterior[rng.integers(0, 3, n_rows)]
    loss = mr.Loss.by_action({a: dict(enumerate(rng.integers(-2, 6, 3))) for a in range(n_actions)})
    caps = {
        int(a): int(rng.integers(0, n_rows // 2))
        for a in rng.permutation(n_actions)[: rng.integers(1, n_actions + 1)]
    }
    if len(caps) == n_actions:
        caps[0] += max(0, int(n_rows) - sum(caps.values()))
    decisions = mr.decide(posterior, loss, range(3), capacity=caps)
    best = linprog(
        decisions.risks.ravel(),
        A_ub=np.tile(np.eye(n_actions), n_rows)[list(caps)],
        b_ub=list(caps.values()),
        A_eq=np.kron(np.eye(n_rows), np.ones(n_actions)),
        b_eq=np.ones(n_rows),
    )
    assert decisions.risk.sum() == pytest.approx(best.fun, abs=1e-7)
    assert all(decisions.counts[action] <= cap for action, cap in caps.items())
    assert all(decisions.prices[a] == 0 for a, cap in caps.items() if decisions.counts[a] < cap)
    charged = decisions.risks + [decisions.prices.get(action, 0) for action in range(n_actions)]
    assert charged[np.arange(n_rows), decisions.choice] == pytest.approx(charged.min(axis=1))


def test_reviewers_get_the_costly_doubt_not_the_even_odds():
    posterior = uniform(2000)
    referred = mr.decide(posterior, REVIEWED, [0, 1], capacity={"reject": 0.05}).action == "reject"
    assert referred.sum() == 100
    assert np.abs(posterior[referred, 1] - 1 / 6).max() < 0.06


@pytest.mark.parametrize("capacity", [{"reject": 0.1}, {"reject": 0}, {"reject": 10, "decline": 0.5}])
def test_prices_repeat_the_policy_one_row_at_a_time(capacity):
    posterior = uniform(100)
    capped = mr.decide(posterior, REVIEWED, [0, 1], capacity=capacity)
    singly = [mr.decide(row, REVIEWED, [0, 1], prices=capped.prices).action[0] for row in posterior]
    assert singly == capped.action.tolist()


@pytest.mark.parametrize(("cap", "rows"), [(0.29, 29), (0.299, 29), (1, 1), (1.0, 100), (500, 100)])
def test_a_float_is_a_share_and_the_earliest_of_equal_rows_keep_their_place(cap, rows):
    actions = mr.decide([[0.8, 0.2]] * 100, REVIEWED, [0, 1], capacity={"reject": cap}).action
    assert actions.tolist() == ["reject"] * rows + ["decline"] * (100 - rows)


@pytest.mark.parametrize(
    ("capacity", "message"),
    [
        ({"approve": 0.3, "decline": 0.3, "reject": 0.3}, "room for 9 of the 10"),
        ({"review": 1}, "not among the actions"),
        ({"reject": 10.0}, "share"),
        ({"reject": -1}, "share"),
        (0.1, "dict"),
    ],
)
def test_bad_caps_are_named(capacity, message):
    with pytest.raises(mr.InputError, match=message):
        mr.decide(uniform(10), REVIEWED, [0, 1], capacity=capacity)
