"""Categories as the default classifier reads them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.counts import CategoryCounts
from minrisk.terms.binned.shrunk import ShrunkTerm
from minrisk.terms.independent.categorical import CategoricalTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class ShrunkCategoricalTerm(ShrunkTerm[CategoryCounts], CategoricalTerm):
    """Each value's counts, shrunk toward the class shares. Missing is a value like any other."""

    @property
    def cell_counts(self) -> Array:
        return self.statistic.counts

    def cell_names(self) -> Iterator[tuple[str, list[Any]]]:
        return ((column, list(levels)) for column, levels in self.levels())

    def _probabilities(self, j: int) -> Array:
        cells = slice(self.starts[j] + 1, self.starts[j + 1])
        shares = self.cell_counts[cells].sum(axis=1, keepdims=True) / self.class_totals.sum()
        return shares * np.exp(self.log_likelihoods[cells])
