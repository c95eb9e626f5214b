"""Cells as words: which mean 'missing', and which spellings are one value."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import polars as pl

from minrisk.errors import listed, note
from minrisk.tables.values.equality import LONGEST_CODE, folded
from minrisk.tables.values.reading import Reading
from minrisk.tables.values.stored import as_text

MOST_SPELLINGS = 10_000
_ANSWERS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
_ESTABLISHED_SHARE, _ESTABLISHED_COUNT = 0.2, 3
_MOST_WORDS_IN_A_CATEGORY = 5


def cleaned(cells: pl.Expr, reading: Reading) -> pl.Expr:
    """Strings without surrounding spaces, and null for each spelling of missing."""
    stripped = cells.str.strip_chars()
    return pl.when(~stripped.is_in(list(reading.missing_words))).then(stripped)


def clean(cells: pl.Series, reading: Reading) -> pl.Series:
    """A column of any type, `cleaned`."""
    return as_text(cells).to_frame().select(cleaned(pl.first(), reading)).to_series().alias(cells.name)


def variants(
    counts: Mapping[str, int],
    known: Collection[str] = (),
    letter_case: str | None = None,
    name: str = "",
    are_labels: bool = False,
) -> list[list[str]]:
    """The spellings (in case, spacing or Unicode form) of each category, a known or the commonest one first.

    There are none in free text, or where case has a meaning. That gets a note if the column has a `name`.
    """
    if letter_case == "keep" or len(counts) > MOST_SPELLINGS:
        return []
    if sum(len(value.split()) * n for value, n in counts.items()) > _MOST_WORDS_IN_A_CATEGORY * sum(
        counts.values()
    ):
        return []
    key = _without_full_stop if are_labels else folded
    if len(set(map(key, counts))) == len(counts):
        return [[value] for value in counts]
    styles = Counter[tuple[bool, bool]]()
    for value, count in counts.items():
        styles[_style(value)] += count
    groups = defaultdict(list)
    for value in sorted(counts, key=lambda v: (-counts[v], -styles[_style(v)], len(v), not v.isascii(), v)):
        groups[key(value)].append(value)
    varied = {
        text: group for text, group in groups.items() if len(group) > 1 and not all(v in known for v in group)
    }
    if letter_case is None and set(groups) not in _ANSWERS and _case_has_meaning(varied, counts):
        if name:
            spellings = listed(value for group in varied.values() for value in group)
            note(f"Column {name!r} uses {spellings} as different values; --letter-case ignore joins them.")
        return []
    return [sorted(group, key=lambda value: value not in known) for group in groups.values()]


def respellings(groups: list[list[str]], known: Collection[str] = ()) -> dict[str, str]:
    """From each of the `variants` that is not known, to the first of its group."""
    return {variant: first for first, *others in groups for variant in others if variant not in known}


def _without_full_stop(label: str) -> str:
    """A typed 'good.' is no class of its own."""
    text = folded(label)
    return text[:-1] if text.endswith((".", "。")) and text[-2:-1].isalpha() else text


def _style(value: str) -> tuple[bool, bool]:
    return value.islower(), value.isupper()


def _case_has_meaning(varied: dict[str, list[str]], counts: Mapping[str, int]) -> bool:
    """A slip is rare, and a habit of typing touches several words. Anything else is a distinction."""
    codes = all(len(key) <= LONGEST_CODE for key in varied)

    def established(group: list[str]) -> bool:
        first, second = group[:2]
        least = max(_ESTABLISHED_SHARE * counts[first], 1 if codes else _ESTABLISHED_COUNT)
        return first.casefold() == second.casefold() and counts[second] >= least

    return (codes or len(varied) == 1) and any(map(established, varied.values()))
