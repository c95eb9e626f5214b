"""Actions and losses within each value of a column."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.losses.amounts import figure
from minrisk.evaluation.wording import LEVEL
from minrisk.tables.table import Table
from minrisk.tables.values.equality import in_order

_MOST_VALUES, _N_RANGES = 24, 5


def segment_table(
    by: Table, decisions: Decisions, weights: Array, losses: Array | None = None
) -> pl.DataFrame:
    """Segment, rows, the loss and its 95% interval if known, the claimed loss, and each action's share.

    `by` has one column. Its gaps are a segment, and many numbers are cut into fifths.
    """
    codes, names = _segments(by)
    sizes = np.bincount(codes, minlength=len(names))
    totals = np.maximum(np.bincount(codes, weights, len(names)), 1e-300)

    def means(values: Array) -> Array:
        return np.bincount(codes, weights * values, len(names)) / totals

    columns: dict[str, Any] = {"segment": pl.Series(names, strict=False), "rows": sizes}
    if losses is not None:
        from scipy.special import stdtrit

        loss, dof = means(losses), np.where(sizes > 1, sizes - 1, np.nan)
        variance = means(weights * (losses - loss[codes]) ** 2) / totals * sizes / dof
        reach = stdtrit(dof, (1 + LEVEL) / 2) * np.sqrt(variance)
        # If all of a segment's rows cost the same, up to 3 in n could yet cost the most.
        unmet = (reach <= 1e-9 * np.abs(loss)) * np.minimum(1, 3 / dof) * (losses.max() - loss)
        low, high = np.maximum(loss - reach, losses.min()), np.minimum(loss + reach + unmet, losses.max())
        columns |= {"loss": loss, "low": low, "high": high}
    columns["claimed_loss"] = means(decisions.risk)
    n_actions = len(decisions.actions)
    taken = np.bincount(codes * n_actions + decisions.choice, weights, len(names) * n_actions)
    for action, own in zip(decisions.actions, taken.reshape(-1, n_actions).T, strict=True):
        columns[f"share_{action}"] = own / totals
    return pl.DataFrame(columns, nan_to_null=True).filter(pl.col("rows") > 0)


def _segments(by: Table) -> tuple[Array, list[Any]]:
    """Each row's place among the segments' names, of which the last is None."""
    if by.is_numeric()[0]:
        values = by.numbers(by.names)[:, 0]
        some = values[~np.isnan(values)][:: 1 + len(values) // 50_000]
        if len(np.unique(some)) > _MOST_VALUES:
            edges = np.unique(np.quantile(some, np.arange(1, _N_RANGES) / _N_RANGES, method="lower"))
            ends = [figure(edge, 6) for edge in edges]  # with signs, which read the same in any language
            names = [f"≤ {ends[0]}", *(f"> {a}, ≤ {b}" for a, b in pairwise(ends)), f"> {ends[-1]}", None]
            return np.searchsorted(edges, values) + np.isnan(values), names
    (codes,), (levels,) = by.categories(by.names)
    places = {name: place for place, name in enumerate([*in_order(set(levels[1:])), None])}
    return np.array([places[level] for level in levels]).take(codes), list(places)
