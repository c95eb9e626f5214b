"""When two labels, categories or column names are the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

BOOLEANS = {"true": True, "false": False}
LONGEST_CODE = 2
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_ELAPSED = re.compile(r"(?:(-?[0-9]{1,6}) days?, )?([0-9]{1,2}):([0-9]{2}):([0-9]{2}(?:\.[0-9]+)?)")


def folded(value: Any) -> str:
    """A value as a person would compare it: 1, 1.0 and "1" are alike, and so are "Good" and " good"."""
    if type(value) is str and value.isascii() and value.isalnum():
        return value.lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, float) and abs(value) < 1e38 and float(np.float32(value)) == value:
        value = np.float32(value)  # which is written 0.2, and not 0.20000000298023224
    text = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    whole, point, zeros = text.partition(".")
    return whole if point and whole.lstrip("-").isdigit() and not zeros.strip("0") else text


def meaning(value: Any) -> Decimal | datetime | timedelta | None:
    """The number, time in UTC or duration that a value spells, if any: 1 for "+1", "01" and "TRUE"."""
    text = folded(value)
    if text in BOOLEANS or _NUMBER.fullmatch(text):
        return Decimal(BOOLEANS.get(text, text))
    if elapsed := _ELAPSED.fullmatch(text):
        days, hours, minutes, seconds = map(float, elapsed.groups("0"))
        return timedelta(days, seconds, minutes=minutes, hours=hours)
    if text[4:5] == "-":
        with suppress(ValueError, OverflowError):
            return in_utc(datetime.fromisoformat(text.upper().replace(" UTC", "Z")))
    return None


def in_utc(time: datetime) -> datetime:
    """Without a zone. A time that has none is taken to be in UTC."""
    return time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time


class Matcher:
    """A function from a value to its position in `known`, or -1.

    An equal value wins. Failing that, a value matches the one known value that folds to the same text, and
    then the one with the same `meaning`. Two strings such as "1.1" and "1.10" are different codes.
    """

    def __init__(self, known: Iterable[Any]) -> None:
        self._exact = {value: position for position, value in enumerate(known)}
        self._loose: dict[Callable[[Any], Hashable], dict[Hashable, Any]] = {}

    def __call__(self, value: Any) -> int:
        if (position := self._exact.get(value)) is not None:
            return position
        if value is None:
            return -1
        found = self._candidates(folded, value) or self._candidates(meaning, value)
        if len(found) != 1 or _are_different_codes(value, found[0]):
            return -1
        return self._exact[found[0]]

    def positions(self, values: Sequence[Any]) -> list[Any]:
        """Of many values, most of them known."""
        found = list(map(self._exact.get, values))
        return list(map(self, values)) if None in found else found

    def _candidates(self, key: Callable[[Any], Hashable], value: Any) -> list[Any]:
        if (wanted := key(value)) is None:
            return []
        if key not in self._loose:
            alike: dict[Hashable, list[Any]] = {}
            for known in self._exact.keys() - {None}:
                alike.setdefault(key(known), []).append(known)
            self._loose[key] = alike
        return self._loose[key].get(wanted, [])


def _are_different_codes(ours: Any, theirs: Any) -> bool:
    if not (isinstance(ours, str) and isinstance(theirs, str) and isinstance(meaning(ours), Decimal)):
        return False
    return folded(ours).partition(".")[2] != folded(theirs).partition(".")[2]


def spelled_as(values: Sequence[Any], known: Sequence[Any]) -> tuple[Any, ...]:
    """Distinct values in the known spelling. Codes that come side by side, as AA and Aa do, stay apart."""
    found = list(zip(values, map(Matcher(known), values), strict=True))
    forms = {(at, folded(value)) for value, at in found}
    n_forms, uses = Counter(at for at, _ in forms), Counter(at for _, at in found)

    def is_code(value: Any, at: int) -> bool:
        is_short = isinstance(value, str) and value.isalpha() and len(value) <= LONGEST_CODE
        return n_forms[at] > 1 or (uses[at] > 1 and is_short)

    return tuple(value if at < 0 or is_code(value, at) else known[at] for value, at in found)


def in_order(values: Iterable[Any]) -> list[Any]:
    """Sort values of any types: missing first, then numbers, then the rest as text."""
    return sorted(
        values, key=lambda v: (v is not None, *((0, v) if isinstance(v, int | float) else (1, str(v))))
    )
