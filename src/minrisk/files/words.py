"""Cells as words: which mean 'missing', and which spellings are one value."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import polars as pl

from minrisk.errors import listed, note
from minrisk.files.options import ReadOptions
from minrisk.tables.values.equality import folded

MISSING = frozenset(
    {
        "",
        "?",
        "？",
        "NA",
        "N/A",
        "n/a",
        "N/a",
        "<NA>",
        "NaN",
        "nan",
        "NAN",
        "NaT",
        "null",
        "NULL",
        "Null",
        "\\N",
    }
    | {
        "#N/A",
        "#NV",
        "#DIV/0!",
        "#VALUE!",
        "#REF!",
        "#NAME?",
        "#NUM!",
        "#NULL!",
        "__HIVE_DEFAULT_PARTITION__",
    }
)
# These may be categories, so they are missing only among numbers, dates or booleans, and then in any case.
NO_VALUE = [
    "-",
    "--",
    "–",
    "—",
    ".",
    "none",
    "nil",
    "na",
    "n.a.",
    "n/a",
    "nan",
    "null",
    "missing",
    "无",
    "缺失",
]
BOOLEANS = {"true": True, "false": False}

_ANSWERS = ({"y", "n"}, {"t", "f"}, {"m", "f"})
_ESTABLISHED_SHARE, _ESTABLISHED_COUNT = 0.2, 3
_LONGEST_CODE, _MOST_WORDS_IN_A_CATEGORY = 2, 5


def cleaned(cells: pl.Expr, options: ReadOptions, known: Collection[str] = ()) -> pl.Expr:
    """Strings without surrounding spaces, and null for each spelling of missing that is not `known`."""
    missing = (
        MISSING.difference(known)
        .union(["", *map(str.strip, options.missing)])
        .difference(options.not_missing)
    )
    stripped = cells.str.strip_chars()
    return pl.when(~stripped.is_in(list(missing))).then(stripped)


def as_text(cells: pl.Series) -> pl.Series:
    """A column of any type as a CSV file would hold it."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Duration, pl.Object):
        return pl.Series(cells.name, [v if v is None else str(v) for v in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def respellings(
    name: str, counts: Mapping[str, int], options: ReadOptions, known: Collection[str]
) -> dict[str, str]:
    """Map each variant of a category (in case, spacing or Unicode form) to a known or commoner spelling."""
    words = sum(len(value.split()) * count for value, count in counts.items())
    if options.letter_case == "keep" or words > _MOST_WORDS_IN_A_CATEGORY * sum(counts.values()):
        return {}
    styles = Counter[tuple[bool, bool]]()
    for value, count in counts.items():
        styles[_style(value)] += count
    groups = defaultdict(list)
    for value in sorted(counts, key=lambda v: (-counts[v], -styles[_style(v)], len(v), not v.isascii(), v)):
        groups[" ".join(folded(value).split())].append(value)
    varied = {
        key: group for key, group in groups.items() if len(group) > 1 and not all(v in known for v in group)
    }
    if options.letter_case is None and set(groups) not in _ANSWERS and _case_has_meaning(varied, counts):
        spellings = listed(value for group in varied.values() for value in group)
        note(f"Column {name!r} uses {spellings} as different values; --letter-case ignore joins them.")
        return {}
    ranked = (sorted(group, key=lambda value: value not in known) for group in varied.values())
    return {variant: first for first, *others in ranked for variant in others if variant not in known}


def _style(value: str) -> tuple[bool, bool]:
    return value.islower(), value.isupper()


def _case_has_meaning(varied: dict[str, list[str]], counts: Mapping[str, int]) -> bool:
    """A slip is rare, and a habit of typing touches several words. Anything else is a distinction."""
    codes = all(len(key) <= _LONGEST_CODE for key in varied)

    def established(group: list[str]) -> bool:
        first, second = group[:2]
        least = max(_ESTABLISHED_SHARE * counts[first], 1 if codes else _ESTABLISHED_COUNT)
        return first.casefold() == second.casefold() and counts[second] >= least

    return (codes or len(varied) == 1) and any(map(established, varied.values()))
