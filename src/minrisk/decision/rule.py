"""The Bayes decision rule: take the action of least expected loss."""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import serial_blas
from minrisk.decision.capacity import row_limits, within_limits
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.posteriors import as_posterior
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed
from minrisk.tables.values.equality import Matcher

TIE = 1e-12  # risks this close, relatively, differ by rounding alone: 1 - 0.7 is not 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Decisions(Printable):
    """Per row the `action`, its position `choice` in `actions`, and its `risk`; `risks` is rows x actions.

    `prices` has, for each capped action, what `decide(..., prices=)` adds to its risk to follow this policy.
    """

    action: Array
    risk: Array
    choice: Array
    risks: Array
    actions: tuple[Any, ...]
    prices: dict[Any, float] = field(default_factory=dict)

    @classmethod
    def of(
        cls, choice: Array, risks: Array, actions: tuple[Any, ...], prices: dict[Any, float]
    ) -> "Decisions":
        """From each row's choice and the risks as actions x rows."""
        names = np.array(actions, dtype=None if len(set(map(type, actions))) == 1 else object)
        risk = risks.ravel().take(choice * len(choice) + np.arange(len(choice)))
        return cls(names.take(choice, axis=0), risk, choice, risks.T, actions, prices)

    @property
    def counts(self) -> dict[Any, int]:
        """How many rows get each action."""
        return dict(
            zip(self.actions, np.bincount(self.choice, minlength=len(self.actions)).tolist(), strict=True)
        )

    def __len__(self) -> int:
        return len(self.choice)

    def __str__(self) -> str:
        if len(self) == 1:
            risks = zip(map(str, self.actions), self.risks[0].tolist(), strict=True)
            return f"Action: {self.action[0]}\n{text_table(['action', 'risk'], risks)}"
        return summary(self.counts, float(self.risk.sum()), self.prices)


def summary(counts: Mapping[Any, int], total_risk: float, prices: Mapping[Any, float]) -> str:
    """The rows that get each action, the price of each cap, and the expected loss."""
    n_rows = sum(counts.values())
    header = ["action", "rows", "share", "price"][: 4 if prices else 3]
    rows = (
        [str(action), count, f"{count / max(n_rows, 1):6.1%}", prices.get(action)][: len(header)]
        for action, count in counts.items()
    )
    expected = f"Expected loss per case: {total_risk / max(n_rows, 1):.6g}"
    return f"{text_table(header, rows, digits=8)}\n{expected}"


def decide(
    posterior: Any,
    loss: Loss | None = None,
    classes: Iterable[Any] | None = None,
    data: Any = None,
    capacity: Mapping[Any, float] | None = None,
    prices: Mapping[Any, float] | None = None,
) -> Decisions:
    """Give each row the action that minimises risk(action) = sum over classes of loss * posterior.

    `posterior` is rows x classes from any model, or a dict for one row. `data` is the table that the costs
    read. `capacity` caps actions at a share (float) or a number (int) of rows, with the least total risk;
    `prices` from an earlier capped run follow its policy row by row. No loss means the 0-1 loss.
    A tie with reject goes to reject; other ties go to the action listed first.
    """
    probabilities, names = as_posterior(posterior, classes, getattr(loss, "truths", ()))
    loss = as_loss(loss, names)
    costs = loss.values(len(probabilities), data)
    return decide_with_costs(probabilities, loss, costs, capacity, prices)


def decide_with_costs(
    posterior: Array,
    loss: Loss,
    costs: Array,
    capacity: Mapping[Any, float] | None = None,
    prices: Mapping[Any, float] | None = None,
) -> Decisions:
    """`decide`, given checked posteriors over the loss's truths and its `values` for these rows."""
    risks = expected_costs(posterior, costs)
    if loss.has_flat_reject:
        risks[loss.reject] = costs[loss.reject, 0]  # exactly, though the posteriors sum to 1 only nearly
    charges = _charges(by_position(prices, loss.actions, "prices"), loss.actions)
    charged = risks + charges[:, None] if prices else risks
    choice = least(charged, loss.tie_order, np.maximum(-costs.min(axis=(0, 1)), 0))
    if limits := row_limits(by_position(capacity, loss.actions, "capacity"), loss.actions, len(choice)):
        choice, extra = within_limits(charged, choice, limits, loss.tie_order)
        charges[list(extra)] += list(extra.values())
    priced = {loss.actions[i]: float(price) for i, price in enumerate(charges) if price or i in limits}
    return Decisions.of(choice, risks, loss.actions, priced)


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


def by_position(settings: Mapping[Any, Any] | None, actions: Sequence[Any], what: str) -> dict[int, Any]:
    """{action: value} as {the action's position: value}."""
    if settings is None:
        return {}
    if not isinstance(settings, Mapping):
        raise InputError(f"{what} must be a dict by action, such as {{'reject': 0.1}}, not {settings!r}.")
    position = Matcher(actions)
    for action in settings:
        if position(action) < 0:
            hint = " Give reject a cost first: loss.with_reject(COST), or --reject COST." * (
                action == "reject"
            )
            raise InputError(f"{action!r} in the {what} is not among the actions: {listed(actions)}.{hint}")
    return {position(action): value for action, value in settings.items()}


def _charges(prices: Mapping[int, Any], actions: Sequence[Any]) -> Array:
    charges = np.zeros(len(actions))
    for position, price in prices.items():
        if not isinstance(price, Real) or not float(price) >= 0:
            raise InputError(f"The price of {actions[position]!r} must be a number from 0 up, not {price!r}.")
        charges[position] = price
    if prices and charges.min() == math.inf:
        raise InputError("Every action has an infinite price. Leave at least one open.")
    return charges
