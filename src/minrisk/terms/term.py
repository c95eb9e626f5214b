"""What every term provides. Fitting, merging, scoring, explaining and saving are written against this."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row

if TYPE_CHECKING:
    from minrisk.terms.averages import Averages


class Role(NamedTuple):
    """How the default classifier treats a family's weights."""

    tie: float = 1.0  # the prior precision of a weight about the mean of its kin
    usual_weight: float = 0.0  # what each part usually earns, to go by until the rows say otherwise
    is_joint: bool = False  # it speaks for the whole row, so all such terms are kin
    is_searched: bool = False  # it came from a search, and goes if it earns no weight
    is_monotone: bool = False  # its columns' evidence moves only one way
    is_silent_when_empty: bool = False  # a row with nothing in it scores 0, and must get the prior


class Part(NamedTuple):
    """One log-likelihood within a term, with a weight of its own."""

    family: str
    columns: tuple[str, ...]


class Contingency(NamedTuple):
    """Cells x classes of one column's counts. Cell 0 is missing; the others are bins if `is_ordered`."""

    column: str
    counts: Array
    is_ordered: bool


class Parameter(NamedTuple):
    """One fitted quantity, such as ("height", "mean", None) or ("colour", "probability", "red"), by class."""

    column: str
    name: str
    value: Any
    by_class: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Term[Statistic: Any](ABC):
    """A class-conditional likelihood of some columns.

    The fields are the term's whole state: its plan, and in `statistic` the raw statistics of its rows, which
    have `merged` and `among_classes`. They hold only numbers, strings, tuples, arrays and dataclasses of
    those, which the model file stores. Estimates are cached properties.

    For speed, one term covers all the columns of its family. A log-likelihood may leave out anything that
    is the same for every class.
    """

    columns: tuple[str, ...]
    statistic: Statistic = field(default=None, compare=False)  # type: ignore[assignment]  # None in a plan

    role: ClassVar[Role] = Role()

    @abstractmethod
    def summarise(self, table: Table, labels: Labels) -> Statistic:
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

    @abstractmethod
    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """Lists of a formula for each class. They sum to what `add_scores` adds, up to a constant."""

    @abstractmethod
    def check(self, n_classes: int) -> None:
        """Raise ValueError unless every shape, index and count is one that scoring and updating can use."""
        require(0 < len(set(self.columns)) == len(self.columns), "columns")
        require(isinstance(self.statistic, self.summarise.__annotations__["return"]), "kind of statistic")

    @property
    def usual_weight(self) -> float:
        """Of each part. Columns that are read apart repeat each other's evidence, so many each get less."""
        return self.role.usual_weight / (1 if self.role.is_joint else len(self.columns) ** 0.5)

    @property
    def columns_read(self) -> tuple[str, ...]:
        """`columns`, and any others that the plan reads with them."""
        return self.columns

    def part_scores(self, table: Table, n_classes: int) -> Array:
        """Each part's log-likelihood: parts x rows x classes."""
        scores = np.zeros((len(self.parts), table.n_rows, n_classes))
        for weights, part in zip(np.eye(len(self.parts)), scores, strict=True):
            self.add_scores(table, weights, part)
        return scores

    def held_out_scores(self, sample: Table, labels: Labels) -> Array:
        """`part_scores` of the planning sample, each row scored as if its observation had not been seen.

        Where an observation has several rows, a fold of observations is scored from the other folds.
        """
        if labels.units is None:
            return self.left_out_scores(sample, labels)
        scores = np.empty((len(self.parts), len(labels), labels.n_classes), np.float32)
        for rows in labels.folds():
            others = np.delete(np.arange(len(labels)), rows)
            rest = self.with_statistic(self.summarise(sample.rows(others), labels[others]))
            own = rest.fold_scores(sample.rows(rows), labels[rows])
            scores[:, rows] = own - own.mean(axis=2, keepdims=True)
        return scores

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        """`part_scores` of rows that are in the statistic, each as if it were not.

        Unless a term has a closed form, its statistic's `without` takes the rows out a fold at a time.
        """
        scores = np.empty((len(self.parts), len(labels), labels.n_classes))
        for rows in labels.folds():
            fold = sample.rows(rows)
            rest = self.with_statistic(self.statistic.without(self.summarise(fold, labels[rows])))
            scores[:, rows] = rest.part_scores(fold, labels.n_classes)
        return scores - scores.mean(axis=2, keepdims=True)

    def fold_scores(self, fold: Table, labels: Labels) -> Array:
        """`part_scores` of rows that are not in the statistic, but that helped to make the plan."""
        return self.part_scores(fold, labels.n_classes)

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

    def sparse_contributions(self, table: Table, weights: Array) -> list[Any] | None:
        """`contributions` as one CSR array of rows x columns for each class, if the family has that form."""
        return None

    def tables(self, weights: Array) -> Iterator[tuple[str, dict[Any, Array]]]:
        """(title, the scores that each value or range of one column adds), if the family is such tables."""
        return iter(())

    def levels(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        """(column, the categories that it had), for categorical columns."""
        return iter(())

    def scales(self) -> Iterator[tuple[str, tuple[float, float]]]:
        """(column, about its mean and standard deviation in training), for numeric columns."""
        return iter(())

    def bins(self) -> Iterator[tuple[str, Array, Array]]:
        """(numeric column, its edges, the weight of its gaps and then of each bin), if bins are counted."""
        return iter(())

    def averages(self) -> Iterator[Averages]:
        """Quantities of single columns whose moments in each class the term holds exactly."""
        return iter(())

    def contingencies(self, totals: Array) -> Iterator[Contingency]:
        """Each column alone against the class, given the weight of each class."""
        return iter(())

    def believing(self, column: str, by_class: dict[int, Any]) -> Self | None:
        """The term with an expert's priors for one column, or None if the family takes none."""
        return None

    def widened(self, other: Term[Any]) -> Self | None:
        """One term that also has the columns of the other, which has no rows yet. None if they stay apart."""
        return None

    def respelled(self, statistic: Statistic) -> Statistic:
        """The statistic of new rows, with their categories spelled as this term knows them."""
        return statistic

    def with_statistic(self, statistic: Statistic | None) -> Self:
        """The same plan with another statistic."""
        return replace(self, statistic=statistic)  # type: ignore[arg-type]
