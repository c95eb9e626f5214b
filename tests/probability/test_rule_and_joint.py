import itertools

import pandas as pd
import polars as pl
import pytest
from pytest import approx

import minrisk as mr

BOXES = {"box": ["red", "red", "blue", "blue"], "fruit": ["apple", "orange"] * 2, "p": [0.1, 0.3, 0.45, 0.15]}


def test_bayes_rule_shows_its_working():
    found = mr.bayes_rule(prior={"ill": 0.01, "well": 0.99}, likelihood={"well": 0.01, "ill": 0.99})
    assert found.posterior == approx({"ill": 0.5, "well": 0.5})
    assert found.evidence == approx(0.0198)
    assert all(word in str(found) for word in ("prior", "likelihood", "evidence", "posterior", "0.0198"))


def test_densities_may_exceed_one():
    assert mr.bayes_rule({0: 0.5, 1: 0.5}, {0: 3, 1: 1}, density=True).posterior[0] == approx(0.75)


@pytest.mark.parametrize(
    ("prior", "likelihood", "message"),
    [
        ({"a": 1.5, "b": -0.5}, {"a": 1, "b": 1}, "from 0 to 1"),
        ({"a": 0.5, "b": 0.5}, {"a": 99, "b": 1}, "write 0.99"),
        ({"a": 0.5, "b": 0.4}, {"a": 1, "b": 1}, "add up to 0.9"),
        ({"a": 1, "b": 0}, {"a": 0, "b": 1}, "impossible"),
        ({"a": 0.5, "b": 0.5}, {"a": 1}, "'b'"),
        ({}, {}, "each hypothesis"),
    ],
)
def test_bayes_rule_refuses(prior, likelihood, message):
    with pytest.raises(mr.InputError, match=message):
        mr.bayes_rule(prior, likelihood)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_sum_and_product_rules(frame):
    joint = mr.Joint.from_table(frame(BOXES), weight="p")
    assert dict(joint.marginal("fruit")) == approx({"apple": 0.55, "orange": 0.45})
    assert joint.given(fruit="orange")["red"] == approx(2 / 3)
    assert joint.probability(box="red") == approx(0.4)
    assert not joint.independent("box", "fruit")


def test_two_dice():
    rolls = [{"a": a, "b": b, "total": a + b} for a, b in itertools.product(range(1, 7), repeat=2)]
    dice = mr.Joint.from_table(rolls)
    assert (dice.expectation("total"), dice.variance("total")) == approx((7, 35 / 6))
    assert dice.expectation(lambda row: row["a"] * row["b"]) == approx(12.25)
    assert [dice.cdf(total=4), dice.cdf("total", 4), dice.marginal("total").cdf(4)] == approx([1 / 6] * 3)
    assert dice.independent("a", "b")
    assert not dice.independent("a", "b", given="total")


def test_a_common_cause_gives_conditional_independence():
    cells = list(itertools.product([0, 1], repeat=3))
    weights = [(0.9 if a == c else 0.1) * (0.8 if b == c else 0.2) for a, b, c in cells]
    joint = mr.Joint.from_table(pd.DataFrame(cells, columns=["a", "b", "c"]), weight=weights)
    assert joint.independent("a", "b", given="c")
    assert joint.independent("a", "b", given={"c": 1})
    assert not joint.independent("a", "b")


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (lambda joint: joint.given(fruit="pear"), "probability 0"),
        (lambda joint: joint.marginal("colour"), "'box', 'fruit'"),
        (lambda joint: joint.expectation("box"), "number"),
        (lambda _: mr.Joint.from_table({"a": [1, 2]}, weight=[1, -1]), "negative"),
        (lambda _: mr.Joint.from_table({"a": []}), "empty"),
    ],
)
def test_joint_refuses(question, message):
    with pytest.raises(mr.InputError, match=message):
        question(mr.Joint.from_table(BOXES, weight="p"))
