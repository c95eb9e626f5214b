"""What the terms of the textbook models share: a method of estimation, and an expert's priors."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from minrisk.errors import InputError
from minrisk.probability.conjugate import CLASSIFIER_METHODS
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Names, Table
from minrisk.terms.term import Role, Term


@dataclass(frozen=True, eq=False, kw_only=True)
class EstimatedTerm[Statistic: Any](Term[Statistic]):
    """Its parameters are those of "ml", "unbiased" or "map", or by "bayes" are averaged over."""

    method: str = "bayes"

    role = Role(usual_weight=0.5)

    @classmethod
    def planned(cls, columns: Names, sample: Table, labels: Labels, **settings: Any) -> list[Self]:
        """The terms for the columns of this family's kind, with those of the settings that it has."""
        own = {field.name for field in fields(cls)}
        return [cls(columns=columns, **{name: value for name, value in settings.items() if name in own})]

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        require(self.method in CLASSIFIER_METHODS, "estimate")


@dataclass(frozen=True, eq=False, kw_only=True)
class SmoothedTerm[Statistic: Any](EstimatedTerm[Statistic]):
    """Its probabilities have a Dirichlet prior of concentration `alpha`."""

    alpha: float = 1.0

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        require(self.alpha >= (self.method == "map"), "alpha")


@dataclass(frozen=True, eq=False, kw_only=True)
class BelievingTerm[Statistic: Any](EstimatedTerm[Statistic]):
    """An expert may state the prior of some columns and classes: beliefs[column][class index]."""

    beliefs: dict[str, dict[int, Any]] = field(default_factory=dict, compare=False)

    belief_type: ClassVar[type]

    def believing(self, column: str, by_class: dict[int, Any]) -> Self:
        if not all(isinstance(belief, self.belief_type) for belief in by_class.values()):
            raise InputError(
                f"parameter_priors['{column}'] must be a dict from class to mr.{self.belief_type.__name__}."
            )
        return replace(self, beliefs=self.beliefs | {column: {k: b for k, b in by_class.items() if k >= 0}})

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        for k, _, belief in self.beliefs_by_index():
            require(0 <= k < n_classes and isinstance(belief, self.belief_type), "priors")

    def beliefs_by_index(self) -> Iterator[tuple[int, int, Any]]:
        """(class index, column index, prior) for each of the expert's priors."""
        for column, by_class in self.beliefs.items():
            for k, belief in by_class.items():
                yield k, self.columns.index(column), belief
