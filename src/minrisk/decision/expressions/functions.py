"""The functions that a cost may call, each made of a few kinds of step."""

import math
import re
from collections.abc import Callable
from functools import partial

from minrisk.decision.expressions.steps import TRIGONOMETRY, Operand, Step, case, constant, step

MILLISECONDS_A_DAY = 864e5
DAYS_IN = {"week": 7, "day": 1, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86400}
# A computed text is a number if it is a plain decimal, and a computed number is a text if it is whole.
PLAIN_NUMBER, LARGEST_DIGITS = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)$", 1e15
_LONGEST_TEXT, _LAST_DAY = 10**9, 3e6


def truncated(x: Step) -> Step:
    """Toward zero."""
    return case(x < 0, step("ceil", x), step("floor", x))


def nearest(x: Step) -> Step:
    """A half goes to the even neighbour."""
    below = step("floor", x)
    excess = x - below
    return case(excess < 0.5, below, step(">", excess, 0.5), below + 1, (below + 1) // 2 * 2)


def to_places(rounding: Callable[[Step], Step], x: Step, places: Operand | None = None) -> Step:
    """Round at so many decimal places."""
    if places is None:
        return rounding(x)
    scale, is_coarse = step("power", 10, step("abs", places)), step("<", places, 0)
    return case(is_coarse, rounding(x / scale) * scale, rounding(x * scale) / scale)


def remainder(a: Step, b: Operand) -> Step:
    """With the sign of `a`."""
    return a - truncated(a / b) * b


def milliseconds(days: Step) -> Step:
    """Times are compared to the millisecond, since an hour is no exact fraction of a day.

    A number such as 1704240000 or 20240131 is no time, and has no result.
    """
    return step("floor", step("only if", days, abs(days) < _LAST_DAY) * MILLISECONDS_A_DAY + 0.5)


def time_part(part: str, days: Step) -> Step:
    """As EXTRACT gives it. Years are counted from March, which puts the leap day last."""
    instant = milliseconds(days)
    day = instant // MILLISECONDS_A_DAY
    clock = instant - day * MILLISECONDS_A_DAY
    quarter_days = (day + 719_468) * 4 + 3
    in_century = remainder(quarter_days, 146_097) // 4 * 4 + 3
    fifths = remainder(in_century, 1461) // 4 * 5 + 2
    month = remainder(fifths // 153 + 2, 12) + 1
    year = quarter_days // 146_097 * 100 + in_century // 1461 + (month < 3)
    before = year - 1
    parts = {
        "year": year,
        "doy": day + 719_163 - (before * 365 + before // 4 - before // 100 + before // 400),
        "quarter": (month + 2) // 3,
        "month": month,
        "day": remainder(fifths, 153) // 5 + 1,
        "dow": day + 4 - (day + 4) // 7 * 7,
        "isodow": day + 4 - (day + 3) // 7 * 7,
        "hour": clock // 36e5,
        "minute": remainder(clock // 6e4, 60),
        "second": remainder(clock // 1e3, 60),
        "epoch": instant / 1e3,
    }
    if part not in parts:
        raise ValueError(f"the parts of a time are {', '.join(parts)}")
    return parts[part]


def like(text: Step, pattern: str) -> Step:
    """% stands for any characters, and _ for one."""
    return step("like", text, data=pattern)


def like_as_regex(pattern: str) -> str:
    """A regular expression for the same texts."""
    return (
        "(?s)^"
        + re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", pattern).replace("%", ".*").replace("_", ".")
        + "$"
    )


def _text(operation: str, *operands: Step, data: object = None) -> Step:
    return step(operation, *operands, data=data, is_text=True)


def _substring(text: Step, start: int, length: int = _LONGEST_TEXT) -> Step:
    if length < 0:
        raise ValueError("a length cannot be negative")
    return _text("slice", text, data=(max(start, 1) - 1, max(0, length + min(start, 1) - 1)))


def _right(text: Step, length: int) -> Step:
    return (
        _text("last", text, data=length)
        if length > 0
        else _substring(text, 1 - length, -length and _LONGEST_TEXT)
    )


def _trim(sides: str, text: Step, characters: str = " \t\n\r\xa0\u3000") -> Step:
    return _text(sides, text, data=characters)


def _replace(text: Step, old: str, new: str) -> Step:
    return _text("replace", text, data=(old, new)) if old else text


def _concatenated(first: Step, *others: Step) -> Step:
    return _text("||", *(_text("coalesce", text, constant("")) for text in (first, *others)))


def _sign(x: Step) -> Step:
    return step(">", x, 0) - (x < 0)


def _log(x: Step, base: Operand) -> Step:
    """A whole power of the base gives a whole number, as FLOOR(LOG10(1000)) needs."""
    ratio = step("ln", x) / step("ln", base)
    whole = step("floor", ratio + 0.5)
    return case(step("=", step("power", base, whole), x), whole, ratio)


# A letter for each argument: a number, a text, a constant integer or a constant string. The last repeats.
FUNCTIONS: dict[str, tuple[str, Callable[..., Step]]] = {
    **{
        name: ("n", lambda x, name=name: step(name, x))
        for name in ("abs", "ceil", "floor", "exp", "ln", "sqrt", *TRIGONOMETRY)
    },
    **{
        name: ("n", partial(time_part, name))
        for name in ("year", "quarter", "month", "day", "hour", "minute")
    },
    **dict.fromkeys(["power", "pow"], ("n", lambda x, y: step("power", x, y))),
    "ceiling": ("n", lambda x: step("ceil", x)),
    "round": ("n", partial(to_places, nearest)),
    "trunc": ("n", partial(to_places, truncated)),
    "sign": ("n", _sign),
    "mod": ("n", remainder),
    "div": ("n", lambda a, b: truncated(a / b)),
    "cbrt": ("n", lambda x: _sign(x) * step("power", abs(x), 1 / 3)),
    "log": ("n", _log),
    "log2": ("n", lambda x: _log(x, 2)),
    "log10": ("n", lambda x: _log(x, 10)),
    "log1p": ("n", lambda x: step("ln", x + 1)),
    "pi": ("n", lambda: constant(math.pi)),
    "radians": ("n", lambda x: x * (math.pi / 180)),
    "degrees": ("n", lambda x: x * (180 / math.pi)),
    "date_part": ("sn", lambda part, days: time_part(part.lower(), days)),
    **dict.fromkeys(["length", "char_length"], ("t", lambda text: step("length", text))),
    "strpos": ("ts", lambda text, part: step("position", text, data=part)),
    "starts_with": ("ts", lambda text, start: step("=", _substring(text, 1, len(start)), constant(start))),
    "ends_with": ("ts", lambda text, end: step("=", _right(text, len(end)), constant(end))),
    "regexp_like": ("ts", lambda text, pattern: step("regexp_like", text, data=pattern)),
    "lower": ("t", lambda text: _text("lower", text)),
    "upper": ("t", lambda text: _text("upper", text)),
    **{sides: ("ts", partial(_trim, sides)) for sides in ("trim", "ltrim", "rtrim")},
    **dict.fromkeys(["substr", "substring"], ("ti", _substring)),
    "left": ("ti", lambda text, length: _substring(text, 1, length)),
    "right": ("ti", _right),
    "replace": ("ts", _replace),
    "concat": ("t", _concatenated),
}
TEXT_FUNCTIONS = (
    "lower",
    "upper",
    "trim",
    "ltrim",
    "rtrim",
    "substr",
    "substring",
    "left",
    "right",
    "replace",
    "concat",
)
