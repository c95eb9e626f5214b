"""A quick look at all the columns together, since a service may pay for it on every row."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.fitted import Fitted
from minrisk.models.watching.faults import SCALE_FACTOR
from minrisk.models.watching.profiles import LevelProfile, NumberProfile, Profile, has_no_value, profiles_of
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher

_MOST_ROWS, _MOST_CELLS = 1000, 20_000
_FEWEST_EMPTY = 4  # fewer rows than this are empty by chance
_GLANCES: WeakKeyDictionary[Fitted, Glance] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Glance:
    """A model's columns by how they are read. A number's size is ordinary from `low` to `high`."""

    numeric: Names
    low: Array
    high: Array
    categorical: Names
    matchers: list[Matcher]
    others: dict[str, str]

    @classmethod
    def of(cls, model: Fitted) -> Glance:
        """Made once for each model."""
        if model not in _GLANCES:
            profiles = profiles_of(model)
            numeric = {n: own.usual_sizes for n, own in profiles.items() if isinstance(own, NumberProfile)}
            levels = {n: own.matcher for n, own in profiles.items() if isinstance(own, LevelProfile)}
            # In the terms' own order, so that they find the categories already read.
            order = dict.fromkeys([*(name for term in model.terms for name, _ in term.levels()), *levels])
            names = tuple(name for name in order if name in levels)
            low, high = np.reshape(list(numeric.values()), (-1, 2)).T
            others = {name: model.kinds[name] for name in profiles if type(profiles[name]) is Profile}
            bounds = low / SCALE_FACTOR, high * SCALE_FACTOR
            _GLANCES[model] = cls(tuple(numeric), *bounds, names, [levels[name] for name in names], others)
        return _GLANCES[model]

    def sample(self, table: Table) -> Table:
        """As many rows as a glance can afford."""
        n_columns = max(1, len(self.numeric) + len(self.categorical))
        return sampled(table, min(_MOST_ROWS, max(100, _MOST_CELLS // n_columns)))

    def suspects(self, rows: Table) -> tuple[list[str], list[str]]:
        """Of aligned rows: (the columns that may have a fault, those that have an unseen value)."""
        suspects, novel, are_enough = list[str](), list[str](), rows.n_rows >= _FEWEST_EMPTY
        if self.numeric:
            sizes = np.abs(rows.unchecked_numbers(self.numeric))
            is_positive = sizes > 0
            n_odd = ((sizes > self.high) | is_positive & (sizes < self.low)).sum(axis=0)
            is_suspect = 2 * n_odd > is_positive.sum(axis=0)
            if are_enough:
                is_suspect |= np.isnan(sizes).all(axis=0)
            suspects += [self.numeric[j] for j in is_suspect.nonzero()[0]]
        if self.categorical:
            cells = rows.categories(self.categorical).recoded(self.matchers)
            novel += [self.categorical[j] for j in (cells.min(axis=1) < 0).nonzero()[0]]
            if are_enough:
                suspects += [self.categorical[j] for j in (cells.max(axis=1) <= 0).nonzero()[0]]
        if are_enough:
            suspects += [name for name, kind in self.others.items() if has_no_value(rows, name, kind).all()]
        return suspects, novel


def sampled(table: Table, n_rows: int) -> Table:
    """The table, or at most so many rows: one from each of its even stretches, so that no cycle misleads."""
    if table.n_rows <= n_rows:
        return table
    starts = np.arange(n_rows + 1) * table.n_rows // n_rows
    return table.rows(starts[:-1] + np.random.default_rng(0).integers(np.diff(starts)))
