"""What each action costs under each truth."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.costs import Cost, as_cost, parsed, per_row
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed, note
from minrisk.tables.values.equality import Matcher, folded

if TYPE_CHECKING:
    from minrisk.decision.scorer import Scorer

REJECT = "reject"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Loss(Printable):
    """`costs[i][j]` is the cost of `actions[i]` when the truth is `truths[j]`; a negative cost is a gain.

    Build one with `by_action`, `by_truth`, `zero_one` or `read`. A cost is a float, an array with a value
    per row, or the text of an SQL expression over the table's columns.
    """

    actions: tuple[Any, ...]
    truths: tuple[Any, ...]
    costs: tuple[tuple[Cost, ...], ...]
    file: str | None = None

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
    def zero_one(cls, classes: Iterable[Any]) -> "Loss":
        """The actions are the classes, and every mistake costs 1."""
        names = tuple(dict.fromkeys(plain_labels(classes)))
        if not names:
            raise InputError("Loss.zero_one needs at least one class.")
        costs = tuple(map(tuple, (1 - np.eye(len(names))).tolist()))
        return cls(actions=names, truths=names, costs=costs)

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
                raise _missing_pair(file, action, truth, f"It names the truths: {listed(truths)}.")
            where = f"The loss for action {action!r} when the truth is {truth!r}"
            return as_cost(pairs[action, truth], where + (f" in {file}" if file else ""))

        costs = tuple(tuple(cost(action, truth) for truth in truths) for action in actions)
        return cls(actions=actions, truths=truths, costs=costs, file=file)

    def with_reject(self, cost: Any) -> "Loss":
        """A copy with the action "reject" (pass the case to a person), at one cost whatever the truth."""
        row = (as_cost(cost, "The cost of reject"),) * len(self.truths)
        if self.reject is None:
            return replace(self, actions=(*self.actions, REJECT), costs=(*self.costs, row))
        if not self.has_flat_reject:
            raise InputError(
                "The loss already has an action 'reject', whose cost depends on the truth. Here 'reject' "
                "means passing a case to a person: give the other action a name such as 'decline'."
            )
        return replace(self, costs=(*self.costs[: self.reject], row, *self.costs[self.reject + 1 :]))

    def scorer(self) -> "Scorer":
        """For scikit-learn's `scoring=`: minus the mean loss of the minimum-risk decisions."""
        from minrisk.decision.scorer import Scorer

        return Scorer(self)

    @cached_property
    def reject(self) -> int | None:
        """The position of the action "reject", if there is one."""
        return next((i for i, action in enumerate(self.actions) if folded(action) == REJECT), None)

    @cached_property
    def tie_order(self) -> tuple[int, ...]:
        """Positions of the actions, the winner of a tie first: reject, then as listed."""
        return tuple(sorted(range(len(self.actions)), key=lambda i: i != self.reject))

    @cached_property
    def has_flat_reject(self) -> bool:
        """Whether there is an action "reject" that costs the same whatever the truth."""
        row = () if self.reject is None else self.costs[self.reject]
        return bool(row) and all(np.array_equal(cost, row[0]) for cost in row)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that the costs read."""
        return tuple(dict.fromkeys(name for text in self._expressions for name in parsed(text).columns))

    @cached_property
    def text_columns(self) -> set[str]:
        """Those of `columns` that are read as strings. The rest are read as numbers."""
        return {name for text in self._expressions for name in parsed(text).text_columns}

    @cached_property
    def cost_columns(self) -> tuple[str, ...]:
        """The columns that are named as a whole cost. They hold prices, not evidence, so are not features."""
        expressions = map(parsed, self._expressions)
        return tuple(dict.fromkeys(each.columns[0] for each in expressions if each.polars.meta.is_column()))

    @cached_property
    def matrix(self) -> Array | None:
        """Actions x truths, or None where costs vary by row."""
        fixed = all(isinstance(cost, float) for row in self.costs for cost in row)
        return np.array(self.costs) if fixed else None

    @property
    def _expressions(self) -> list[str]:
        return [cost for row in self.costs for cost in row if isinstance(cost, str)]

    def values(self, n_rows: int, data: Any = None) -> Array:
        """Actions x truths x rows. The last axis has length 1 where no cost varies by row."""
        if self.matrix is not None:
            return self.matrix[:, :, None]
        from minrisk.tables.adapters.inputs import as_table

        table = as_table(data) if self.columns and data is not None else None
        values = np.empty((len(self.actions), len(self.truths), n_rows))
        for i, j in np.ndindex(values.shape[:2]):
            values[i, j] = per_row(self.costs[i][j], n_rows, table)
        return values

    def check(self, classes: Iterable[Any]) -> None:
        """Refuse a loss that lacks one of the classes, and remark on truths that are not among them."""
        used = self._positions(plain_labels(classes))
        if spare := [truth for j, truth in enumerate(self.truths) if j not in used]:
            note(f"The loss names truths that no training row has, so they get no weight: {listed(spare)}.")

    def for_classes(self, classes: Iterable[Any]) -> "Loss":
        """The same loss with `classes` as its truths, in their order. An action "1" becomes the class 1."""
        names = plain_labels(classes)
        if names == self.truths:
            return self
        positions = self._positions(names)
        typed = {self.truths[j]: name for j, name in zip(positions, names, strict=True)}
        actions = tuple(a if isinstance(typed.get(a, ""), str) else typed[a] for a in self.actions)
        costs = tuple(tuple(row[j] for j in positions) for row in self.costs)
        return replace(self, actions=actions, truths=names, costs=costs)

    def for_rows(self, rows: Array, n_rows: int) -> "Loss":
        """The loss of some of a table's `n_rows`: arrays of costs keep only those rows."""

        def cut(cost: Cost) -> Cost:
            return np.take(per_row(cost, n_rows, None), rows) if isinstance(cost, np.ndarray) else cost

        return replace(self, costs=tuple(tuple(map(cut, row)) for row in self.costs))

    def _positions(self, classes: tuple[Any, ...]) -> list[int]:
        find = Matcher(self.truths)
        positions = [max(find(name), find(int(name)) if isinstance(name, bool) else -1) for name in classes]
        for name, position in zip(classes, positions, strict=True):
            if position < 0:
                known = f"The model's classes are: {listed(classes)}. The loss has: {listed(self.truths)}."
                raise _missing_pair(self.file, self.actions[0], name, known)
        return positions

    def to_json(self) -> dict[str, Any]:
        """Plain data for the model file."""
        if any(isinstance(cost, np.ndarray) for row in self.costs for cost in row):
            raise InputError(
                "A loss with an array of costs fits one table only, so it cannot be saved. "
                "Put the costs in a column and name it in the loss, or pass the loss to decide()."
            )
        return {"actions": [*self.actions], "truths": [*self.truths], "costs": [[*row] for row in self.costs]}

    @classmethod
    def from_json(cls, plain: Mapping[str, Any]) -> "Loss":
        """The inverse of `to_json`."""
        rows = (dict(zip(plain["truths"], row, strict=True)) for row in plain["costs"])
        return cls.by_action(dict(zip(plain["actions"], rows, strict=True)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Loss) or (self.actions, self.truths) != (other.actions, other.truths):
            return False
        return all(map(np.array_equal, sum(self.costs, ()), sum(other.costs, ())))

    def __hash__(self) -> int:
        return hash((self.actions, self.truths))

    def __str__(self) -> str:
        rows = (
            [str(action), *("by row" if isinstance(cost, np.ndarray) else cost for cost in row)]
            for action, row in zip(self.actions, self.costs, strict=True)
        )
        return text_table(["action \\ truth", *map(str, self.truths)], rows, digits=6)


def as_loss(loss: Any, classes: Iterable[Any]) -> Loss:
    """A caller's `loss` over `classes`, in their order. None is the 0-1 loss."""
    if loss is None:
        return Loss.zero_one(classes)
    if not isinstance(loss, Loss):
        raise InputError(
            f"loss must be a minrisk.Loss, not a {type(loss).__name__}, which does not say which side is the "
            "truth. Use Loss.by_action({action: {truth: cost}}), Loss.by_truth(...) or Loss.read(path)."
        )
    return loss.for_classes(classes)


def plain_labels(labels: Iterable[Any]) -> tuple[Any, ...]:
    """Labels as Python values rather than NumPy scalars."""
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)


def _pairs(nested: Any, usage: str) -> dict[tuple[Any, Any], Any]:
    if not (
        isinstance(nested, Mapping) and nested and all(isinstance(v, Mapping) and v for v in nested.values())
    ):
        raise InputError(f"Loss.{usage}, with at least one of each.")
    return {(outer, inner): cost for outer, row in nested.items() for inner, cost in row.items()}


def _missing_pair(file: str | None, action: Any, truth: Any, known: str) -> InputError:
    remedy = f"Add the row: {action},{truth},<loss>" if file else "Give every action a cost for every class."
    subject = f"Loss file {file}" if file else "The loss"
    return InputError(
        f"{subject} has no loss for action {action!r} when the truth is {truth!r}.\n{known} {remedy}"
    )
