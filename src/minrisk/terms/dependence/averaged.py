"""Averaged one-dependence estimators: each column in turn is the parent of all the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.compute.threads import blocks
from minrisk.tables.table import Table
from minrisk.terms.dependence.paired import PairedTerm, may_be
from minrisk.terms.formula.functions import (
    log_sum_exp,
)
from minrisk.terms.formula.language import (
    IMPOSSIBLE,
    Formula,
    choice,
    kept,
    looked_up,
    total,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Parameter, Part

_CELLS_OF_A_TILE = 1 << 16


@dataclass(frozen=True, eq=False, kw_only=True)
class AveragedTerm(PairedTerm):
    """P(row | class) = mean over parents p of P(x_p | class) * product over j of P(x_j | x_p, class).

    That is a mixture with one component for each value of each parent. A known parent leaves one of its
    components possible, and a missing parent all of them.
    """

    @property
    def parts(self) -> list[Part]:
        return [Part("averaged parents", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        if self.varying:
            logs = self.log_shares, self.log_conditionals
            _add_mixture(self.cells(table), self.starts, *logs, weights[0], scores)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """log P(value | class, the values of the columns before it)."""
        cells, conditionals = self.cells(table) + self.starts[:-1], np.exp(self.log_conditionals)
        chances = np.ones((len(self.columns), table.n_rows, n_classes))
        for rows in blocks(table.n_rows, max(1, _CELLS_OF_A_TILE // self.log_shares.size)):
            shares = np.tile(np.exp(self.log_shares), (rows.stop - rows.start, 1, 1))
            for j in self.varying:
                shares *= conditionals[:, cells[rows, j]].swapaxes(0, 1)
                chance = shares.sum(axis=2)
                shares /= np.where(chance > 0, chance, 1)[:, :, None]
                chances[j, rows] = np.where(cells[rows, j, None] > self.starts[j], chance, 1)
        with np.errstate(divide="ignore"):
            logs = np.log(chances)
        # A class is ruled out once, by the first column that does so.
        logs[1:][np.logical_or.accumulate(chances == 0)[:-1]] = 0
        return zip(self.columns, weights[0] * logs, strict=True)

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """A mixture with a component for each value of each parent. Only the possible ones are computed."""
        cells, starts = {j: self.cell_formula(j, row) for j in self.varying}, self.starts

        def component(k: int, parent: int, value: int) -> Formula:
            own = starts[parent] + value
            logs = self.log_conditionals[k, :, own]
            children = [looked_up(cells[j], logs[starts[j] : starts[j + 1]]) for j in cells if j != parent]
            log = total([max(self.log_shares[k, own], IMPOSSIBLE), *children])
            return choice((may_be(cells[parent], value), log), otherwise=IMPOSSIBLE)

        def mixture(k: int) -> Formula:
            by_parent = ([component(k, j, value) for value in range(1, len(self.values[j]))] for j in cells)
            return kept(log_sum_exp(list(map(log_sum_exp, by_parent))) * weights[0])

        if cells:
            yield [mixture(k) for k in range(len(self.log_shares))]

    def parameters(self) -> Iterator[Parameter]:
        for child in self.varying:
            yield from self._parameters(child)
        for child, parent in permutations(self.varying, 2):
            yield from self._parameters(child, parent)

    def information(self) -> Iterator[tuple[Part, float]]:
        return map(self._information, self.varying)

    @cached_property
    def log_shares(self) -> Array:
        """Classes x cells: log of P(value | class) / number of parents. Other cells have minus infinity."""
        shares = np.zeros_like(self.statistic.singles.counts.T, order="C")
        for j in self.varying:
            shares[:, self._values(j)] = self.probabilities(j)[0].T / len(self.varying)
        with np.errstate(divide="ignore"):
            return np.log(shares)

    @cached_property
    def log_conditionals(self) -> Array:
        """Classes x child's cell x parent's cell: log P(child | parent, class), or 0 for a missing child."""
        chances = np.ones(self.statistic.counts.shape[::-1])
        for child, parent in permutations(self.varying, 2):
            chances[:, self._values(child), self._values(parent)] = self.probabilities(child, parent).T
        for j in self.varying:
            chances[:, self._values(j), self._values(j)] = np.eye(len(self.values[j]) - 1)
        with np.errstate(divide="ignore"):
            return np.log(chances, out=chances)

    def _values(self, j: int) -> slice:
        return slice(self.starts[j] + 1, self.starts[j + 1])


@kernel
def _add_mixture(
    cells: Array, starts: Array, log_shares: Array, log_conditionals: Array, weight: float, scores: Array
) -> None:
    possible, logs = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
    # One class at a time, so that its table stays in the processor's cache.
    for k in range(len(log_shares)):
        for i in range(len(cells)):
            count = 0
            for j in range(cells.shape[1]):
                own = starts[j] + cells[i, j]
                low, high = (own, own + 1) if cells[i, j] else (own + 1, starts[j + 1])
                for cell in range(low, high):
                    possible[count], logs[count] = cell, log_shares[k, cell]
                    count += 1
            for j in range(cells.shape[1]):
                of_child = log_conditionals[k, starts[j] + cells[i, j]]
                for c in range(count if cells[i, j] else 0):
                    logs[c] += of_child[possible[c]]
            largest, total = -np.inf, 0.0
            for c in range(count):
                largest = max(largest, logs[c])
            for c in range(count):
                total += np.exp(logs[c] - largest) if logs[c] > largest - 40 else 0.0
            scores[i, k] += weight * (largest + np.log(max(total, 1.0)))
