"""Caps, prices and spends as a caller states them, by the action's name."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import BUDGET, Budget
from minrisk.errors import InputError, listed
from minrisk.tables.values.equality import Matcher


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


def checked_prices(prices: Any, actions: Sequence[Any], budget: Any) -> tuple[Array, float]:
    """(The price of each action, that of a unit of the budget)."""
    names_budget, of_budget = isinstance(prices, Mapping) and BUDGET in prices, 0.0
    if budget is not None:
        if not isinstance(budget, Budget):
            raise InputError(f"budget must be such as minrisk.Budget(1000, {{'call': 5}}), not {budget!r}.")
        if BUDGET in actions:
            raise InputError("An action named 'budget' would share the budget's price. Rename the action.")
        by_position(budget.spend, actions, "budget")
        if names_budget:
            prices = dict(prices)
            of_budget = _price(BUDGET, prices.pop(BUDGET))
        if of_budget == math.inf:
            raise InputError("The budget's price must be finite. To spend nothing, give a budget of 0.")
    elif names_budget and BUDGET not in actions:
        raise InputError("The budget's price needs the spends. Pass the same budget= again, or --spend.")
    charges = np.zeros(len(actions))
    for position, price in by_position(prices, actions, "prices").items():
        charges[position] = _price(actions[position], price)
    if prices and charges.min() == math.inf:
        raise InputError("Every action has an infinite price. Leave at least one open.")
    return charges, of_budget


def _price(name: Any, price: Any) -> float:
    if not isinstance(price, Real) or not float(price) >= 0:
        raise InputError(f"The price of {name!r} must be a number from 0 up, not {price!r}.")
    return float(price)
