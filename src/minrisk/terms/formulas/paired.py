"""Tree-augmented and averaged one-dependence likelihoods, with missing values summed out."""

from collections.abc import Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.tables.values.equality import Matcher
from minrisk.terms.dependence.augmented import AugmentedTerm
from minrisk.terms.dependence.averaged import AveragedTerm
from minrisk.terms.dependence.paired import PairedTerm
from minrisk.terms.formula.functions import NEGLIGIBLE, log_or_impossible, log_sum_exp
from minrisk.terms.formula.language import (
    IMPOSSIBLE,
    Formula,
    choice,
    dot,
    extreme,
    kept,
    looked_up,
    product,
    total,
    vector,
)
from minrisk.terms.formula.row import Row

# Two products of probabilities that are each above exp(-this) can be multiplied without underflow.
_MOST_NATS = 150


def augmented_scores(term: AugmentedTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """Messages pass from the leaves to the root."""
    if term.edges:
        cells = {j: _cell(term, j, row) for j in term.varying}
        tables = [term.probabilities(*edge) for edge in term.edges]
        by_class = ([table[:, :, k] for table in tables] for k in range(tables[0].shape[2]))
        yield [kept(_log_of_tree(term.edges, own, cells) * weights[0]) for own in by_class]


def averaged_scores(term: AveragedTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """A mixture with a component for each value of each parent. Only the possible ones are computed."""
    cells, starts = {j: _cell(term, j, row) for j in term.varying}, term.starts

    def component(k: int, parent: int, value: int) -> Formula:
        own = starts[parent] + value
        logs = term.log_conditionals[k, :, own]
        children = [looked_up(cells[j], logs[starts[j] : starts[j + 1]]) for j in cells if j != parent]
        log = total([max(term.log_shares[k, own], IMPOSSIBLE), *children])
        return choice((_may_be(cells[parent], value), log), otherwise=IMPOSSIBLE)

    def mixture(k: int) -> Formula:
        by_parent = ([component(k, j, value) for value in range(1, len(term.levels[j]))] for j in cells)
        return kept(log_sum_exp(list(map(log_sum_exp, by_parent))) * weights[0])

    if cells:
        yield [mixture(k) for k in range(len(term.log_shares))]


def _log_of_tree(edges: list[tuple[int, int]], tables: list[Array], cells: dict[int, Formula]) -> Formula:
    """`factors[j][v]` multiply to the likelihood of what lies under column j, given its v-th value.

    That is at least exp(-nats[j]), unless 0. Where it could underflow, its scale moves into `logs`.
    """
    sizes = {child: table.shape[1] for (child, _), table in zip(edges, tables, strict=True)} | {-1: 1}
    factors: dict[int, list[list[Formula]]] = {j: [[] for _ in range(size)] for j, size in sizes.items()}
    nats, logs = dict.fromkeys(sizes, 0.0), []

    def likelihoods(j: int) -> list[Formula]:
        return [
            choice((_may_be(cells[j], v), product(own)), otherwise=0.0) for v, own in enumerate(factors[j], 1)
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


def _may_be(cell: Formula, value: int) -> Formula:
    return cell.equals(value) | cell.equals(0)


def _cell(term: PairedTerm, j: int, row: Row) -> Formula:
    """As `PairedTerm.cells`."""
    if term.columns[j] not in term.grid.numeric:
        return row.category(term.columns[j], term.levels[j])
    source = term.grid.numeric.index(term.columns[j])
    places = list(map(Matcher(term.levels[j]), range(term.grid.sizes[source])))
    return kept(looked_up(row.code(term.grid, source), np.maximum(places, 0)))
