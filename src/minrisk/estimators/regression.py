"""Bayesian regression and curve fitting as scikit-learn estimators."""

from datetime import date, timedelta
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_array

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.estimators.linear import BaseLinear
from minrisk.models.regression.curve import Curve, Points
from minrisk.models.regression.linear import Regression
from minrisk.models.regression.model import LinearModel
from minrisk.tables.adapters.inputs import as_column, as_table, is_one_column
from minrisk.tables.schema import Schema
from minrisk.tables.table import Table


class BayesianRegression(BaseLinear):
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
        return self.model_.fit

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


class BayesianCurve(BaseLinear):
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
        """A single column is x whatever its name. Among several, x goes by its name in training."""
        X = [X] if np.isscalar(X) or isinstance(X, date | timedelta) else X
        table = as_column(X, "x") if is_one_column(X) else as_table(X)
        if len(table.names) > 1 and table.is_named:
            return table
        table = _one_column(table).renamed(table.names if table.is_named and table.names[0] else ("x",))
        table.is_named = False
        return table

    def _first_table(self, X: Any) -> Table:
        table = _one_column(self._table(X))
        table.is_named = table.names != ("x",)
        return table

    def _updated(self, earlier: Any, x: Array, schema: Schema, y: Array, weights: Any) -> Curve:
        points = Points.of(x[:, 0].astype(float), y, weights, self.degree)
        return Curve(earlier.points.merged(points) if earlier else points, self.degree, self._settings())

    def _solve(self, model: Any) -> object:
        return model.fits

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags


def estimator_of_linear(model: LinearModel) -> BaseLinear:
    """The fitted estimator that holds a model from a file."""
    fitted = model.fitted
    if isinstance(fitted, Curve):
        return BayesianCurve(fitted.degree, **vars(fitted.settings))._with_core(model)
    return BayesianRegression(**vars(fitted.settings), fit_intercept=fitted.fit_intercept)._with_core(model)


def _one_column(table: Table) -> Table:
    if (width := len(table.names)) != 1:
        raise InputError(f"A curve takes one column of x, not {width}. For more, use BayesianRegression.")
    return table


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
