import numpy as np
import pandas as pd
import pytest
from pytest import approx

import minrisk as mr

LOSS = mr.Loss.by_action({"treat": {"well": 1, "ill": 0}, "wait": {"well": 0, "ill": 10}})


@pytest.mark.parametrize(
    ("results", "correlation", "posteriors"),
    [
        ("+++", 0, [0.332214765, 0.9801, 0.999794951]),
        ("+-", 0, [0.332214765, 0.005]),
        ([True, False], 0, [0.332214765, 0.005]),
        ("+++", 0.2, [0.332214765, 0.703495702, 0.873925345]),
        ("+++", 1, [0.332214765] * 3),
    ],
)
def test_retests(results, correlation, posteriors):
    found = mr.diagnose(0.005, 0.99, 0.99, results, correlation)
    assert found.posteriors == approx(posteriors, abs=1e-9)
    assert found.evidences[0] == approx(0.0149)
    assert found.intervals is None


def test_best_action_and_the_worth_of_a_retest():
    found = mr.diagnose(0.01, 0.99, 0.99, "+", loss=LOSS)
    assert (found.action, found.risks) == ("treat", approx({"treat": 0.5, "wait": 5}))
    # After a retest: treat on + (0.005 are well), and wait on - (0.005 are ill, at 10 each).
    assert found.value_of_test == approx(0.5 - 0.005 - 0.05)
    assert mr.diagnose(0.01, 0.99, 0.99, "+", correlation=1, loss=LOSS).value_of_test == 0


def test_truths_that_are_not_plain_need_naming():
    loss = mr.Loss.by_action({"stop": {"x": 1, "y": 0}, "go": {"x": 0, "y": 10}})
    assert mr.diagnose(0.01, 0.99, 0.99, loss=loss, condition="y").risks == approx({"stop": 0.5, "go": 5})
    with pytest.raises(mr.InputError, match="condition"):
        mr.diagnose(0.01, 0.99, 0.99, loss=loss)


def test_different_tests_multiply_the_odds():
    odds = 0.1 / 0.9 * (0.9 / 0.2) * (0.3 / 0.95)
    assert mr.diagnose(0.1, [0.9, 0.7], ["80%", 0.95], "+-").posterior == approx(odds / (1 + odds))


def test_counts_give_intervals():
    found = mr.diagnose(0.1, "90/100", (95, 100), "++")
    generator = np.random.default_rng(1)
    hit, false_alarm = generator.beta(91, 11, 400_000), generator.beta(6, 96, 400_000)
    ill, well = 0.1 * hit**2, 0.9 * false_alarm**2
    assert found.posterior == approx(ill.mean() / (ill + well).mean(), abs=1e-3)
    assert found.intervals[1] == approx(np.quantile(ill / (ill + well), [0.025, 0.975]), abs=3e-3)


def test_a_long_series_does_not_underflow():
    assert mr.diagnose(0.3, 0.99, 0.99, "+" * 200 + "-" * 200).posterior == approx(0.3)


def test_natural_frequencies():
    text = mr.diagnose(0.01, 0.99, 0.99).natural_frequencies()
    assert "Of 10,000 people, 100 have" in text
    assert "99 have it and 99 do not" in text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"results": "+-", "correlation": 1}, "impossible"),
        ({"prevalence": 0, "specificity": 1}, "impossible"),
        ({"sensitivity": 99}, "write 0.99"),
        ({"sensitivity": "101/100"}, "hits out of trials"),
        ({"correlation": -0.1}, "from 0 to 1"),
        ({"results": "+?"}, "positive"),
        ({"sensitivity": [0.9, 0.8]}, "one for each result"),
    ],
)
def test_refusals(change, message):
    with pytest.raises(mr.InputError, match=message):
        mr.diagnose(**{"prevalence": 0.01, "sensitivity": 0.9, "specificity": 0.9} | change)


def test_a_prevalence_written_as_a_fraction_is_exact():
    found = mr.diagnose("1/1000", 0.99, 0.99)
    assert (found.posterior, found.intervals) == (approx(99 / 1098), None)
    assert mr.diagnose((1, 1000), 0.99, 0.99).intervals


def test_rates_may_be_a_column():
    found = mr.diagnose(0.01, pd.Series([0.9, 0.8]), pd.Series([0.9, 0.7]), "+-")
    assert found == mr.diagnose(0.01, [0.9, 0.8], [0.9, 0.7], "+-")
