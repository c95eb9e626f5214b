"""What every model of a quantity can answer."""

from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Any, NoReturn

import numpy as np
from sklearn.base import RegressorMixin, clone

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.estimators.sources import decisions_for, is_dask
from minrisk.evaluation.quantity_validation import Fitter
from minrisk.models.quantities.distribution import Distribution
from minrisk.models.quantities.forecast import QuantityDecisions
from minrisk.models.quantities.model import QuantityModel
from minrisk.models.quantities.policy import QuantityPolicy
from minrisk.models.watching.feed import FeedCheck
from minrisk.probability.checks import tails
from minrisk.probability.columns import numbers
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.table import Table

Question = Callable[[Distribution, slice], Array]


class BaseRegressor(RegressorMixin):
    """A predictive distribution for each row, and the decisions that follow from it.

    A Dask DataFrame gets lazy answers.
    """

    def predict(self, X: Any) -> Any:
        """The mean. When too little and too much differ in cost, use `decide`."""
        return self._answers(X, lambda outcome, _: outcome.mean()[:, None])[:, 0]

    def predict_quantiles(self, X: Any, levels: Any) -> Any:
        """Rows x levels, such as [0.1, 0.9]: the values that the outcome stays within with those chances."""
        wanted = numbers(np.atleast_1d(levels), "levels")
        if wanted.ndim != 1 or not len(wanted) or not ((wanted > 0) & (wanted < 1)).all():
            raise InputError(f"Levels must lie between 0 and 1, such as [0.1, 0.9], not {levels!r}.")
        return self._answers(X, lambda outcome, _: outcome.quantiles(wanted[None]))

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[Any, Any]:
        """The low and high ends of the band that holds a new outcome with probability `level`."""
        ends = self.predict_quantiles(X, tails(level))
        return ends[:, 0], ends[:, 1]

    def predict_cdf(self, X: Any, value: Any) -> Any:
        """P(outcome <= value), for one value or one for each row. It is NaN where the value is missing."""
        require_same_order(X, value, "value")
        if is_one := np.ndim(value) == 0:
            values = np.array([value], float)
        elif is_dask(X):
            raise InputError(
                "Values cannot follow the partitions of a Dask DataFrame. Give one for all rows."
            )
        else:
            X, values = self._table(X), numbers(value, "value")
            if values.shape != (X.n_rows,):
                raise InputError(f"Give one value, or one for each of the {X.n_rows:,} rows.")

        def chances(outcome: Distribution, rows: slice) -> Array:
            return outcome.cdf(values if is_one else values[rows])[:, None]

        return self._answers(X, chances)[:, 0]

    def decide(
        self,
        X: Any,
        loss: Loss | None = None,
        capacity: Any = None,
        prices: Any = None,
        budget: Budget | None = None,
        *,
        check_feed: bool = True,
        reasons: int = 0,
    ) -> QuantityDecisions | Any:
        """The action of least expected loss: by `loss`, or else the model's own, or else the squared loss.

        Limits need named actions. `reasons` says what moved the forecast, with up to so many columns a row.
        """
        model = self._model
        limits = {"capacity": capacity, "prices": prices, "budget": budget, "check_feed": check_feed}
        loss = model.loss if loss is None else loss
        policy = partial(QuantityPolicy.about, model, loss, **limits, n_reasons=reasons)
        return decisions_for(X, policy, getattr(self, "n_jobs", None), self._table)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, replacing any old one atomically."""
        from minrisk.storage.model_file import write_model

        write_model(self._model, path)

    def to_sql(self, *_: Any, **__: Any) -> NoReturn:
        """Refused: a query cannot hold a distribution for each row."""
        raise InputError(
            "A model of a quantity cannot be exported as SQL. "
            "Decide with decide() or `minrisk decide`, and load the result into the database."
        )

    def _fitter(self, loss: Loss) -> Fitter:
        """How to fit this model on a fold."""
        return lambda rows, _: clone(self).fit(rows.table, rows.amounts, rows.weights)._model

    @property
    def _model(self) -> QuantityModel:
        raise NotImplementedError

    def _table(self, X: Any) -> Table:
        return as_table(X)

    def _answers(self, X: Any, ask: Question) -> Any:
        model = self._model
        if is_dask(X):
            from minrisk.distributed.scoring import lazy_answers

            return lazy_answers(partial(model.answers, ask=ask, n_jobs=1), X)
        FeedCheck.for_posteriors(model).check_all([table := self._table(X)])
        return model.answers(table, ask, getattr(self, "n_jobs", None))
