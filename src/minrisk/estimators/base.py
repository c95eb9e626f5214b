"""What every model of a raw table can do: learn, merge, describe itself and be saved."""

from copy import copy
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from minrisk.decision.loss import Loss
from minrisk.decision.loss_table import plain_labels
from minrisk.errors import InputError, MinriskError, note
from minrisk.estimators.sources import source_of
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.description import Description, parameter_table
from minrisk.models.explaining.findings import Finding, announce, findings_of, left_out
from minrisk.models.fitting import updating
from minrisk.models.fitting.fit import fit
from minrisk.models.recipe import Recipe


class UnfittedError(MinriskError, NotFittedError):
    """A model was used before `fit`."""


class BaseModel(BaseEstimator):
    """X is a pandas, Polars or Arrow table, a NumPy array, a sparse matrix or a list of texts.

    `fit` also takes a Polars LazyFrame; `fit`, `predict_proba` and `decide` take a Dask DataFrame.
    """

    loss: Loss | None
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from labelled rows. Rows of one of `groups` are held out together.

        `y`, `sample_weight` and `groups` may name columns of X.
        """
        return self._fit(X, y, sample_weight, groups, ())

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
        if not hasattr(self, "classifier_"):
            known = () if classes is None else plain_labels(classes)
            return self._fit(X, y, sample_weight, groups, known, remember=again is not None)
        before, source = self.classifier_, source_of(X, y, sample_weight, groups, fitted=self.classifier_)
        self._with_core(updating.updated(before, source, self.n_jobs, again))
        if (advice := updating.outgrown(self.classifier_)) and not updating.outgrown(before):
            note(advice)
        return self

    def refit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A new model with this one's plan and only these rows. The two can `merge`."""
        source = source_of(X, y, sample_weight, groups, fitted=self._core)
        return copy(self)._with_core(updating.refitted(self._core, source, self.n_jobs))

    def merge(self, other: BaseModel) -> Self:
        """A new model of the rows of two that have the same plan."""
        if not isinstance(other, BaseModel):
            raise InputError(f"A model merges with another minrisk classifier, not a {type(other).__name__}.")
        return copy(self)._with_core(updating.merged(self._core, other._core))

    def describe(self) -> Description:
        """The classes, the columns' kinds, and the terms by how much they matter."""
        return Description.of(replace(self._core, loss=self.loss))

    def parameters(self) -> pl.DataFrame:
        """The fitted parameters as a table."""
        return parameter_table(self._core)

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
        return findings_of(self._core)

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
        classifier = fit(recipe, source, self.loss, self.n_jobs, classes, remember)
        # The search for the other findings would take a textbook model longer than its fit.
        announce(findings_of(classifier) if recipe.model == "auto" else left_out(classifier))
        target = y if isinstance(y, str) else getattr(y, "name", None)
        return self._with_core(
            replace(classifier, target=target) if isinstance(target, str) and target else classifier
        )

    def _with_core(self, classifier: Classifier) -> Self:
        self.classifier_ = classifier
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
