"""What decisions about a quantity cost on rows that the model never saw, and how honest its intervals are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision import quantities
from minrisk.decision.limits.budget import Budget
from minrisk.decision.losses.amounts import figure
from minrisk.decision.rule import DecisionRule
from minrisk.display import text_table
from minrisk.errors import listed
from minrisk.evaluation.tested import Tested
from minrisk.evaluation.wording import interval_text
from minrisk.models.explaining.findings import findings_text
from minrisk.models.quantities.forecast import COVERAGE, Forecast, QuantityDecisions
from minrisk.models.quantities.model import QuantityModel
from minrisk.tables.table import Table

_SHOWN_LEVELS = (0.5, 0.8, COVERAGE, 0.95)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QuantityEvaluation(Tested):
    """Held-out forecasts and `outcomes`, and what follows from them. Every loss is a weighted mean per case.

    `ranks` is rows x 2: the forecast's chance of less than the outcome, and of at most it. `data` is the
    tested rows as the costs read them. `last_model` predicted `last_fold`.
    """

    rule: DecisionRule
    forecast: Forecast
    outcomes: Array
    ranks: Array
    data: Table
    last_model: QuantityModel
    last_fold: slice
    without_leaks: QuantityEvaluation | None = None

    @cached_property
    def decisions(self) -> QuantityDecisions:
        return self.forecast.decided(self.rule, data=self.data)

    @cached_property
    def losses(self) -> Array:
        return self._incurred(self.decisions)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval on `loss`."""
        return self.interval_of(self.losses)

    @property
    def budget(self) -> Budget | None:
        """What the decisions kept to."""
        return self.rule.budget

    @property
    def constant_action(self) -> Any:
        """The best amount or action, within the limits, for someone who has no model."""
        return self._constant[0]

    @property
    def constant_loss(self) -> float:
        """The loss of `constant_action`."""
        return self.mean(self._constant[1])

    @property
    def saving(self) -> float:
        """What the decisions save over `constant_action`."""
        return self.constant_loss - self.loss

    @cached_property
    def saving_interval(self) -> tuple[float, float]:
        return self.interval_of(self._constant[1] - self.losses)

    @cached_property
    def mean_loss(self) -> float:
        """The loss of acting as if each row's mean were certain."""
        means = self.forecast.mean
        risks = self._named_costs(means) if self._is_named else self.forecast.risks
        return self.mean(
            self._incurred(
                self.forecast._replace(amount=means, risks=risks).decided(self.rule, data=self.data)
            )
        )

    @property
    def coverage(self) -> float:
        """The share of outcomes within their 90% intervals."""
        return self.coverage_at(COVERAGE)

    def coverage_at(self, level: float) -> float:
        """The same for any level. A value with a mass of its own, as a count has, may be partly within."""
        (below, upto), ends = self.ranks.T, ((1 - level) / 2, (1 + level) / 2)
        is_point, within = upto - below < 1e-9, upto.clip(*ends) - below.clip(*ends)
        return self.mean(
            np.where(is_point, upto == upto.clip(*ends), within / np.maximum(upto - below, 1e-9))
        )

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        names = "loss interval claimed_loss excess_interval constant_action constant_loss mean_loss coverage"
        figures = {
            name: getattr(self, name) for name in [*names.split(), "saving", "saving_interval", "method"]
        }
        figures["coverage_by_level"] = {str(level): self.coverage_at(level) for level in _SHOWN_LEVELS}
        return self._with_common_figures(figures)

    @property
    def constant_name(self) -> str:
        """`constant_action` for people."""
        return str(self.constant_action) if self._is_named else figure(self.constant_action)

    def __str__(self) -> str:
        stated, always = self.loss_table.as_stated, f"always {self.constant_name}"
        losses = [
            ("minimum-risk decisions", self.loss, interval_text(map(stated, self.interval))),
            ("as the model claims", self.claimed_loss, ""),
            ("acting on the mean", self.mean_loss, ""),
            (always, self.constant_loss, "the best constant action"),
        ]
        if honest := self.without_leaks:
            losses.insert(1, (f"without {listed(self.leaks, 3)}", honest.loss, "which may leak the outcome"))
        header = ["", f"{self.loss_table.measure} per case", ""]
        counts = [(str(action), count) for action, count in self.decisions.counts.items()]
        held = [(f"{level:.0%}", f"{self.coverage_at(level):.1%}") for level in _SHOWN_LEVELS]
        prices = [f"Price of the limit on {name}: {own:.6g}" for name, own in self.decisions.prices.items()]
        saving = f"Saving over {always}: {figure(self.saving)}, {interval_text(self.saving_interval)}"
        parts = [
            self.heading,
            text_table(header, [(name, stated(loss), remark) for name, loss, remark in losses]),
            text_table(["action", "rows"], counts) if self._is_named else "",
            text_table(["interval", "coverage"], held),
            "\n".join([saving, *prices]),
            findings_text(self.findings_),
        ]
        return "\n\n".join(filter(None, parts))

    @property
    def _is_named(self) -> bool:
        return quantities.has_named_actions(self.loss_table)

    @cached_property
    def _unit_costs(self) -> Array | None:
        return quantities.unit_costs(self.loss_table, self.data)

    def _named_costs(self, outcomes: Array) -> Array:
        return quantities.expected_losses(self.loss_table, self.data, outcomes[:, None], np.ones(1))

    def _amount_costs(self, amounts: Array) -> Array:
        return quantities.amount_losses(self._unit_costs, amounts, self.outcomes[:, None])[:, 0]

    def _incurred(self, decisions: QuantityDecisions) -> Array:
        if self._is_named:
            return self._named_costs(self.outcomes)[decisions.choice, np.arange(len(decisions))]
        return self._amount_costs(decisions.action)

    @cached_property
    def _constant(self) -> tuple[Any, Array]:
        """The action, and what it costs in each row."""
        if not self._is_named:
            amount = quantities.best_constant(self._unit_costs, self.outcomes, self.weights)
            return amount, self._amount_costs(np.full(len(self.outcomes), amount))
        costs, limits = self._named_costs(self.outcomes), self.rule.limits
        spends = self.rule.spends(len(self.rows), self.data)
        everyone = range(len(costs))
        free = [
            i
            for i in everyone
            if i not in limits.caps and (spends is None or spends[i].sum() <= limits.total)
        ]
        best = min(free or everyone, key=lambda i: self.mean(costs[i]))
        return self.loss_table.actions[best], costs[best]
