"""Judging a fitted model on new rows, with their labels or without."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import DecisionRule
from minrisk.errors import InputError, listed, note
from minrisk.evaluation.saved.monitoring import Outlook, Score
from minrisk.evaluation.saved.segments import segment_table
from minrisk.language.catalogue import sentence
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.findings import Finding, left_out
from minrisk.models.fitting.passes import drawn
from minrisk.models.fitting.survey import fingerprint, likeness_of
from minrisk.models.observations.examples import Batches, Examples
from minrisk.models.watching.drift import DriftCounts, drift_table
from minrisk.models.watching.feed import FeedCheck
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher


@dataclass(frozen=True)
class Predicted:
    """Rows x `classes` for a table, and the model if it is one of minrisk's."""

    posterior: Array
    classes: tuple[Any, ...]
    model: Classifier | None = None

    @classmethod
    def by(cls, model: Classifier, table: Table, n_jobs: int | None) -> Predicted:
        """A broken feed is noted and scored, since its cost is what the user wants to know."""
        FeedCheck(model).check_all([table])
        return cls(model.posterior(table, n_jobs), model.classes, model)

    def over(self, classes: tuple[Any, ...]) -> Predicted:
        """With probability 0 for any of these classes that it lacks."""
        if classes == self.classes:
            return self
        posterior = np.zeros((len(self.posterior), len(classes)))
        posterior[:, list(map(Matcher(classes), self.classes))] = self.posterior
        return Predicted(posterior, classes, self.model)


@dataclass(frozen=True, kw_only=True)
class Trial:
    """The rows, and the terms on which models are judged. `by` is a table of one column."""

    table: Table
    loss: Loss | None
    by: Table | None = None
    capacity: Mapping[Any, float] | None = None
    budget: Budget | None = None

    def __post_init__(self) -> None:
        if not self.table.n_rows:
            raise InputError("There are no rows to score. Check the table and its filters.")
        if self.by is not None and self.by.n_rows != self.table.n_rows:
            raise InputError(
                f"There are {self.table.n_rows:,} rows, but by has {self.by.n_rows:,} values. Give one a row."
            )

    def outlook(self, predicted: Predicted) -> Outlook:
        """Without labels."""
        loss, table = as_loss(self.loss, predicted.classes), self.table
        rule = DecisionRule.of(loss, self.capacity, budget=self.budget)
        decisions = rule.decide(predicted.posterior, loss.values(table.n_rows, table), data=table)
        segments = segment_table(self.by, decisions, np.ones(table.n_rows)) if self.by else None
        return Outlook(loss, decisions, self._drift(predicted.model), segments)

    def scores(self, labelled: Examples, *models: Predicted) -> list[Score]:
        """Of each model, on the rows that have a label. A class that a model never met has probability 0."""
        rows, table = np.flatnonzero(labelled.codes >= 0), self.table
        if not len(rows):
            raise InputError(
                "No row has a label. Leave the labels out to see the drift and the claimed loss."
            )
        if labelled.n_unlabelled:
            note(f"Left out {labelled.n_unlabelled:,} of {table.n_rows:,} rows, which have no label.")
        classes = _classes(labelled, models)
        loss, which = as_loss(self.loss, classes), rows if len(rows) < table.n_rows else slice(0, len(rows))
        loss.require_order_of(table)
        costs = loss.for_rows(rows, table.n_rows).values(len(rows), loss.columns and table.rows(which))
        truth = np.array(list(map(Matcher(classes), labelled.classes))).take(labelled.codes[which])
        weights = np.ones(len(rows)) if labelled.weights is None else labelled.weights[which]
        budget, scores = self.budget and self.budget.for_rows(rows, table), []
        DecisionRule.of(loss, self.capacity, budget=budget)  # refuses faulty limits now
        for predicted in models:
            model = predicted.model
            score = Score(
                loss_table=loss,
                costs=costs,
                posterior=predicted.over(classes).posterior[which],
                truth=truth,
                weights=weights,
                rows=rows,
                clusters=rows if labelled.groups is None else _clusters(labelled.groups[which]),
                method=sentence("findings.saved_model"),
                capacity=self.capacity,
                budget=budget,
                table=table,
                columns=model.schema.used if model else table.names,
                last_model=model if predicted.classes == classes else None,
                last_fold=slice(0, len(rows)),
                findings_=[*_seen(model, labelled), *left_out(model)] if model else [],
                drift=self._drift(model),
                by=self.by and self.by.rows(which),
            )
            scores.append(score)
        return scores

    def _drift(self, model: Classifier | None) -> pl.DataFrame | None:
        if model is None or self.table.is_sparse:
            return None
        return drift_table(model, [DriftCounts.of(model, self.table)])


def _classes(labelled: Examples, models: tuple[Predicted, ...]) -> tuple[Any, ...]:
    classes = known = models[0].classes
    for others in (*(predicted.classes for predicted in models[1:]), labelled.classes):
        classes += tuple(name for name in others if Matcher(classes)(name) < 0)
    if max(map(Matcher(known), labelled.classes)) < 0:
        raise InputError(
            f"The labels are {listed(labelled.classes)}, but the model's classes are {listed(known)}. "
            "Spell them as in training."
        )
    if new := classes[len(known) :]:
        note(f"The model never met {listed(map(repr, new))}, and gives that probability 0.")
    return classes


def _seen(model: Classifier, labelled: Examples) -> Iterator[Finding]:
    """If the rows are a batch that the model was fitted or updated on."""
    schema, held = model.schema, model.census.batches
    is_readable = not schema.is_named or set(schema.used) <= set(labelled.table.names)
    if held and is_readable and np.count_nonzero(labelled.codes >= 0) <= (model.history.n_rows or 0):
        sample = drawn(model.recipe, Batches.of(labelled))
        if set(fingerprint(sample, likeness_of(sample, schema))) & set(held):
            yield Finding("seen", (), sentence("findings.seen"))


def _clusters(groups: Array) -> Array:
    """A row without a group is one by itself."""
    return np.unique(
        np.where(groups > 0, groups, 2 * np.arange(len(groups), dtype=np.uint64)), return_inverse=True
    )[1]
