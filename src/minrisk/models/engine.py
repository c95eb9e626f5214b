"""Fitting, updating, describing and deciding, for a model of classes or of a quantity alike.

What only quantities need is imported when one comes, so that a classifier's commands do not wait for it.
"""

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.findings import Finding, findings_of
from minrisk.models.observations.examples import Source
from minrisk.models.policy import Policy
from minrisk.models.quantities.model import QuantityModel
from minrisk.models.recipe import Recipe
from minrisk.statistics.amounts import OneClass

if TYPE_CHECKING:
    from minrisk.models.explaining.description import Description
    from minrisk.models.quantities.description import QuantityDescription

type Model = Classifier | QuantityModel


def fitted(
    recipe: Recipe,
    source: Source,
    loss: Loss | None,
    n_jobs: int | None,
    known: tuple[Any, ...],
    target: str | None,
    remember: bool = False,
) -> Model:
    """As `fit`, where the `known` classes may be `QUANTITY`. `target` names the column of outcomes."""
    if isinstance(known, OneClass):
        from minrisk.models.quantities.fit import fit_quantity

        return fit_quantity(recipe, source, loss, n_jobs, target)
    from minrisk.models.fitting.fit import fit

    return replace(fit(recipe, source, loss, n_jobs, known, remember), target=target)


def updating_of(model: Model) -> Any:
    """The module with this model's `updated`, `refitted`, `merged` and `outgrown`."""
    if isinstance(model, Classifier):
        return import_module("minrisk.models.fitting.updating")
    updating = import_module("minrisk.models.quantities.updating")
    if not isinstance(model, updating.Regressor):
        raise InputError("A line or a curve learns more in Python: minrisk.load(MODEL).partial_fit(X, y).")
    return updating


def described(model: Model) -> Description | QuantityDescription:
    """The model's card."""
    from minrisk.models.explaining.description import Description
    from minrisk.models.quantities.description import QuantityDescription

    return Description.of(model) if isinstance(model, Classifier) else QuantityDescription.of(model)


def findings_in(model: Model) -> list[Finding]:
    """What to know about the training table."""
    return findings_of(model) if isinstance(model, Classifier) else model.findings()


def parameters_of(model: Model) -> pl.DataFrame:
    """The fitted parameters. Those of a quantity's model are its terms' weights."""
    from minrisk.models.explaining.description import parameter_table

    if isinstance(model, Classifier):
        return parameter_table(model)
    return pl.DataFrame(list(model.card().terms.items()), ["term", "weight"], orient="row")


def policy_for(model: Model, loss: Loss | None, **settings: Any) -> Policy:
    """The `settings` are those of `Policy.of`."""
    if isinstance(model, Classifier):
        return Policy.of(model, loss, **settings)
    from minrisk.models.quantities.policy import QuantityPolicy

    return QuantityPolicy.about(model, loss, **settings)
