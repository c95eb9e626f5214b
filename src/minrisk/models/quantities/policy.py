"""The policy for a quantity. The rule, its limits and their passes are those of classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss
from minrisk.decision.quantities import about_quantity, has_named_actions, refuse_class_settings
from minrisk.decision.rule import DecisionRule
from minrisk.errors import InputError, note
from minrisk.models.policy import Policy, Stakes
from minrisk.models.quantities.forecast import Forecast, QuantityDecisions
from minrisk.models.quantities.model import QuantityModel
from minrisk.models.quantities.reasons import quantity_reasons
from minrisk.models.watching.feed import FeedCheck
from minrisk.probability.checks import whole
from minrisk.tables.table import Table


def quantity_rule(loss: Loss, capacity: Any, prices: Any, budget: Budget | None) -> DecisionRule:
    """Check a caller's limits."""
    if not has_named_actions(loss) and (capacity or prices or budget):
        raise InputError(
            "Capacities, prices and budgets need named actions, not an amount. List them with "
            "Loss.by_outcome, or in a loss file with the header action,loss."
        )
    return DecisionRule.of(loss, capacity, prices, budget)


@dataclass(frozen=True, eq=False)
class QuantityPolicy(Policy):
    """Its `classifier` is a `QuantityModel`."""

    classifier: Any

    @classmethod
    def about(
        cls,
        model: QuantityModel,
        loss: Loss | None,
        *,
        capacity: Any = None,
        prices: Any = None,
        budget: Budget | None = None,
        check_feed: bool = True,
        n_reasons: int = 0,
        n_jobs: int | None = None,
        say: Callable[[str], None] = note,
        **for_classes: Any,
    ) -> QuantityPolicy:
        """As `Policy.of`. No loss means the squared loss."""
        refuse_class_settings(**for_classes)
        rule = quantity_rule(about_quantity(loss, model.target), capacity, prices, budget)
        feed = FeedCheck(model, "Ask for reasons to see the rows.", stops=check_feed, say=say)
        n_reasons = whole("The number of reasons", n_reasons, 0, 10**6)
        return cls(model, rule, feed, n_reasons=n_reasons, n_jobs=n_jobs)

    def _decided(self, batch: Table) -> QuantityDecisions:
        forecast, data = self._forecast(batch)
        decisions = forecast.decided(self.rule, batch.positions[0] if batch.n_rows else 0, data)
        if not self.n_reasons:
            return decisions
        return replace(decisions, reasons=quantity_reasons(self.classifier, batch, decisions, self.n_reasons))

    def _stakes(self, batch: Table) -> Stakes:
        forecast, data = self._forecast(batch)
        return Stakes(*forecast.stakes, data, None)

    def _forecast(self, batch: Table) -> tuple[Forecast, Table]:
        (aligned, data), loss = self._tables(batch), self.rule.loss
        assert isinstance(loss, Loss)
        return Forecast.of(self.classifier, loss, aligned, data, self.n_jobs), data
