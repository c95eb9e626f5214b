"""What folds are dealt from: copies stay together, and a row that counts many cases comes apart."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.models.explaining.findings import Finding, repeats
from minrisk.models.observations.examples import Examples
from minrisk.models.observations.likeness import Likeness
from minrisk.models.observations.observations import Observations
from minrisk.tables.schema import Overrides, Schema

_MOST_PIECES, _ROWS_FOR_KINDS = 200_000, 40_000


class Fold(NamedTuple):
    """Training rows with their weights and groups, and test rows."""

    train: Array
    weights: Array | None
    groups: Array | None
    test: Array


@dataclass(frozen=True)
class Pieces:
    """Each has a row of the table, its weight or a part of that, its stated group, and its unit from 0."""

    rows: Array
    weights: Array | None
    groups: Array | None
    units: Array
    findings: list[Finding]

    @classmethod
    def of(cls, examples: Examples, columns: Overrides) -> Pieces:
        """Of the rows that count. They are compared in the columns that a model with these kinds reads."""
        rows = np.flatnonzero(examples.codes >= 0)
        weights, groups = (a if a is None else a[rows] for a in (examples.weights, examples.groups))
        table, labels = examples.rows(rows)
        try:
            some = np.arange(0, len(rows), 1 + len(rows) // _ROWS_FOR_KINDS)
            schema = Schema.inferred(table.rows(some), columns, False, labels.codes[some])
            likeness = Likeness.of(schema.aligned(table), schema, labels.weights)
        except InputError:  # for the model to refuse, unless it is another library's and reads such cells
            likeness = Likeness.of_strangers(len(rows))
        found = Observations.of(likeness, labels, groups, np.ones(labels.n_classes))
        of_row, counts = found.patterns.of_row, found.patterns.observations
        shares = counts[of_row] * labels.weights / found.labels.weights[of_row]
        is_counted = (counts > np.bincount(of_row))[of_row]
        sizes = np.where(is_counted, np.ceil(shares / max(1, counts.sum() / _MOST_PIECES) - 1e-9), 1).astype(
            int
        )
        which = np.repeat(np.arange(len(rows)), sizes)
        if weights is not None:
            weights = _parted(weights, sizes)
        units = np.arange(len(which))
        if found.units is not None:
            units = found.units[of_row[which]]
        elif found.has_repeats:
            turns = _turns(of_row[which]) % counts[of_row[which]].astype(int)
            units = np.unique(turns * len(counts) + of_row[which], return_inverse=True)[1]
        copies = len(rows) - found.counts.sum()
        findings = [repeats(copies, found.counts.sum())] if found.has_repeats and copies >= 1 else []
        return cls(rows[which], weights, groups if groups is None else groups[which], units, findings)

    def of_rows(self, rows: Array) -> Array:
        """The pieces of some rows of the table."""
        firsts, stops = np.searchsorted(self.rows, rows), np.searchsorted(self.rows, rows, "right")
        return np.repeat(firsts, stops - firsts) + _turns(np.repeat(np.arange(len(rows)), stops - firsts))

    def fold(self, train: Array, test: Array) -> Fold:
        """From pieces to rows. The training pieces of one row are a row again."""
        if self.weights is None:
            return Fold(
                self.rows[train],
                None,
                self.groups if self.groups is None else self.groups[train],
                self.rows[test],
            )
        rows, firsts, inverse = np.unique(self.rows[train], return_index=True, return_inverse=True)
        groups = self.groups if self.groups is None else self.groups[train[firsts]]
        return Fold(rows, np.bincount(inverse, self.weights[train]), groups, self.rows[test])


def _parted(weights: Array, sizes: Array) -> Array:
    """Each weight in so many even parts, which are whole if it is."""
    weight, size = np.repeat(weights, sizes), np.repeat(sizes, sizes)
    turns = _turns(np.repeat(np.arange(len(sizes)), sizes))
    is_whole = (weight == np.floor(weight)) & (weight >= size)
    return np.where(is_whole, weight // size + (turns < weight % size), weight / size)


def _turns(values: Array) -> Array:
    """For each value, how many equal ones come before it."""
    order, turns = np.argsort(values, kind="stable"), np.empty(len(values), np.int64)
    turns[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return turns
