"""What every model of a raw table can do: learn, merge, describe itself and be saved."""

from copy import copy
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from minrisk.decision.loss import Loss
from minrisk.decision.losses.loss_table import plain_labels
from minrisk.errors import InputError, MinriskError, note
from minrisk.estimators.sources import source_of, tables_of
from minrisk.models.classifier import Classifier
from minrisk.models.engine import Model, described, findings_in, fitted, parameters_of, updating_of
from minrisk.models.explaining.findings import Finding, announce, left_out
from minrisk.models.observations.labelling import MOST_CODES
from minrisk.models.recipe import Recipe
from minrisk.models.watching.drift import DriftCounts, drift_table
from minrisk.tables.schema import Schema


class UnfittedError(MinriskError, NotFittedError):
    """A model was used before `fit`."""


class BaseModel[Core: Model = Classifier](BaseEstimator):
    """X is a pandas, Polars or Arrow table, a NumPy array, a sparse matrix or a list of texts.

    `fit` also takes a Polars LazyFrame; `fit`, the predictions and `decide` take a Dask DataFrame.
    """

    loss: Loss | None
    n_jobs: int | None
    _known: tuple[Any, ...] = ()
    _core_name = "classifier_"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from labelled rows. Rows of one of `groups` are held out together.

        `y`, `sample_weight` and `groups` may name columns of X.
        """
        return self._fit(X, y, sample_weight, groups, self._known)

    def partial_fit(
        self,
        X: Any,
        y: Any,
        classes: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        again: bool | None = None,
    ) -> Self:
        """Learn from more rows. New classes and categories may arrive at any time.

        A batch that the model already holds is added if `again` is True, and refused if it is False. With
        None, the default model passes it over with a note, and a textbook model adds it.
        """
        if not hasattr(self, self._core_name):
            known = self._known or (() if classes is None else plain_labels(classes))
            return self._fit(X, y, sample_weight, groups, known, remember=again is not None)
        before, source = self._core, source_of(X, y, sample_weight, groups, fitted=self._core)
        updating = updating_of(before)
        self._with_core(updating.updated(before, source, self.n_jobs, again))
        if (advice := updating.outgrown(self._core)) and not updating.outgrown(before):
            note(advice)
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A new model with this one's plan and only these rows. The two can `merge`."""
        source = source_of(X, y, sample_weight, groups, fitted=self._core)
        return copy(self)._with_core(updating_of(self._core).refitted(self._core, source, self.n_jobs))

    def merge(self, other: BaseModel[Any]) -> Self:
        """A new model of the rows of two that have the same plan."""
        if not isinstance(other, BaseModel) or other._known != self._known:
            kind = "BayesRegressor" if self._known else "minrisk classifier"
            raise InputError(f"A model merges with another {kind}, not a {type(other).__name__}.")
        return copy(self)._with_core(updating_of(self._core).merged(self._core, other._core))

    def describe(self) -> Any:
        """A model card: the target, the columns' kinds, the findings, and what matters most."""
        return described(replace(self._core, loss=self.loss))

    def drift(self, X: Any) -> pl.DataFrame:
        """Each column against training: its shift, its shares of gaps and unseen values, and any alarm."""
        return tables_of(X).gather(partial(DriftCounts.of, self._core), partial(drift_table, self._core))

    def parameters(self) -> pl.DataFrame:
        """The fitted parameters as a table."""
        return parameters_of(self._core)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, replacing any old one atomically."""
        from minrisk.storage.model_file import write_model

        write_model(replace(self._core, loss=self.loss), path)

    @property
    def kinds_(self) -> dict[str, str]:
        """The kind of each column, as given or inferred."""
        return dict(self._core.kinds)

    @property
    def findings_(self) -> list[Finding]:
        """What to know about the training table: leaks, repeats, no signal, and the columns left out."""
        return findings_in(self._core)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _recipe(self) -> Recipe:
        raise NotImplementedError

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        classes: tuple[Any, ...],
        remember: bool = False,
    ) -> Self:
        recipe, source = self._recipe(), source_of(X, y, sample_weight, groups, known=classes)
        model = fitted(recipe, source, self.loss, self.n_jobs, classes, name_of(y), remember)
        # The search for the other findings would take a textbook model longer than its fit.
        announce(findings_in(model) if recipe.model == "auto" else left_out(model))
        if len(model.classes) > MOST_CODES and not any(isinstance(name, str) for name in model.classes):
            note(f"The target has {len(model.classes):,} classes. If they are amounts, use BayesRegressor.")
        return self._with_core(model)

    def _with_core(self, core: Any) -> Self:
        setattr(self, self._core_name, core)
        record_columns(self, core.schema)
        return self

    @property
    def _core(self) -> Core:
        try:
            core: Core = getattr(self, self._core_name)
        except AttributeError:
            raise UnfittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None
        return core


def record_columns(estimator: Any, schema: Schema) -> None:
    """Set what scikit-learn expects a fitted estimator to know of its columns."""
    estimator.n_features_in_ = len(schema.names)
    vars(estimator).pop("feature_names_in_", None)
    if schema.is_named:
        estimator.feature_names_in_ = np.array(schema.names, object)


def name_of(y: Any) -> str | None:
    """The target's name, if it is given by name or as a named column."""
    name = y if isinstance(y, str) else getattr(y, "name", None)
    return name if isinstance(name, str) and name else None


def seed_of(random_state: Any) -> int:
    """From a seed, a generator or None, as scikit-learn takes them."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31))
