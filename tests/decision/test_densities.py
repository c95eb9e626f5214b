import numpy as np
import pytest
from scipy import stats

import minrisk as mr

APART = mr.KnownDensities({"a": stats.norm(0, 1), "b": stats.norm(2, 1)})


def test_two_gaussians():
    risk = APART.bayes_risk()
    assert risk == pytest.approx(0.158655254, abs=1e-9)
    assert risk.thresholds == pytest.approx([1])
    assert APART.predict_proba(1) == pytest.approx(np.array([[0.5, 0.5]]))


def test_a_costly_miss_moves_the_threshold():
    loss = mr.Loss.by_truth({"a": {"a": 0, "b": 1}, "b": {"a": 5, "b": 0}})
    risk = APART.bayes_risk(loss)
    assert (risk, *risk.thresholds) == pytest.approx((0.300191574, 0.195281044), abs=1e-9)
    assert APART.decide([0.195, 0.196], loss).action.tolist() == ["a", "b"]


def test_a_reject_region_narrower_than_any_grid():
    risk = APART.bayes_risk(mr.Loss.zero_one("ab").with_reject(0.499999))
    assert [region.action for region in risk.regions] == ["a", "reject", "b"]
    assert risk.thresholds == pytest.approx([1 - 2e-6, 1 + 2e-6], abs=1e-10)


def test_unequal_spreads_have_two_thresholds():
    edge = np.sqrt(8 * np.log(2) / 3)
    risk = mr.KnownDensities({0: stats.Normal(), 1: stats.Normal(sigma=2)}).bayes_risk()
    assert risk.thresholds == pytest.approx([-edge, edge])
    assert risk == pytest.approx(stats.norm.sf(edge) + stats.norm.cdf(edge / 2) - 0.5)


def test_counts_and_bounded_supports():
    k = np.arange(100)
    counts = mr.KnownDensities({"a": stats.poisson(2), "b": stats.poisson(6)}, priors={"b": 0.3, "a": 0.7})
    assert counts.bayes_risk() == pytest.approx(
        np.minimum(0.7 * stats.poisson.pmf(k, 2), 0.3 * stats.poisson.pmf(k, 6)).sum()
    )
    gap = mr.KnownDensities({"a": stats.uniform(0, 1), "b": stats.uniform(2, 1)})
    assert gap.bayes_risk() == 0
    with pytest.raises(mr.InputError, match="density 0"):
        gap.predict_proba(1.5)


def test_several_dimensions_are_simulated_with_an_error():
    classes = {"a": stats.multivariate_normal([0, 0]), "b": stats.multivariate_normal([1.2, 1.6])}
    risk = mr.KnownDensities(classes).bayes_risk()
    assert 0 < risk.standard_error < 0.001
    assert risk == pytest.approx(0.158655254, abs=4 * risk.standard_error)


@pytest.mark.parametrize("other", [3, stats.poisson(2), stats.multivariate_normal([0, 0]), stats.norm(0, -1)])
def test_densities_that_do_not_go_together(other):
    with pytest.raises(mr.InputError, match="distribution"):
        mr.KnownDensities({"a": stats.norm(), "b": other})
