"""What every classifier can do."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss, plain_labels
from minrisk.decision.rule import Decisions, decide
from minrisk.errors import InputError, MinriskError, note
from minrisk.estimators.sources import is_dask, source_of
from minrisk.models import growing
from minrisk.models.classifier import Classifier
from minrisk.models.description import Description, parameter_table
from minrisk.models.explanation import Explanation, explain
from minrisk.models.fitting import fit
from minrisk.models.recipe import Recipe
from minrisk.tables.inputs import as_table
from minrisk.tables.record import RecordTable


class UnfittedError(MinriskError, NotFittedError):
    """A model was used before `fit`."""


class BaseClassifier(ClassifierMixin, BaseEstimator):
    """X is a pandas, Polars or Arrow table, a NumPy array, a sparse matrix or a list of texts.

    `fit` also takes a Polars LazyFrame; `fit`, `predict_proba` and `decide` take a Dask DataFrame.
    """

    loss: Loss | None
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from labelled rows. `y` may name a column of X. A weight is a count of rows."""
        return self._fit(X, y, sample_weight, ())

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. New classes and categories may arrive at any time."""
        if not hasattr(self, "classifier_"):
            return self._fit(X, y, sample_weight, () if classes is None else plain_labels(classes))
        before, source = self.classifier_, source_of(X, y, sample_weight)
        self._holding(growing.updated(before, source, self.n_jobs))
        if (advice := growing.outgrown(self.classifier_)) and not growing.outgrown(before):
            note(advice)
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A new model with this one's plan and only these rows. The two can `merge`."""
        return copy(self)._holding(growing.refitted(self._core, source_of(X, y, sample_weight), self.n_jobs))

    def merge(self, other: "BaseClassifier") -> Self:
        """A new model of the rows of two that have the same plan."""
        if not isinstance(other, BaseClassifier):
            raise InputError(f"A model merges with another minrisk classifier, not a {type(other).__name__}.")
        return copy(self)._holding(growing.merged(self._core, other._core))

    def with_priors(self, priors: Any) -> Self:
        """A copy for a population with other class shares. Nothing is refitted."""
        shifted = self._core.with_priors(priors)
        return copy(self).set_params(priors=shifted.recipe.priors)._holding(shifted)

    def predict(self, X: Any) -> Array:
        """The most probable class. When mistakes differ in cost, use `decide`."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Any:
        """Rows x classes, in the order of `classes_`."""
        if type(X) is not np.ndarray and is_dask(X):
            from minrisk.distributed.scoring import lazy_posteriors

            return lazy_posteriors(self._core, X)
        return self._core.posterior(as_table(X), self.n_jobs)

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithm of `predict_proba`, accurate also where that rounds to 0."""
        return self._core.posterior(as_table(X), self.n_jobs, as_logs=True)

    def predict_proba_one(self, row: Mapping[Any, Any]) -> dict[Any, float]:
        """A dict of values gives a dict of probabilities. Write a missing value as None."""
        core = self._core
        return dict(zip(core.classes, core.posterior(RecordTable(row)).tolist()[0], strict=True))

    def decide(
        self, X: Any, loss: Loss | None = None, capacity: Any = None, prices: Any = None
    ) -> Decisions | Any:
        """The action of least expected loss: by `loss`, or else the model's own, or else the 0-1 loss."""
        loss = self.loss if loss is None else loss
        if is_dask(X):
            from minrisk.distributed.scoring import lazy_decisions

            return lazy_decisions(self._core, X, loss, capacity, prices)
        return decide(self.predict_proba(X), loss, self._core.classes, X, capacity, prices)

    def explain(self, X: Any) -> Explanation:
        """Each column's exact share of each row's log scores."""
        return explain(self._core, as_table(X))

    def describe(self) -> Description:
        """The classes, the columns' kinds, and the terms by how much they matter."""
        return Description.of(replace(self._core, loss=self.loss))

    def parameters(self) -> pl.DataFrame:
        """The fitted parameters as a table."""
        return parameter_table(self._core)

    def to_sql(
        self, table: str = "cases", dialect: str = "sqlite", loss: Loss | None = None, keep: Any = None
    ) -> str:
        """One SELECT that gives the table's columns (or those to `keep`), action, risk and p_<class>."""
        from minrisk.export.sql import to_sql

        return to_sql(replace(self._core, loss=self.loss if loss is None else loss), table, dialect, keep)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, replacing any old one atomically."""
        from minrisk.export.model_file import write_model

        write_model(replace(self._core, loss=self.loss), path)

    @property
    def kinds_(self) -> dict[str, str]:
        """The kind of each column, as given or inferred."""
        return dict(self._core.kinds)

    @property
    def priors_(self) -> Array:
        """The class priors in use, in the order of `classes_`."""
        return self._core.priors.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def _recipe(self) -> Recipe:
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any, classes: tuple[Any, ...]) -> Self:
        classifier = fit(self._recipe(), source_of(X, y, sample_weight), self.loss, self.n_jobs, classes)
        target = y if isinstance(y, str) else getattr(y, "name", None)
        return self._holding(
            replace(classifier, target=target) if isinstance(target, str) and target else classifier
        )

    def _holding(self, classifier: Classifier) -> Self:
        self.classifier_ = classifier
        is_mixed = len(set(map(type, classifier.classes))) > 1
        self.classes_ = np.array(classifier.classes, object if is_mixed else None)
        self.n_features_in_ = len(classifier.schema.names)
        self.__dict__.pop("feature_names_in_", None)
        if classifier.schema.is_named:
            self.feature_names_in_ = np.array(classifier.schema.names, object)
        return self

    @property
    def _core(self) -> Classifier:
        try:
            return self.classifier_
        except AttributeError:
            raise UnfittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.") from None
