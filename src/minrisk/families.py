"""The families that a user may name as a column's kind, and the term that each has in a naive model.

A line here registers a family: for `columns=`, the commands, the plans and the model file.
"""

from importlib import import_module
from typing import Any

FAMILIES = {
    "gaussian": "terms.independent.gaussian:GaussianTerm",
    "categorical": "terms.independent.categorical:CategoricalTerm",
    "bernoulli": "terms.independent.bernoulli:BernoulliTerm",
    "poisson": "terms.independent.poisson:PoissonTerm",
    "multinomial": "terms.independent.multinomial:MultinomialTerm",
    "text": "terms.text.words:WordsTerm",
    "kernel": "terms.binned.histogram:HistogramTerm",
}


def class_at(home: str) -> Any:
    """The class at "module:Name". Going by name, a run imports only the families that it uses."""
    module, _, name = home.partition(":")
    return getattr(import_module(f"minrisk.{module}"), name)
