"""What every classifier can answer."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import ClassifierMixin

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss
from minrisk.decision.posteriors import truth_codes
from minrisk.decision.prevalence.estimate import PriorEstimate
from minrisk.estimators.base import BaseModel
from minrisk.estimators.encoded_labels import names_of_codes
from minrisk.estimators.sources import decisions_for, is_dask, tables_of
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.explanation import Explanation, explain
from minrisk.models.information.values import worth
from minrisk.models.policy import Policy
from minrisk.models.watching.feed import FeedCheck
from minrisk.models.working import Working, working
from minrisk.tables.adapters.alignment import require_fixed_order
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.adapters.record import RecordTable


class BaseClassifier(ClassifierMixin, BaseModel):
    """Posteriors over classes, and the decisions that follow from them."""

    priors: Any
    classes_: Array

    def with_priors(self, priors: Any) -> Self:
        """A copy for a population with other class shares. Nothing is refitted."""
        shifted = self._core.with_priors(priors)
        return copy(self).set_params(priors=shifted.recipe.priors)._with_core(shifted)

    def predict(self, X: Any, unknown: Any = None) -> Array:
        """The most probable class. When mistakes differ in cost, use `decide`."""
        best = self.predict_proba(X, unknown).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any, unknown: Any = None) -> Any:
        """Rows x classes, in the order of `classes_`.

        In the columns named as `unknown`, a gap or the column's absence means "not known yet".
        """
        if type(X) is not np.ndarray and is_dask(X):
            from minrisk.distributed.scoring import lazy_posteriors

            return lazy_posteriors(self._awaiting(unknown), X)
        return self._posterior(X, unknown)

    def predict_log_proba(self, X: Any, unknown: Any = None) -> Array:
        """The logarithm of `predict_proba`, accurate also where that rounds to 0."""
        return self._posterior(X, unknown, as_logs=True)

    def predict_proba_one(self, row: Mapping[Any, Any], unknown: Any = None) -> dict[Any, float]:
        """A dict of values gives a dict of probabilities. Write a missing value as None."""
        core = self._awaiting(unknown)
        return dict(zip(core.classes, core.posterior(RecordTable(row)).tolist()[0], strict=True))

    def decide(
        self,
        X: Any,
        loss: Loss | None = None,
        capacity: Any = None,
        prices: Any = None,
        budget: Budget | None = None,
        *,
        priors: Any = None,
        unknown: Any = None,
        tests: Any = None,
        check_feed: bool = True,
        reasons: int = 0,
    ) -> Decisions | Any:
        """The action of least expected loss: by `loss`, or else the model's own, or else the 0-1 loss.

        `priors` are the class shares among these rows, or "estimate". `reasons` says why, with up to so many
        columns a row. `tests` gives the price of learning a column or a tuple of columns, and adds an action
        for each, such as "test TSH". Their columns count as `unknown`. A broken feed is refused, unless
        `check_feed` is False.
        """
        if loss is None:
            loss = self.loss
        elif isinstance(loss, Loss):
            loss.check(self._core.classes)
        limits = {"capacity": capacity, "prices": prices, "budget": budget}
        rows = {"priors": priors, "unknown": unknown, "tests": tests, "check_feed": check_feed}
        policy = partial(Policy.of, self._core, loss, **limits, **rows, n_reasons=reasons)
        return decisions_for(X, policy, self.n_jobs)

    def value_of_information(self, X: Any, tests: Any, loss: Loss | None = None, unknown: Any = None) -> Any:
        """Rows x tests: how far each test's result is expected to lower the risk. It is 0 for a known value.

        A test is a column or a tuple of columns, which count as `unknown`.
        """
        core, loss = self._awaiting(unknown), self.loss if loss is None else loss
        if is_dask(X):
            from minrisk.distributed.scoring import lazy_values

            return lazy_values(core, tests, loss, X)
        if isinstance(X, pl.LazyFrame) and getattr(loss, "has_arrays", False):
            require_fixed_order(X, "X")
        return worth(core, tests, loss, as_table(X), self.n_jobs)

    def estimate_priors(self, X: Any, level: float = 0.95) -> PriorEstimate:
        """The class shares among unlabelled rows, with intervals. Refuses if the classes have changed."""
        n_jobs = 1 if is_dask(X) else self.n_jobs
        return Policy.of(self._core, None, n_jobs=n_jobs).estimate_priors(tables_of(X), level)

    def explain(self, X: Any, unknown: Any = None) -> Explanation:
        """Each column's exact share of each row's log scores."""
        return explain(self._awaiting(unknown), as_table(X))

    def working(self, row: Any, loss: Loss | None = None) -> Working:
        """One case as a textbook lays it out: the prior, each likelihood, the posterior and the risks."""
        return working(self._core, row, self.loss if loss is None else loss)

    def to_sql(
        self, table: str = "cases", dialect: str = "sqlite", loss: Loss | None = None, keep: Any = None
    ) -> str:
        """One SELECT that gives the table's columns (or those to `keep`), action, risk and p_<class>."""
        from minrisk.sql.query import to_sql

        return to_sql(replace(self._core, loss=self.loss if loss is None else loss), table, dialect, keep)

    @property
    def priors_(self) -> Array:
        """The class priors in use, in the order of `classes_`."""
        return self._core.priors.copy()

    def _posterior(self, X: Any, unknown: Any, as_logs: bool = False) -> Array:
        core = self._awaiting(unknown)
        table = core.aligned(as_table(X))
        FeedCheck.for_posteriors(self._core, core.unknown).check_all([table])
        return core.posterior(table, self.n_jobs, as_logs)

    def _awaiting(self, unknown: Any) -> Classifier:
        return self._core if unknown is None else self._core.awaiting(unknown)

    def _fit(self, X: Any, y: Any, *others: Any, **named: Any) -> Self:
        """Under encoded labels the model learns the classes' names, and shows scikit-learn its codes."""
        stated = self.priors.keys() if hasattr(self.priors, "items") else getattr(self.loss, "truths", ())
        if (names := names_of_codes(y, stated)) is None:
            return super()._fit(X, y, *others, **named)
        super()._fit(X, names[y], *others, **named)
        self.classes_ = truth_codes(self.classes_, names.tolist(), len(self.classes_))
        return self

    def _with_core(self, classifier: Classifier) -> Self:
        is_mixed = len(set(map(type, classifier.classes))) > 1
        self.classes_ = np.array(classifier.classes, object if is_mixed else None)
        return super()._with_core(classifier)
