"""Formulas of texts, which mean the same in every database and under every collation."""

from collections.abc import Iterable
from functools import lru_cache

from minrisk.sql.arithmetic import both
from minrisk.terms.formula.language import Formula, call, choice, kept, string

DIGITS = "0123456789"
BLANKS = " \t\n\r\xa0\u3000"
_WORTH_SHARING = 8


def fits(text: Formula, *patterns: str) -> Formula:
    """Whether the whole text fits one of the patterns, which may have *, ? and classes such as [^0-9]."""
    return Formula("fits", (text,), patterns)


def is_one_of(text: Formula, words: Iterable[str]) -> Formula:
    """A condition, for a text that is kept. A long list is spelled once in the query."""
    words = sorted(words)
    if len(words) < _WORTH_SHARING or any("|" in word for word in words):
        return Formula("in", (text, *map(string, words)))
    is_listed = call("strpos", shared(f"|{'|'.join(words)}|"), joined("|", text, "|")) > 0
    return both(is_listed, call("strpos", text, string("|")).equals(0))


@lru_cache(maxsize=256)
def shared(text: str) -> Formula:
    """A constant that many columns need. It is a column itself, so that the query spells it once."""
    return kept(string(text))


def joined(*parts: Formula | str) -> Formula:
    """Missing if a part is."""
    return Formula("||", tuple(string(part) if isinstance(part, str) else part for part in parts))


def trimmed(text: Formula, characters: str = BLANKS) -> Formula:
    """Without these characters at either end."""
    return call("trim", text, shared(characters))


def replaced(text: Formula, *pairs: tuple[str, str]) -> Formula:
    """With each old string replaced by its new one, in turn."""
    for old, new in pairs:
        text = call("replace", text, string(old), string(new))
    return text


def translated(text: Formula, old: str, new: str) -> Formula:
    """With each character of `old` replaced by the one at its place in `new`."""
    return Formula("translate", (text,), (old, new))


def split(text: Formula, characters: Formula | str) -> tuple[Formula, Formula]:
    """The longest start that is made of these characters, and the rest."""
    rest = kept(call("ltrim", text, string(characters) if isinstance(characters, str) else characters))
    return call("substr", text, 1, call("length", text) - call("length", rest)), rest


def without_point(text: Formula) -> Formula:
    """A whole number without its point and the zeros after it. Any other text stays as it is."""
    short = call("rtrim", text, string("0"))
    after_digits = call("ltrim", call("ltrim", short, string("-")), string(DIGITS))
    is_whole = both(after_digits.equals(string(".")), fits(text, "*[0-9].*"))
    return choice((is_whole, call("rtrim", short, string("."))), otherwise=text)


def plain_number(text: Formula) -> Formula:
    """The float that a program would write so, in lower case, or missing."""
    return Formula("plain number", (kept(text),))


def iso_time(text: Formula) -> Formula:
    """Microseconds since 1970 of a time such as 2024-01-31 09:30+08:00, in lower case, or missing."""
    return Formula("iso time", (kept(text),))
