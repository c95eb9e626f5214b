"""A loss as a rule that people can follow: where each action is best, and which one is doing nothing."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.limits.budget import Budget
from minrisk.tables.values.equality import Matcher


class Band(NamedTuple):
    """The action at this position has the least risk for probabilities from `low` to `high`."""

    action: int
    low: float
    high: float


def bands(costs: Array) -> list[Band]:
    """For actions x two truths, in rising order of the second truth's probability.

    Each risk is a line in that probability, so the best action changes only where two lines cross.
    """
    starts, slopes = costs[:, 0], costs[:, 1] - costs[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = ((starts[:, None] - starts) / (slopes - slopes[:, None])).round(12)
    ends = np.unique([0, 1, *crossings[(crossings > 0) & (crossings < 1)]])
    best = (starts + np.outer((ends[:-1] + ends[1:]) / 2, slopes)).argmin(axis=1)
    firsts = np.flatnonzero(np.diff(best, prepend=-1))
    return list(
        map(
            Band, best[firsts].tolist(), ends[firsts].tolist(), [*ends[firsts[1:]].tolist(), 1.0], strict=True
        )
    )


def limited_actions(decisions: Decisions, budget: Budget | None) -> list[int]:
    """The positions of the actions that have a cap or a price, or that spend the budget."""
    spenders = [action for action, spend in budget.costs.items() if np.any(spend != 0)] if budget else []
    positions = map(Matcher(decisions.actions), [*decisions.prices, *spenders])
    return [position for position in positions if position >= 0]


def idle_action(costs: Array, shares: Array, limited: Collection[int]) -> int:
    """What a case gets when nobody looks at it, from actions x truths x rows of costs and the class shares.

    Among the actions that are not `limited`, it is one that never costs or gains anything, or else the best
    for the commonest class.
    """
    free = [action for action in range(len(costs)) if action not in limited] or range(len(costs))
    return min(free, key=lambda action: (costs[action].any(), costs[action, shares.argmax()].sum()))
