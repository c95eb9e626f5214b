"""Which columns only name their rows. All the data is simulated."""

import numpy as np
import pytest

import minrisk as mr

pytestmark = pytest.mark.filterwarnings("ignore::minrisk.MinriskNote")


def kind(name, cells, y):
    other = np.random.default_rng(1).normal(size=len(y))
    return mr.NaiveBayes().fit({name: cells, "other": other}, y).kinds_[name]


@pytest.mark.parametrize("n_rows", [60, 500, 100_000])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_sorted_measurement_is_kept(n_rows, direction):
    random = np.random.default_rng(n_rows)
    for income in random.lognormal(11, 0.5, n_rows), random.uniform(20_000, 170_000, n_rows):
        income = np.sort(income.round())[::direction]
        assert kind("income", income, income > np.median(income)) == "numeric"


@pytest.mark.parametrize("n_rows", [500, 100_000])
def test_a_counter_with_gaps_is_left_out(n_rows):
    counter = np.cumsum(np.random.default_rng(0).choice([1, 1, 1, 2], n_rows))
    assert kind("n", counter, np.arange(n_rows) > n_rows / 2) == "identifier"


def test_a_merchant_that_recurs_is_kept_and_a_payment_is_not():
    random, y = np.random.default_rng(0), np.arange(300_000) % 2
    merchants, payments = random.integers(60_000, size=len(y)), random.permutation(len(y))
    for name, written in ("merchant", np.char.add("m", merchants.astype(str))), ("merchant_id", merchants):
        assert kind(name, written, y) == "categorical"
    assert kind("payment", np.char.add("p", payments.astype(str)), y) == "identifier"


def test_names_and_phone_numbers_are_left_out_unless_they_tell_the_class():
    random, y = np.random.default_rng(0), np.arange(400) % 2
    words = np.array([(a + b + c).title() for a in "bdkmt" for b in "aeiou" for c in "lnrs"])
    names = [" ".join(pair) for pair in random.choice(words, (400, 2))]
    digits = random.integers(10**9, 10**10, 400)
    assert kind("who", names, y) == "identifier"
    assert kind("phone", digits, y) == kind("手机号", digits, y) == "identifier"
    assert kind("contact", [f"+1 {str(n)[:3]} {str(n)[3:6]} {str(n)[6:]}" for n in digits], y) == "identifier"
    assert (
        kind("name", [f"{'Mrs' if k else 'Mr'} {name}" for name, k in zip(names, y, strict=True)], y)
        == "text"
    )
