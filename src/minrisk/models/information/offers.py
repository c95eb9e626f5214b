"""Tests as actions. A test's risk is its price plus the least risk expected once its result is known."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.loss import Loss
from minrisk.decision.losses.amounts import figure
from minrisk.decision.losses.costs import as_cost
from minrisk.decision.rule import expected_costs
from minrisk.errors import InputError
from minrisk.language.catalogue import ENGLISH
from minrisk.models.classifier import Classifier
from minrisk.models.information.values import values_of_information
from minrisk.models.unknown.naming import panels_of
from minrisk.models.unknown.tables import gaps_of
from minrisk.tables.table import Names, Table


class Offer(NamedTuple):
    """The loss's `values` with the tests' risks for their costs, and tests x rows of prices and values."""

    costs: Array
    prices: Array
    values: Array


@dataclass(frozen=True, eq=False)
class Tests:
    """The columns that each test reveals, and a loss whose last actions are the tests, at their prices."""

    panels: tuple[Names, ...]
    loss: Loss

    @classmethod
    def of(cls, prices: Any, loss: Loss, names: Names) -> Tests:
        """From {a column or a tuple of columns: price}, where the columns are among `names`."""
        if not isinstance(prices, Mapping):
            raise InputError(f"tests must be a dict of prices, such as {{'TSH': 0.05}}, not {prices!r}.")
        panels = panels_of(list(prices), names)
        actions = tuple(f"test {', '.join(panel)}" for panel in panels)
        if twice := [action for action in actions if (*loss.actions, *actions).count(action) > 1]:
            raise InputError(f"There are two actions {twice[0]!r}. Give each test once, and not in the loss.")
        costs = [
            as_cost(price, f"The price of {a!r}") for a, price in zip(actions, prices.values(), strict=True)
        ]
        return cls(
            panels,
            replace(
                loss,
                actions=loss.actions + actions,
                costs=loss.costs + tuple((cost,) * len(loss.truths) for cost in costs),
                indexed=loss.indexed + tuple(p.copy() for p in prices.values() if hasattr(p, "iloc")),
            ),
        )

    @property
    def columns(self) -> Names:
        """All that the tests reveal."""
        return tuple(dict.fromkeys(name for panel in self.panels for name in panel))

    @property
    def first(self) -> int:
        """The position of the first test among the actions."""
        return len(self.loss.actions) - len(self.panels)

    def offer(
        self, classifier: Classifier, table: Table, posterior: Array, costs: Array, n_jobs: int | None = None
    ) -> Offer:
        """For an aligned table. A test with nothing left to show is made no better than any action."""
        costs, acting = (
            np.array(np.broadcast_to(costs, (*costs.shape[:2], table.n_rows))),
            costs[: self.first],
        )
        prices = costs[self.first :, 0].copy()
        if (prices < 0).any():
            negative = self.loss.actions[self.first + (prices < 0).any(axis=1).argmax()]
            raise InputError(f"The price of {negative!r} is negative. Give what the test costs, from 0 up.")
        values = values_of_information(classifier, table, self.panels, acting, n_jobs).T
        risks, used = expected_costs(posterior, acting), classifier.schema.used
        for t, panel in enumerate(self.panels):
            gaps = [gaps_of(table, name, classifier.kinds[name]) for name in panel if name in used]
            after = np.where(np.any(gaps, axis=0), risks.min(axis=0) - values[t], risks.max(axis=0))
            costs[self.first + t] += after
        return Offer(costs, prices, values)

    def without(self, decisions: Decisions) -> Decisions:
        """The decisions among the other actions, with the best of those in the place of a test."""
        risks, actions = decisions.risks.T[: self.first], decisions.actions[: self.first]
        choice = np.where(decisions.choice < self.first, decisions.choice, risks.argmin(axis=0))
        prices = {
            key: price
            for key, price in decisions.prices.items()
            if key not in decisions.actions[self.first :]
        }
        return Decisions.of(choice, risks.copy(), actions, prices, decisions.posterior, decisions.classes)

    def reasons(self, decisions: Decisions, offer: Offer, without: list[str]) -> list[str]:
        """The reasons for the decisions `without` tests, after the case for any test that was chosen."""
        texts = list(without)
        for row in np.flatnonzero(decisions.choice >= self.first):
            value, price = (figure(own[decisions.choice[row] - self.first, row], 3) for own in offer[:0:-1])
            test = decisions.action[row]
            texts[row] = ENGLISH("tests.chosen", test=test, value=value, price=price, reason=texts[row])
        return texts
