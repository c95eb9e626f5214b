"""Capacities over all the partitions. One task gathers the risks of the rows that want a capped action."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.capacity import row_limits, within_limits
from minrisk.decision.loss import Loss
from minrisk.decision.rule import Decisions
from minrisk.errors import InputError


class Contenders(NamedTuple):
    """Of a partition's `n_rows`, the `rows` that want a capped action, and their risks plus any prices."""

    n_rows: int
    rows: Array
    risks: Array
    choice: Array

    @classmethod
    def of(cls, caps: Mapping[int, Any], decisions: Decisions) -> "Contenders":
        """From the uncapped decisions."""
        rows = np.flatnonzero(np.isin(decisions.choice, list(caps)))
        charged = decisions.risks[rows] + [decisions.prices.get(action, 0) for action in decisions.actions]
        return cls(len(decisions), rows, charged.T, decisions.choice[rows])


class Assignment(NamedTuple):
    """The `choice` of least total risk for the contending `rows`, numbered from the top of the table."""

    caps: Mapping[int, Any]
    rows: Array
    choice: Array

    @classmethod
    def of(cls, loss: Loss, caps: Mapping[int, Any], partitions: list[Contenders]) -> "Assignment":
        """Share out the capped actions."""
        sizes, rows, risks, choices = zip(*partitions, strict=True)
        limits = row_limits(caps, loss.actions, sum(sizes))
        choice, _ = within_limits(np.hstack(risks), np.hstack(choices), limits, loss.tie_order)
        return cls(caps, np.hstack(list(map(np.add, rows, np.cumsum([0, *sizes])))), choice)

    def capped(self, decisions: Decisions, first_row: int) -> Decisions:
        """One partition's decisions within the capacities."""
        own = slice(*np.searchsorted(self.rows, [first_row, first_row + len(decisions)]))
        rows, choice = Contenders.of(self.caps, decisions).rows, decisions.choice.copy()
        if not np.array_equal(first_row + rows, self.rows[own]):
            raise InputError("The rows or their order changed between two passes. Call X.persist() first.")
        choice[rows] = self.choice[own]
        return Decisions.of(choice, decisions.risks.T, decisions.actions, decisions.prices)
