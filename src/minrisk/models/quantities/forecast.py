"""From a quantity's distribution and a loss to each row's risks, and decisions that carry them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision import quantities
from minrisk.decision.decisions import Decisions, Totals, making_way
from minrisk.decision.loss import Loss
from minrisk.decision.losses.amounts import figure
from minrisk.decision.rule import DecisionRule
from minrisk.models.quantities.distribution import Distribution
from minrisk.models.quantities.model import QuantityModel
from minrisk.probability.checks import tails
from minrisk.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

COVERAGE = 0.9  # of the interval that comes with a decision
AMOUNT = "amount"


class Forecast(NamedTuple):
    """By row: the outcome's `mean` and interval, and the best `amount`, which is NaN for named actions.

    `risks` is actions x rows, where an amount is the one action.
    """

    mean: Array
    low: Array
    high: Array
    amount: Array
    risks: Array

    @classmethod
    def of(cls, model: QuantityModel, loss: Loss, table: Table, data: Table, n_jobs: int | None) -> Forecast:
        """`data` is the same rows, as the costs read them."""
        loss.require_order_of(data)
        quantities.require_columns(loss, data.names)
        everyone, unit_costs = np.arange(table.n_rows), quantities.unit_costs(loss, data)

        def of_block(outcome: Distribution, rows: slice) -> Array:
            (points, shares), amount = outcome.points(), (mean := outcome.mean())
            if quantities.has_named_actions(loss):
                own, amount = loss.for_rows(everyone[rows], table.n_rows), np.full(len(mean), np.nan)
                risks = quantities.expected_losses(own, data.rows(rows), points, shares).T
            else:
                costs = None if unit_costs is None else unit_costs[:, rows]
                if costs is not None:
                    amount = outcome.quantiles(quantities.best_level(costs)[:, None])[:, 0]
                risks = quantities.amount_losses(costs, amount, points) @ shares
            return np.column_stack([mean, outcome.quantiles(tails(COVERAGE)[None]), amount, risks])

        figures = np.ascontiguousarray(model.answers(table, of_block, n_jobs).T)
        return cls._make([*figures[:4], figures[4:]])

    @property
    def stakes(self) -> tuple[Array, Array]:
        """A posterior and costs for a `DecisionRule`, to which the outcome is one truth that is certain."""
        return np.ones((len(self.mean), 1)), self.risks[:, None]

    def decided(self, rule: DecisionRule, first_row: int = 0, data: Any = None) -> QuantityDecisions:
        """The arguments are as for `DecisionRule.decide`."""
        if quantities.has_named_actions(rule.loss):
            plain = replace(
                rule.decide(*self.stakes, first_row, data), posterior=np.empty((0, 0)), classes=()
            )
        else:
            choice = np.zeros(len(self.mean), np.intp)
            plain = Decisions(self.amount, self.risks[0], choice, self.risks.T, (AMOUNT,), {})
        return QuantityDecisions(**vars(plain), mean=self.mean, low=self.low, high=self.high)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class QuantityDecisions(Decisions):
    """With each outcome's `mean`, and the `low` and `high` ends of its 90% interval.

    Unless the loss names its actions, each row's `action` is an amount.
    """

    mean: Array
    low: Array
    high: Array

    @property
    def are_amounts(self) -> bool:
        """Otherwise the actions have names."""
        return self.actions == (AMOUNT,) and self.action.dtype.kind == "f"

    def columns(self) -> Iterator[tuple[str, Any]]:
        """As for classes, with mean, low and high in place of the probabilities."""
        common = dict(super().columns())
        reasons = {"reasons": common.pop("reasons")} if "reasons" in common else {}
        yield from (common | {"mean": self.mean, "low": self.low, "high": self.high} | reasons).items()

    def to_frame(self, beside: pl.DataFrame | None = None) -> pl.DataFrame:
        """The `columns` as a Polars table, after those of `beside`."""
        import polars as pl

        own = super().to_frame()
        own = own.with_columns(pl.Series("action", self.action)) if self.are_amounts else own
        return own if beside is None else making_way(beside, own.columns).hstack(own)

    def __str__(self) -> str:
        if len(self) != 1:
            return str(QuantityTotals().add(self))
        mean, low, high, risk = (figure(own[0]) for own in (self.mean, self.low, self.high, self.risk))
        chosen = f"Action: {figure(self.action[0])}, risk {risk}" if self.are_amounts else super().__str__()
        return f"{chosen}\nOutcome: mean {mean}, {COVERAGE:.0%} interval {low} to {high}"


@dataclass(repr=False)
class QuantityTotals(Totals):
    """With the sum of the actions, where they are amounts."""

    amount: float | None = None

    def add(self, batch: Decisions) -> Totals:
        if isinstance(batch, QuantityDecisions) and batch.are_amounts:
            self.amount = (self.amount or 0.0) + float(batch.action.sum())
        return super().add(batch)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | ({} if self.amount is None else {"total_amount": self.amount})

    def __str__(self) -> str:
        if self.amount is None:
            return super().__str__()
        return (
            f"The amounts for {self.n_rows:,} rows add up to {figure(self.amount, 6)}\n"
            f"Expected loss per case: {self.expected_loss:.6g}"
        )
