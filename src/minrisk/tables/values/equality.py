"""When two labels, categories or column names are the same."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np


def folded(value: Any) -> str:
    """A value as a person would compare it: 1, 1.0 and "1" are alike, and so are "Good" and " good"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) == value:
        value = np.float32(value)  # which is written 0.2, and not 0.20000000298023224
    text = unicodedata.normalize("NFKC", str(value)).strip().casefold()
    whole, point, zeros = text.partition(".")
    return whole if point and whole.lstrip("-").isdigit() and not zeros.strip("0") else text


class Matcher:
    """A function from a value to its position in `known`, or -1.

    An equal value wins. Failing that, a value matches the one known value that folds to the same text.
    """

    def __init__(self, known: Iterable[Any]) -> None:
        self._exact = {value: position for position, value in enumerate(known)}
        self._loose: dict[str, int] | None = None

    def __call__(self, value: Any) -> int:
        if (position := self._exact.get(value)) is not None:
            return position
        if self._loose is None:
            loose: dict[str, int] = {}
            for known, position in self._exact.items():
                if known is not None:
                    loose[folded(known)] = -1 if folded(known) in loose else position
            self._loose = loose
        return -1 if value is None else self._loose.get(folded(value), -1)

    def positions(self, values: Sequence[Any]) -> list[Any]:
        """Of many values, most of them known."""
        found = list(map(self._exact.get, values))
        return list(map(self, values)) if None in found else found


def spelled_as(values: Sequence[Any], known: Sequence[Any]) -> tuple[Any, ...]:
    """Distinct values in the known spelling, except those that would then no longer be distinct."""
    found = list(zip(values, map(Matcher(known), values), strict=True))
    uses = Counter(position for _, position in found)
    return tuple(known[at] if at >= 0 and uses[at] == 1 else value for value, at in found)


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sort values of any types: missing first, then numbers, then the rest as text."""
    return sorted(
        values, key=lambda v: (v is not None, *((0, v) if isinstance(v, int | float) else (1, str(v))))
    )
