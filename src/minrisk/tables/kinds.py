"""Inferring what each column is: a number, a time, a category, a text, or nothing to learn from."""

import re

import numpy as np

from minrisk.compute.jit import Array
from minrisk.tables import identifiers
from minrisk.tables.identifiers import ID_NAME, ROWS_TO_SPOT_AN_ID
from minrisk.tables.surveying import are_stored_as_numbers, level_counts, surveyed
from minrisk.tables.table import Names, Table
from minrisk.tables.text.tokens import UNSPACED
from minrisk.tables.values.reading import UNREAD

EMPTY, IDENTIFIER = "empty", "identifier"
_LARGEST_EXACT_FLOAT = 2.0**53
_MOST_WORDS_IN_A_NAME = 4


def inferred_kinds(
    sample: Table, names: Names, sorted_by_class: bool, classes: Array | None = None
) -> dict[str, list[str]]:
    """Group columns by kind, from rows in their original order, and perhaps each row's class.

    The kinds are numeric, time, categorical and text, and EMPTY and IDENTIFIER for what is to be left out.
    """
    sample = surveyed(sample, names, {}) if sample.readings is UNREAD else sample
    is_numeric = are_stored_as_numbers(sample, names)
    numeric = tuple(name for name, flag in zip(names, is_numeric.tolist(), strict=True) if flag)
    kinds = dict.fromkeys(names, "numeric")
    if numeric:
        # Most columns show in their first rows that they are neither empty, nor an ID, nor long codes.
        head = sample.rows(slice(0, min(sample.n_rows, ROWS_TO_SPOT_AN_ID))).numbers(numeric)
        is_odd = np.isnan(head).all(axis=0) | (head >= _LARGEST_EXACT_FLOAT).any(axis=0)
        for j in np.flatnonzero(is_odd | identifiers.distinct_whole_numbers(head, 0.75)):
            kinds[numeric[j]] = _kind_of_numbers(sample, numeric[j], sorted_by_class)
    for name in (names[j] for j in np.flatnonzero(~is_numeric)):
        match sample.readings[name].type:
            case "number":
                kinds[name] = _kind_of_numbers(sample, name, sorted_by_class)
            case "time" | "duration" as measure:
                is_empty = np.isnan(sample.numbers((name,))).all()
                kinds[name] = EMPTY if is_empty else "time" if measure == "time" else "numeric"
            case _:
                kinds[name] = _kind_of_words(sample, name, classes)
    if len(sample.names) == 1 and kinds.get(sample.names[0]) == IDENTIFIER and not ID_NAME.search(names[0]):
        # Nobody brings a table of nothing but IDs.
        kinds[names[0]] = "numeric" if sample.readings[names[0]].type == "number" else "text"
    groups: dict[str, list[str]] = {}
    for name, kind in kinds.items():
        groups.setdefault(kind, []).append(name)
    return groups


def _kind_of_numbers(sample: Table, name: str, sorted_by_class: bool) -> str:
    """Distinct whole numbers are an ID if named like one, or if they number the rows."""
    values = sample.numbers((name,))
    present = ~np.isnan(values[:, 0])
    if not present.any():
        return EMPTY
    distinct, counts = np.unique(values[present], return_counts=True)
    if distinct[-1] >= _LARGEST_EXACT_FLOAT and len(level_counts(sample, name)) > len(distinct):
        return _kind_of_words(sample, name, None)  # codes, whose last digits a float has lost
    if not identifiers.distinct_whole_numbers(values)[0]:
        return "numeric"
    if sample.n_rows >= 5 and ID_NAME.search(name):
        is_whole_table = (share := _share_sampled(sample)) > 0.5
        return IDENTIFIER if is_whole_table or identifiers.names_rows(name, counts, share) else "categorical"
    positions = np.asarray(sample.positions)[present]
    is_id = sample.n_rows >= ROWS_TO_SPOT_AN_ID and identifiers.numbers_the_rows(
        name, values[present, 0], positions, sorted_by_class
    )
    return IDENTIFIER if is_id else "numeric"


def _kind_of_words(sample: Table, name: str, classes: Array | None) -> str:
    counts = level_counts(sample, name)
    if not counts:
        return EMPTY
    examples = sorted(map(str, counts))[:: 1 + len(counts) // 500]
    joined, n_rows = " ".join(examples), sum(counts.values())
    # In scripts without spaces a word is about two characters.
    words = max(
        len(joined.split()), 0 if joined.isascii() else len(re.findall(f"[{UNSPACED}]", joined)) / 2
    ) / len(examples)
    n_digits, is_varied = sum(map(str.isdigit, joined)), len(counts) > min(n_rows / 2, 1000)
    # Short cells are texts only if they are mostly letters, as phone numbers are not.
    is_prose = words >= 2 and is_varied and n_digits < len(joined) / (2 if words >= 3 else 10)
    if (words >= 8 or is_prose) and sample.readings[name].type != "category":
        if classes is None or words > _MOST_WORDS_IN_A_NAME or n_rows < ROWS_TO_SPOT_AN_ID:
            return "text"
        return (
            IDENTIFIER if identifiers.are_mere_names(name, sample.texts(name).to_list(), classes) else "text"
        )
    return (
        IDENTIFIER if identifiers.names_rows(name, counts.values(), _share_sampled(sample)) else "categorical"
    )


def _share_sampled(sample: Table) -> float:
    return min(1.0, sample.n_rows / (1 + float(np.ptp(np.asarray(sample.positions)))))
