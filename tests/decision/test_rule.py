import numpy as np
import pandas as pd
import pytest

import minrisk as mr

AB = ["a", "b"]
LOPSIDED = mr.Loss.by_action({"a": {"a": 0, "b": 9}, "b": {"a": 1, "b": 0}})


def two(p_b):
    return np.column_stack([1 - np.array(p_b), p_b])


def test_zero_one_loss_names_the_most_probable_class():
    posterior = np.random.default_rng(0).dirichlet(np.ones(4), 200)
    decisions = mr.decide(posterior, mr.Loss.zero_one(range(4)), classes=range(4))
    assert decisions.action.tolist() == posterior.argmax(axis=1).tolist()
    assert decisions.risk == pytest.approx(1 - posterior.max(axis=1))
    assert decisions.risks == pytest.approx(1 - posterior)


@pytest.mark.parametrize(
    ("cost", "p_b", "action"),
    [
        (0.3, 0.7, "reject"),
        (0.3, 0.3, "reject"),
        (0.1, 0.9, "reject"),
        (0.3, 0.7000001, "b"),
        (0, 1.0, "reject"),
        (-1, 1.0, "reject"),
        (1, 0.5, "a"),
    ],
)
def test_a_class_is_named_only_if_its_posterior_exceeds_one_minus_the_reject_cost(cost, p_b, action):
    assert mr.decide(two([p_b]), mr.Loss.zero_one(AB).with_reject(cost), AB).action[0] == action


@pytest.mark.parametrize(("cost", "action"), [(0.3, "reject"), (0.5, 7)])
def test_ten_digits(cost, action):
    posterior = np.where(np.arange(10) == 7, 0.54, 0.46 / 9)
    assert mr.decide(posterior, mr.Loss.zero_one(range(10)).with_reject(cost), range(10)).action[0] == action


def test_the_matrix_is_not_transposed():
    decisions = mr.decide([[0.8, 0.2]], LOPSIDED, AB)
    assert decisions.action[0] == "b"
    assert decisions.risks[0] == pytest.approx([1.8, 0.8])
    assert mr.Loss.by_truth({"a": {"a": 0, "b": 1}, "b": {"a": 9, "b": 0}}) == LOPSIDED


def test_the_reject_region_follows_the_costs():
    posterior = two([1 / 18 - 1e-9, 1 / 18, 0.3, 0.5, 0.5 + 1e-9])
    actions = mr.decide(posterior, LOPSIDED.with_reject(0.5), AB).action
    assert actions.tolist() == ["a", "reject", "reject", "reject", "b"]


def test_a_tie_goes_to_the_action_listed_first_also_where_gains_cancel():
    lend, keep = {"a": -0.3, "b": 0.7}, {"a": 0, "b": 0}
    for loss in ({"lend": lend, "keep": keep}, {"keep": keep, "lend": lend}):
        assert mr.decide(two([1 - 0.7]), mr.Loss.by_action(loss), AB).action[0] == next(iter(loss))


def test_posteriors_are_matched_to_classes_by_name():
    frame = pd.DataFrame({"b": [0.05], "a": [0.95]})
    for posterior, classes in [
        ({"b": 0.05, "a": 0.95}, None),
        (frame, None),
        (frame, AB),
        ([[0.05, 0.95]], ["b", "a"]),
    ]:
        assert mr.decide(posterior, LOPSIDED, classes).risk == pytest.approx([0.45])


def test_no_rows_give_no_decisions():
    assert len(mr.decide(np.zeros((0, 2)), LOPSIDED, AB, capacity={"a": 0.1})) == 0


@pytest.mark.parametrize(
    ("posterior", "loss", "classes", "message"),
    [
        ([[0.5, 0.6]], LOPSIDED, AB, "sum to 1"),
        ([[np.nan, 0.6]], LOPSIDED, AB, "Row 0"),
        ([[-0.5, 1.5]], LOPSIDED, AB, "not negative"),
        ([0.1, 0.2, 0.7], LOPSIDED, AB, "one column for each class"),
        ([[0.5, 0.5]], [[0, 1], [1, 0]], AB, "by_action"),
        ([[0.5, 0.5]], LOPSIDED, ["a", "c"], "truth is 'c'"),
        ([[0.5, 0.5]], mr.Loss.zero_one(["b", "a"]), None, "classes="),
    ],
)
def test_mistakes_are_named(posterior, loss, classes, message):
    with pytest.raises(mr.InputError, match=message):
        mr.decide(posterior, loss, classes)


@pytest.mark.parametrize("classes", [None, AB])
def test_a_series_is_matched_by_its_labels(classes):
    for row in pd.Series({"b": 0.2, "a": 0.8}), pd.Series([0.8, 0.2]):
        assert mr.decide(row, LOPSIDED, classes).risks[0] == pytest.approx([1.8, 0.8])
