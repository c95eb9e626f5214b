"""The one classifier: P(class | row) ~ prior * exp(intercept + sum of weight * log-likelihood)."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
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
from minrisk.models.unknown.naming import named_columns
from minrisk.models.unknown.summing import Summing
from minrisk.models.unknown.tables import with_columns
from minrisk.models.weights import Weights
from minrisk.tables.schema import Schema
from minrisk.tables.table import BLOCK_CELLS, Names, Table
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

    unknown = Names()  # see `awaiting`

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

    @cached_property
    def summing(self) -> Summing | None:
        """How the default sums unknown values out. A textbook model's terms do that themselves."""
        return Summing.of(self.terms, self.classes, self.priors, self.unknown, not self.recipe.interactions)

    def awaiting(self, columns: Any) -> Classifier:
        """The same model, for which a gap in these columns, or their absence, means "not known yet"."""
        named = () if columns is None else named_columns(columns, self.schema.names)
        if not (
            added := tuple(name for name in named if name in self.schema.used and name not in self.unknown)
        ):
            return self
        if counts := [name for name in added if self.kinds[name] == "multinomial"]:
            raise InputError(
                f"{counts[0]!r} is one of a bag of counts, so it cannot be unknown. Give it as 0."
            )
        if (
            self.weights is not None
            and not self.summing
            and any(self.kinds[name] != "text" for name in added)
        ):
            raise InputError(
                "This model does not hold what summing out unknown values needs: it was fitted by an earlier "
                "release, or on a sparse matrix. Fit it again on a table."
            )
        stored = {own.name: getattr(self, own.name) for own in fields(Classifier)}
        return Awaiting(**stored, unknown=self.unknown + added)

    def aligned(self, table: Table) -> Table:
        """The table under the fitted names and readings, with any `unknown` column that it lacks."""
        return self.schema.aligned(with_columns(table, self.unknown, self.schema) if self.unknown else table)

    def with_priors(self, priors: Any) -> Classifier:
        """The same likelihoods under other class priors."""
        shares = dict(zip(self.classes, class_shares(priors, self.classes).tolist(), strict=True))
        return replace(self, recipe=replace(self.recipe, priors=shares))

    def posterior(self, table: Table, n_jobs: int | None = None, as_logs: bool = False) -> Array:
        """Rows x classes, with unknown values summed out."""
        table = self.aligned(table)
        scores = np.empty((table.n_rows, len(self.classes)))
        if table.n_rows < _ROWS_WORTH_THREADS and len(table.names) < _ROWS_WORTH_THREADS:
            self._fill(table, scores, as_logs)
        else:
            size = min(max(_ROWS_WORTH_THREADS, table.n_rows // 4 + 1), BLOCK_CELLS // len(self.classes))
            parts = max(table.blocks(), blocks(table.n_rows, size), key=len)
            deque(in_threads(lambda b: self._fill(table.rows(b), scores[b], as_logs), parts, n_jobs), 0)
        return scores

    def as_given(self, table: Table) -> Array:
        """The posterior of a small aligned table, with nothing summed out."""
        scores = np.empty((table.n_rows, len(self.classes)))
        self._score(table, scores, as_logs=False)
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
        if table.n_rows == 0:
            return
        self._score(table, scores, as_logs)
        if (summing := self.summing) is not None:
            for rows, block, cells in summing.blocks(table):
                summed = summing.summed(self.as_given, block, cells)
                summed[summing.knows_nothing(cells, self.schema.used)] = self.priors
                scores[rows] = np.log(summed.clip(np.finfo(float).tiny)) if as_logs else summed

    def _score(self, table: Table, scores: Array, as_logs: bool) -> None:
        scores[:] = self.baseline
        for term, weights in self.weighted_terms:
            term.add_scores(table, weights, scores)
        if (row := normalise(scores, as_logs)) >= 0:
            raise InputError(
                f"Every class gives {table.row_name(row)} probability 0: each has a value there that it "
                "never had in training. Turn smoothing on with estimate='bayes' and alpha above 0."
            )


@dataclass(frozen=True, eq=False)
class Awaiting(Classifier):
    """A classifier during one call that names `unknown` columns. It is never saved."""

    unknown: Names = ()
