"""The assignment of least total risk when some actions can take only so many rows."""

import heapq
import math
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, exact_kernel, inline
from minrisk.errors import InputError, listed


def row_limits(capacity: Mapping[int, Any], actions: Sequence[Any], n_rows: int) -> dict[int, int]:
    """The most rows for each capped action, by position. A float is a share, rounded down."""
    limits = {}
    for position, cap in capacity.items():
        if isinstance(cap, Integral) and not isinstance(cap, bool) and int(cap) >= 0:
            limits[position] = min(int(cap), n_rows)
        elif isinstance(cap, Real) and not isinstance(cap, bool) and 0 <= float(cap) <= 1:
            limits[position] = math.floor(float(cap) * n_rows * (1 + 1e-14))  # 0.29 * 100 falls short of 29
        else:
            raise InputError(
                f"The capacity of {actions[position]!r} is {cap!r}. "
                "Give a share of the rows from 0.0 to 1.0, or a whole number of rows."
            )
    if len(limits) == len(actions) and sum(limits.values()) < n_rows:
        caps = listed(f"{actions[position]} {limit:,}" for position, limit in limits.items())
        raise InputError(
            f"The capacities ({caps}) have room for {sum(limits.values()):,} of the {n_rows:,} rows. "
            "Every row needs an action: raise a cap, or leave one action without."
        )
    return limits


def within_limits(
    risks: Array, choice: Array, limits: Mapping[int, int], tie_order: Sequence[int]
) -> tuple[Array, dict[int, float]]:
    """(The best choices within the limits, each cap's price), from actions x rows and the uncapped choices.

    Every row's new choice minimises its risk plus the action's price, and an action with room has price 0.
    A row whose uncapped choice has no cap keeps it, so such rows may be left out.
    """
    prices = dict.fromkeys(limits, 0.0)
    if all(np.count_nonzero(choice == action) <= limit for action, limit in limits.items()):
        return choice, prices
    choice = choice.copy()
    if len(limits) == 1:
        [(action, limit)] = limits.items()
        prices[action] = _shed(risks, choice, action, limit, [i for i in tie_order if i != action])
    else:
        order = np.array(tie_order)
        room = np.array([limits.get(action, len(choice) + 1) for action in tie_order])
        ranks = np.argsort(order)[choice]
        dearest = _reassign(risks[order], ranks, room).max()
        if dearest == math.inf:
            raise InputError("The capacities leave too little room among the actions with a finite price.")
        choice = order[ranks]
        prices = _central_prices(risks, choice, limits, 2 * dearest)
    return choice, prices | {action: math.inf for action, limit in limits.items() if limit == 0}


def _shed(risks: Array, choice: Array, action: int, limit: int, others: list[int]) -> float:
    """One cap: keep the rows that save most by the action, the earliest in a tie, and move the rest.

    The price lies midway between the last saving kept and the first given up.
    """
    rows = np.flatnonzero(choice == action)
    fallback, second = risks[others[0]].take(rows), np.full(len(rows), others[0])
    for other in others[1:]:
        risk = risks[other].take(rows)
        second += (risk < fallback) * (other - second)
        np.minimum(fallback, risk, out=fallback)
    saving = fallback - risks[action].take(rows)
    excess = len(rows) - limit
    ranked = np.partition(saving, excess - 1)
    given_up, last_kept = ranked[excess - 1], ranked[excess:].min(initial=math.inf)
    kept = saving > given_up
    kept[np.flatnonzero(saving == given_up)[: limit - np.count_nonzero(kept)]] = True
    choice[rows] = second + kept * (action - second)
    return max(0.0, float(given_up + last_kept) / 2)


def _central_prices(risks: Array, choice: Array, limits: Mapping[int, int], most: float) -> dict[int, float]:
    """Prices up to `most` that support an optimal assignment and leave no row indifferent unless they must.

    No row wants to move if price[a] - price[b] is at most the least that a row at a loses by moving to b.
    Each column of the shortest paths through those limits is an extreme solution, and their mean is central.
    """
    limit = np.zeros((len(risks) + 1, len(risks) + 1))  # the last node has price 0
    for action, own in enumerate(risks):
        rows = np.flatnonzero(choice == action)
        limit[action, :-1] = [(other[rows] - own[rows]).min(initial=math.inf) for other in risks]
        limit[action, -1] = most if len(rows) == limits.get(action) else 0
    has_room = limit[:-1, -1] == 0
    np.fill_diagonal(limit, 0)
    for via in range(len(limit)):
        limit = np.minimum(limit, limit[:, [via]] + limit[via])
    prices = (limit - limit[-1]).mean(axis=1)
    return {action: 0.0 if has_room[action] else max(0.0, float(prices[action])) for action in limits}


@exact_kernel
def _reassign(risks: Array, choice: Array, limits: Array) -> Array:
    """Several caps: a minimum-cost flow by successive shortest paths. Changes `choice`; returns the prices.

    The graph's nodes are the actions. The edge from a to b costs the least that any row now at a would lose
    by moving to b, which a heap per pair keeps at hand. Each path takes one row off an overfull action.
    """
    n_actions, n_rows = risks.shape
    heaps = [[(np.inf, 0)] for _ in range(n_actions * n_actions)]
    room = limits.copy()
    for row in range(n_rows):
        room[choice[row]] -= 1
        if limits[choice[row]] <= n_rows:
            _offer(heaps, risks, row, choice[row])
    prices = np.zeros(n_actions)
    distance, previous = np.empty(n_actions), np.empty(n_actions, np.int64)
    settled = np.empty(n_actions, np.bool_)
    for source in range(n_actions):
        while room[source] < 0:
            for b in range(n_actions):
                distance[b], settled[b] = np.inf, False
            distance[source], a = 0.0, source
            while room[a] <= 0:
                settled[a], nearest = True, -1
                for b in range(n_actions):
                    if not settled[b]:
                        heap = heaps[a * n_actions + b]
                        while heap[0][0] < np.inf and choice[-heap[0][1]] != a:
                            heapq.heappop(heap)
                        through = distance[a] + max(0.0, heap[0][0] + prices[b] - prices[a])
                        if through < distance[b]:
                            distance[b], previous[b] = through, a
                        if nearest < 0 or distance[b] < distance[nearest]:
                            nearest = b
                a = nearest
                if distance[a] == np.inf:
                    return distance
            for b in range(n_actions):
                if settled[b]:
                    prices[b] += distance[a] - distance[b]
            room[a] -= 1
            room[source] += 1
            while a != source:
                row = -heaps[previous[a] * n_actions + a][0][1]
                choice[row] = a
                if limits[a] <= n_rows:
                    _offer(heaps, risks, row, a)
                a = previous[a]
    return prices


@inline
def _offer(heaps: list[list[tuple[float, int]]], risks: Array, row: int, action: int) -> None:
    """Record what the row would lose by leaving its action. Among equals, the latest row moves first."""
    for other in range(len(risks)):
        if other != action:
            heapq.heappush(heaps[action * len(risks) + other], (risks[other, row] - risks[action, row], -row))
