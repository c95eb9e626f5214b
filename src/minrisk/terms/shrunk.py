"""Cell likelihoods shrunk toward no evidence, with their leave-one-out form."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.cells import CellTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class ShrunkTerm(CellTerm):
    """The log of P(cell | class) / P(cell), pulled toward 0 where the cell or the class has few rows.

    A cell has n rows, n_k of them in class k; the data has N rows, N_k in class k. The ratio is
    r = (N n_k / n + 1) / (N_k + 1), as if each class had one more row spread like all the others.
    It is then shrunk to (n r + strength) / (n + strength).
    """

    strength: float = 2.0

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

    def held_out_scores(self, sample: Table, labels: Labels) -> Array:
        cells = self.cells(sample) + self.starts[:-1, None]
        ratios = held_out_ratios(cells, self.cell_counts, self.class_totals, labels, self.strength)
        return np.log(ratios, out=ratios)


def shrunk_ratios(counts: Array, totals: Array, strength: float) -> Array:
    """The ratios of `ShrunkTerm` for cells x classes."""
    size = counts.sum(axis=-1, keepdims=True)
    return ((totals.sum() * counts + size) / (totals + 1) + strength) / (size + strength)


def held_out_ratios(cells: Array, counts: Array, totals: Array, labels: Labels, strength: float) -> Array:
    """Parts x rows x classes of `shrunk_ratios`, each without its own row. `cells` index `counts`."""
    ratios = np.empty((*cells.shape, len(totals)), np.float32)
    _held_out_ratios(
        cells, counts, counts.sum(axis=1), totals, labels.codes, labels.weights, strength, ratios
    )
    return ratios


@kernel
def _held_out_ratios(
    cells: Array,
    counts: Array,
    sizes: Array,
    totals: Array,
    codes: Array,
    weights: Array,
    strength: float,
    out: Array,
) -> None:
    everything = 0.0
    for k in range(len(totals)):
        everything += totals[k]
    for j in range(len(cells)):
        for i in range(len(codes)):
            cell, weight = cells[j, i], weights[i]
            size = max(sizes[cell] - weight, 0.0)
            for k in range(len(totals)):
                own = weight if k == codes[i] else 0.0
                scaled = (everything - weight) * max(counts[cell, k] - own, 0.0) + size
                out[j, i, k] = (scaled / (totals[k] - own + 1) + strength) / (size + strength)
