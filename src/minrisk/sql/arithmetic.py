"""Arithmetic as doubles do it, on which PostgreSQL would stop.

An overflow is infinite, an underflow is 0, and what has no result is missing. Operands must be constants or
kept, since each is read more than once.
"""

import math

from minrisk.tables.table import LARGEST_FLOAT
from minrisk.terms.formula.language import Formula, Value, call, choice, kept, total

# Natural logarithms: of the largest and the least double, and what stands for those of infinity and 0.
_OVERFLOW, _UNDERFLOW, _BEYOND = 709.782712893, -744.4, 1e4
_HUGE = 1e290


def both(*conditions: Formula) -> Formula:
    """A condition."""
    return Formula("AND", conditions)


def is_infinite(x: Value) -> Formula:
    """A condition."""
    return call("abs", x) > LARGEST_FLOAT


def plus(a: Value, b: Value) -> Formula:
    """a + b"""
    if any(isinstance(x, float) and abs(x) < _HUGE for x in (a, b)):
        return total([a, b])

    def half() -> Formula:
        return total([a]) / 2.0 + total([b]) / 2.0

    huge = choice(
        (both(is_infinite(a), (total([a]) * -1.0).equals(b)), None),
        (call("abs", half()) > LARGEST_FLOAT / 2, call("sign", half()) * math.inf),
        otherwise=total([a, b]),
    )
    return choice((both(call("abs", a) > _HUGE, call("abs", b) > _HUGE), huge), otherwise=total([a, b]))


def times(a: Value, b: Value) -> Formula:
    """a * b"""
    if isinstance(a, float) and not isinstance(b, float):
        return times(b, a)
    if isinstance(b, float) and 1e-200 < abs(b) < 1e200:
        return _scaled(a, b, total([a]) * b)
    return _combined(a, b, _size(a) + _size(b), total([a]) * b)


def over(a: Value, b: Value) -> Formula:
    """a / b"""
    if isinstance(b, float) and 1e-200 < abs(b) < 1e200:
        return _scaled(a, 1 / b, total([a]) / b)
    quotient = _combined(a, b, _size(a) - _size(b), total([a]) / call("nullif", b, 0.0))
    return choice((total([b]).equals(0.0), None), otherwise=quotient)


def power(a: Value, b: Value) -> Formula:
    """a to the power b, of finite numbers."""
    size = kept(times(kept(_size(a)), b))
    return choice(
        (is_infinite(a) | is_infinite(b), None),
        (both(total([a]).equals(0.0), total([b]) < 0.0), None),
        (both(total([a]) < 0.0, call("floor", b) < b), None),
        (
            size > _OVERFLOW,
            choice((total([a]) < 0.0, call("power", -1.0, call("floor", b))), otherwise=1.0) * math.inf,
        ),
        (size < _UNDERFLOW, 0.0),
        otherwise=call("power", a, b),
    )


def of_one(function: str, x: Value) -> Formula:
    """A function of one number."""
    value = total([x])
    if function == "exp":
        return choice((total([x]) > _OVERFLOW, math.inf), (value < _UNDERFLOW, 0.0), otherwise=call("exp", x))
    outside = {
        "ln": Formula("<=", (value, 0.0)),
        "sqrt": value < 0.0,
        **dict.fromkeys(["asin", "acos"], call("abs", x) > 1.0),
        **dict.fromkeys(["sin", "cos", "tan"], is_infinite(x)),
    }
    return (
        choice((outside[function], None), otherwise=call(function, x))
        if function in outside
        else call(function, x)
    )


def _size(x: Value) -> Formula:
    return choice(
        (total([x]).equals(0.0), -_BEYOND), (is_infinite(x), _BEYOND), otherwise=call("ln", call("abs", x))
    )


def _scaled(x: Value, factor: float, result: Formula) -> Formula:
    if abs(factor) < 1:
        return choice((call("abs", x) < 1e-323 / abs(factor), 0.0), otherwise=result)
    overflow = call("sign", x) * math.copysign(math.inf, factor)
    largest = math.nextafter(LARGEST_FLOAT / abs(factor), 0)
    return choice((call("abs", x) > largest, overflow), otherwise=result) if abs(factor) > 1 else result


def _combined(a: Value, b: Value, size: Formula, result: Formula) -> Formula:
    """A product or quotient, from the logarithm of its size. In 0 * infinity the two extremes cancel."""
    return choice(
        (both(is_infinite(a) | is_infinite(b), size.equals(0.0)), None),
        (size > _OVERFLOW, call("sign", a) * call("sign", b) * math.inf),
        (size < _UNDERFLOW, 0.0),
        otherwise=result,
    )
