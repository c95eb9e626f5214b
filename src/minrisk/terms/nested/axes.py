"""One column as a whole number of any size, for cells too fine for the grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics import checks
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.terms.binned.clock import Clock
from minrisk.terms.formula.language import Formula, choice, edges_below, kept
from minrisk.terms.formula.row import Row

_MOST_SPELLS = 1 << 26


@dataclass(frozen=True, eq=False)
class Axis:
    """A category's place among `levels`, which begin with missing; or the count of `edges` below a number;
    or a time's reading by a `clock`, perhaps cut at edges too. Any other value has code -1: no cell."""

    column: str
    levels: tuple[Any, ...] = ()
    edges: Array | None = None
    clock: Clock | None = None

    @property
    def is_spell(self) -> bool:
        """Whether a code is a stretch of time that never comes again."""
        return self.clock is not None and not self.clock.period and self.edges is None

    @property
    def size(self) -> int:
        """The number of codes."""
        if self.clock and self.edges is None:
            return _MOST_SPELLS if self.is_spell else self.clock.period // self.clock.step + 1
        return len(self.levels) if self.edges is None else len(self.edges) + 1

    def codes(self, table: Table) -> Array:
        """Of int64, for each row."""
        if self.levels:
            return table.categories((self.column,)).recoded([self._matcher])[0].astype(np.int64)
        values = self.numbers(table)
        codes = self.clock.read(values) if self.clock else values
        codes = codes if self.edges is None else np.searchsorted(self.edges, codes)
        return np.where((codes >= 0) & (codes < self.size) & ~np.isnan(values), codes, -1).astype(np.int64)

    def numbers(self, table: Table) -> Array:
        """The column, read once for all its axes."""
        return table.derived(
            ("column", self.column), lambda: table.numbers((self.column,))[:, 0].astype(float)
        )

    def formula(self, row: Row) -> Formula:
        """The code of one row as a float, missing for no cell."""
        if self.levels:
            code = row.category(self.column, self.levels, unseen=len(self.levels))
        else:
            code = row.number(self.column)
            code = self.clock.formula(code, row) if self.clock else code
            if self.edges is not None:
                code = choice((code.is_missing(), None), otherwise=edges_below(code, self.edges))
        return kept(choice(((code < 0) | (code > self.size - 1), None), otherwise=code * 1.0))

    def check(self) -> None:
        """Raise ValueError unless there is one way to a code."""
        checks.require(bool(self.levels) != bool(self.edges is not None or self.clock), "axis")
        checks.scalars(self.levels)
        if self.edges is not None:
            checks.floats(self.edges, self.edges.size)
            checks.rising(self.edges)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.levels)
