"""Terms whose scores are learnt once, from the other terms' residuals. More rows change only the weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics import checks
from minrisk.statistics.labels import Classes, Labels
from minrisk.tables.table import Table
from minrisk.terms.term import Term


@dataclass(frozen=True, eq=False, kw_only=True)
class LearntTerm(Term[Classes]):
    """`steps` has a column for each of `classes`. A class that comes later gets 0."""

    steps: Array
    classes: tuple[Any, ...]

    def summarise(self, table: Table, labels: Labels) -> Classes:
        return Classes.among(self.classes, labels.classes)

    @property
    def placed_steps(self) -> Array:
        """With a column for each of the model's classes."""
        return np.pad(self.steps, [(0, 0), (1, 0)])[:, self.statistic.places]

    def check(self, n_classes: int) -> None:
        Term.check(self, n_classes)
        checks.floats(self.steps, len(self.steps), len(self.classes))
        checks.require(np.abs(self.steps).max() < checks.LARGEST_FACTOR, "steps")
        checks.scalars(self.classes)
        checks.indices(self.statistic.places, np.int64, len(self.classes) + 1, n_classes)
