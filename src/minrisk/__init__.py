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
    "diagnose": "decision.diagnostics.diagnosis",
    "plot_belief": "report.belief_plot",
    "plot_posterior": "report.estimate_plots",
    "plot_density": "report.estimate_plots",
    "plot_joint": "report.estimate_plots",
    "plot_curve": "report.curve_plots",
    "plot_evidence": "report.curve_plots",
    "BayesianCurve": "estimators.regression",
    "BayesianRegression": "estimators.regression",
    "BayesClassifier": "estimators.classifiers",
    "BayesRegressor": "estimators.regressor",
    "NaiveBayes": "estimators.classifiers",
    "GaussianBayes": "estimators.classifiers",
    "load": "estimators.classifiers",
    "read_table": "files.reader",
    "open_table": "files.reader",
    "ReadOptions": "files.options",
    "Loss": "decision.loss",
    "loss_template": "decision.loss_template",
    "decide": "decision.rule",
    "Budget": "decision.limits.budget",
    "Decisions": "decision.decisions",
    "estimate_priors": "decision.prevalence.estimate",
    "PriorEstimate": "decision.prevalence.estimate",
    "shift_priors": "decision.shift",
    "promise_errors": "decision.promise",
    "KnownDensities": "decision.densities",
    "evaluate": "estimators.evaluate",
    "score": "estimators.score",
    "compare": "estimators.score",
    "reason_codes": "estimators.reason_codes",
    "bayes_risk_bounds": "evaluation.bounds",
    "worklist": "estimators.worklist",
    "reasons": "estimators.reasons",
    "write_report": "report.evaluation_page",
    "plot_savings": "report.evaluation_plots",
    "plot_losses": "report.evaluation_plots",
    "plot_confusion": "report.evaluation_plots",
    "plot_calibration": "report.evaluation_plots",
    "plot_risk_coverage": "report.evaluation_plots",
    "plot_cost_sensitivity": "report.evaluation_plots",
    "plot_columns": "report.evaluation_plots",
    "plot_intervals": "report.quantity_page",
    "plot_coverage": "report.quantity_page",
    "plot_densities": "report.density_plot",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'minrisk' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"minrisk.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
