"""Bayes' rule over a few hypotheses."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed
from minrisk.probability.checks import finite, probability


@dataclass(frozen=True, repr=False)
class BayesRule(Printable):
    """posterior = prior x likelihood / evidence, where the evidence is the sum of those products."""

    prior: dict[Any, float]
    likelihood: dict[Any, float]
    evidence: float
    posterior: dict[Any, float]

    def __str__(self) -> str:
        rows = [
            (h, p, self.likelihood[h], p * self.likelihood[h], self.posterior[h])
            for h, p in self.prior.items()
        ]
        header = ["hypothesis", "prior", "likelihood", "product", "posterior"]
        return text_table(header, [*rows, ("evidence", None, None, self.evidence, None)])


def bayes_rule(
    prior: Mapping[Any, float], likelihood: Mapping[Any, float], density: bool = False
) -> BayesRule:
    """Update P(hypothesis) with P(what was seen | hypothesis). With `density`, likelihoods may exceed 1."""
    if not all(hasattr(given, "items") and len(given) for given in (prior, likelihood)):
        raise InputError(
            "The prior and likelihood take a number for each hypothesis: {'ill': 0.01, 'well': 0.99}."
        )
    priors = {h: probability(f"The prior of {h!r}", p) for h, p in prior.items()}
    values = {h: _likelihood(h, value, density) for h, value in likelihood.items()}
    if unmatched := priors.keys() ^ values.keys():
        raise InputError(f"Give both a prior and a likelihood for: {listed(sorted(map(repr, unmatched)))}.")
    if not math.isclose(total := math.fsum(priors.values()), 1, abs_tol=1e-6):
        raise InputError(
            f"The priors add up to {total:g}, not 1. Correct them, or add the missing hypothesis."
        )
    pairs = np.array([(p, values[h]) for h, p in priors.items()])
    if not pairs.all(axis=1).any():
        raise InputError(
            "What was seen is impossible under every hypothesis with a prior above 0, so the evidence is 0. "
            "Check the likelihoods, or add the hypothesis that explains it."
        )
    products = pairs[:, 0] * (pairs[:, 1] / pairs[pairs[:, 0] > 0, 1].max())  # safe from underflow
    posterior = dict(zip(priors, (products / products.sum()).tolist(), strict=True))
    return BayesRule(priors, values, math.fsum(pairs.prod(axis=1)), posterior)


def normalised(log_mass: Array) -> Array:
    """Probabilities in proportion to exp(log_mass)."""
    mass = np.exp(log_mass - log_mass.max())
    return mass / mass.sum()


def _likelihood(hypothesis: Any, value: float, density: bool) -> float:
    name = f"The likelihood of {hypothesis!r}"
    if density and finite(name, value) > 1:
        return float(value)
    return probability(name if density else f"{name} (unless density=True)", value)
