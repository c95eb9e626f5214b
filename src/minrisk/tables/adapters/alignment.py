"""Checking that what comes beside X, a value for each row, is in X's order."""

import re
from typing import Any

from minrisk.errors import InputError

_UNORDERED_STEP = re.compile(
    r"^\s*(?:(?:AGGREGATE|UNIQUE)(?!\[maintain_order: true)|[A-Z]+ JOIN\b)|\.(?:shuffle|sample\w*)\(",
    re.MULTILINE,
)


def require_same_order(X: Any, other: Any, what: str) -> None:
    """Refuse a pandas Series or frame that has X's index in another order. Other indexes say nothing."""
    ours, theirs = _index_of(X), _index_of(other)
    if ours is None or theirs is None or len(ours) != len(theirs) or ours.equals(theirs):
        return
    if ours.nlevels == theirs.nlevels and ours.isin(theirs).all() and theirs.isin(ours).all():
        raise InputError(
            f"{what} has X's index in another order, so its rows may not be X's. To match by index, pass "
            f"{what}.loc[X.index]. To match by position, pass {what}.to_numpy()."
        )


def require_fixed_order(query: Any, what: str) -> None:
    """Refuse a LazyFrame whose rows may come in another order each time that it runs."""
    if _UNORDERED_STEP.search(query.explain(optimized=False)):
        raise InputError(
            f"{what} is a LazyFrame whose rows have no fixed order, as after group_by, join or unique. "
            "Keep labels, weights, groups and costs in X and pass their columns' names, or collect X and "
            "take them from the result."
        )


def _index_of(rows: Any) -> Any:
    """Also of the frame that a `Table` wraps."""
    frame = rows.data if hasattr(rows, "readings") and not hasattr(rows, "iloc") else rows
    return frame.index if hasattr(frame, "iloc") else None
