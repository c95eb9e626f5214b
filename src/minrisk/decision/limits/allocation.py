"""Sharing out limited actions over rows that come in any number of batches.

Only the rows that want a limited action are held: a limit can make no other row change its mind.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.capacity import row_limits, within_limits
from minrisk.decision.limits.spending import Spending
from minrisk.errors import InputError


class Contenders(NamedTuple):
    """Of a batch's `n_rows`, the `rows` that want a limited action, with their risks (actions x rows).

    Under a budget, `spends` has the same shape.
    """

    n_rows: int
    rows: Array
    risks: Array
    choice: Array
    spends: Array | None


class Allocation(NamedTuple):
    """The `choice` of least total risk for the contending `rows`, and the prices of caps and budget."""

    rows: Array
    choice: Array
    prices: dict[int, float]
    budget_price: float = 0.0


@dataclass(frozen=True)
class Limits:
    """`caps` has a share or a number of rows for some of the `actions`, by position.

    `total` is the most that all may spend. With it, each method needs the `spends`: actions x rows.
    """

    caps: Mapping[int, Any]
    actions: tuple[Any, ...]
    tie_order: tuple[int, ...]
    total: float = math.inf

    def __post_init__(self) -> None:
        row_limits(self.caps, self.actions, 0)  # refuses a malformed cap before any row is read

    def __bool__(self) -> bool:
        return bool(self.caps or self.total < math.inf)

    def contenders(self, risks: Array, choice: Array, spends: Array | None = None) -> Contenders:
        """From a batch's risks (actions x rows) and its choices without limits."""
        rows = self._wanting(choice, spends)
        own = None if spends is None else spends[:, rows].copy(order="C")
        return Contenders(len(choice), rows, risks.take(rows, axis=1), choice.take(rows), own)

    def allocate(self, batches: Iterable[Contenders]) -> Allocation:
        """The optimum over every batch, with rows numbered from the top of the first."""
        sizes, rows, risks, choices, spends = zip(*batches, strict=True)
        limits = row_limits(self.caps, self.actions, sum(sizes))
        numbers, choice = (
            np.hstack(list(map(np.add, rows, np.cumsum([0, *sizes])[:-1], strict=True))),
            np.hstack(choices),
        )
        if self.total == math.inf:
            return Allocation(numbers, *within_limits(np.hstack(risks), choice, limits, self.tie_order))
        spending = Spending(np.hstack(risks), np.hstack(spends), self.total, limits, self.tie_order)
        return Allocation(numbers, *spending.settled(choice))

    def impose(
        self, allocation: Allocation, choice: Array, first_row: int, spends: Array | None = None
    ) -> None:
        """Change one batch's choices without limits into its part of the allocation."""
        own = slice(*np.searchsorted(allocation.rows, [first_row, first_row + len(choice)]))
        rows = self._wanting(choice, spends)
        if not np.array_equal(first_row + rows, allocation.rows[own]):
            raise InputError(
                "The rows or their order changed between two passes over them. "
                "Run again; with a Dask DataFrame, call X.persist() first."
            )
        choice[rows] = allocation.choice[own]

    def _wanting(self, choice: Array, spends: Array | None) -> Array:
        is_limited = np.array([position in self.caps for position in range(len(self.actions))])
        wants = is_limited.take(choice)
        if spends is not None and self.total < math.inf:
            wants |= spends[choice, np.arange(len(choice))] > 0
        return np.flatnonzero(wants)
