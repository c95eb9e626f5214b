"""Cell likelihoods shrunk toward no evidence, with their leave-one-out form."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, inline, kernel
from minrisk.statistics.checks import require
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.cells import CellTerm
from minrisk.terms.term import Role


@dataclass(frozen=True, eq=False, kw_only=True)
class ShrunkTerm[Statistic: Any](CellTerm[Statistic]):
    """The log of P(cell | class) / P(cell), pulled toward 0 where the cell or the class has few rows.

    A cell has n rows, n_k of them in class k; the data has N rows, N_k in class k. The ratio is
    r = (N n_k / n + 1) / (N_k + 1), as if each class had one more row spread like all the others.
    It is then shrunk to (n r + strength) / (n + strength).
    """

    strength: float = 2.0

    role = Role(tie=50.0, usual_weight=0.25)

    @property
    @abstractmethod
    def cell_counts(self) -> Array:
        """Cells x classes. A row adds its whole weight to its own cell."""

    @cached_property
    def class_totals(self) -> Array:
        """The weight of each class."""
        return self.statistic.counts[: self.starts[1]].sum(axis=0)

    @cached_property
    def log_likelihoods(self) -> Array:
        return np.log(shrunk_ratios(self.cell_counts, self.class_totals, self.strength))

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        require(self.strength > 0, "strength")

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        ratios = np.empty((len(self.parts), sample.n_rows, labels.n_classes), np.float32)
        counted = self.starts, self.cell_counts, self.class_totals
        _held_out_ratios(self.cells(sample), *counted, labels.codes, labels.weights, self.strength, ratios)
        return np.log(ratios, out=ratios)


def shrunk_ratios(counts: Array, totals: Array, strength: float) -> Array:
    """The ratios of `ShrunkTerm` for cells x classes."""
    size = counts.sum(axis=-1, keepdims=True)
    return ((totals.sum() * counts + size) / (totals + 1) + strength) / (size + strength)


@inline
def ratios_without_row(
    counts: Array, cell: int, totals: Array, code: int, weight: float, strength: float, ratios: Array
) -> None:
    """`shrunk_ratios` of one cell, less one row of class `code`."""
    size, everything = -weight, -weight
    for k in range(len(totals)):
        size += counts[cell, k]
        everything += totals[k]
    size = max(size, 0.0)
    for k in range(len(totals)):
        own = weight if k == code else 0.0
        rest = totals[k] - own + 1
        ratios[k] = (everything * max(counts[cell, k] - own, 0.0) + size + strength * rest) / (
            rest * (size + strength)
        )


@kernel
def _held_out_ratios(
    cells: Array,
    starts: Array,
    counts: Array,
    totals: Array,
    codes: Array,
    weights: Array,
    strength: float,
    out: Array,
) -> None:
    ratios = np.empty(len(totals))
    for j in range(len(cells)):
        for i in range(len(codes)):
            ratios_without_row(
                counts, starts[j] + cells[j, i], totals, codes[i], weights[i], strength, ratios
            )
            for k in range(len(totals)):
                out[j, i, k] = ratios[k]
