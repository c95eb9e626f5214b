"""Figures at the ends of the range of floats, and samples that show no spread."""

import numpy as np
import pytest
from scipy import stats

import minrisk as mr
from minrisk.errors import MinriskNote


def test_a_kernel_density_far_in_its_tail():
    predictive = mr.estimate([0.0, 1.0], "kernel", bandwidth=0.5).predictive
    for x in (0.3, 100.0, -1e6):
        bumps = stats.norm([0, 1], 0.5)
        assert predictive.logpdf(x) == pytest.approx(np.logaddexp(*bumps.logpdf(x)) - np.log(2))
        assert predictive.logsf(x) == pytest.approx(np.logaddexp(*bumps.logsf(x)) - np.log(2))


@pytest.mark.parametrize("strength", [1, 9_999, 1e4, 1e9, 1e15])
def test_evidence_under_a_strong_prior(strength):
    coin = mr.estimate([1, 0], "bernoulli", prior=mr.Beta(strength, strength))
    assert np.exp(coin.log_evidence) == pytest.approx(strength / (2 * (2 * strength + 1)), rel=1e-9)


def test_evidence_of_counts_under_a_strong_prior():
    counts = mr.estimate([1, 4], "poisson", prior=mr.Gamma(2e15, 1e15))
    assert counts.log_evidence == pytest.approx(stats.poisson(2).logpmf([1, 4]).sum())


def test_a_bootstrap_of_equal_values_says_that_it_shows_nothing():
    with pytest.warns(MinriskNote, match="cannot show the uncertainty"):
        result = mr.bootstrap([0] * 10)
    assert "cannot show the uncertainty" in str(result)
    assert "cannot show" not in str(mr.bootstrap([0, 1] * 5))
