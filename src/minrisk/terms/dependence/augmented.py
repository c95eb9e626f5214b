"""Tree-augmented naive Bayes: each column depends on the class and on its parent in a tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.tables.table import Table
from minrisk.terms.dependence.paired import PairedTerm, may_be
from minrisk.terms.formula.functions import (
    NEGLIGIBLE,
    log_or_impossible,
)
from minrisk.terms.formula.language import (
    Formula,
    choice,
    dot,
    extreme,
    kept,
    product,
    total,
    vector,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.term import Parameter, Part

# Two products of probabilities that are each above exp(-this) can be multiplied without underflow.
_MOST_NATS = 150


@dataclass(frozen=True, eq=False, kw_only=True)
class AugmentedTerm(PairedTerm):
    """P(row | class) = product over columns of P(value | parent's value, class).

    The tree is estimated from the counts of all pairs, so it follows the rows that arrive.
    """

    @property
    def parts(self) -> list[Part]:
        return [Part("tree", self.columns)]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        scores += weights[0] * self._log_likelihoods(self.cells(table))

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        """log P(value | class, the values of the columns before it)."""
        cells = self.cells(table)
        shown, before = np.zeros_like(cells), np.zeros((table.n_rows, n_classes))
        for j in self.varying:
            shown[:, j] = cells[:, j]
            after = self._log_likelihoods(shown)
            gain = np.subtract(after, before, out=np.zeros_like(after), where=before > -np.inf)
            yield self.columns[j], weights[0] * gain
            before = after

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        """Messages pass from the leaves to the root."""
        if self.edges:
            cells = {j: self.cell_formula(j, row) for j in self.varying}
            tables = [self.probabilities(*edge) for edge in self.edges]
            by_class = ([table[:, :, k] for table in tables] for k in range(tables[0].shape[2]))
            yield [kept(_log_of_tree(self.edges, own, cells) * weights[0]) for own in by_class]

    def parameters(self) -> Iterator[Parameter]:
        for child, parent in self.edges:
            yield from self._parameters(child, parent)

    def information(self) -> Iterator[tuple[Part, float]]:
        return (self._information(child, parent) for child, parent in self.edges)

    @cached_property
    def edges(self) -> list[tuple[int, int]]:
        """(column, its parent or -1), parents first: the tree of most mutual information given the class.

        It grows from the first name. In a tie the earlier name joins, under the parent that joined first.
        """
        if not self.varying:
            return []
        nats = np.round(self.statistic.dependences() / self.statistic.singles.counts.sum(), 12)
        (root, *waiting), best = self.varying, nats[self.varying[0]].copy()
        edges, parents = [(root, -1)], np.full(len(nats), root)
        while waiting:
            child = waiting.pop(best[waiting].argmax())
            edges.append((child, int(parents[child])))
            parents[nats[child] > best] = child
            np.maximum(best, nats[child], out=best)
        return edges

    def _log_likelihoods(self, cells: Array) -> Array:
        scores = np.zeros((len(cells), self.statistic.counts.shape[2]))
        if self.edges:
            _pass_messages(cells, self.starts, *self._tables, scores)
        return scores

    @cached_property
    def _tables(self) -> tuple[Array, Array, Array]:
        """Edges x (child, parent, first row), and the rows x classes of probabilities and of their logs."""
        tables = [self.probabilities(*edge) for edge in self.edges]
        firsts = np.cumsum([0] + [table.shape[0] * table.shape[1] for table in tables[:-1]])
        probabilities = np.concatenate([table.reshape(-1, table.shape[2]) for table in tables])
        with np.errstate(divide="ignore"):
            return np.column_stack([self.edges, firsts]), probabilities, np.log(probabilities)


def _log_of_tree(edges: list[tuple[int, int]], tables: list[Array], cells: dict[int, Formula]) -> Formula:
    """`factors[j][v]` multiply to the likelihood of what lies under column j, given its v-th value.

    That is at least exp(-nats[j]), unless 0. Where it could underflow, its scale moves into `logs`.
    """
    sizes = {child: table.shape[1] for (child, _), table in zip(edges, tables, strict=True)} | {-1: 1}
    factors: dict[int, list[list[Formula]]] = {j: [[] for _ in range(size)] for j, size in sizes.items()}
    nats, logs = dict.fromkeys(sizes, 0.0), []

    def likelihoods(j: int) -> list[Formula]:
        return [
            choice((may_be(cells[j], v), product(own)), otherwise=0.0) for v, own in enumerate(factors[j], 1)
        ]

    for (child, parent), table in zip(edges[::-1], tables[::-1], strict=True):
        below = vector(likelihoods(child))
        for own, chances in zip(factors[parent], table, strict=True):
            own.append(dot(below, chances))
        nats[parent] += nats[child] - np.log(table.min(initial=1, where=table > 0))
        if nats[parent] > _MOST_NATS and parent >= 0:
            values = likelihoods(parent)
            scale = extreme("greatest", values)
            factors[parent] = [[choice((v / NEGLIGIBLE > scale, v / scale), otherwise=0.0)] for v in values]
            nats[parent] = 0.0
            logs.append(log_or_impossible(scale))
    return total([log_or_impossible(product(factors[-1][0])), *logs])


@kernel
def _pass_messages(
    cells: Array, starts: Array, edges: Array, probabilities: Array, logs: Array, scores: Array
) -> None:
    """From the leaves up. A missing column gathers in `below` the likelihood, for each of its values, of what
    was seen beneath it, and hands the sum to its parent. Scales go to the score, against underflow."""
    n_classes = scores.shape[1]
    below, is_informed = np.empty((n_classes, starts[-1])), np.zeros(cells.shape[1], np.bool_)
    for i in range(len(cells)):
        for e in range(len(edges) - 1, -1, -1):
            child, parent, first = edges[e, 0], edges[e, 1], edges[e, 2]
            size, own = starts[child + 1] - starts[child] - 1, cells[i, child] - 1
            given = cells[i, parent] - 1 if parent >= 0 else 0
            if own >= 0 and given >= 0:
                for k in range(n_classes):
                    scores[i, k] += logs[first + given * size + own, k]
            elif own >= 0 or is_informed[child]:
                low, high = (given, given + 1) if given >= 0 else (0, starts[parent + 1] - starts[parent] - 1)
                for k in range(n_classes):
                    scale = 0.0
                    for v in range(low, high):
                        chance = probabilities[first + v * size + own, k] if own >= 0 else 0.0
                        for u in range(0 if own >= 0 else size):
                            chance += probabilities[first + v * size + u, k] * below[k, starts[child] + u]
                        if given < 0:
                            chance *= below[k, starts[parent] + v] if is_informed[parent] else 1.0
                            below[k, starts[parent] + v] = chance
                        scale += chance
                    scores[i, k] += np.log(scale)
                    for v in range(high if given < 0 and scale > 0 else 0):
                        below[k, starts[parent] + v] /= scale
                is_informed[child] = False
                if given < 0:
                    is_informed[parent] = True
