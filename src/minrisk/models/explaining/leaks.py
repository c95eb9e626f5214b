"""Columns that say too much to be true: probably they were filled in after the outcome."""

from collections.abc import Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.plans.default.cut_points import cut_points
from minrisk.terms.term import Contingency

# The share of the class's entropy that a leak removes: by its gaps alone, by its values, or by its categories
# where no other column comes near. A strong measurement removes up to nine tenths.
_BY_GAPS, _BY_VALUES, _BY_LONE_CATEGORIES, _ORDINARY = 0.7, 0.95, 0.8, 0.35
_FEWEST_ROWS = 10


def leaks(tables: list[Contingency]) -> Iterator[tuple[str, bool]]:
    """(column, whether it leaks by being filled in or not)."""
    tables = [table for table in tables if (table.counts.sum(axis=0) >= _FEWEST_ROWS).sum() > 1]
    shares = [_share_of_values(table) for table in tables]
    is_lone = (
        len({table.column for table, share in zip(tables, shares, strict=True) if share > _ORDINARY}) == 1
    )
    for (column, counts, is_ordered), share in zip(tables, shares, strict=True):
        if _share_of_gaps(counts) > _BY_GAPS:
            yield column, True
        elif share > (_BY_LONE_CATEGORIES if is_lone and not is_ordered else _BY_VALUES):
            yield column, False


def _share_of_values(table: Contingency) -> float:
    """Numbers are judged between their cut points, unless even their bins explain little."""
    counts = table.counts
    if table.is_ordered and len(counts) > 8 and _explained(counts, held_out=False) > _ORDINARY:
        counts = np.add.reduceat(counts, [0, 1, *cut_points(counts)])
    return _explained(counts)


def _share_of_gaps(counts: Array) -> float:
    """For the class that they tell best from the rest, among those that have a fifth of the rows, or most."""
    if counts[0].sum() < _FEWEST_ROWS:
        return 0.0
    filled = np.stack([counts[0], counts[1:].sum(axis=0)])
    totals = filled.sum(axis=0)
    large = np.flatnonzero(totals >= min(totals.sum() / 5, totals.max()))
    return max(_explained(np.column_stack([filled[:, k], filled.sum(axis=1) - filled[:, k]])) for k in large)


def _explained(counts: Array, held_out: bool = True) -> float:
    """The share of the log loss that cells x classes save, where each row is predicted from the others."""
    totals = counts.sum(axis=0)
    counts, shares = counts[:, totals > 0], totals[totals > 0] / totals.sum()
    own = np.minimum(counts, 1) * held_out
    chances = (counts - own + shares / 2) / (counts.sum(axis=1, keepdims=True) - own + 1 / 2)
    return float(1 - (counts * np.log(chances)).sum() / (counts * np.log(shares)).sum())
