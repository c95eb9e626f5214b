"""Bayesian decisions: from a raw table and the cost of each mistake to the action of least expected loss.

Public names load on first use, so that importing minrisk costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "MinriskError": "errors",
    "InputError": "errors",
    "MinriskNote": "errors",
    "Normal": "probability.priors",
    "Beta": "probability.priors",
    "Gamma": "probability.priors",
    "Dirichlet": "probability.priors",
    "bootstrap": "probability.bootstrap",
    "bayes_rule": "probability.rule",
    "Joint": "probability.joint",
    "estimate": "probability.estimation",
    "diagnose": "decision.diagnosis",
    "BayesianCurve": "estimators.regression",
    "BayesianRegression": "estimators.regression",
    "BayesClassifier": "estimators.classifiers",
    "NaiveBayes": "estimators.classifiers",
    "GaussianBayes": "estimators.classifiers",
    "load": "estimators.classifiers",
    "Loss": "decision.loss",
    "decide": "decision.rule",
    "Decisions": "decision.rule",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'minrisk' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"minrisk.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
