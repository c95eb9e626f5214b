"""What a loss about a quantity costs, at known outcomes or over a distribution's points."""

from dataclasses import replace
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.decision.losses.costs import parsed, per_row
from minrisk.decision.losses.loss_table import LossTable
from minrisk.decision.losses.outcome import LINEAR, NAMED, Outcome
from minrisk.errors import InputError, listed
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher

_FREE = 1e-4  # the level that stands in where one side costs nothing, and no finite amount would be best


def about_quantity(loss: Any, target: str | None) -> Loss:
    """A caller's loss, with its outcome named. None is the squared loss."""
    if loss is None:
        return Loss.squared()
    if not isinstance(loss, Loss) or loss.outcome is None:
        raise InputError(
            "The target is a quantity, so the loss must be about one: Loss.linear (--under and --over), "
            "Loss.squared, or Loss.by_outcome (a file with the header action,loss)."
        )
    if loss.outcome.form != NAMED or loss.outcome.name:
        return loss
    return replace(loss, truths=(Outcome(NAMED, target or "outcome"),))


def has_named_actions(loss: LossTable) -> bool:
    """Otherwise the action is an amount."""
    return loss.outcome is not None and loss.outcome.form == NAMED


def unit_costs(loss: Loss, table: Table) -> Array | None:
    """Of a linear loss, 2 x rows: the cost of a unit under, and of one over. None for another loss."""
    if loss.outcome is None or loss.outcome.form != LINEAR:
        return None
    costs = np.broadcast_to(loss.values(table.n_rows, table)[:, 0], (2, table.n_rows))
    if (costs < 0).any():
        side, row = np.argwhere(costs < 0)[0]
        raise InputError(
            f"The cost of a unit {loss.actions[side]} is negative in {table.row_name(row)}, so no amount is "
            "best. Give what a unit too little, and one too much, lose against the right amount."
        )
    return costs


def best_level(costs: Array) -> Array:
    """under / (under + over): the quantile of least expected loss. Where both are 0 it is the median."""
    total = costs.sum(axis=0)
    return np.divide(costs[0], total, out=np.full(len(total), 0.5), where=total > 0).clip(_FREE, 1 - _FREE)


def best_constant(costs: Array | None, outcomes: Array, weights: Array) -> float:
    """The one amount that loses least on known outcomes: their mean, or where the summed slope turns."""
    if costs is None:
        return float(np.average(outcomes, weights=weights))
    order = np.argsort(outcomes)
    slopes = np.cumsum((weights * costs.sum(axis=0))[order])
    return float(outcomes[order[np.searchsorted(slopes[:-1], weights @ costs[0])]])


def amount_losses(costs: Array | None, amounts: Array, outcomes: Array) -> Array:
    """Rows x outcomes, for an amount in each row. Without `unit_costs` the loss is squared."""
    short = outcomes - amounts[:, None]
    return short**2 if costs is None else np.maximum(costs[0, :, None] * short, -costs[1, :, None] * short)


def expected_losses(loss: Loss, table: Table, outcomes: Array, shares: Array) -> Array:
    """Named actions x rows, where rows x outcomes have these shares of the probability."""
    from minrisk.decision.expressions.columns import evaluated

    name = loss.outcome and loss.outcome.name
    is_outcome, risks = Matcher([name]), np.empty((len(loss.actions), table.n_rows))
    for i, (cost,) in enumerate(loss.costs):
        if isinstance(cost, str) and max(map(is_outcome, parsed(cost).columns)) >= 0:
            given = {column: outcomes.T for column in parsed(cost).columns if is_outcome(column) >= 0}
            risks[i] = shares @ evaluated(cost, parsed(cost).value, table, given)
        else:
            risks[i] = per_row(cost, table.n_rows, table)
    return risks


def require_columns(loss: Loss, names: tuple[str, ...]) -> None:
    """Refuse a cost that reads what is neither a column nor the outcome."""
    if has_named_actions(loss) and (absent := [repr(n) for n in loss.columns if Matcher(names)(n) < 0]):
        raise InputError(
            f"A cost reads {listed(absent)}, which the table lacks. The outcome goes by the name "
            f"'{loss.outcome}', which Loss.by_outcome(..., outcome=) can change. "
            f"The columns are: {listed(names, 30)}."
        )


def refuse_class_settings(**settings: Any) -> None:
    """Those that are given."""
    if given := [name for name, value in settings.items() if value is not None and value is not False]:
        raise InputError(f"The target is a quantity. Leave out what is only for classes: {listed(given)}.")
