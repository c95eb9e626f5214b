"""The default model of a quantity as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any

from minrisk.decision.loss import Loss
from minrisk.estimators.base import BaseModel, seed_of
from minrisk.estimators.quantities import BaseRegressor
from minrisk.estimators.regression import estimator_of_linear
from minrisk.evaluation.quantity_validation import Fitter, fitter_of
from minrisk.models.quantities.model import QuantityModel
from minrisk.models.quantities.regressor import Regressor
from minrisk.models.recipe import Recipe
from minrisk.models.regression.model import LinearModel
from minrisk.statistics.amounts import QUANTITY
from minrisk.tables.schema import Overrides


class BayesRegressor(BaseRegressor, BaseModel[Regressor]):
    """From a raw table to a calibrated distribution of a quantity in each row, with nothing to tune.

    Parameters
    ----------
    columns : a kind for every column, or a dict from column to kind. The rest are inferred.
    loss : the `Loss` that `decide` uses, which is saved with the model.
    random_state : the seed. The same seed and rows give the same model, on any number of threads.
    n_jobs : threads; None is all cores.
    """

    _known, _core_name = QUANTITY, "regressor_"

    def __init__(
        self,
        columns: Overrides = None,
        loss: Loss | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.columns = columns
        self.loss = loss
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def _model(self) -> Regressor:
        return self._core if self._core.loss is self.loss else replace(self._core, loss=self.loss)

    def _fitter(self, loss: Loss) -> Fitter:
        return fitter_of(self._recipe(), loss, self.n_jobs)

    def _recipe(self) -> Recipe:
        return Recipe("auto", self.columns, seed=seed_of(self.random_state))


def estimator_of(model: QuantityModel) -> BaseRegressor:
    """The fitted estimator that holds a model from a file."""
    if isinstance(model, LinearModel):
        return estimator_of_linear(model)
    assert isinstance(model, Regressor)
    return BayesRegressor(model.recipe.columns, model.loss, model.recipe.seed)._with_core(model)
