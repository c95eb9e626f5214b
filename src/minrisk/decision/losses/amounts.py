"""Amounts as people write and read them."""

import re
from itertools import accumulate
from typing import Any

from minrisk.decision.losses.costs import parsed

_PERCENTAGE = re.compile(r"""('[^']*'|"[^"]*")|(?<![\w.])(\d*\.?\d+)[%％](?!\s*[\d(.]|\w)""")


def without_percentages(cost: Any) -> Any:
    """In an expression, 30% is 0.3. Quoted text and the remainder, as in 7 % 2, are left alone."""
    if not isinstance(cost, str):
        return cost
    return _PERCENTAGE.sub(lambda found: found[1] or repr(float(found[2] + "e-2")), cost)


def negated(cost: Any) -> Any:
    """Minus a number, an array or an expression. Negating twice gives back what was written."""
    if not isinstance(cost, str):
        return 0.0 - cost
    depths = accumulate({"(": 1, ")": -1}.get(mark, 0) for mark in cost[1:-1])
    if cost.startswith("-(") and cost.endswith(")") and all(depths):
        return cost[2:-1]
    is_bare = parsed(cost).is_column and cost == parsed(cost).columns[0]  # alone, a name needs no quotes
    return f'-("{cost}")' if is_bare else f"-({cost})"


def figure(value: float, digits: int = 4) -> str:
    """An amount for people: a few significant digits, and no exponent for a large one."""
    return f"{value:,.0f}" if abs(value) >= 10**digits - 0.5 else f"{value:,.{digits}g}"
