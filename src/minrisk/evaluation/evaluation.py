"""What a model's decisions cost on rows that it never saw."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.limits.budget import Budget
from minrisk.decision.limits.settings import by_position
from minrisk.decision.rule import DecisionRule, incurred
from minrisk.evaluation.tested import Tested
from minrisk.evaluation.wording import evaluation_text
from minrisk.models.classifier import Classifier
from minrisk.tables.table import Names

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Tested):
    """Held-out posteriors, and the figures that follow from them. Every loss is a weighted mean per case.

    `truth` holds positions in `classes`, and `costs` are the loss's `values`.
    `columns` are those that the model read. `last_model`, if it can give reasons, predicted `last_fold`.
    """

    costs: Array
    posterior: Array
    truth: Array
    capacity: Mapping[Any, float] | None
    columns: Names
    last_model: Classifier | None
    last_fold: slice
    budget: Budget | None = None
    without_leaks: Evaluation | None = None

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, in the order of the posterior's columns."""
        return self.loss_table.truths

    @cached_property
    def decisions(self) -> Decisions:
        """The minimum-risk decisions on the held-out rows."""
        return self.decided(self.posterior, self.costs)

    @cached_property
    def losses(self) -> Array:
        """What each decision really cost."""
        return incurred(self.costs, self.decisions.choice, self.truth)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval. If all rows cost the same, up to 3 in n could yet cost the most."""
        if np.ptp(self.losses) == 0:
            worst = self.costs[np.unique(self.decisions.choice)].max()
            return self.loss, float(self.loss + min(1, 3 / len(self.losses)) * (worst - self.loss))
        return self.interval_of(self.losses)

    @cached_property
    def constant_losses(self) -> dict[Any, float]:
        """The loss of taking one action always, for each action whose limits allow that."""
        actions = self.loss_table.actions
        capped = by_position(self.capacity, actions, "capacity")
        allowed = [i for i in range(len(actions)) if i not in capped and self._affords(i)]
        allowed = allowed or list(range(len(actions)))
        return {actions[i]: self.mean(incurred(self.costs, i, self.truth)) for i in allowed}

    @property
    def constant_action(self) -> Any:
        """The best action for someone who has no model."""
        return min(self.constant_losses, key=self.constant_losses.__getitem__)

    @property
    def constant_loss(self) -> float:
        """The loss of `constant_action`."""
        return self.constant_losses[self.constant_action]

    @property
    def saving(self) -> float:
        """What the decisions save over `constant_action`."""
        return self.constant_loss - self.loss

    @cached_property
    def saving_interval(self) -> tuple[float, float]:
        """A 95% interval on `saving`, paired row by row."""
        constant = self.loss_table.actions.index(self.constant_action)
        return self.interval_of(incurred(self.costs, constant, self.truth) - self.losses)

    @cached_property
    def most_probable_loss(self) -> float:
        """The loss of acting as if the most probable class were certain."""
        certain = np.eye(len(self.classes))[self.posterior.argmax(axis=1)]
        return self.mean(incurred(self.costs, self.decided(certain, self.costs).choice, self.truth))

    @property
    def accuracy(self) -> float:
        """How often the most probable class is the true one."""
        return self.mean(self.posterior.argmax(axis=1) == self.truth)

    @property
    def log_loss(self) -> float:
        """The mean of -ln P(true class), where no probability counts as less than 1e-15."""
        of_truth = self.posterior[np.arange(len(self.truth)), self.truth]
        return self.mean(-np.log(np.maximum(of_truth, _LEAST_PROBABILITY)))

    @property
    def confusion(self) -> dict[Any, dict[Any, int]]:
        """{action: {truth: rows}}."""
        counts = self.by_action_and_truth(None).tolist()
        rows = (dict(zip(self.classes, row, strict=True)) for row in counts)
        return dict(zip(self.loss_table.actions, rows, strict=True))

    def by_action_and_truth(self, values: Array | None) -> Array:
        """Actions x truths of the sum of a value per row, or of the number of rows."""
        shape = self.costs.shape[:2]
        cells = self.decisions.choice * shape[1] + self.truth
        return np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)

    def decided(self, posterior: Array, costs: Array) -> Decisions:
        """Decisions on these rows, within the limits, under other posteriors or costs."""
        return self._rule.decide(posterior, costs)

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        names = (
            "loss interval claimed_loss constant_action constant_loss most_probable_loss log_loss accuracy"
        )
        figures = {name: getattr(self, name) for name in [*names.split(), "confusion", "classes", "method"]}
        figures |= {name: getattr(self, name) for name in ("saving", "saving_interval", "excess_interval")}
        return self._with_common_figures(figures)

    @cached_property
    def _rule(self) -> DecisionRule:
        return DecisionRule.of(self.loss_table, self.capacity, budget=self.budget)

    def _affords(self, action: int) -> bool:
        spends = self._rule.spends(len(self.rows))
        return spends is None or bool(spends[action].sum() <= self._rule.limits.total)

    def __str__(self) -> str:
        return evaluation_text(self)
