"""Computing a cost's steps: numbers as NumPy arrays with NaN for missing, and texts as Polars series."""

import operator
from collections import Counter
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.decision.expressions.functions import LARGEST_DIGITS, PLAIN_NUMBER, like_as_regex
from minrisk.decision.expressions.steps import COMPARISONS, Step, letter_cases
from minrisk.errors import InputError


def computed(cost: Step, cells: Mapping[tuple[str, str], Any]) -> Array:
    """The value, with NaN where there is none. `cells` are by view and column.

    Numbers broadcast, so a column given as values x 1 gives values x rows.
    """
    order = list(cost.walk())
    uses = Counter(operand for each in order for operand in each.operands)
    values: dict[Step, Any] = {}
    with np.errstate(all="ignore"):
        for each in order:
            operands = [values[operand] for operand in each.operands]
            values[each] = cells[each.data] if each.operation == "cell" else _result(each, operands)
            for operand in each.operands:
                uses[operand] -= 1
                if not uses[operand]:
                    del values[operand]
    return np.asarray(values[cost], float)


def _result(of: Step, operands: list[Any]) -> Any:
    if of.operation == "constant":
        return pl.Series([of.data], dtype=pl.String) if of.is_text else np.float64(of.data)
    if not (of.is_text or of.operands[0].is_text):
        return _ON_NUMBERS[of.operation](*operands)
    cells = (
        pl.lit(each if isinstance(each, pl.Series) else pl.Series(np.atleast_1d(each), nan_to_null=True))
        for each in operands
    )
    columns = [
        cell.first() if np.size(each) == 1 else cell for cell, each in zip(cells, operands, strict=True)
    ]
    try:
        result = pl.select(_on_texts(of.operation, of.data, *columns)).to_series()
    except pl.exceptions.ComputeError as error:  # a bad regular expression
        raise InputError(f"A cost cannot be computed: {str(error).partition(chr(10) * 2)[0]}") from None
    return result if of.is_text else result.cast(pl.Float64).to_numpy()


def _strict(function: Callable[..., Array]) -> Callable[..., Array]:
    """Missing where an operand is."""
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b))


def _holds(condition: Array) -> Array:
    return np.abs(condition) > 0


def _any(*conditions: Array) -> Array:
    holds, is_unknown = (reduce(operator.or_, map(test, conditions)) for test in (_holds, np.isnan))
    return np.where(holds, 1.0, np.where(is_unknown, np.nan, 0.0))


def _not(condition: Array) -> Array:
    return 1 - np.abs(np.sign(condition))


def _case(*parts: Array) -> Array:
    return np.select(list(map(_holds, parts[:-1:2])), parts[1::2], parts[-1])


_COMPARED = dict(
    zip(
        COMPARISONS,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
        strict=True,
    )
)
_ON_NUMBERS: dict[str, Callable[..., Array]] = {
    **{name: _strict(function) for name, function in _COMPARED.items()},
    **{
        name: getattr(np, name)
        for name in ("abs", "ceil", "floor", "exp", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan")
    },
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / np.where(b == 0, np.nan, b),
    "power": _strict(lambda a, b: np.where(((a == 0) & (b < 0)) | np.isinf(a) | np.isinf(b), np.nan, a**b)),
    "ln": lambda x: np.log(np.where(x > 0, x, np.nan)),
    "greatest": lambda *values: reduce(np.fmax, values),
    "least": lambda *values: reduce(np.fmin, values),
    "coalesce": lambda *values: reduce(lambda a, b: np.where(np.isnan(a), b, a), values),
    "missing": lambda x: np.isnan(x).astype(float),
    "case": _case,
    "only if": lambda x, condition: np.where(_holds(condition), x, np.nan),
    "not": _not,
    "or": _any,
    "in": lambda x, *values: np.where(np.isnan(x), np.nan, np.isin(x, np.hstack(values))),
    "and": lambda *conditions: _not(_any(*map(_not, conditions))),
}


def _on_texts(operation: str, data: Any, first: pl.Expr, *others: pl.Expr) -> pl.Expr:
    match operation:
        case "case":
            chain: Any = pl
            for holds, value in zip((first, *others[1:-1:2]), others[::2], strict=True):
                chain = chain.when(holds != 0).then(value)
            return chain.otherwise(others[-1])
        case "only if":
            return pl.when(others[0] != 0).then(first)
        case "coalesce":
            return pl.coalesce(first, *others)
        case "greatest" | "least":
            return (pl.max_horizontal if operation == "greatest" else pl.min_horizontal)(first, *others)
        case "in":
            return pl.any_horizontal(first == other for other in others)
        case "missing":
            return first.is_null()
        case "||":
            return pl.concat_str(first, *others)
        case "digits":
            is_whole = (first == first.floor()) & (first.abs() < LARGEST_DIGITS)
            return pl.when(is_whole).then(first.cast(pl.Int64, strict=False).cast(pl.String))
        case "parse" | "try parse":
            return pl.when(first.str.contains(PLAIN_NUMBER)).then(first.cast(pl.Float64, strict=False))
        case "without point":
            return first.str.replace(r"^(-*[0-9]+)\.0*$", "${1}")
        case "length":
            return first.str.len_chars()
        case "position":
            before = first.str.split_exact(data, 1).struct[0].str.len_chars() if data else 0
            return first.str.contains(data, literal=True).cast(pl.Int64) * (before + 1)
        case "like" | "regexp_like":
            return first.str.contains(like_as_regex(data) if operation == "like" else data)
        case "lower" | "upper":
            old, new = letter_cases(operation)
            return first.str.replace_many(list(old), list(new))
        case "trim" | "ltrim" | "rtrim":
            side = {"trim": "", "ltrim": "_start", "rtrim": "_end"}[operation]
            return getattr(first.str, f"strip_chars{side}")(data)
        case "slice":
            return first.str.slice(*data)
        case "last":
            return first.str.tail(data)
        case "replace":
            return first.str.replace_all(*data, literal=True)
    return _COMPARED[operation](first, *others)
