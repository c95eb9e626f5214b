"""Quantities that each read one column, and whose mean and spread in each class a term holds exactly."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Names, Table

_QUANTILES = 0.1, 0.3, 0.5, 0.7, 0.9
_COMMONEST = 8


class Averages(NamedTuple):
    """The column of each quantity, and their `moments`. `values(table, which)` is rows x some of them.

    NaN marks a value that the moments would leave out.
    """

    columns: Names
    moments: Moments
    values: Callable[[Table, Array], Array]

    @classmethod
    def of_numbers(cls, columns: Names, moments: Moments) -> Averages:
        """The columns themselves."""
        return cls(columns, moments, lambda table, which: table.numbers(tuple(columns[j] for j in which)))

    @classmethod
    def of_cells(
        cls, contingencies: Iterable[tuple[str, Array, bool]], cells: Callable[[Table], Array]
    ) -> Averages:
        """Whether a row has a common category, or lies below a quantile. `cells` gives columns x rows."""
        spans, names, present, inside = [], [], [], []
        for j, (name, counts, is_ordered) in enumerate(contingencies):
            sizes = counts[1:].sum(axis=1)
            if is_ordered:
                lasts = np.unique(np.searchsorted(np.cumsum(sizes), np.multiply(_QUANTILES, sizes.sum()))) + 1
            else:
                lasts = np.argsort(-sizes, kind="stable")[:_COMMONEST] + 1
            for last in lasts.tolist():
                first = 1 if is_ordered else last
                spans.append((j, first, last))
                names.append(name)
                present.append(counts[1:].sum(axis=0))
                inside.append(counts[first : last + 1].sum(axis=0))

        def values(table: Table, which: Array) -> Array:
            column, first, last = np.array(spans)[which].T
            own = cells(table)[column].T
            return np.where(own == 0, np.nan, (first <= own) & (own <= last))

        return cls(tuple(names), Moments.of_indicators(np.transpose(present), np.transpose(inside)), values)
