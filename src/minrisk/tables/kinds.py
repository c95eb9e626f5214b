"""Inferring what each column is: a number, a time, a category, a text, or nothing to learn from."""

import re
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.tables.table import Names, Table
from minrisk.tables.values.numbers import ISO_DATE, written

EMPTY, IDENTIFIER = "empty", "identifier"
ROWS_TO_SPOT_AN_ID = 50
_MOST = 0.95  # real IDs have the odd gap, repeat or slip

_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|idx|index_?col|no|nr)\.?$|^(index|row|row.?(num|number)|#|unnamed: 0)$)"
    r"|[a-z](Id|ID|No)$|编号|序号|编码|单号|学号|工号|账号|卡号"
)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"


def inferred_kinds(sample: Table, names: Names, sorted_by_class: bool) -> dict[str, list[str]]:
    """Group columns by kind, from rows in their original order.

    The kinds are numeric, time, categorical and text, and EMPTY and IDENTIFIER for what is to be left out.
    """
    is_numeric = sample.is_numeric()[sample.indices(names)]
    numeric = tuple(name for name, flag in zip(names, is_numeric.tolist(), strict=True) if flag)
    kinds = dict.fromkeys(names, "numeric")
    if numeric:
        # Most columns show in their first rows that they are neither empty nor an ID.
        head = sample.rows(slice(0, min(sample.n_rows, ROWS_TO_SPOT_AN_ID))).numbers(numeric)
        for j in np.flatnonzero(np.isnan(head).all(axis=0) | _distinct_whole_numbers(head, 0.75)):
            kinds[numeric[j]] = _kind_of_numbers(sample, numeric[j], sorted_by_class)
    for j in np.flatnonzero(~is_numeric):
        kinds[names[j]] = _kind_of_other(sample, names[j], sorted_by_class)
    if len(sample.names) == 1 and kinds.get(sample.names[0]) == IDENTIFIER and not _ID_NAME.search(names[0]):
        kinds[names[0]] = "numeric" if numeric else "text"  # nobody brings a table of nothing but IDs
    groups: dict[str, list[str]] = {}
    for name, kind in kinds.items():
        groups.setdefault(kind, []).append(name)
    return groups


def _distinct_whole_numbers(values: Array, share: float) -> Array:
    """For each column, whether it has only whole numbers, distinct in this share of the rows."""
    is_candidate: Any = ~(values > np.floor(values)).any(axis=0)
    steps = np.diff(np.sort(values[:, is_candidate], axis=0), axis=0)
    is_candidate[is_candidate] = (steps > 0).sum(axis=0) + 1 >= np.floor(share * len(values))
    return is_candidate


def _kind_of_numbers(sample: Table, name: str, sorted_by_class: bool) -> str:
    """Distinct whole numbers are an ID if named like one, or if they count the rows or follow classes."""
    values = sample.numbers((name,))
    if np.isnan(values).all():
        return EMPTY
    if not _distinct_whole_numbers(values, _MOST)[0]:
        return "numeric"
    if sample.n_rows >= 5 and _ID_NAME.search(name):
        return IDENTIFIER
    if sample.n_rows < ROWS_TO_SPOT_AN_ID:
        return "numeric"
    present = ~np.isnan(values[:, 0])
    steps, rows_apart = np.diff(values[present, 0]), np.diff(np.asarray(sample.positions)[present])
    n_rows, span = rows_apart.sum() + 1, np.ptp(values[present])
    # A sample's few rows may be distinct by chance, so its values must also span the rows that it stands for.
    counts_rows = n_rows - 1 <= span / _MOST and span <= 2 * n_rows
    is_regular = np.mean(steps / rows_apart == np.median(steps / rows_apart)) >= _MOST
    is_monotone = max(np.mean(steps > 0), np.mean(steps < 0)) >= _MOST
    is_complete = n_rows <= 2 * sample.n_rows
    is_id = is_regular or (counts_rows and (is_complete or is_monotone)) or (is_monotone and sorted_by_class)
    return IDENTIFIER if is_id else "numeric"


def _kind_of_other(sample: Table, name: str, sorted_by_class: bool) -> str:
    column = sample.column(name).drop_nulls()
    if column.is_empty():
        return EMPTY
    if column.dtype.is_temporal():
        return "time"
    if column.dtype.is_numeric():
        return _kind_of_numbers(sample, name, sorted_by_class)
    if column.dtype == pl.Boolean:
        return "categorical"
    distinct = (
        (written(column).drop_nulls() if column.dtype == pl.Object else column).unique().cast(pl.String)
    )
    n_distinct, examples = len(distinct), distinct.sort().gather_every(1 + len(distinct) // 500)
    if (
        re.match(ISO_DATE, max(examples, key=len, default=""))
        and written(examples).str.contains(ISO_DATE).all()
    ):
        return "time"
    if _spell_numbers(examples, n_distinct):
        return _kind_of_numbers(sample, name, sorted_by_class)
    words = _mean_words(examples.to_list())
    if words >= 8 or (
        words >= 2 and (n_distinct > len(column) / 2 or n_distinct > 1000) and _is_prose(examples, words)
    ):
        return "text"
    is_unique = n_distinct > _MOST * len(column)
    enough_rows = len(column) >= (5 if _ID_NAME.search(name) else ROWS_TO_SPOT_AN_ID)
    return IDENTIFIER if is_unique and enough_rows else "categorical"


def _spell_numbers(distinct: pl.Series, n_distinct: int) -> bool:
    """Whether strings are measurements, as when one stray word made pandas keep a column as text."""
    if not any(cell[-1:].isdigit() for cell in distinct.to_list()):
        return False
    text = written(distinct).drop_nulls()
    are_numbers = text.cast(pl.Float64, strict=False).is_not_null()
    if text.str.contains(r"^0\d").any() or are_numbers.sum() < 0.9 * len(text):
        return False
    return n_distinct > 20 or (bool(are_numbers.all()) and text.str.contains(r"\.\d*[1-9]").any())


def _mean_words(cells: list[str]) -> float:
    """Words a cell. In scripts without spaces a word is about two characters."""
    joined = " ".join(cells)
    unspaced = 0 if joined.isascii() else pl.Series([joined]).str.count_matches(_UNSPACED)[0]
    return max(len(joined.split()), unspaced / 2) / max(1, len(cells))


def _is_prose(cells: pl.Series, words: float) -> bool:
    """Two-word cells are short texts only if they are mostly letters."""
    return words >= 3 or 10 * cells.str.count_matches(r"\d").sum() < cells.str.len_chars().sum()
