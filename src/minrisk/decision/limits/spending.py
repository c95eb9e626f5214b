"""The assignment of least total risk that keeps to a budget, beside any caps.

At a price for each unit spent, the caps alone are solved exactly. The budget's price is where an assignment
that overspends and one that does not are both best. A mixture of those two solves the linear programme.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.capacity import within_limits
from minrisk.errors import InputError

ROUNDING = 1e-13  # three spends of 0.1 fit a budget of 0.3
_MOST_TOP_UPS, _SAMPLED_ROWS = 4096, 8192


@dataclass(frozen=True)
class Spending:
    """`risks` and `spends` are actions x rows. `limits` are the most rows for some actions, by position."""

    risks: Array
    spends: Array
    total: float
    limits: Mapping[int, int]
    tie_order: Sequence[int]

    def settled(self, choice: Array) -> tuple[Array, dict[int, float], float]:
        """(The choices, each cap's price, the budget's price), from the choices without any limit."""
        dear, prices = within_limits(self.risks, choice, self.limits, self.tie_order)
        if self._left(dear) >= 0:
            return dear, prices, 0.0
        fitting = None
        for price in self._guesses(choice):
            trial = self._best(self.risks + price * self.spends)[0]
            fitting, dear = (trial, dear) if self._left(trial) >= 0 else (fitting, trial)
        cheap = self._cheapest() if fitting is None else fitting
        while True:
            better, prices, price = self._between(*(pair := self._narrowed(cheap, dear)))
            # Under caps a narrowed pair may be best only on its own rows, so it never becomes the bracket.
            if better is not None and not self._left(dear) < self._left(better) < self._left(cheap):
                better, prices, price = self._between(*(pair := (cheap, dear)))
            if better is None:
                # Just above the price, so that a row which follows it and is indifferent does not spend.
                return self._topped_up(self._mixed(*pair)), prices, price * (1 + 1e-9)
            cheap, dear = (better, dear) if self._left(better) >= 0 else (cheap, better)

    def _guesses(self, choice: Array) -> list[float]:
        """For very many rows, the prices of a sample's share of the budget, made a tenth less and more."""
        if len(choice) < 10 * _SAMPLED_ROWS:
            return []
        rows = np.random.default_rng(0).integers(len(choice), size=_SAMPLED_ROWS)
        share, prices = _SAMPLED_ROWS / len(choice), []
        risks, spends = self.risks.take(rows, axis=1), self.spends.take(rows, axis=1)
        limits = {action: math.ceil(share * limit) for action, limit in self.limits.items()}
        for total in 0.9 * share * self.total, 1.1 * share * self.total:
            with suppress(InputError):  # the sample may lack the rows that can go without
                prices.append(Spending(risks, spends, total, limits, self.tie_order).settled(choice[rows])[2])
        return prices

    def _cheapest(self) -> Array:
        cheap = self._best(np.where(np.isinf(self.risks), np.inf, self.spends))[0]
        if self._left(cheap) < 0:
            raise InputError(
                f"The least that these rows can spend is {_chosen(self.spends, cheap).sum():,.10g}, over the "
                f"budget of {self.total:,.10g}. Every row needs an action: raise the budget or a cap, "
                "or leave one action without a spend."
            )
        return cheap

    def _narrowed(self, cheap: Array, dear: Array) -> tuple[Array, Array]:
        """A better pair, sought among the ever fewer rows on which the two differ."""
        part, rows, own = self, np.arange(len(cheap)), (cheap, dear)
        cheap, dear = cheap.copy(), dear.copy()
        while True:
            which = np.flatnonzero(own[0] != own[1])
            part, rows, own = part._of_rows(which, own[0]), rows[which], (own[0][which], own[1][which])
            if (trial := part._between(*own)[0]) is None:
                return cheap, dear
            own = (trial, own[1]) if part._left(trial) >= 0 else (own[0], trial)
            cheap[rows], dear[rows] = own

    def _between(self, cheap: Array, dear: Array) -> tuple[Array | None, dict[int, float], float]:
        """At the price that makes the two equally good: any better assignment, the caps' prices, and it."""
        extra = _rise(self.spends, cheap, dear)
        price = max(0.0, _rise(self.risks, dear, cheap) / extra) if extra > 0 else 0.0
        charged = self.risks + price * self.spends
        trial, prices = self._best(charged)
        rows = np.flatnonzero((trial != cheap) | (dear != cheap))
        noise = 1e-11 * (np.abs(charged[trial[rows], rows]) + price * self.spends[:, rows].max(axis=0)).sum()
        return trial if extra > 0 and _rise(charged, trial, cheap) > noise else None, prices, price

    def _best(self, charged: Array) -> tuple[Array, dict[int, float]]:
        choice, lowest = np.full(charged.shape[1], self.tie_order[0]), charged[self.tie_order[0]].copy()
        for action in self.tie_order[1:]:
            choice += (charged[action] < lowest) * (action - choice)
            np.minimum(lowest, charged[action], out=lowest)
        return within_limits(charged, choice, self.limits, self.tie_order)

    def _mixed(self, cheap: Array, dear: Array) -> Array:
        """The first, with as many of the second's choices as the budget allows, the earliest rows first."""
        choice, left = cheap.copy(), self._left(cheap)
        for chains in _chains(cheap, dear, len(self.risks)):
            extra = np.cumsum((self.spends[dear[chains], chains] - self.spends[cheap[chains], chains]).sum(0))
            if len(fitting := np.flatnonzero(extra <= left)):
                rows = chains[:, : fitting[-1] + 1]
                choice[rows], left = dear[rows], left - extra[fitting[-1]]
        return choice

    def _topped_up(self, choice: Array) -> Array:
        """What is left cannot pay for the marginal row, but may for smaller ones: the best value first."""
        left, extra = self._left(choice), self.spends - _chosen(self.spends, choice)
        saving = _chosen(self.risks, choice) - self.risks
        room = self._room(choice)
        actions, rows = np.nonzero((saving > 0) & (extra <= left) & (room > 0)[:, None])
        value = saving[actions, rows] / np.maximum(extra[actions, rows], 1e-9 * left + 1e-200)
        moved = set()
        for i in np.argsort(-value, kind="stable")[:_MOST_TOP_UPS].tolist():
            action, row = actions[i], rows[i]
            if row not in moved and room[action] > 0 and extra[action, row] <= left:
                moved.add(row)
                room[[choice[row], action]] += 1, -1
                choice[row], left = action, left - extra[action, row]
        return choice

    def _of_rows(self, rows: Array, choice: Array) -> Spending:
        """The problem of some rows, while the others keep these choices."""
        risks, spends = self.risks.take(rows, axis=1), self.spends.take(rows, axis=1)
        room = self._room(choice) + np.bincount(choice[rows], minlength=len(risks))
        total = (self._left(choice) + _chosen(spends, choice[rows]).sum()) / (1 + ROUNDING)
        return Spending(risks, spends, total, {a: int(room[a]) for a in self.limits}, self.tie_order)

    def _room(self, choice: Array) -> Array:
        limits = np.array([self.limits.get(action, math.inf) for action in range(len(self.risks))], float)
        return limits - np.bincount(choice, minlength=len(limits))

    def _left(self, choice: Array) -> float:
        return float(self.total * (1 + ROUNDING) - _chosen(self.spends, choice).sum())


def _chosen(values: Array, choice: Array) -> Array:
    return values.ravel().take(choice * len(choice) + np.arange(len(choice)))


def _rise(values: Array, before: Array, after: Array) -> float:
    rows = np.flatnonzero(before != after)
    return float((values[after[rows], rows] - values[before[rows], rows]).sum())


def _chains(before: Array, after: Array, n_actions: int) -> Iterator[Array]:
    """The rows that differ, as arrays of links x chains. In a chain, each row takes the next one's place.

    A chain is a cycle, or leads from an action that loses rows to one that gains. So after any of the
    chains, each action has no more rows than it has in one of the two assignments.
    """
    rows = np.flatnonzero(before != after)
    links = before[rows] * n_actions + after[rows]
    waiting: dict[Any, Array] = {divmod(link, n_actions): rows[links == link] for link in np.unique(links)}
    flow = np.bincount(links, minlength=n_actions**2).reshape(n_actions, n_actions)
    while flow.any():
        loses = flow.sum(axis=1) - flow.sum(axis=0)
        path = [int(loses.argmax() if loses.any() else flow.sum(axis=1).argmax())]
        while loses[path[-1]] >= 0 and path[-1] not in path[:-1]:
            path.append(int(flow[path[-1]].argmax()))
        is_cycle = path[-1] in path[:-1]
        path = path[path.index(path[-1]) :] if is_cycle else path
        steps = list(pairwise(path))
        count = min([flow[step] for step in steps] + ([] if is_cycle else [loses[path[0]], -loses[path[-1]]]))
        yield np.array([waiting[step][:count] for step in steps])
        for step in steps:
            waiting[step], flow[step] = waiting[step][count:], flow[step] - count
