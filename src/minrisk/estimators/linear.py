"""What the line and the curve share as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import column_or_1d

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.estimators.base import UnfittedError, name_of, record_columns
from minrisk.estimators.quantities import BaseRegressor
from minrisk.models.history import History
from minrisk.models.observations.examples import taken_out
from minrisk.models.regression.curve import Curve
from minrisk.models.regression.inference import Settings
from minrisk.models.regression.model import LinearModel
from minrisk.probability.columns import numbers
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.schema import Schema
from minrisk.tables.table import Table


class BaseLinear(BaseRegressor, BaseEstimator):
    """A model that is linear in its weights, and learns exactly from batches."""

    estimate: str
    prior_precision: float | None
    noise_precision: float | None
    regressor_: LinearModel

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone. A weight is a count of rows; rows without a y are left out.

        `y` and `sample_weight` may name columns of X.
        """
        return self._learn(X, y, sample_weight, earlier=None, solve=True)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from more rows. Any split into batches equals one `fit`."""
        return self._learn(X, y, sample_weight, earlier=getattr(self, "regressor_", None), solve=False)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The expected y, and if asked the standard deviation of a new y, noise included."""
        if not return_std:
            return super().predict(X)
        both = self._answers(X, _mean_and_std)
        return both[:, 0], both[:, 1]

    @property
    def model_(self) -> Any:
        """The statistics and their solution."""
        return self._model.fitted

    @property
    def noise_precision_(self) -> float:
        """1 / variance of the noise, given or learnt. It is infinite for a perfect fit by ML."""
        with np.errstate(divide="ignore", over="ignore"):
            return float(np.float64(self._solution.noise_sd) ** -2)

    @property
    def log_evidence_(self) -> float:
        """log p(y | x) under the prior, whichever the estimate."""
        return self._solution.log_evidence

    @property
    def _model(self) -> LinearModel:
        if not self.__sklearn_is_fitted__():
            raise UnfittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.regressor_

    @property
    def _solution(self) -> Any:
        return self.model_

    def _learn(self, X: Any, y: Any, weights: Any, earlier: Any, solve: bool) -> Self:
        target, (X, y, weights) = name_of(y), taken_out(X, y, weights)
        for what, part in ("y", y), ("sample_weight", weights):
            require_same_order(X, part, what)
        table = self._table(X) if earlier else self._first_table(X)
        schema = earlier.schema if earlier else Schema.inferred(table, "numeric", sorted_by_class=False)
        model = self._updated(
            earlier and earlier.fitted, _features(schema, table), schema, _target(y), weights
        )
        if solve:
            self._solve(model)
        n_rows = (model.points if isinstance(model, Curve) else model).statistics.count
        history = earlier.history.continued(n_rows) if earlier else History().begun(n_rows)
        target = earlier.target if earlier else target
        return self._with_core(LinearModel(schema=schema, fitted=model, target=target, history=history))

    def _with_core(self, model: LinearModel) -> Self:
        self.regressor_ = model
        record_columns(self, model.schema)
        return self

    def _first_table(self, X: Any) -> Table:
        return self._table(X)

    def _updated(self, earlier: Any, x: Array, schema: Schema, y: Array, weights: Any) -> Any:
        raise NotImplementedError

    def _solve(self, model: Any) -> object:
        raise NotImplementedError

    def _settings(self) -> Settings:
        return Settings(self.estimate, self.prior_precision, self.noise_precision)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "regressor_")


def _mean_and_std(outcome: Any, _: slice) -> Array:
    return np.column_stack([outcome.mean(), outcome.std()])


def _features(schema: Schema, table: Table) -> Array:
    """Unchecked, since a regression finds a value that is not finite more cheaply in its sums."""
    return schema.aligned(table).unchecked_numbers(schema.names)


def _target(y: Any) -> Array:
    if y is None:
        raise InputError("A regression requires y to be passed, but the target y is None.")
    values = numbers(y, "y")
    return column_or_1d(values, warn=True) if values.shape[1:] == (1,) else values
