"""Estimating a distribution's parameters from a sample."""

from typing import Any

from minrisk.errors import InputError, require_one_of
from minrisk.probability.checks import positive
from minrisk.probability.columns import numbers
from minrisk.probability.families.base import Estimate
from minrisk.probability.families.categorical import Bernoulli, Categorical
from minrisk.probability.families.gaussian import Gaussian, KnownSpreadGaussian
from minrisk.probability.families.kernel import Kernel
from minrisk.probability.families.multivariate import MultivariateGaussian
from minrisk.probability.families.poisson import Poisson
from minrisk.probability.families.stated_mean import StatedMeanGaussian

FAMILIES: dict[str, type[Estimate]] = {
    kind.family: kind for kind in (Bernoulli, Categorical, Poisson, Gaussian, MultivariateGaussian, Kernel)
}


def estimate(
    data: Any,
    family: str,
    method: str = "bayes",
    prior: Any = None,
    *,
    sd: float | None = None,
    bandwidth: float | None = None,
) -> Estimate:
    """Fit a family to `data` by "ml", "unbiased", "map" or "bayes". Missing values are left out.

    `prior` is a Beta, Dirichlet, Gamma or Normal to suit the family, or words: "about 160, give or take 5".
    `sd` is a Gaussian's known standard deviation, and `bandwidth` a kernel's. A "gaussian" of several
    columns is the "multivariate_gaussian".
    """
    require_one_of("family", family, FAMILIES)
    kind, known = FAMILIES[family], {}
    if kind is Gaussian and numbers(data).shape[1:] > (1,):
        kind = MultivariateGaussian
    if sd is not None:
        if kind is not Gaussian:
            raise InputError("A known sd goes with the gaussian family, on one column.")
        kind, known = KnownSpreadGaussian, {"sd": positive("sd", sd)}
    if kind is Gaussian and prior is not None:
        kind = StatedMeanGaussian
    if bandwidth is not None:
        if kind is not Kernel:
            raise InputError("A bandwidth goes with the kernel family.")
        known = {"bandwidth": positive("bandwidth", bandwidth)}
    return kind(kind.summarise(data), method, kind.checked_prior(prior), **known)
