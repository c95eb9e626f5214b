"""The loss as users state it: in dicts or a file, with a reject option, saved, or as a scorer."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from minrisk.decision.losses.amounts import negated, without_percentages
from minrisk.decision.losses.costs import Cost, as_cost
from minrisk.decision.losses.loss_table import REJECT, LossTable, missing_pair, plain_labels
from minrisk.decision.losses.outcome import LINEAR, NAMED, SQUARED, Outcome
from minrisk.errors import InputError, listed

if TYPE_CHECKING:
    from minrisk.decision.scorer import Scorer


class Loss(LossTable):
    """`costs[i][j]` is the cost of `actions[i]` when the truth is `truths[j]`; a negative cost is a gain.

    Build one with `by_action`, `by_truth`, `from_matrix`, `zero_one` or `read`. A cost is a float, an array
    with a value per row, or the text of an SQL expression over the table's columns. With `gain=True` the
    amounts are gains, which are maximised and reported as such.
    """

    @classmethod
    def by_action(cls, costs: Mapping[Any, Mapping[Any, Any]], *, gain: bool = False) -> Loss:
        """From {action: {truth: cost}}."""
        return cls.from_pairs(_pairs(costs, "by_action takes {action: {truth: cost}}"), gain=gain)

    @classmethod
    def by_truth(cls, costs: Mapping[Any, Mapping[Any, Any]], *, gain: bool = False) -> Loss:
        """From {truth: {action: cost}}."""
        pairs = _pairs(costs, "by_truth takes {truth: {action: cost}}")
        return cls.from_pairs({(action, truth): cost for (truth, action), cost in pairs.items()}, gain=gain)

    @classmethod
    def from_matrix(
        cls, costs: Any, *, actions: Iterable[Any], truths: Iterable[Any], gain: bool = False
    ) -> Loss:
        """From a matrix with a row for each of the `actions` and a column for each of the `truths`."""
        actions, truths = plain_labels(actions), plain_labels(truths)
        rows = costs.to_numpy() if hasattr(costs, "to_numpy") else costs
        rows = (
            [list(row) if isinstance(row, Iterable) else [] for row in rows]
            if isinstance(rows, Iterable)
            else []
        )
        if not (actions and truths) or [*map(len, rows)] != [len(truths)] * len(actions):
            raise InputError(
                f"The matrix needs a row for each action ({listed(actions)}), with a cost for every truth "
                f"({listed(truths)}). If its rows are the truths, transpose it."
            )
        if len(set(actions)) < len(actions) or len(set(truths)) < len(truths):
            raise InputError("An action or a truth is named twice. Give each row and column its own name.")
        pairs = {(a, truth): rows[i][j] for i, a in enumerate(actions) for j, truth in enumerate(truths)}
        return cls.from_pairs(pairs, gain=gain)

    @classmethod
    def linear(cls, under: Any, over: Any) -> Loss:
        """The action is an amount. Each unit by which it is `under` or `over` the outcome costs so much."""
        loss = cls.from_pairs({("under", Outcome(LINEAR)): under, ("over", Outcome(LINEAR)): over})
        if any(isinstance(cost, float) and cost < 0 for (cost,) in loss.costs):
            raise InputError(
                "under and over cannot be negative. Give what a unit too little or too much loses."
            )
        return loss

    @classmethod
    def squared(cls) -> Loss:
        """The action is an amount, and costs the square of its error."""
        return cls.from_pairs({("error", Outcome(SQUARED)): 1})

    @classmethod
    def by_outcome(cls, costs: Mapping[Any, Any], outcome: str | None = None, *, gain: bool = False) -> Loss:
        """From {action: cost}, where a cost reads a quantity as `outcome`, or by the target's name."""
        if not (isinstance(costs, Mapping) and costs and isinstance(outcome, str | None)):
            raise InputError("Loss.by_outcome takes {action: cost}, and the costs' name for the outcome.")
        return cls.from_pairs(
            {(action, Outcome(NAMED, outcome)): cost for action, cost in costs.items()}, gain=gain
        )

    @classmethod
    def read(cls, path: str | PathLike[str], **options: Any) -> Loss:
        """From a file or sheet headed action,truth,loss (or gain), or a grid. `options` are the reader's."""
        from minrisk.decision.losses.loss_file import read_pairs

        pairs, is_gain = read_pairs(path, **options)
        return cls.from_pairs(pairs, file=str(path), gain=is_gain)

    @classmethod
    def from_pairs(
        cls, pairs: Mapping[tuple[Any, Any], Any], file: str | None = None, gain: bool = False
    ) -> Loss:
        """From {(action, truth): cost}, which must hold every pair."""
        actions, truths = (tuple(dict.fromkeys(plain_labels(names))) for names in zip(*pairs, strict=True))

        def cost(action: Any, truth: Any) -> Cost:
            if (action, truth) not in pairs:
                raise missing_pair(file, action, truth, f"It names the truths: {listed(truths)}.")
            when = "" if isinstance(truth, Outcome) else f" when the truth is {truth!r}"
            where = f"The loss for action {action!r}{when}"
            amount = as_cost(
                without_percentages(pairs[action, truth]), where + (f" in {file}" if file else "")
            )
            return negated(amount) if gain else amount

        costs = tuple(tuple(cost(action, truth) for truth in truths) for action in actions)
        return cls(
            actions=actions,
            truths=truths,
            costs=costs,
            file=file,
            indexed=_indexed(pairs.values()),
            is_gain=gain,
        )

    def with_reject(self, cost: Any) -> Loss:
        """A copy with the action "reject" (pass the case to a person), at one cost whatever the truth."""
        if self.outcome and self.outcome.form != NAMED:
            raise InputError("Reject needs named actions, not an amount. List them with Loss.by_outcome.")
        row = (as_cost(without_percentages(cost), "The cost of reject"),) * len(self.truths)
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

    def scorer(self) -> Scorer:
        """For scikit-learn's `scoring=`: minus the mean loss of the minimum-risk decisions."""
        if self.outcome:
            raise InputError("A scorer is for classes. For a quantity, use minrisk.evaluate(...).loss.")
        from minrisk.decision.scorer import Scorer

        return Scorer(self)

    def to_json(self) -> dict[str, Any]:
        """Plain data for the model file."""
        if self.has_arrays:
            raise InputError(
                "A loss with an array of costs fits one table only, so it cannot be saved. "
                "Put the costs in a column and name it in the loss, or pass the loss to decide()."
            )
        truths = [vars(self.outcome)] if self.outcome else [*self.truths]
        plain = {"actions": [*self.actions], "truths": truths, "costs": [[*row] for row in self.costs]}
        return plain | ({"is_gain": True} if self.is_gain else {})

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> Loss:
        """The inverse of `to_json`. Expressions are parsed on first use, so that any model loads."""
        actions = tuple(plain["actions"])
        truths = tuple(Outcome(**truth) if isinstance(truth, dict) else truth for truth in plain["truths"])
        costs = tuple(
            tuple(cost if isinstance(cost, str) else as_cost(float(cost), "A saved cost") for cost in row)
            for row in plain["costs"]
        )
        if not (actions and truths) or [*map(len, costs)] != [len(set(truths))] * len(set(actions)):
            raise ValueError("a loss without one cost for each action and truth")
        return cls(actions=actions, truths=truths, costs=costs, is_gain=plain.get("is_gain") is True)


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
