"""Regular expressions that DuckDB and PostgreSQL read alike. What they admit can be cast without an error."""

import re

_SPECIAL = r"\[[^]]+\]|[*?\\.+()|\]{}^$]"
_MODERATE = "([0-9]{1,99}([.][0-9]{0,99})?|[.][0-9]{1,99})(e[-+]?[01]?[0-9]{1,2})?"
PLAIN_NUMBER = f"^[-+]?({_MODERATE}|[1-9]([.][0-9]+)?e[-+]?(2[0-9][0-9]|30[0-7]))$"
_LEAP_YEAR = "[0-9]{2}(0[48]|[2468][048]|[13579][26])|(0[48]|[2468][048]|[13579][26])00"
_DAY = "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
ISO_DATE = f"^([1-9][0-9]{{3}}-({_DAY})|({_LEAP_YEAR})-02-29)"
CLOCK = "[ t]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?"
ZONE = " ?(z|utc|[-+](0[0-9]|1[0-4])(:?[0-5][0-9])?)"


def as_regex(patterns: tuple[str, ...]) -> str:
    """For the texts that fit one of SQLite's GLOB patterns."""

    def part(found: re.Match[str]) -> str:
        wildcards = {"*": ".*", "?": "."}
        return wildcards.get(found[0], found[0] if found[0][1:] else "\\" + found[0])

    return f"^({'|'.join(re.sub(_SPECIAL, part, pattern) for pattern in patterns)})$"


def without_last_zeros(text: str) -> str:
    """The SQL for a number's or a time's text in which no fraction ends in 0."""
    has_fraction = f"{text} LIKE '%.%' AND {text} NOT LIKE '%e%'"
    return f"CASE WHEN {has_fraction} THEN rtrim(rtrim({text}, '0'), '.') ELSE {text} END"
