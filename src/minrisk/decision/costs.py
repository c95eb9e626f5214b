"""One cost: a number, an array with a value per row, or the text of an SQL expression over the columns."""

import math
import re
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.tables.values.equality import Matcher

if TYPE_CHECKING:
    import polars as pl

    from minrisk.tables.table import Table

Cost = float | str | Array

_MOST_TEXT_COLUMNS = 4
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_WORDS = re.compile(r"[^\W\d]\w*( \w+)+")
_FORMS = "A cost is a number, a column's name or an SQL expression such as 0.02 * amount + 5."


class Expression(NamedTuple):
    """A parsed cost. It reads `text_columns` as strings and the rest of `columns` as numbers."""

    polars: "pl.Expr"
    columns: tuple[str, ...]
    text_columns: tuple[str, ...]

    @property
    def is_column(self) -> bool:
        """Whether the whole cost is one column."""
        return self.polars.meta.is_column()


def as_cost(value: Any, where: str) -> Cost:
    """Check a cost and give it its one form. `where` names it in a message."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return _as_expression(value.strip(), where)
    try:
        numbers = np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            f"{where} is a {type(value).__name__} that does not hold numbers. {_FORMS}"
        ) from None
    if numbers.ndim > 1:
        raise InputError(f"{where} has the shape {numbers.shape}. An array of costs has one value per row.")
    if not np.isfinite(numbers).all():
        raise InputError(f"{where} is missing or infinite. Give a finite number, if need be a large one.")
    numbers.flags.writeable = False
    return numbers if numbers.ndim else float(numbers)


def _as_expression(text: str, where: str) -> Cost:
    import polars as pl

    try:
        expression = parsed(text)
        if expression.columns:
            return text
        constant = pl.select(expression.polars.cast(pl.Float64)).item()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError, TypeError) as error:
        reason = str(error).partition("\n")[0]
        remedy = "Compare a true-or-false column, as in WHEN vip = true." if "Boolean" in reason else _FORMS
        raise InputError(f"{where}, {text!r}, cannot be read: {reason}. {remedy}") from None
    return as_cost(math.nan if constant is None else constant, where)


@lru_cache(maxsize=1024)
def parsed(text: str) -> Expression:
    """Parse an expression, and refuse one that looks beyond its own row: batches would change its value."""
    import polars as pl

    if re.search(r"\bselect\b", _QUOTED.sub("", text), re.IGNORECASE):
        raise ValueError("it holds a query")
    try:
        expression = pl.sql_expr(text)
        if not expression.meta.undo_aliases().meta.eq(expression):
            raise ValueError("an operator is missing")
    except (pl.exceptions.PolarsError, ValueError):
        if not _WORDS.fullmatch(text) or text.lower().startswith("case when "):
            raise
        expression = pl.col(text)
    columns = tuple(dict.fromkeys(expression.meta.root_names()))
    if expression.meta.has_multiple_outputs():
        raise ValueError("it must give one value")
    texts, trial = _trial_rows(expression, columns, "'" in text)
    if columns and not trial.select(expression).equals(
        pl.concat(row.select(expression) for row in trial.iter_slices(1))
    ):
        raise ValueError("it must give one value from each row alone")
    return Expression(expression, columns, texts)


def _trial_rows(
    expression: "pl.Expr", columns: tuple[str, ...], has_strings: bool
) -> tuple[tuple[str, ...], "pl.DataFrame"]:
    """The fewest columns that must be strings for the expression to run, and trial rows on which it does."""
    import polars as pl

    failures, cells = [], pl.Series([2.0, 1.0, 7.0, 5e4])
    for count in range(_MOST_TEXT_COLUMNS + 1 if has_strings else 1):
        for texts in combinations(columns, count):
            trial = pl.DataFrame(
                {name: cells.cast(pl.String) if name in texts else cells for name in columns}
            )
            try:
                trial.select(expression.cast(pl.Float64))
            except pl.exceptions.PolarsError as failure:
                failures.append(failure)
            else:
                return texts, trial
    raise failures[0]


def per_row(cost: Cost, n_rows: int, table: "Table | None") -> float | Array:
    """A cost's value: one number, or one for each of `n_rows`."""
    if isinstance(cost, str) and table is not None and table.n_rows != n_rows:
        raise InputError(
            f"The data has {table.n_rows:,} rows, but there are {n_rows:,} to decide. "
            "Pass the table that the posteriors came from."
        )
    values = _evaluated(cost, table) if isinstance(cost, str) else cost
    if isinstance(values, np.ndarray) and len(values) != n_rows:
        raise InputError(
            f"The loss has costs for {len(values):,} rows, but there are {n_rows:,} to decide. "
            "Give one cost per row, or put the costs in a column and name it in the loss."
        )
    return values


def _evaluated(text: str, table: "Table | None") -> Array:
    import polars as pl

    expression = parsed(text)
    if table is None:
        raise InputError(f"The cost {text!r} reads {listed(expression.columns)}. Pass the table as data=.")
    columns = {name: _column(table, name, text) for name in expression.columns}
    try:
        values = pl.DataFrame(columns).select(expression.polars.cast(pl.Float64)).to_series().to_numpy()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"The cost {text!r} cannot be computed: {str(error).splitlines()[0]}") from None
    if not np.isfinite(values).all():
        row = int(np.argmin(np.isfinite(values)))
        cells = listed(f"{name} is {'missing' if c[row] is None else c[row]}" for name, c in columns.items())
        raise InputError(
            f"The cost {text!r} has no finite value in {table.row_name(row)}, where {cells}. "
            f"Mend the row, or give a fallback, as in COALESCE({expression.columns[0]}, 0)."
        )
    return values


def _column(table: "Table", name: str, text: str) -> "pl.Series":
    import polars as pl

    position = Matcher(table.names)(name)
    if position < 0:
        raise InputError(
            f"The cost {text!r} reads the column {name!r}, which the table lacks. "
            f"Its columns are: {listed(table.names, 30)}. Put a name with spaces or signs in double quotes."
        )
    if name in parsed(text).text_columns:
        return table.texts(table.names[position])
    return pl.Series(table.numbers((table.names[position],))[:, 0], dtype=pl.Float64).fill_nan(None)
