"""The loss as users state it: in dicts or a file, with a reject option, saved, or as a scorer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from minrisk.decision.costs import Cost, as_cost
from minrisk.decision.loss_table import REJECT, LossTable, missing_pair, plain_labels
from minrisk.errors import InputError, listed

if TYPE_CHECKING:
    from minrisk.decision.scorer import Scorer


class Loss(LossTable):
    """`costs[i][j]` is the cost of `actions[i]` when the truth is `truths[j]`; a negative cost is a gain.

    Build one with `by_action`, `by_truth`, `zero_one` or `read`. A cost is a float, an array with a value
    per row, or the text of an SQL expression over the table's columns.
    """

    @classmethod
    def by_action(cls, costs: Mapping[Any, Mapping[Any, Any]]) -> "Loss":
        """From {action: {truth: cost}}."""
        return cls.from_pairs(_pairs(costs, "by_action takes {action: {truth: cost}}"))

    @classmethod
    def by_truth(cls, costs: Mapping[Any, Mapping[Any, Any]]) -> "Loss":
        """From {truth: {action: cost}}."""
        pairs = _pairs(costs, "by_truth takes {truth: {action: cost}}")
        return cls.from_pairs({(action, truth): cost for (truth, action), cost in pairs.items()})

    @classmethod
    def read(cls, path: str | PathLike[str], **options: Any) -> "Loss":
        """From a file with the header action,truth,loss, or a grid. `options` are the table reader's."""
        from minrisk.decision.loss_file import read_pairs

        return cls.from_pairs(read_pairs(path, **options), file=str(path))

    @classmethod
    def from_pairs(cls, pairs: Mapping[tuple[Any, Any], Any], file: str | None = None) -> "Loss":
        """From {(action, truth): cost}, which must hold every pair."""
        actions, truths = (tuple(dict.fromkeys(plain_labels(names))) for names in zip(*pairs, strict=True))

        def cost(action: Any, truth: Any) -> Cost:
            if (action, truth) not in pairs:
                raise missing_pair(file, action, truth, f"It names the truths: {listed(truths)}.")
            where = f"The loss for action {action!r} when the truth is {truth!r}"
            return as_cost(pairs[action, truth], where + (f" in {file}" if file else ""))

        costs = tuple(tuple(cost(action, truth) for truth in truths) for action in actions)
        return cls(actions=actions, truths=truths, costs=costs, file=file, indexed=_indexed(pairs.values()))

    def with_reject(self, cost: Any) -> "Loss":
        """A copy with the action "reject" (pass the case to a person), at one cost whatever the truth."""
        row = (as_cost(cost, "The cost of reject"),) * len(self.truths)
        indexed = self.indexed + _indexed([cost])
        if self.reject is None:
            return replace(self, actions=(*self.actions, REJECT), costs=(*self.costs, row), indexed=indexed)
        if not self.has_flat_reject:
            raise InputError(
                "The loss already has an action 'reject', whose cost depends on the truth. Here 'reject' "
                "means passing a case to a person: give the other action a name such as 'decline'."
            )
        costs = (*self.costs[: self.reject], row, *self.costs[self.reject + 1 :])
        return replace(self, costs=costs, indexed=indexed)

    def scorer(self) -> "Scorer":
        """For scikit-learn's `scoring=`: minus the mean loss of the minimum-risk decisions."""
        from minrisk.decision.scorer import Scorer

        return Scorer(self)

    def to_json(self) -> dict[str, Any]:
        """Plain data for the model file."""
        if self.has_arrays:
            raise InputError(
                "A loss with an array of costs fits one table only, so it cannot be saved. "
                "Put the costs in a column and name it in the loss, or pass the loss to decide()."
            )
        return {"actions": [*self.actions], "truths": [*self.truths], "costs": [[*row] for row in self.costs]}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Loss":
        """The inverse of `to_json`. Expressions are parsed on first use, so that any model loads."""
        actions, truths = tuple(plain["actions"]), tuple(plain["truths"])
        costs = tuple(
            tuple(cost if isinstance(cost, str) else as_cost(float(cost), "A saved cost") for cost in row)
            for row in plain["costs"]
        )
        if not (actions and truths) or [*map(len, costs)] != [len(set(truths))] * len(set(actions)):
            raise ValueError("a loss without one cost for each action and truth")
        return cls(actions=actions, truths=truths, costs=costs)


def as_loss(loss: Any, classes: Iterable[Any]) -> Loss:
    """A caller's `loss` over `classes`, in their order. None is the 0-1 loss."""
    return Loss.over(loss, classes)


def _indexed(costs: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(cost.copy() for cost in costs if hasattr(cost, "iloc"))


def _pairs(nested: Any, usage: str) -> dict[tuple[Any, Any], Any]:
    if not (
        isinstance(nested, Mapping) and nested and all(isinstance(v, Mapping) and v for v in nested.values())
    ):
        raise InputError(f"Loss.{usage}, with at least one of each.")
    return {(outer, inner): cost for outer, row in nested.items() for inner, cost in row.items()}
