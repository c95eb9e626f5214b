"""What every term provides. Fitting, merging, scoring, explaining and saving are written against this."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table

# An expert's prior for some columns and classes: beliefs[column][class index].
Beliefs = dict[str, dict[int, Any]]


class Part(NamedTuple):
    """One log-likelihood within a term, with a weight of its own."""

    family: str
    columns: tuple[str, ...]


class Parameter(NamedTuple):
    """One fitted quantity, such as ("height", "mean", None) or ("colour", "probability", "red"), by class."""

    column: str
    name: str
    value: Any
    by_class: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Term(ABC):
    """A class-conditional likelihood of some columns.

    The fields are the term's whole state: its plan, and in `statistic` the raw statistics of its rows, which
    have `merged` and `among_classes`. They hold only numbers, strings, tuples, arrays and dataclasses of
    those, which the model file stores. Estimates are cached properties.

    For speed, one term covers all the columns of its family. A log-likelihood may leave out anything that
    is the same for every class.
    """

    columns: tuple[str, ...]
    statistic: Any = None

    @abstractmethod
    def summarise(self, table: Table, labels: Labels) -> Any:
        """The statistic of these rows alone."""

    @property
    @abstractmethod
    def parts(self) -> list[Part]:
        """The log-likelihoods that get a weight each."""

    @abstractmethod
    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        """Add the sum over parts of weight * log-likelihood to `scores` (rows x classes, C order)."""

    @abstractmethod
    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """Split what `add_scores` adds among the columns: (column, rows x classes). A column may recur."""

    def part_scores(self, table: Table, n_classes: int) -> Array:
        """Each part's log-likelihood: parts x rows x classes."""
        scores = np.zeros((len(self.parts), table.n_rows, n_classes))
        for weights, part in zip(np.eye(len(self.parts)), scores, strict=True):
            self.add_scores(table, weights, part)
        return scores

    def held_out_scores(self, sample: Table, labels: Labels) -> Array:
        """`part_scores` of the planning sample, each row scored as if it were absent from the statistic.

        Unless a term has a closed form, its statistic's `without` takes the rows out a fold at a time.
        """
        scores = np.empty((len(self.parts), len(labels), labels.n_classes))
        for rows in folds_of(labels):
            fold = sample.rows(rows)
            rest = self.with_statistic(self.statistic.without(self.summarise(fold, labels[rows])))
            scores[:, rows] = rest.part_scores(fold, labels.n_classes)
        return scores - scores.mean(axis=2, keepdims=True)

    def parameters(self) -> Iterator[Parameter]:
        """The fitted parameters, for people to read."""
        return iter(())

    def information(self) -> Iterator[tuple[Part, float]]:
        """How much each column or part says about the class, taken alone: mutual information in nats."""
        return ((part, float("nan")) for part in self.parts)

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(column, mask of the rows whose value the training rows never had), for categorical columns."""
        return iter(())

    def words(self, table: Table, weights: Array) -> Iterator[tuple[str, list[tuple[list[str], Array]]]]:
        """(text column, per row its words and their words x classes shares of the contribution)."""
        return iter(())

    def beliefs_by_index(self, beliefs: Beliefs) -> Iterator[tuple[int, int, Any]]:
        """(class index, column index, prior) for each of an expert's priors."""
        for column, by_class in beliefs.items():
            for k, belief in by_class.items():
                yield k, self.columns.index(column), belief

    def with_statistic(self, statistic: Any) -> Self:
        """The same plan with another statistic."""
        return replace(self, statistic=statistic)


def folds_of(labels: Labels) -> list[Array]:
    """The rows of each fold, dealt out class by class. Few rows get more folds, to leave more behind."""
    n_folds, by_class = 10 if len(labels) < 1500 else 5, labels.order
    return [by_class[fold::n_folds] for fold in range(min(n_folds, len(labels)))]
