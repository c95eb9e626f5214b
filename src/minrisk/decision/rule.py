"""The Bayes decision rule: take the action of least expected loss."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import serial_blas
from minrisk.decision.decisions import Decisions
from minrisk.decision.limits.allocation import Allocation, Contenders, Limits
from minrisk.decision.limits.budget import BUDGET, Budget
from minrisk.decision.limits.settings import by_position, checked_prices
from minrisk.decision.losses.loss_table import LossTable
from minrisk.decision.posteriors import as_posterior
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.values.equality import Matcher

TIE = 1e-12  # risks this close, relatively, differ by rounding alone: 1 - 0.7 is not 0.3


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """From posteriors over the loss's truths, and its `values` for the same rows, to actions.

    `charges` are the prices, by action, and `budget_charge` that of each unit spent. An `allocation` has
    settled the limits over a longer table. `data` is the batch, for a budget whose spends vary by row.
    """

    loss: LossTable
    charges: Array
    limits: Limits
    allocation: Allocation | None = None
    budget: Budget | None = None
    budget_charge: float = 0.0

    @classmethod
    def of(
        cls,
        loss: LossTable,
        capacity: Mapping[Any, float] | None = None,
        prices: Mapping[Any, float] | None = None,
        budget: Budget | None = None,
    ) -> DecisionRule:
        """Check a caller's settings, which are by the action's name."""
        charges, budget_charge = checked_prices(prices, loss.actions, budget)
        caps = by_position(capacity, loss.actions, "capacity")
        limits = Limits(caps, loss.actions, loss.tie_order, budget.total if budget else math.inf)
        return cls(loss, charges, limits, budget=budget, budget_charge=budget_charge)

    def contenders(self, posterior: Array, costs: Array, data: Any = None) -> Contenders:
        """What `limits.allocate` needs of one batch."""
        spends = self.spends(len(posterior), data)
        _, charged, choice = self._without_limits(posterior, costs, spends)
        return self.limits.contenders(charged, choice, spends)

    def decide(self, posterior: Array, costs: Array, first_row: int = 0, data: Any = None) -> Decisions:
        """One batch of the allocated table. Without an allocation, the limits hold for these rows alone."""
        spends, budget_price = self.spends(len(posterior), data), self.budget_charge
        risks, charged, choice = self._without_limits(posterior, costs, spends)
        prices = {position: price for position, price in enumerate(self.charges.tolist()) if price}
        if self.limits:
            if allocation := self.allocation:
                self.limits.impose(allocation, choice, first_row, spends)
            else:
                allocation = self.limits.allocate([self.limits.contenders(charged, choice, spends)])
                choice[allocation.rows] = allocation.choice
            prices |= {i: prices.get(i, 0.0) + extra for i, extra in allocation.prices.items()}
            budget_price += allocation.budget_price
        named = {self.loss.actions[position]: prices[position] for position in sorted(prices)}
        decisions = Decisions.of(choice, risks, self.loss.actions, named, posterior, self.loss.truths)
        if self.loss.is_gain:
            decisions = replace(decisions, is_gain=True)
        if spends is None:
            return decisions
        spend = spends[choice, np.arange(len(choice))]
        return replace(decisions, prices=named | {BUDGET: budget_price}, spend=spend)

    def spends(self, n_rows: int, data: Any = None) -> Array | None:
        """Actions x rows of what each would use of the budget, if there is one."""
        if self.budget is None:
            return None
        spends, position = np.zeros((len(self.loss.actions), n_rows)), Matcher(self.loss.actions)
        for action, own in zip(self.budget.spend, self.budget.values(n_rows, data), strict=True):
            spends[position(action)] = own
        return spends

    def _without_limits(
        self, posterior: Array, costs: Array, spends: Array | None
    ) -> tuple[Array, Array, Array]:
        """(Risks as actions x rows, the same plus the charges, each row's choice)."""
        risks, loss = expected_costs(posterior, costs), self.loss
        if loss.has_flat_reject:
            risks[loss.reject] = costs[loss.reject, 0]  # exactly, though the posteriors sum to 1 only nearly
        charged = risks + self.charges[:, None] if self.charges.any() else risks
        if spends is not None and self.budget_charge:
            charged = charged + self.budget_charge * spends
        return risks, charged, least(charged, loss.tie_order, np.maximum(-costs.min(axis=(0, 1)), 0))


def decide(
    posterior: Any,
    loss: LossTable | None = None,
    classes: Iterable[Any] | None = None,
    data: Any = None,
    capacity: Mapping[Any, float] | None = None,
    prices: Mapping[Any, float] | None = None,
    budget: Budget | None = None,
) -> Decisions:
    """Give each row the action that minimises risk(action) = sum over classes of loss * posterior.

    `posterior` is rows x classes from any model, or a dict for one row. `data` is the table that the costs
    read. `capacity` caps actions at a share (float) or a number (int) of rows, with the least total risk,
    and `budget` limits what they spend. `prices` from an earlier run follow its policy row by row.
    No loss means the 0-1 loss. A tie with reject goes to reject; other ties go to the action listed first.
    """
    probabilities, names = as_posterior(posterior, classes, getattr(loss, "truths", ()))
    loss = LossTable.over(loss, names)
    if hasattr(posterior, "columns"):
        require_same_order(data, posterior, "posterior")
        loss.require_order_of(posterior)
    costs = loss.values(len(probabilities), data)
    return DecisionRule.of(loss, capacity, prices, budget).decide(probabilities, costs, data=data)


def decide_with_costs(
    posterior: Array,
    loss: LossTable,
    costs: Array,
    capacity: Mapping[Any, float] | None = None,
    prices: Mapping[Any, float] | None = None,
) -> Decisions:
    """`decide`, given checked posteriors over the loss's truths and its `values` for these rows."""
    return DecisionRule.of(loss, capacity, prices).decide(posterior, costs)


def expected_costs(posterior: Array, costs: Array) -> Array:
    """Actions x rows of risk, from rows x classes and actions x classes x (rows or 1)."""
    if costs.shape[2] != 1:
        return np.einsum("akn,nk->an", costs, posterior, order="C")
    # The product is too thin to gain from BLAS's threads, which would go on spinning after it.
    with serial_blas() if posterior.size > 20_000 else nullcontext():
        return costs[:, :, 0] @ posterior.T


def least(risks: Array, tie_order: Sequence[int], gain: Array | float = 0.0) -> Array:
    """Per row, the first action in `tie_order` whose risk (actions x rows) ties with the least.

    Rounding grows with the terms that were summed, so the largest `gain` widens the tie where terms cancel.
    """
    bound = risks.min(axis=0)
    bound += TIE * (np.abs(bound) + gain)
    passed = np.ones(len(bound), dtype=bool)
    rank = np.zeros(len(bound), dtype=np.min_scalar_type(len(tie_order)))
    for action in tie_order[:-1]:
        passed &= risks[action] > bound
        rank += passed
    return np.array(tie_order).take(rank)


def incurred(costs: Array, choice: Array | int, truth: Array) -> Array:
    """What each row's action really cost, given the position of its true class."""
    return costs[choice, truth, np.arange(len(truth)) if costs.shape[2] > 1 else 0]
