"""A cell's place among a column's levels, as `Matcher` finds it."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from itertools import groupby, product
from typing import Any

from minrisk.sql.arithmetic import both
from minrisk.sql.reading.texts import (
    BLANKS,
    DIGITS,
    fits,
    iso_time,
    joined,
    replaced,
    translated,
    trimmed,
    without_point,
)
from minrisk.sql.reading.times import MICROSECONDS_A_DAY, written_duration
from minrisk.tables.values.equality import BOOLEANS, Matcher, folded, meaning
from minrisk.terms.formula.language import Formula, Value, call, choice, kept, matched, string

_FULL_WIDTH = 0xFEE0
_DURATIONS = [
    f"{days}{hours}:[0-9][0-9]:[0-9][0-9]{fraction}"
    for days, hours, fraction in product(
        ("", "* day, ", "* days, "), ("[0-9]", "[0-9][0-9]"), ("", ".*[0-9]")
    )
]
_DOUBLED = ("ß", "İ")


def place_among(
    levels: tuple[Any, ...], text: Formula, is_text: Formula, number: Formula, duration: Formula, unseen: int
) -> Formula:
    """Missing where only Unicode's tables could tell.

    `number` and `duration` are missing unless the cell is stored as one.
    """
    known = {level: place for place, level in enumerate(levels) if level is not None}
    find, alike = Matcher(levels), _grouped(known, folded)
    loose = {key: known[group[0]] if len(group) == 1 else unseen for key, group in alike.items()}
    loose |= {word: find(word) for word in BOOLEANS if find(word) > 0}
    meanings = {
        key: group[0]
        for key, group in _grouped(known, meaning).items()
        if key is not None and len(group) == 1
    }
    times = {
        (key - datetime(1970, 1, 1)) / timedelta(microseconds=1): known[level]
        for key, level in meanings.items()
        if isinstance(key, datetime)
    }
    alphabet = frozenset("".join(loose) + (DIGITS + "+-.:tzuc " if meanings else ""))
    plain = _folded(text, alphabet)
    exact = {
        level: place
        for level, place in known.items()
        if isinstance(level, str)
        and (len(alike[folded(level)]) > 1 or not (level.isascii() and level.isprintable()) or "   " in level)
    }
    numbers = {float(level): place for level, place in known.items() if isinstance(level, float | bool)}
    codes = {level: known[level] for key, level in meanings.items() if isinstance(key, Decimal)}
    found: list[Value] = [
        *(choice((is_text, place), otherwise=None) for place in _matches(text, exact)),
        *_matches(number, numbers),
        *_matches(plain, loose),
        *(_by_number(plain, is_text, codes) if codes else ()),
        *_matches(iso_time(plain), times),
    ]
    doubts = [f"*[{_variants(alphabet)}]*", *["*  *"] * (" " in alphabet)]
    is_in_doubt = fits(plain, *doubts)
    if times:
        is_in_doubt |= both(fits(plain, "????-??-??*"), iso_time(plain).is_missing())
    if spans := {
        key / timedelta(days=1): known[level] for key, level in meanings.items() if isinstance(key, timedelta)
    }:
        place, is_unreadable = _by_duration(plain, duration, spans)
        found, is_in_doubt = [*found, place], is_in_doubt | is_unreadable
    last = choice((is_in_doubt, None), otherwise=unseen)
    return call("coalesce", *found, last) if found else last


def _by_duration(plain: Formula, stored: Formula, places: dict[float, int]) -> tuple[Formula, Formula]:
    """By the length in days, and the condition that a text is a duration which cannot be read."""
    is_written = fits(plain, *_DURATIONS)
    days = kept(
        call(
            "coalesce",
            stored,
            choice((is_written, written_duration(plain) / MICROSECONDS_A_DAY), otherwise=None),
        )
    )
    return matched(days, places), both(is_written, days.is_missing())


def _grouped(levels: Iterable[Any], key: Callable[[Any], Any]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for level in levels:
        groups[key(level)].append(level)
    return groups


def _matches(value: Formula, places: dict[Any, int]) -> list[Formula]:
    return [matched(value, places)] if places else []


def _folded(text: Formula, alphabet: frozenset[str]) -> Formula:
    """As `folded`, for the capitals and full-width forms of the levels' own characters."""
    forms = {
        form: letter
        for letter in sorted(alphabet)
        for case in (letter, letter.upper())
        for form in (case, chr(ord(case[0]) + _FULL_WIDTH) if case.isascii() else case)
        if len(form) == 1 and not form.isascii() and form != letter == folded(form)
    }
    # DuckDB would lower İ to a plain i.
    doubled = [(letter, folded(letter)) for letter in _DOUBLED if folded(letter)[0] in alphabet]
    spaces = [*((blank, " ") for blank in BLANKS[1:]), ("  ", " ")] * (" " in alphabet)
    plain = kept(call("lower", replaced(trimmed(text), *doubled, *spaces)))
    if forms:
        old, new = "".join(forms), "".join(forms.values())
        plain = kept(choice((fits(plain, "*[^ -~]*"), translated(plain, old, new)), otherwise=plain))
    return plain if alphabet.isdisjoint(DIGITS) else kept(without_point(plain))


def _by_number(plain: Formula, is_text: Formula, places: dict[Any, int]) -> list[Formula]:
    """By digits, of which there may be more than a float holds. Two strings must have the same fraction."""
    size = kept(call("ltrim", call("ltrim", plain, string("+-")), string("0")))
    is_number = Formula(
        "not", (fits(plain, "", "?*[-+]*", "[-+]", "*[^-+0-9.]*", ".*", "[-+].*", "*.", "*.*.*"),)
    )
    sign = choice((fits(plain, "-*[1-9]*"), string("-")), otherwise=string(""))
    as_written = kept(choice((is_number, joined(sign, size)), otherwise=None))
    shortest = choice(
        (fits(as_written, "*.*"), call("rtrim", call("rtrim", as_written, string("0")), string("."))),
        otherwise=as_written,
    )
    words = {level: place for level, place in places.items() if isinstance(level, str)}
    fractions = {_digits(level): place for level, place in words.items() if "." in _digits(level)}
    others = {_digits(level): place for level, place in places.items() if _digits(level) not in fractions}
    typed = {key.rstrip("0").rstrip("."): place for key, place in fractions.items()}
    return [
        *_matches(as_written, fractions),
        *_matches(shortest, others),
        *(choice((is_text, None), otherwise=place) for place in _matches(shortest, typed)),
    ]


def _digits(level: Any) -> str:
    """Of a level that means a number: no plus sign, and no 0 in front."""
    text = f"{meaning(level):f}"
    return "-" * (meaning(level) < 0) + text.lstrip("-0")  # type: ignore[operator]


@cache
def _variants(alphabet: frozenset[str]) -> str:
    """As ranges, the characters that may yet fold to some of the alphabet."""
    parts = set(unicodedata.normalize("NFKD", "".join(alphabet)))
    marks = [(ord(part), True) for part in parts - alphabet if not part.isascii()]
    pairs = sorted([(ord(letter), parts >= made_of) for letter, made_of in _foldable()] + marks)
    ranges = []
    for _, run in groupby(
        enumerate(pairs), key=lambda item: item[1][0] - item[0] if item[1][0] < 0x1D000 else -1
    ):
        if codes := [code for _, (code, is_variant) in run if is_variant]:
            ranges.append(chr(codes[0]) + f"-{chr(codes[-1])}" * (len(codes) > 1))
    return "".join(ranges)


@cache
def _foldable() -> list[tuple[str, frozenset[str]]]:
    """The rare characters that folding changes, each with what it is made of."""
    letters = map(chr, [0xB, 0xC, *range(0x1C, 0x20), *range(0x80, 0xD800), *range(0xE000, 0x2FA20)])
    forms = ((letter, unicodedata.normalize("NFKC", letter).casefold()) for letter in letters)
    return [
        (letter, frozenset(unicodedata.normalize("NFKD", form).strip()))
        for letter, form in forms
        if form != letter or letter.isspace()
    ]
