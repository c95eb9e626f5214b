"""Times and durations as people write them: 1/15/2024  15 Jan 2024  2024年1月15日  9:30 PM.

Each is rewritten in the ISO form, which the database checks and reads. The results are in microseconds.
"""

from string import ascii_lowercase

from minrisk.sql.arithmetic import both
from minrisk.sql.reading.texts import DIGITS, fits, iso_time, joined, plain_number, split, trimmed
from minrisk.terms.formula.language import Formula, call, choice, kept, matched, string

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_SEPARATORS = "-/., 年月"
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# Day and month may be either way round. 1.2.10 is a version.
_OPEN_DATES = [
    *(f"{a}[-/]{b}[-/][0-9]*" for a in ("?", "?[0-9]") for b in ("[0-9]", "[0-9][0-9]")),
    *(f"{a}.{b}.[0-9][0-9][0-9]*" for a in ("?", "?[0-9]") for b in ("[0-9]", "[0-9][0-9]")),
    "?[0-9].[0-9][0-9].[0-9]*",
]
_HOUR, MICROSECONDS_A_DAY = 3.6e9, 864e8


def written_time(text: Formula, order: str | None) -> Formula:
    """From trimmed lower case. `order` is that of a date that does not begin with its whole year."""
    has_weekday = fits(text, *(f"{day}*" for day in _WEEKDAYS))
    after_weekday = call("ltrim", call("ltrim", text, string(ascii_lowercase)), string(", "))
    written = kept(choice((has_weekday, after_weekday), otherwise=text))
    a, rest = _field(written)
    b, rest = _field(_after_separator(rest))
    c, rest = split(_after_separator(rest), DIGITS)
    open_date = {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}.get(order or "")
    date = choice(
        (fits(a, "[0-9]" * 4), _date(a, b, c)),
        (fits(a, "[a-z]*"), _date(c, a, b)),
        (fits(b, "[a-z]*"), _date(c, b, a)),
        *([(fits(written, *_OPEN_DATES), _date(*open_date))] if open_date else []),
        otherwise=None,
    )
    clock = kept(call("ltrim", rest, string("t, 日号")))
    since_midnight = choice((fits(rest, "", "[日号]"), 0.0), otherwise=_clock(clock, most_hours=24))
    return call("coalesce", iso_time(text), iso_time(date) + since_midnight)


def written_duration(text: Formula) -> Formula:
    """A time of day, or hours and minutes that may follow a number of days."""
    count, rest = split(text, DIGITS)
    has_days = fits(rest, " day", " days", " day[, ]*", " days[, ]*")
    days = choice((has_days, plain_number(count)), otherwise=0.0)
    clock = kept(choice((has_days, call("ltrim", rest, string(" days,"))), otherwise=text))
    elapsed = choice(
        (fits(text, "", "*[-+zu]*"), None), (fits(clock, ""), 0.0), otherwise=_clock(clock, most_hours=1e6)
    )
    return choice((days < 1e6, days * MICROSECONDS_A_DAY + elapsed), otherwise=None)


def _after_separator(text: Formula) -> Formula:
    return kept(
        choice((fits(text, f"[{_SEPARATORS}]*"), call("ltrim", text, string(_SEPARATORS))), otherwise=None)
    )


def _field(text: Formula) -> tuple[Formula, Formula]:
    """The digits or the name at the start, and the rest."""
    return split(text, choice((fits(text, "[a-z]*"), string(ascii_lowercase)), otherwise=string(DIGITS)))


def _date(year: Formula, month: Formula, day: Formula) -> Formula:
    """Two-digit years run from 1970 to 2068. Programs disagree about 69."""
    century = choice(
        (fits(year, "[0-5]?", "6[0-8]"), string("20")),
        (fits(year, "[7-9]?"), string("19")),
        otherwise=string(""),
    )
    return joined(century, year, "-", _two_digits(_month(month)), "-", _two_digits(day))


def _month(field: Formula) -> Formula:
    names = {name: number for number, month in enumerate(_MONTHS, start=1) for name in (month, month[:3])}
    return kept(call("coalesce", Formula("digits", (matched(field, names),)), field))


def _two_digits(field: Formula) -> Formula:
    return choice((fits(field, "?"), joined("0", field)), otherwise=field)


def _clock(text: Formula, most_hours: float) -> Formula:
    digits, rest = split(text, DIGITS)
    hours = kept(plain_number(digits))
    is_half = fits(rest, "*[0-9 ][ap]m")
    minutes = choice((is_half, trimmed(call("substr", rest, 1, call("length", rest) - 2))), otherwise=rest)
    within = iso_time(joined("1970-01-01 00", minutes))
    of_half = choice((hours.equals(12.0), 0.0), otherwise=hours) + choice(
        (fits(rest, "*pm"), 12.0), otherwise=0.0
    )
    hour = choice(
        (Formula("not", (is_half,)), choice((hours < float(most_hours), hours), otherwise=None)),
        (both(hours > 0.0, hours < 13.0), of_half),
        otherwise=None,
    )
    return hour * _HOUR + within
