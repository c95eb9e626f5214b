"""Capacities over rows that come in batches."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.capacity import row_limits, within_limits
from minrisk.decision.loss import Loss
from minrisk.decision.rule import Decisions, by_position
from minrisk.errors import InputError


class Allocation:
    """The optimum of `decide(..., capacity=)` in two passes, holding only the rows that want a capped action.

    Build it from every batch's uncapped decisions. Then pass the same batches, in order, through `capped`.
    """

    def __init__(self, batches: Iterable[Decisions], loss: Loss, capacity: Mapping[Any, float]) -> None:
        caps = by_position(capacity, loss.actions, "capacity")
        self._is_capped = np.isin(np.arange(len(loss.actions)), list(caps))
        n_rows, risks, choices = 0, [], []
        for batch in batches:
            rows = self._contenders(batch)
            risks.append(batch.risks.T[:, rows])
            choices.append(batch.choice[rows])
            n_rows += len(batch)
        limits = row_limits(caps, loss.actions, n_rows)
        self._waiting, prices = within_limits(np.hstack(risks), np.hstack(choices), limits, loss.tie_order)
        self.prices = {loss.actions[position]: prices[position] for position in sorted(prices)}

    def capped(self, batch: Decisions) -> Decisions:
        """The next batch's decisions within the capacities."""
        rows, choice = self._contenders(batch), batch.choice.copy()
        if len(rows) > len(self._waiting):
            raise InputError("The rows changed while they were being decided. Run again.")
        choice[rows], self._waiting = np.split(self._waiting, [len(rows)])
        return Decisions.of(choice, batch.risks.T, batch.actions, self.prices)

    def _contenders(self, batch: Decisions) -> Array:
        return np.flatnonzero(self._is_capped[batch.choice])
