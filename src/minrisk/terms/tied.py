"""One weight for all the parts of a term, where there are too many to weigh singly."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.averages import Averages
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Contingency, Parameter, Part, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class TiedTerm(Term[Any]):
    """The sum of the parts of `plan`."""

    plan: Term

    @cached_property
    def inner(self) -> Term:
        """The plan with this term's statistic."""
        return self.plan.with_statistic(self.statistic)

    def summarise(self, table: Table, labels: Labels) -> Any:
        return self.plan.summarise(table, labels)

    @property
    def parts(self) -> list[Part]:
        return [Part(self.plan.parts[0].family, self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        self.inner.add_scores(table, weights.repeat(len(self.plan.parts)), scores)

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        return np.sum(self.inner.left_out_scores(sample, labels), axis=0, keepdims=True)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        return self.inner.contributions(table, weights.repeat(len(self.plan.parts)), n_classes)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        return self.inner.formulas(weights.repeat(len(self.plan.parts)), row)

    def check(self, n_classes: int) -> None:
        require(self.plan.columns == self.columns, "columns")
        self.inner.check(n_classes)

    @property
    def columns_read(self) -> tuple[str, ...]:
        return self.plan.columns_read

    def levels(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        return self.inner.levels()

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        return self.inner.contingencies(totals)

    def respelled(self, statistic: Any) -> Any:
        return self.inner.respelled(statistic)

    def averages(self) -> Iterator[Averages]:
        return self.inner.averages()

    def parameters(self) -> Iterator[Parameter]:
        return self.inner.parameters()

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        return self.inner.unseen(table)
