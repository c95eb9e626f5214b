"""Bayesian regression and curve fitting as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.estimators.base import UnfittedError
from minrisk.models.regression.curve import Curve, Points
from minrisk.models.regression.inference import Settings
from minrisk.models.regression.linear import Regression
from minrisk.models.regression.predictive import Predictive
from minrisk.probability.columns import as_frame, by_name, column_names, numbers


class _Regressor(RegressorMixin, BaseEstimator):
    estimate: str
    prior_precision: float | None
    noise_precision: float | None
    model_: Any

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from these rows alone. A weight is a count of rows; rows without a y are left out."""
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
        raise NotImplementedError

    def _features(self, X: Any) -> Array:
        raise NotImplementedError

    def _predictive(self, X: Any) -> Predictive:
        return self._fitted.predictive(self._features(X))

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

    def _learn(self, X: Any, y: Any, weights: Any, earlier: Any, solve: bool) -> Self:
        if earlier is None:
            x = _matrix(X := as_frame(X))
            names = column_names(X, x)
        else:
            x, names = self._features(X), earlier.names
        model = Regression(self._settings(), self.fit_intercept, names, earlier and earlier.statistics)
        model = model.updated(x, _target(y), weights)
        if solve:
            _ = model.fit
        if earlier is None:
            validate_data(self, X if hasattr(X, "columns") else x, skip_check_array=True)
        self.model_ = model
        return self

    def _features(self, X: Any) -> Array:
        names = self.model_.names
        x = _matrix(by_name(X, names) if hasattr(self, "feature_names_in_") else as_frame(X))
        if x.shape[1] != len(names):
            raise InputError(
                f"X has {x.shape[1]} features, but BayesianRegression is expecting "
                f"{len(names)} features as input."
            )
        return x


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

    def _learn(self, X: Any, y: Any, weights: Any, earlier: Any, solve: bool) -> Self:
        points = Points.of(self._features(X), _target(y), weights, self.degree)
        model = Curve(earlier.points.merged(points) if earlier else points, self.degree, self._settings())
        if solve:
            _ = model.fits
        self.model_, self.n_features_in_ = model, 1
        return self

    def _features(self, X: Any) -> Array:
        x = numbers([X] if np.isscalar(X) else X, "x")
        if x.ndim == 2 and x.shape[1] != 1:
            raise InputError(
                f"A curve takes one column of x, not {x.shape[1]}. For more, use BayesianRegression."
            )
        return x.ravel()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags


def _matrix(X: Any) -> Array:
    try:
        return check_array(X, dtype=[np.float64, np.float32], ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise InputError(f"X must be a table of numbers that is not empty. {error}") from None


def _target(y: Any) -> Array:
    if y is None:
        raise InputError("A regression requires y to be passed, but the target y is None.")
    values = numbers(y, "y")
    return column_or_1d(values, warn=True) if values.shape[1:] == (1,) else values
