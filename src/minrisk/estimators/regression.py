"""Bayesian regression and curve fitting as scikit-learn estimators."""

from datetime import date, timedelta
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, column_or_1d

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.estimators.base import UnfittedError
from minrisk.models.observations.examples import taken_out
from minrisk.models.regression.curve import Curve, Points
from minrisk.models.regression.inference import Settings
from minrisk.models.regression.linear import Regression
from minrisk.models.regression.predictive import Predictive
from minrisk.probability.columns import numbers
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_column, as_table, is_one_column
from minrisk.tables.schema import Schema
from minrisk.tables.table import Table


class _Regressor(RegressorMixin, BaseEstimator):
    estimate: str
    prior_precision: float | None
    noise_precision: float | None
    model_: Any
    schema_: Schema

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone. A weight is a count of rows; rows without a y are left out.

        `y` and `sample_weight` may name columns of X.
        """
        return self._learn(X, y, sample_weight, earlier=None, solve=True)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from more rows. Any split into batches equals one `fit`."""
        return self._learn(X, y, sample_weight, earlier=getattr(self, "model_", None), solve=False)

    def predict(self, X: Any, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The expected y, and if asked the standard deviation of a new y, noise included."""
        predictive = self._predictive(X)
        return (predictive.mean(), predictive.std()) if return_std else predictive.mean()

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Array, Array]:
        """The low and high ends of the band that holds a new y with probability `level`."""
        return self._predictive(X).interval(level)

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
    def _fitted(self) -> Any:
        if not self.__sklearn_is_fitted__():
            raise UnfittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.model_

    @property
    def _solution(self) -> Any:
        return self._fitted

    def _learn(self, X: Any, y: Any, weights: Any, earlier: Any, solve: bool) -> Self:
        X, y, weights = taken_out(X, y, weights)
        for what, part in ("y", y), ("sample_weight", weights):
            require_same_order(X, part, what)
        table = self._table(X)
        schema = self.schema_ if earlier else Schema.inferred(table, "numeric", sorted_by_class=False)
        model = self._updated(earlier, _features(schema, table), schema, _target(y), weights)
        if solve:
            self._solve(model)
        self.model_, self.schema_, self.n_features_in_ = model, schema, len(schema.names)
        self.__dict__.pop("feature_names_in_", None)
        if schema.is_named:
            self.feature_names_in_ = np.array(schema.names, object)
        return self

    def _table(self, X: Any) -> Table:
        raise NotImplementedError

    def _updated(self, earlier: Any, x: Array, schema: Schema, y: Array, weights: Any) -> Any:
        raise NotImplementedError

    def _solve(self, model: Any) -> object:
        raise NotImplementedError

    def _predictive(self, X: Any) -> Predictive:
        return self._fitted.predictive(_features(self.schema_, self._table(X)))

    def _settings(self) -> Settings:
        return Settings(self.estimate, self.prior_precision, self.noise_precision)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")


class BayesianRegression(_Regressor):
    """Linear regression by "ml", "map" or "bayes", with a predictive band.

    A precision that is not given is averaged over by its evidence. A given `prior_precision` applies to the
    raw coefficients but not the intercept.
    """

    def __init__(
        self,
        estimate: str = "bayes",
        prior_precision: float | None = None,
        noise_precision: float | None = None,
        fit_intercept: bool = True,
    ) -> None:
        self.estimate = estimate
        self.prior_precision = prior_precision
        self.noise_precision = noise_precision
        self.fit_intercept = fit_intercept

    @property
    def coef_(self) -> Array:
        """One weight per column."""
        return self._solution.weights

    @property
    def intercept_(self) -> float:
        """The prediction where every column is 0."""
        return self._solution.intercept

    @property
    def _solution(self) -> Any:
        return self._fitted.fit

    def _table(self, X: Any) -> Table:
        table = as_table(_validated(X))
        if not table.n_rows:
            raise InputError("X has no rows. Give at least one.")
        return table

    def _updated(self, earlier: Any, x: Array, schema: Schema, y: Array, weights: Any) -> Regression:
        before = Regression(
            self._settings(), self.fit_intercept, schema.names, earlier and earlier.statistics
        )
        return before.updated(x, y, weights)

    def _solve(self, model: Any) -> object:
        return model.fit


class BayesianCurve(_Regressor):
    """A polynomial in one variable by "ml", "map" or "bayes", with a predictive band.

    With `degree="auto"`, "bayes" averages the degrees up to 15 by their evidence, and the others take the
    most probable one. A given `prior_precision` applies to every raw coefficient, the constant included.
    """

    def __init__(
        self,
        degree: int | str = "auto",
        estimate: str = "bayes",
        prior_precision: float | None = None,
        noise_precision: float | None = None,
    ) -> None:
        self.degree = degree
        self.estimate = estimate
        self.prior_precision = prior_precision
        self.noise_precision = noise_precision

    @property
    def coef_(self) -> Array:
        """The mean curve in rising powers of x, constant first."""
        return self._solution.coefficients

    @property
    def degree_(self) -> int:
        """The most probable degree."""
        return self._solution.best_degree

    @property
    def degree_probabilities_(self) -> dict[int, float]:
        """The posterior probability of each degree."""
        return self._solution.degree_probabilities

    def _table(self, X: Any) -> Table:
        X = [X] if np.isscalar(X) or isinstance(X, date | timedelta) else X
        table = as_column(X, "x") if is_one_column(X) else as_table(X)
        if (width := len(table.names)) != 1:
            raise InputError(f"A curve takes one column of x, not {width}. For more, use BayesianRegression.")
        table = table.renamed(("x",))
        table.is_named = False
        return table

    def _updated(self, earlier: Any, x: Array, schema: Schema, y: Array, weights: Any) -> Curve:
        points = Points.of(x[:, 0].astype(float), y, weights, self.degree)
        return Curve(earlier.points.merged(points) if earlier else points, self.degree, self._settings())

    def _solve(self, model: Any) -> object:
        return model.fits

    def _predictive(self, X: Any) -> Predictive:
        return self._fitted.predictive(_features(self.schema_, self._table(X))[:, 0].astype(float))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags


def _features(schema: Schema, table: Table) -> Array:
    """Unchecked, since a regression finds a value that is not finite more cheaply in its sums."""
    return schema.aligned(table).unchecked_numbers(schema.names)


def _validated(X: Any) -> Any:
    """An array or a sparse matrix, with the checks that scikit-learn expects of a regressor."""
    if not (isinstance(X, np.ndarray) or issparse(X)) or np.ma.isMaskedArray(X):
        return X
    is_written = X.dtype.kind in "UmM" or (
        X.dtype == object and any(isinstance(cell, str) for cell in X.flat)
    )
    try:
        return check_array(
            X, dtype=None if is_written else "numeric", ensure_all_finite=False, input_name="X"
        )
    except ValueError as error:
        raise InputError(f"X must be a table of numbers that is not empty. {error}") from None


def _target(y: Any) -> Array:
    if y is None:
        raise InputError("A regression requires y to be passed, but the target y is None.")
    values = numbers(y, "y")
    return column_or_1d(values, warn=True) if values.shape[1:] == (1,) else values
