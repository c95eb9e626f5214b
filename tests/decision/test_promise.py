import numpy as np

import minrisk as mr


def overconfident(rng, n_rows):
    """The chance of an error is uniform on 0 to 0.5, but the model states its square."""
    chance = rng.uniform(0, 0.5, n_rows)
    return np.column_stack([1 - chance**2, chance**2]), (rng.random(n_rows) < chance).astype(int)


def test_the_promise_holds_at_its_confidence_and_covers_most_of_what_it_could():
    rng = np.random.default_rng(0)
    promises = [mr.promise_errors(*overconfident(rng, 3000), 0.1, confidence=0.9) for _ in range(200)]
    true_errors = np.sqrt([promise.reject_cost for promise in promises]) / 2
    assert np.mean(true_errors > 0.1) <= 0.1
    assert np.median([promise.coverage for promise in promises]) > 0.27  # an oracle covers 0.4


def test_its_loss_makes_decide_follow_it():
    posterior, y = overconfident(np.random.default_rng(1), 5000)
    promise = mr.promise_errors(posterior, y, 0.15, classes=[0, 1])
    actions = mr.decide(posterior, promise.loss, [0, 1]).action
    accepted = actions != "reject"
    assert accepted.mean() == promise.coverage > 0.4
    assert np.mean(actions[accepted] != y[accepted]) == promise.error < 0.15


def test_too_few_rows_promise_nothing_and_many_sure_ones_everything():
    few, many = (mr.promise_errors(np.eye(2)[np.arange(n) % 2], np.arange(n) % 2, 0.01) for n in (50, 1000))
    assert (few.coverage, many.coverage) == (0, 1)
    assert "Hold out more rows" in str(few)
    assert mr.decide([1, 0], few.loss).action[0] == "reject"


def test_numbered_classes_are_taken_in_their_order():
    y = np.arange(600) % 12
    assert mr.promise_errors(np.eye(12)[y], y, 0.1).coverage == 1
