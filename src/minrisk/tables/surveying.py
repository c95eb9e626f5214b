"""Finding how each column of a sample is to be read."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.tables.table import Names, Table
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.equality import BOOLEANS
from minrisk.tables.values.inference import CellSurvey, as_declared
from minrisk.tables.values.reading import MEASURED, Reading, Readings
from minrisk.tables.values.stored import stored_type
from minrisk.tables.values.words import variants

_MOST_CODES = 20
# A short cell with a digit and few words, or a boolean.
_MAY_BE_TYPED = re.compile(
    rf"(?=.{{1,64}}$)(?!(.*?[a-z]{{2}}\b){{5}})(.*\d|({'|'.join(BOOLEANS)})$)", re.IGNORECASE
)


def surveyed(sample: Table, names: Names, types: Mapping[str, str | None]) -> Table:
    """The sample with a reading for each of these columns. `types` has those that the user's kinds imply."""
    before = sample.readings
    if before.applied:
        return sample
    own, conventions = dict(before.own), sample.conventions()
    for j in np.flatnonzero(~are_stored_as_numbers(sample, names)):
        if not before[name := names[j]].type:
            own[name] = _reading_of(sample, name, replace(before[name], type=types.get(name)), conventions)
    return sample.read_as(Readings(own, replace(before.usual, type="number")))


def are_stored_as_numbers(table: Table, names: Names) -> Array:
    """For each column. Codes that were declared to be categories are no numbers."""
    is_numeric = table.is_numeric()[table.indices(names)]
    return (
        is_numeric & np.array([name not in table.declared for name in names], bool)
        if table.declared
        else is_numeric
    )


def level_counts(table: Table, name: str) -> dict[Any, int]:
    """How many rows have each of a column's categories."""
    (codes,), (levels,) = table.categories((name,))
    counts = np.bincount(codes, minlength=len(levels)).tolist()
    return {level: count for level, count in zip(levels, counts, strict=True) if count and level is not None}


def _are_codes(words: Collection[str]) -> bool:
    """Whether these are a few long digit strings that are not round, as postcodes and tickets are."""
    if len(words) > _MOST_CODES or not all(map(str.isdecimal, words)):
        return False
    return 2 * sum(len(word) >= 5 and not word.endswith("0") for word in words) > len(words)


def _reading_of(sample: Table, name: str, stated: Reading, conventions: Conventions) -> Reading:
    cells = sample.column(name)
    if name in sample.declared and stated.type not in MEASURED:
        return as_declared(stated, level_counts(sample, name))
    if (stored := stored_type(cells.dtype)) not in (None, "category"):
        return replace(stated, type=stored)
    words = Counter[str]()
    for level, count in level_counts(sample, name).items():
        if (word := str(level).strip()) not in stated.missing_words:
            words[word] += count
    if not stated.type and cells.dtype == pl.String and _are_codes(words):
        stated = replace(stated, type="string")
    some = list(words)[:: 1 + len(words) // 500]
    if stated.type != "string" and 20 * sum(map(bool, map(_MAY_BE_TYPED.match, some))) >= max(1, len(some)):
        survey = CellSurvey(stated)
        survey.add(cells, conventions)
        if (reading := survey.reading()).type in MEASURED:
            return reading
        survey.remark_on_units(name)
        stated = reading
    if stated.type in MEASURED:
        return stated
    # A value that occurs once has no variant here, and may be somebody's name.
    spellings = sorted(group[0] for group in variants(words) if len(group) > 1 or words[group[0]] > 1)
    return replace(stated, type=stated.type or "string", spellings=tuple(spellings))
