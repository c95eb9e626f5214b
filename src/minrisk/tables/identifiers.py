"""Telling the columns that only name their rows, as IDs and phone numbers do."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from minrisk.compute.jit import Array

ROWS_TO_SPOT_AN_ID = 50
_MOST = 0.95  # real IDs have the odd gap, repeat or slip
_MOST_ENTITIES = 500_000

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|idx|index_?col|no|nr)\.?$|^(index|row|row.?(num|number)|#|unnamed: 0)$)"
    r"|(?i:(phone|mobile|(^|[\W_])(tel|fax)).?(num|number)?$)"
    r"|[a-z](Id|ID|No)$|编号|序号|编码|单号|学号|工号|账号|卡号|证号|电话(号码)?$|手机(号码?)?$"
)
_ENTITY = re.compile(
    r"(?i)(^|[\W_])(customer|client|user|member|patient|student|account|order|case|number|code|ref)$"
)
_PERSON = re.compile(r"(?i)name$|^(customer|client|contact|patient|student|applicant)$|姓名|名字|客户|联系人")


def distinct_whole_numbers(values: Array, share: float = _MOST) -> Array:
    """For each column, whether it has only whole numbers, distinct in this share of the rows."""
    is_candidate: Any = ~(values > np.floor(values)).any(axis=0)
    steps = np.diff(np.sort(values[:, is_candidate], axis=0), axis=0)
    is_candidate[is_candidate] = (steps > 0).sum(axis=0) + 1 >= np.floor(share * len(values))
    return is_candidate


def names_rows(name: str, counts: Collection[int], share_sampled: float) -> bool:
    """Whether values with these counts in a sample would also be distinct in the whole table.

    Two rows that share a value are both sampled with the square of `share_sampled`, so each repeat in the
    sample stands for many in the table.
    """
    n_rows, n_repeated = sum(counts), sum(count > 1 for count in counts)
    if len(counts) <= _MOST * n_rows or n_rows < (5 if ID_NAME.search(name) else ROWS_TO_SPOT_AN_ID):
        return False
    others_alike = 2 * n_repeated / (share_sampled * n_rows)
    n_entities = n_rows / share_sampled / (1 + others_alike)
    return n_repeated < 5 or others_alike < 0.5 or n_entities > _MOST_ENTITIES


def numbers_the_rows(name: str, values: Array, positions: Array, sorted_by_class: bool) -> bool:
    """Whether distinct whole numbers count the rows, or rise through the classes as no measurement does."""
    steps, rows_apart = np.diff(values), np.diff(positions)
    n_rows, span = rows_apart.sum() + 1, np.ptp(values)
    if np.mean(steps / rows_apart == np.median(steps / rows_apart)) >= _MOST:
        return True
    # A sample's few rows may be distinct by chance, so its values must also span the rows that it stands for.
    counts_rows = n_rows - 1 <= span / _MOST and span <= 2 * n_rows
    if counts_rows and n_rows <= 2 * len(values):
        return True
    is_monotone = max(np.mean(steps > 0), np.mean(steps < 0)) >= _MOST
    if not (is_monotone and (counts_rows or sorted_by_class)):
        return False
    return bool(_ENTITY.search(name)) or _are_even(np.abs(steps), np.abs(rows_apart))


def _are_even(steps: Array, rows_apart: Array) -> bool:
    """Whether steps are more even than those of a sorted measurement, such as income.

    There, a step over j rows takes a Beta(j, k) share of itself and the next, over k rows.
    """
    lengths, rows = steps[:-1] + steps[1:], rows_apart[:-1] + rows_apart[1:]
    shares, mean = steps[:-1] / np.maximum(lengths, 1), rows_apart[:-1] / rows
    squares = ((shares - mean) ** 2 * (rows + 1) / (mean * (1 - mean)))[lengths > 0]
    return bool(squares.mean() < min(0.8, 1 - 4 / len(squares) ** 0.5))


def are_mere_names(name: str, cells: list[Any], classes: Array) -> bool:
    """Whether short texts are people's names with no word, such as a title, that tells the class.

    Pearson's statistic of each common word is compared, alone and summed, with what chance gives.
    """
    rows = [set(str(cell or "").split()) for cell in cells]
    written = [cell for cell in cells if isinstance(cell, str)]
    if not (_PERSON.search(name) or sum(map(str.istitle, written)) >= 0.9 * len(written)):
        return False
    pairs = Counter((word, k) for words, k in zip(rows, classes.tolist(), strict=True) for word in words)
    common = [word for word, n in Counter(word for words in rows for word in words).items() if n >= 5]
    present, totals = np.unique(classes, return_counts=True)
    if not common or len(present) < 2:
        return True
    counts = np.array([[pairs[word, k] for k in present.tolist()] for word in common])
    expected = counts.sum(axis=1, keepdims=True) * totals / totals.sum()
    # The floor keeps one row of a rare class from passing for a signal.
    pearson, dof = ((counts - expected) ** 2 / np.maximum(expected, 1)).sum(axis=1), len(present) - 1
    is_summed = pearson.sum() > dof * len(common) + 4 * (2 * dof * len(common)) ** 0.5
    return not (is_summed or pearson.max() > 2 * dof + 2 * np.log(1000 * len(common)))
