"""A cost's value in each row of a table."""

from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.decision.expressions.evaluation import computed
from minrisk.decision.expressions.steps import Step
from minrisk.errors import InputError, listed
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.stored import in_microseconds, require_threads, stored_type


def evaluated(text: str, cost: Step, table: Table | None, given: dict[str, Array] | None = None) -> Array:
    """Refuses a row without a finite cost. `text` is what the user wrote.

    A column that is `given` as outcomes x rows is not the table's, and the cost then has that shape.
    """
    given = given or {}
    wanted = [(view, name) for view, name in cost.cells() if name not in given]
    if table is None:
        columns = listed(dict.fromkeys(name for _, name in wanted))
        raise InputError(f"The cost {text!r} reads {columns}. Pass the table as data=.")
    find = Matcher(table.names)
    if absent := [name for _, name in wanted if find(name) < 0]:
        raise InputError(
            f"The cost {text!r} reads the column {absent[0]!r}, which the table lacks. "
            f"Its columns are: {listed(table.names, 30)}. Put a name with spaces or signs in double quotes."
        )
    cells = {(view, name): _view(table, table.names[find(name)], view) for view, name in wanted}
    if given:
        return _at_outcomes(text, cost, table, cells, given)
    values = np.broadcast_to(computed(cost, cells), table.n_rows)
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        shown = {name: table.column(table.names[find(name)])[row] for _, name in wanted}
        shown |= {
            name: None for view, name in wanted if view == "number" and np.isnan(cells[view, name][row])
        }
        where = listed(f"{name} is {'missing' if value is None else value}" for name, value in shown.items())
        raise InputError(
            f"The cost {text!r} has no finite value in {table.row_name(row)}, where {where}. "
            f"Mend the row, or give it a cost of its own, as in: {_with_fallback(text, cost, shown)}"
        )
    return values


def _at_outcomes(
    text: str, cost: Step, table: Table, cells: dict[Any, Any], given: dict[str, Array]
) -> Array:
    views = [(view, name) for view, name in cost.cells() if name in given]
    if any(view not in ("number", "own") for view, _ in views):
        raise InputError(f"The cost {text!r} reads the outcome as a text. Use it as a number.")
    outcomes = given[views[0][1]]
    values = np.broadcast_to(computed(cost, cells | dict.fromkeys(views, outcomes)), outcomes.shape)
    if not np.isfinite(values).all():
        point, row = np.argwhere(~np.isfinite(values))[0]
        raise InputError(
            f"The cost {text!r} has no finite value in {table.row_name(row)}, if {views[0][1]} is "
            f"{outcomes[point, row]:.6g}. Mend the row, or give a fallback, as in: COALESCE({text}, 0)"
        )
    return values


def _with_fallback(text: str, cost: Step, row: dict[str, Any]) -> str:
    """An expression that has a value in this row."""
    gaps = [name for name, value in row.items() if value is None]
    if cost.operation == "cell":
        return f"COALESCE({_quoted(gaps[0])}, 0)"
    if gaps:
        return f"CASE WHEN {_quoted(gaps[0])} IS NULL THEN 0 ELSE {text} END"
    cells = (
        (_quoted(name), value if isinstance(value, int | float) else _quoted(str(value), "'"))
        for name, value in row.items()
    )
    return f"CASE WHEN {' AND '.join(f'{name} = {value}' for name, value in cells)} THEN 0 ELSE {text} END"


def _quoted(text: str, quote: str = '"') -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _view(table: Table, name: str, view: str) -> Any:
    if view == "number":
        return table.numbers((name,))[:, 0].astype(float, copy=False)
    column = table.column(name)
    if view != "own":
        require_threads()
        return _spelled(column)
    if stored_type(column.dtype) in (None, "category"):
        return np.full(1, np.nan)
    return _view(table, name, "number")


def _spelled(column: pl.Series) -> pl.Series:
    """A time is in UTC, and no fraction ends in 0."""
    if column.dtype == pl.Object:
        return pl.Series([value if value is None else str(value) for value in column], dtype=pl.String)
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype == pl.Datetime:
        column = in_microseconds(column)
    text = column.cast(pl.String)
    may_have_fraction = column.dtype.is_numeric() or column.dtype.is_temporal()
    return text.str.replace(r"(\.[0-9]*[1-9])0+$|\.0+$", "${1}") if may_have_fraction else text
