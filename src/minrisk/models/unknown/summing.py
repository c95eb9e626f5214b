"""The default classifier's posterior with unknown values summed out.

Its weighted terms have no joint distribution, so the whole posterior is averaged over completions:
P(class | known) = sum over completions of weight * P(class | known, completion).
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.models.unknown.completions import CompletionsTerm
from minrisk.models.unknown.conditioning import PASSED_OVER, WANTED
from minrisk.models.unknown.dependence import IMPOSSIBLE, N_POWERS
from minrisk.models.unknown.drawing import drawn
from minrisk.models.unknown.tables import CompletedTable, Filling
from minrisk.models.unknown.watching import GapWatch
from minrisk.tables.table import Names, Table
from minrisk.terms.term import Term

Posterior = Callable[[Table], Array]  # of each row as it stands
N_COMPLETIONS, N_OUTCOMES = 8, 16
_N_OUTCOMES_OF_ONE = 12  # a lone column's are not left to chance, so fewer do
_CELLS_AT_ONCE = 1 << 19


class Completions(NamedTuple):
    """Row i of `table` completes the block's row `owners[i]`, in their order, and has the `weights[i]`."""

    table: Table
    owners: Array
    weights: Array

    def mean(self, values: Array) -> Array:
        """For each of the block's rows, from values that have the completions on the first axis."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        return np.add.reduceat((values.T * self.weights).T, firsts)


@dataclass(frozen=True, eq=False)
class Summing:
    """Gaps are summed out in the columns declared `unknown`, and in those that the `watch` is over.

    `lines` are `term.lines_for` the model. No completion depends on a column that is `apart`.
    """

    term: CompletionsTerm
    lines: Array
    watch: GapWatch
    unknown: Names
    apart: Names

    @classmethod
    def of(
        cls,
        terms: Sequence[Term],
        classes: tuple[Any, ...],
        priors: Array,
        unknown: Names,
        is_scorecard: bool,
    ) -> Summing | None:
        """None for a model without completions. A scorecard keeps to its printed points, unless told."""
        if (term := next((term for term in terms if isinstance(term, CompletionsTerm)), None)) is None:
            return None
        monotone = tuple(name for own in terms if own.role.is_monotone for name in own.columns)
        watch = GapWatch.of(terms, () if is_scorecard else term.complete)
        return cls(term, term.lines_for(classes, priors), watch, unknown, monotone)

    def blocks(self, table: Table, n_each: int = N_COMPLETIONS) -> Iterator[tuple[Array, Table, Array]]:
        """The rows that have unknown values, some at a time: (their positions, they, their `cells`)."""
        is_incomplete = self.watch.incomplete(table)
        if self.unknown:
            is_pending = (self.term.grid.codes(table)[self._is_declared] == 0).any(axis=0)
            is_incomplete = is_pending if is_incomplete is None else is_pending | is_incomplete
        if is_incomplete is None or not len(rows := np.flatnonzero(is_incomplete)):
            return
        cells, size = self.cells(table), max(16, _CELLS_AT_ONCE // (n_each * len(self.term.columns)))
        for block in blocks(len(rows), size):
            some = rows[block]
            yield some, table if len(some) == table.n_rows else table.rows(some), cells.take(some, axis=1)

    def cells(self, table: Table) -> Array:
        """The term's columns x rows of int32: the cell, or WANTED, or PASSED_OVER if it tells nothing."""
        codes = self.term.grid.codes(table)
        return self._meanings.take(codes + self.term.starts[:-1, None])

    def summed(self, posterior: Posterior, block: Table, cells: Array) -> Array:
        """Rows x classes."""
        completions = self.completions(block, cells)
        return completions.mean(posterior(completions.table))

    def knows_nothing(self, cells: Array, used: Names) -> Array:
        """For each row, whether all the columns that the model reads are unknown."""
        return np.asarray((cells == WANTED).sum(axis=0) == len(used))

    def completions(self, block: Table, cells: Array) -> Completions:
        """Of each of the block's rows."""
        return self._completed(block, np.arange(block.n_rows), cells, cells == WANTED, _shifts(cells))

    def outcomes(self, posterior: Posterior, block: Table, cells: Array, test: Names) -> Array:
        """Rows x outcomes x classes: P(what the test shows, class | known). Other unknowns are summed out."""
        is_wanted, shifts = cells == WANTED, _shifts(cells)
        is_tested = is_wanted & np.isin(self.term.columns, test)[:, None]
        first = np.where(is_wanted & ~is_tested, np.int32(PASSED_OVER), cells)
        n_outcomes = N_OUTCOMES if test[1:] else _N_OUTCOMES_OF_ONE
        draws, weights = drawn(self.term, self.lines, first, n_outcomes, shifts)
        rows, outcomes = np.nonzero(weights * is_tested.any(axis=0)[:, None])
        joint = np.zeros((*weights.shape, self.lines.shape[1] - N_POWERS))
        if len(rows):
            shown = cells.take(rows, axis=1)
            for j in np.flatnonzero(is_tested.any(axis=1)):
                np.copyto(shown[j], draws[j, rows, outcomes], where=is_tested[j, rows])
            # A row's outcomes share its shift, so that chance does not pass for information.
            after = self._completed(block, rows, shown, is_wanted.take(rows, axis=1), shifts[rows])
            joint[rows, outcomes] = after.mean(posterior(after.table)) * weights[rows, outcomes, None]
        return joint

    def _completed(
        self, block: Table, rows: Array, cells: Array, is_filled: Array, shifts: Array
    ) -> Completions:
        """Of the block's `rows`. What `is_filled` gets its entry in `cells`, or a draw if that is WANTED."""
        if (cells == WANTED).any():
            draws, weights = drawn(self.term, self.lines, cells, N_COMPLETIONS, shifts)
        else:
            draws, weights = cells[:, :, None], np.ones((len(rows), 1))
        kept, fillings = np.flatnonzero(weights), {}
        owners = kept // weights.shape[1]
        for j in np.flatnonzero(is_filled.any(axis=1)):
            own = draws[j].take(kept)
            fillings[self.term.columns[j]] = Filling(self.term.values[j], own, is_filled[j].take(owners))
        return Completions(CompletedTable(block, rows[owners], fillings), owners, weights.take(kept))

    @cached_property
    def _is_declared(self) -> Array:
        return np.isin(self.term.columns, self.unknown)

    @cached_property
    def _meanings(self) -> Array:
        """What `cells` makes of each of the term's cells."""
        term, sizes = self.term, self.term.grid.sizes
        meanings = np.arange(term.starts[-1]) - term.starts[:-1].repeat(sizes)
        meanings[
            (term.dependence.log_shares[0] == IMPOSSIBLE) | np.isin(term.columns, self.apart).repeat(sizes)
        ] = PASSED_OVER
        meanings[term.starts[:-1][np.isin(term.columns, (*self.unknown, *self.watch.columns))]] = WANTED
        return meanings.astype(np.int32)


def _shifts(cells: Array) -> Array:
    """A number in [0, 1) that follows from each row's cells, so that sampling errors cancel over rows."""
    factors = np.cumprod(np.full(len(cells), 0x9E3779B1, np.uint32), dtype=np.uint32)
    return (cells.view(np.uint32) * factors[:, None]).sum(axis=0, dtype=np.uint32) / 2.0**32
