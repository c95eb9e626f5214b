"""Functions built from the language, arranged so that nothing overflows or underflows."""

import math
from collections.abc import Sequence

from minrisk.tables.table import LARGEST_FLOAT
from minrisk.terms.formula.language import (
    IMPOSSIBLE,
    Formula,
    call,
    choice,
    extreme,
    kept,
    product,
    total,
)

# Numbers this small count as 0, so that a product of two of them is still a float.
NEGLIGIBLE, LEAST_EXPONENT = 1e-100, -500.0
LARGEST_COUNT = 1e290
_STIRLING_FROM = 12


def standardised(number: Formula, centre: float, scale: float, farthest: float) -> Formula:
    """(number - centre) * scale, held within `farthest` of 0, and 0 if the number is missing."""
    centre, scale = float(centre), float(scale)
    low, high = max(centre - farthest / scale, -LARGEST_FLOAT), min(centre + farthest / scale, LARGEST_FLOAT)
    return choice(
        (number > high, farthest),
        (number < low, -farthest),
        (call("abs", number - centre) > NEGLIGIBLE / scale, (number - centre) * scale),
        otherwise=0.0,
    )


def log_or_impossible(value: Formula) -> Formula:
    """The logarithm of a number that may be 0."""
    return choice((value > 0.0, call("ln", value)), otherwise=IMPOSSIBLE)


def repeated(count: Formula, log: float) -> Formula:
    """count * log, where 0 * log 0 is 0."""
    return count * log if log > -math.inf else choice((count > 0.0, IMPOSSIBLE), otherwise=0.0)


def log_sum_exp(logs: Sequence[Formula]) -> Formula:
    """log(sum of exp(logs))"""
    if len(logs) == 1:
        return logs[0]
    largest = extreme("greatest", logs)
    shares = (call("exp", call("greatest", log - largest, LEAST_EXPONENT)) for log in logs)
    return kept(largest + call("ln", total(shares)))


def log_gamma(x: Formula) -> Formula:
    """Stirling's series, to 1e-13, with a small x first raised by Gamma(x + 1) = x Gamma(x)."""
    is_small = x < float(_STIRLING_FROM)
    raised = choice((is_small, x + float(_STIRLING_FROM)), otherwise=x)
    steps = choice(
        (is_small, call("ln", product(x + float(i) for i in range(_STIRLING_FROM)))), otherwise=0.0
    )
    # The series is nil long before its powers could underflow.
    series = call("least", raised, 1e20)
    coefficients = {1: 1 / 12, 3: -1 / 360, 5: 1 / 1260, 7: -1 / 1680}
    tail = total(call("power", series, -float(n)) * c for n, c in coefficients.items())
    return total([(raised - 0.5) * call("ln", raised) - raised, math.log(2 * math.pi) / 2, tail]) - steps
