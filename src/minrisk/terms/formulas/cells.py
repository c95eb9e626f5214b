"""Terms that look up a row's cell: categories, smoothed histograms and groups of columns."""

from collections.abc import Iterable, Iterator
from math import prod

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.binned.cells import CellTerm
from minrisk.terms.binned.groups import GroupsTerm
from minrisk.terms.binned.histogram import HistogramTerm
from minrisk.terms.formula.language import Formula, choice, kept, looked_up, total
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.categorical import CategoricalTerm


def categorical_scores(term: CategoricalTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """An unseen value gives no evidence."""
    named = zip(term.columns, term.statistic.levels, strict=True)
    cells = [row.category(column, levels, unseen=len(levels)) for column, levels in named]
    return _cell_scores(term, weights, cells)


def kernel_scores(term: HistogramTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """A number's cell is its code."""
    return _cell_scores(term, weights, (row.code(term.grid, j) for j in range(len(term.columns))))


def group_scores(term: GroupsTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """A cell's number has one digit for each column's coarse value."""

    def digit(j: int, later: tuple[int, ...]) -> Formula:
        coarse = term.coarse[j, : term.grid.sizes[j]].astype(int)
        return looked_up(row.code(term.grid, j), coarse * prod(term.sizes[other] for other in later))

    def cell(group: tuple[int, ...]) -> Formula:
        is_silent = total(row.unplanned(term.grid, j) for j in group) > 0
        number = total(digit(j, group[i + 1 :]) for i, j in enumerate(group))
        return kept(choice((is_silent, prod(term.sizes[j] for j in group)), otherwise=number))

    return _cell_scores(term, weights, map(cell, term.groups))


def _cell_scores(term: CellTerm, weights: Array, cells: Iterable[Formula]) -> Iterator[list[Formula]]:
    """One past a part's last cell stands for no evidence."""
    for j, (cell, weight) in enumerate(zip(cells, weights, strict=True)):
        if weight:
            logs = weight * term.log_likelihoods[term.starts[j] : term.starts[j + 1]]
            yield [looked_up(cell, np.append(of_class, 0)) for of_class in logs.T]
