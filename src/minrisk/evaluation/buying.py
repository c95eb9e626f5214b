"""Held-out rows as cases arrive: some columns hidden, and revealed only by the tests that the policy buys."""

from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import Budget
from minrisk.decision.limits.capacity import row_limits
from minrisk.decision.limits.settings import by_position
from minrisk.decision.loss import Loss
from minrisk.decision.rule import DecisionRule
from minrisk.errors import InputError
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.with_tests import EvaluationWithTests
from minrisk.models.classifier import Classifier
from minrisk.models.information.offers import Tests
from minrisk.models.information.values import of_rows
from minrisk.models.unknown.naming import named_columns
from minrisk.models.unknown.tables import blanked
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher


class _Round(NamedTuple):
    """What is known of each row before it next buys or acts. `costs` and `values` are as an `Offer`'s."""

    posterior: Array
    costs: Array
    values: Array


@dataclass(frozen=True, eq=False)
class Buying:
    """The `tests` on offer, and the `hidden` columns: theirs, and any that no test reveals."""

    tests: Tests
    hidden: Names

    @classmethod
    def of(cls, tests: Any, unknown: Any, loss: Loss, table: Table) -> Buying | None:
        """From a caller's settings. None if they hide nothing."""
        offered = Tests.of({} if tests is None else tests, loss, table.names)
        named = () if unknown is None else named_columns(unknown, table.names)
        if not (hidden := tuple(dict.fromkeys(named + offered.columns))):
            return None
        if table.is_sparse:
            raise InputError(
                "A sparse matrix has no unknown values. Give a table, to hide or test its columns."
            )
        if read := [name for name in offered.loss.columns if Matcher(hidden)(name) >= 0]:
            raise InputError(
                f"A cost reads {read[0]!r}, so that column must be known before any test. "
                "Leave it out of the tests and the unknown columns, or out of the cost."
            )
        return cls(offered, hidden)

    def evaluated(self, known: Evaluation, folds: list[tuple[Classifier | None, int]]) -> Evaluation:
        """From the evaluation with every value known, under `tests.loss`, and each fold's model and size.

        Round by round each row buys a test or acts, as in `decide`, until none buys. Limits span the rounds.
        """
        tests, n_rows, models = self.tests, len(known.rows), [model for model, _ in folds if model]
        if len(models) < len(folds):
            raise InputError("Only a minrisk classifier can sum out unknown values. Evaluate one of those.")
        fold_of = np.repeat(np.arange(len(folds)), [size for _, size in folds])
        actions, bought = tests.loss.actions, np.zeros((len(tests.panels), n_rows), bool)
        room = row_limits(by_position(known.capacity, actions, "capacity"), actions, n_rows)
        prices = np.broadcast_to(known.costs[tests.first :, 0], bought.shape)
        state = self._round(known, models, fold_of, bought, np.arange(n_rows))
        nobody, budget, claimed = self._acting(known, state.posterior.copy()), known.budget, np.zeros(n_rows)
        if not tests.panels:
            model, columns = models[-1].awaiting(self.hidden), set(known.columns) - set(self.hidden)
            columns_left = tuple(name for name in known.columns if name in columns)
            return replace(
                nobody, table=blanked(known.table, self.hidden), columns=columns_left, last_model=model
            )
        while True:
            rule = DecisionRule.of(tests.loss, {actions[i]: n for i, n in room.items()}, budget=budget)
            decisions = rule.decide(state.posterior, state.costs)
            rows = np.flatnonzero(decisions.choice >= tests.first)
            rows = rows[~bought[decisions.choice[rows] - tests.first, rows]]
            if not len(rows):
                break
            chosen = decisions.choice[rows] - tests.first
            bought[chosen, rows] = True
            claimed[rows] += state.values[chosen, rows] - prices[chosen, rows]
            room = {i: n - int((decisions.choice[rows] == i).sum()) for i, n in room.items()}
            if budget and decisions.spend is not None:
                budget = replace(budget, total=max(0.0, budget.total - float(decisions.spend[rows].sum())))
            after = self._round(known, models, fold_of, bought, rows)
            state.posterior[rows], state.costs[..., rows], state.values[:, rows] = after
        every_result = known.posterior
        if len(self.hidden) > len(tests.columns):
            every_result = self._round(
                known, models, fold_of, np.ones_like(bought), np.arange(n_rows)
            ).posterior
        acting = self._acting(replace(known, budget=budget), state.posterior)
        return EvaluationWithTests(
            **{field.name: getattr(acting, field.name) for field in fields(Evaluation)},
            tests=actions[tests.first :],
            bought=bought,
            test_prices=prices,
            claimed_savings=claimed,
            untested=nobody,
            informed=self._acting(known, every_result),
        )

    def _round(
        self, known: Evaluation, models: list[Classifier], fold_of: Array, bought: Array, rows: Array
    ) -> _Round:
        """For some held-out rows, taken in groups that have one model and have bought the same tests."""
        n, tests = len(rows), self.tests
        state = _Round(
            np.empty((n, len(known.classes))),
            np.empty((*known.costs.shape[:2], n)),
            np.empty((len(bought), n)),
        )
        groups, group_of = np.unique(
            np.vstack([fold_of[rows], bought[:, rows]]).T, axis=0, return_inverse=True
        )
        for group, (fold, *has) in enumerate(groups):
            shown = {
                name
                for panel, is_bought in zip(tests.panels, has, strict=True)
                if is_bought
                for name in panel
            }
            hidden, own = tuple(name for name in self.hidden if name not in shown), group_of == group
            model = models[fold].awaiting(hidden)
            table = model.aligned(blanked(known.table.rows(known.rows[rows[own]]), hidden))
            left = tuple(tuple(name for name in panel if name not in shown) for panel in tests.panels)
            posterior = model.posterior(table)
            offer = replace(tests, panels=left).offer(
                model, table, posterior, of_rows(known.costs, rows[own])
            )
            state.posterior[own], state.costs[..., own], state.values[:, own] = (
                posterior,
                offer.costs,
                offer.values,
            )
        return state

    def _acting(self, known: Evaluation, posterior: Array) -> Evaluation:
        """On these posteriors, with the tests gone from the loss and the limits."""
        loss, first = self.tests.loss, self.tests.first
        is_test = Matcher(loss.actions[first:])
        capacity = {action: cap for action, cap in (known.capacity or {}).items() if is_test(action) < 0}
        spend = {a: own for a, own in (known.budget.spend if known.budget else {}).items() if is_test(a) < 0}
        acting = replace(loss, actions=loss.actions[:first], costs=loss.costs[:first])
        return replace(
            known,
            loss_table=acting,
            costs=known.costs[:first, :, : None if acting.matrix is None else 1],
            posterior=posterior,
            capacity=capacity or None,
            budget=Budget(known.budget.total, spend) if known.budget and spend else None,
            last_model=None,  # whose reasons would quote values that were never bought
        )
