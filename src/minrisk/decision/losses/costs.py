"""One cost: a number, an array with a value per row, or the text of an SQL expression over the columns."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.expressions.steps import Step, cell
from minrisk.errors import InputError

if TYPE_CHECKING:
    from minrisk.tables.table import Table

Cost = float | str | Array

_NAME = re.compile(r'([^\W\d]\w*(?: \w+)*)|"([^"]+)"')
_KEYWORD = re.compile(r"(?i)\b(and|or|not|is|between|case|null|true|false)\b")
_FORMS = "A cost is a number, a column's name or an SQL expression such as 0.02 * amount + 5."
_QUOTING = "Put a name with spaces or signs in double quotes."


class Expression(NamedTuple):
    """A parsed cost. Of its `columns`, the `text_columns` are wanted as they are spelled."""

    value: Step
    columns: tuple[str, ...]
    text_columns: tuple[str, ...]

    @property
    def is_column(self) -> bool:
        """Whether the whole cost is one column."""
        return self.value.operation == "cell"


def as_cost(value: Any, where: str) -> Cost:
    """Check a cost and give it its one form. `where` names it in a message."""
    if isinstance(value, str):
        try:
            value = float(value)
        except ValueError:
            return _as_expression(value.strip(), where)
    try:
        numbers = np.array(value, dtype=np.float64)
    except TypeError, ValueError, OverflowError:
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
    try:
        expression = parsed(text)
    except InputError as error:
        raise InputError(f"{where} is faulty. {error}") from None
    if expression.columns:
        return text
    from minrisk.decision.expressions.evaluation import computed

    return as_cost(computed(expression.value, {}).item(), where)


@lru_cache(maxsize=1024)
def parsed(text: str) -> Expression:
    """An expression over one row. A column's name alone needs no parser, and no quotes for its spaces."""
    name = _NAME.fullmatch(text)
    if name and (name[2] or not _KEYWORD.search(text)):
        value = cell("number", name[1] or name[2])
    else:
        from minrisk.decision.expressions.meaning import meaning

        try:
            value = meaning(text)
        except (ValueError, RecursionError) as error:
            if not name or text.lower().startswith("case when "):
                reason = error if isinstance(error, ValueError) else "it is nested too deeply"
                raise InputError(f"The cost {text!r} cannot be read: {reason}. {_FORMS} {_QUOTING}") from None
            value = cell("number", text)
    cells = value.cells()
    texts = (column for view, column in cells if view == "text")
    return Expression(value, tuple(dict.fromkeys(column for _, column in cells)), tuple(texts))


def per_row(cost: Cost, n_rows: int, table: Table | None) -> float | Array:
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


def _evaluated(text: str, table: Table | None) -> Array:
    from minrisk.decision.expressions.columns import evaluated

    return evaluated(text, parsed(text).value, table)
