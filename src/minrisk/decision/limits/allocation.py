"""Sharing out limited actions over rows that come in any number of batches.

Only the rows that want a limited action are held: a limit can make no other row change its mind.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.capacity import row_limits, within_limits
from minrisk.errors import InputError


class Contenders(NamedTuple):
    """Of a batch's `n_rows`, the `rows` that want a limited action, with their risks (actions x rows)."""

    n_rows: int
    rows: Array
    risks: Array
    choice: Array


class Allocation(NamedTuple):
    """The `choice` of least total risk for the contending `rows`, and the price of each limited action."""

    rows: Array
    choice: Array
    prices: dict[int, float]


@dataclass(frozen=True)
class Limits:
    """`caps` has a share or a number of rows for some of the `actions`, by position."""

    caps: Mapping[int, Any]
    actions: tuple[Any, ...]
    tie_order: tuple[int, ...]

    def __post_init__(self) -> None:
        row_limits(self.caps, self.actions, 0)  # refuses a malformed cap before any row is read

    def __bool__(self) -> bool:
        return bool(self.caps)

    def contenders(self, risks: Array, choice: Array) -> Contenders:
        """From a batch's risks (actions x rows) and its choices without limits."""
        rows = self._wanting(choice)
        return Contenders(len(choice), rows, risks.take(rows, axis=1), choice.take(rows))

    def allocate(self, batches: Iterable[Contenders]) -> Allocation:
        """The optimum over every batch, with rows numbered from the top of the first."""
        sizes, rows, risks, choices = zip(*batches, strict=True)
        limits = row_limits(self.caps, self.actions, sum(sizes))
        choice, prices = within_limits(np.hstack(risks), np.hstack(choices), limits, self.tie_order)
        return Allocation(np.hstack(list(map(np.add, rows, np.cumsum([0, *sizes])))), choice, prices)

    def impose(self, allocation: Allocation, choice: Array, first_row: int) -> None:
        """Change one batch's choices without limits into its part of the allocation."""
        own = slice(*np.searchsorted(allocation.rows, [first_row, first_row + len(choice)]))
        rows = self._wanting(choice)
        if not np.array_equal(first_row + rows, allocation.rows[own]):
            raise InputError(
                "The rows or their order changed between two passes over them. "
                "Run again; with a Dask DataFrame, call X.persist() first."
            )
        choice[rows] = allocation.choice[own]

    def _wanting(self, choice: Array) -> Array:
        is_limited = np.array([position in self.caps for position in range(len(self.actions))])
        return np.flatnonzero(is_limited.take(choice))
