"""The one classifier: P(class | row) ~ prior * exp(intercept + sum of weight * log-likelihood)."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.decision.loss import Loss
from minrisk.decision.shift import class_shares
from minrisk.errors import InputError
from minrisk.models.history import History
from minrisk.models.observations.census import Census
from minrisk.models.posterior import normalise
from minrisk.models.recipe import Recipe
from minrisk.models.weighing.weights import Weights
from minrisk.tables.schema import Schema
from minrisk.tables.table import BLOCK_CELLS, Table
from minrisk.terms.term import Term

_ROWS_WORTH_THREADS = 2048


@dataclass(frozen=True, eq=False)
class Classifier:
    """A fitted model. It never changes, so any number of threads may share it.

    `totals` is the weight of each class's rows, and `planned_total` the observations of all when the terms
    were chosen. Without `weights`, every part has weight 1.
    """

    recipe: Recipe
    schema: Schema
    classes: tuple[Any, ...]
    totals: Array
    terms: tuple[Term, ...]
    planned_total: float
    weights: Weights | None = None
    loss: Loss | None = None
    target: str | None = None
    census: Census = field(default_factory=Census)
    history: History = field(default_factory=History)

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column of the training table."""
        return self.schema.kinds

    @property
    def observed(self) -> Array:
        """What each class's rows add up to in the statistics."""
        counted = self.census.observations
        return np.array([counted.get(name, 0.0) for name in self.classes]) if counted else self.totals

    @cached_property
    def priors(self) -> Array:
        """The stated class priors, or else the weighted frequencies."""
        if self.recipe.priors is None:
            return self.totals / self.totals.sum()
        return class_shares(self.recipe.priors, self.classes)

    @cached_property
    def baseline(self) -> Array:
        """Log prior + intercept: each class's score before any column is read."""
        with np.errstate(divide="ignore"):
            return np.log(self.priors) + (0 if self.weights is None else self.weights.intercepts)

    @cached_property
    def weighted_terms(self) -> list[tuple[Term, Array]]:
        """Each term with the weights of its parts."""
        sizes = [len(term.parts) for term in self.terms]
        values = np.ones(sum(sizes)) if self.weights is None else self.weights.values
        return list(zip(self.terms, np.split(values, np.cumsum(sizes))[:-1], strict=True))

    def with_priors(self, priors: Any) -> "Classifier":
        """The same likelihoods under other class priors."""
        shares = dict(zip(self.classes, class_shares(priors, self.classes).tolist(), strict=True))
        return replace(self, recipe=replace(self.recipe, priors=shares))

    def posterior(self, table: Table, n_jobs: int | None = None, as_logs: bool = False) -> Array:
        """Rows x classes."""
        table = self.schema.aligned(table)
        scores = np.empty((table.n_rows, len(self.classes)))
        if table.n_rows < _ROWS_WORTH_THREADS and len(table.names) < _ROWS_WORTH_THREADS:
            self._fill(table, scores, as_logs)
        else:
            size = min(max(_ROWS_WORTH_THREADS, table.n_rows // 4 + 1), BLOCK_CELLS // len(self.classes))
            parts = max(table.blocks(), blocks(table.n_rows, size), key=len)
            deque(in_threads(lambda b: self._fill(table.rows(b), scores[b], as_logs), parts, n_jobs), 0)
        return scores

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(categorical column, mask of the rows whose value no training row had)."""
        table = self.schema.aligned(table)
        return (found for term in self.terms for found in term.unseen(table))

    def words(self, table: Table) -> Iterator[tuple[str, list[tuple[list[str], Array]]]]:
        """(text column, per row its words and their words x classes shares of the column's contribution)."""
        table = self.schema.aligned(table)
        return (found for term, weights in self.weighted_terms for found in term.words(table, weights))

    def _fill(self, table: Table, scores: Array, as_logs: bool) -> None:
        scores[:] = self.baseline
        if table.n_rows == 0:
            return
        for term, weights in self.weighted_terms:
            term.add_scores(table, weights, scores)
        if (row := normalise(scores, as_logs)) >= 0:
            raise InputError(
                f"Every class gives {table.row_name(row)} probability 0: each has a value there that it "
                "never had in training. Turn smoothing on with estimate='bayes' and alpha above 0."
            )
