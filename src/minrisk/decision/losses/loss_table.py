"""What each action costs under each truth: all that a decision needs of a loss."""

import csv
import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.losses.amounts import negated
from minrisk.decision.losses.costs import Cost, parsed, per_row
from minrisk.decision.losses.outcome import OF_A_QUANTITY, Outcome, outcome_among
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed, note
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.values.equality import Matcher, folded

REJECT = "reject"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LossTable(Printable):
    """`costs[i][j]` is the cost of `actions[i]` when the truth is `truths[j]`. `Loss` builds one.

    `indexed` has the costs that came as pandas Series, whose index says which row each value is for.
    With `is_gain` the user stated gains, and `costs` are their negatives.
    """

    actions: tuple[Any, ...]
    truths: tuple[Any, ...]
    costs: tuple[tuple[Cost, ...], ...]
    file: str | None = None
    indexed: tuple[Any, ...] = ()
    is_gain: bool = False

    @classmethod
    def zero_one(cls, classes: Iterable[Any]) -> Self:
        """The actions are the classes, and every mistake costs 1."""
        names = tuple(dict.fromkeys(plain_labels(classes)))
        if not names:
            raise InputError("Loss.zero_one needs at least one class.")
        costs = tuple(map(tuple, (1 - np.eye(len(names))).tolist()))
        return cls(actions=names, truths=names, costs=costs)

    @classmethod
    def over(cls, loss: Any, classes: Iterable[Any]) -> Self:
        """A caller's `loss` over `classes`, in their order. None is the 0-1 loss."""
        if loss is None:
            return cls.zero_one(classes)
        if not isinstance(loss, cls):
            raise InputError(
                f"loss must be a minrisk.Loss, not a {type(loss).__name__}, which does not say which side is "
                "the truth. Use Loss.by_action({action: {truth: cost}}), Loss.by_truth(...) "
                "or Loss.read(path)."
            )
        return loss.for_classes(classes)

    @property
    def measure(self) -> str:
        """What the user calls the amounts: "loss" or "gain"."""
        return "gain" if self.is_gain else "loss"

    def as_stated(self, losses: Any) -> Any:
        """Losses or risks in the user's `measure`."""
        return 0 - losses if self.is_gain else losses

    @cached_property
    def stated(self) -> tuple[tuple[Cost, ...], ...]:
        """The costs in the user's `measure`."""
        return tuple(tuple(map(negated, row)) for row in self.costs) if self.is_gain else self.costs

    @property
    def outcome(self) -> Outcome | None:
        """The one truth, if that is a quantity."""
        return outcome_among(self.truths)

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
        names = dict.fromkeys(name for text in self._expressions for name in parsed(text).columns)
        is_outcome = Matcher([self.outcome.name] if self.outcome and self.outcome.name else [])
        return tuple(name for name in names if is_outcome(name) < 0)

    @cached_property
    def text_columns(self) -> set[str]:
        """Those of `columns` that are wanted as they are spelled. The rest are read in their own types."""
        return {name for text in self._expressions for name in parsed(text).text_columns}

    @cached_property
    def cost_columns(self) -> tuple[str, ...]:
        """The columns that are named as a whole cost. They hold prices, not evidence, so are not features."""
        expressions = (parsed(cost) for row in self.stated for cost in row if isinstance(cost, str))
        return tuple(dict.fromkeys(each.columns[0] for each in expressions if each.is_column))

    @cached_property
    def matrix(self) -> Array | None:
        """Actions x truths, or None where costs vary by row."""
        fixed = all(isinstance(cost, float) for row in self.costs for cost in row)
        return np.array(self.costs) if fixed else None

    @property
    def has_arrays(self) -> bool:
        """Whether a cost is an array, which ties the loss to the rows of one table."""
        return any(isinstance(cost, np.ndarray) for row in self.costs for cost in row)

    @property
    def _expressions(self) -> list[str]:
        return [cost for row in self.costs for cost in row if isinstance(cost, str)]

    def values(self, n_rows: int, data: Any = None) -> Array:
        """Actions x truths x rows. The last axis has length 1 where no cost varies by row."""
        if self.matrix is not None:
            return self.matrix[:, :, None]
        self.require_order_of(data)
        table = as_table(data) if self.columns and data is not None else None
        values = np.empty((len(self.actions), len(self.truths), n_rows))
        for i, j in np.ndindex(values.shape[:2]):
            values[i, j] = per_row(self.costs[i][j], n_rows, table)
        return values

    def require_order_of(self, rows: Any) -> None:
        """Refuse costs whose index has the labels of these rows, or of each other, in another order."""
        for cost in self.indexed:
            require_same_order(rows, cost, "cost")
            require_same_order(self.indexed[0], cost, "cost")

    def check(self, classes: Iterable[Any]) -> None:
        """Refuse a loss that lacks one of the classes, and remark on truths that are not among them."""
        used = self._positions(plain_labels(classes))
        if spare := [truth for j, truth in enumerate(self.truths) if j not in used]:
            note(f"The loss names truths that no training row has, so they get no weight: {listed(spare)}.")

    def for_classes(self, classes: Iterable[Any]) -> Self:
        """The same loss with `classes` as its truths, in their order. An action "1" becomes the class 1."""
        names = plain_labels(classes)
        if names == self.truths and not self.outcome:
            return self
        positions = self._positions(names)
        typed = {self.truths[j]: name for j, name in zip(positions, names, strict=True)}
        actions = tuple(a if isinstance(typed.get(a, ""), str) else typed[a] for a in self.actions)
        costs = tuple(tuple(row[j] for j in positions) for row in self.costs)
        return replace(self, actions=actions, truths=names, costs=costs)

    def for_rows(self, rows: Array, n_rows: int) -> Self:
        """The loss of some of a table's `n_rows`: arrays of costs keep only those rows."""

        def cut(cost: Cost) -> Cost:
            return np.take(per_row(cost, n_rows, None), rows) if isinstance(cost, np.ndarray) else cost

        return replace(self, costs=tuple(tuple(map(cut, row)) for row in self.costs), indexed=())

    def _positions(self, classes: tuple[Any, ...]) -> list[int]:
        """Classes that differ, as AA and Aa may, never share a truth."""
        if self.outcome:
            raise InputError(OF_A_QUANTITY)
        positions = list(map(Matcher(self.truths), classes))
        uses = Counter(positions)
        for name, position in zip(classes, positions, strict=True):
            if position < 0 or (uses[position] > 1 and name != self.truths[position]):
                known = f"The model's classes are: {listed(classes)}. The loss has: {listed(self.truths)}."
                raise missing_pair(self.file, self.actions[0], name, known)
        return positions

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LossTable) or (self.actions, self.truths) != (other.actions, other.truths):
            return False
        return all(map(np.array_equal, sum(self.costs, ()), sum(other.costs, ()), strict=True))

    def __hash__(self) -> int:
        return hash((self.actions, self.truths))

    def __str__(self) -> str:
        rows = (
            [str(action), *("by row" if isinstance(cost, np.ndarray) else cost for cost in row)]
            for action, row in zip(self.actions, self.stated, strict=True)
        )
        return text_table(
            ["gain: " * self.is_gain + "action \\ truth", *map(str, self.truths)], rows, digits=6
        )


def plain_labels(labels: Iterable[Any]) -> tuple[Any, ...]:
    """Labels as Python values rather than NumPy scalars."""
    return tuple(label.item() if isinstance(label, np.generic) else label for label in labels)


def missing_pair(file: str | None, action: Any, truth: Any, known: str) -> InputError:
    """The error for a loss that lacks a cost. `known` says what it does have."""
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow([action, truth, "<loss>"])
    in_file = f"Add the row: {row.getvalue()}\nIn a grid, add a row or a column for {truth!r}."
    remedy = in_file if file else "Give every action a cost for every class."
    subject = f"Loss file {file}" if file else "The loss"
    return InputError(
        f"{subject} has no loss for action {action!r} when the truth is {truth!r}.\n{known} {remedy}"
    )
