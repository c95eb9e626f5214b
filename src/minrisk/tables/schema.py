"""A model's columns and their kinds, and finding them again in a new table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed, require_one_of
from minrisk.families import FAMILIES
from minrisk.tables.adapters.frames import PandasTable
from minrisk.tables.kinds import EMPTY, IDENTIFIER, inferred_kinds
from minrisk.tables.surveying import surveyed
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import Reading, Readings

# How a file's column of each kind is read. Any other, such as a Bernoulli column, is read as its cells show.
TYPE_OF_KIND = {
    "numeric": "number",
    "time": "time",
    **dict.fromkeys(["categorical", "text", "ignore"], "string"),
    **dict.fromkeys(["gaussian", "kernel", "poisson", "multinomial"], "number"),
}
KINDS = ("numeric", "time", "ignore", *FAMILIES)
LEFT_OUT = ("ignore", EMPTY, IDENTIFIER)

MOST_COLUMNS = 5_000_000

Overrides = str | Mapping[Any, str] | None


@dataclass(frozen=True)
class Schema:
    """All the columns of the training table, in order, and the columns of each kind.

    A column that is not among `readings` is read by `usual_reading`.
    """

    names: Names
    groups: dict[str, Names]
    is_named: bool
    readings: dict[str, Reading] = field(default_factory=dict)
    usual_reading: Reading = field(default_factory=Reading)

    @classmethod
    def inferred(
        cls, sample: Table, overrides: Overrides, sorted_by_class: bool, classes: Array | None = None
    ) -> Schema:
        """Take the user's kinds, and infer the rest and the readings. `classes` has each row's code."""
        if len(sample.names) > MOST_COLUMNS:
            raise InputError(f"The table has {len(sample.names):,} columns; the limit is {MOST_COLUMNS:,}.")
        groups = _overridden(sample, overrides)
        given = (
            {name: kind for kind, names in groups.items() for name in names} if not sample.is_sparse else {}
        )
        if not sample.is_sparse:
            read = (
                tuple(name for name in sample.names if given.get(name) != "ignore") if given else sample.names
            )
            sample = surveyed(sample, read, {name: TYPE_OF_KIND.get(kind) for name, kind in given.items()})
        if worded := [n for n in groups.get("bernoulli", ()) if _is_worded(sample, n)]:
            # A Bernoulli column of yes and no is a column of two categories.
            groups = _moved(groups, "bernoulli", {"categorical": worded})
        if sum(map(len, groups.values())) < len(sample.names):
            taken = {name for names in groups.values() for name in names}
            rest = tuple(name for name in sample.names if name not in taken) if taken else sample.names
            is_counts = sample.is_sparse
            found = (
                {"multinomial": rest} if is_counts else inferred_kinds(sample, rest, sorted_by_class, classes)
            )
            groups = _moved(groups, None, found)
        usual = replace(sample.readings.usual, type="number")
        return cls(sample.names, groups, sample.is_named, usual_reading=usual)._with_readings_of(sample)

    def with_late_columns(self, sample: Table, sorted_by_class: bool) -> Schema:
        """With kinds and readings for the columns that were empty until these rows."""
        sample = self.aligned(sample)
        waiting = tuple(name for name in self.of_kind(EMPTY) if name in sample.names)
        if not (waiting and sample.n_rows):
            return self
        sample = surveyed(sample, waiting, {})
        found = inferred_kinds(sample, waiting, sorted_by_class)
        late = {kind: names for kind, names in found.items() if kind not in LEFT_OUT}
        return replace(self, groups=_moved(self.groups, EMPTY, late))._with_readings_of(sample, waiting)

    def _with_readings_of(self, sample: Table, names: Names | None = None) -> Schema:
        own = {
            name: reading
            for name, reading in sample.readings.own.items()
            if self.kinds.get(name, "ignore") not in LEFT_OUT and (names is None or name in names)
        }
        return replace(
            self, readings=self.readings | {n: r for n, r in own.items() if r != self.usual_reading}
        )

    def of_kind(self, *kinds: str) -> Names:
        """The columns of these kinds."""
        return sum((self.groups.get(kind, ()) for kind in kinds), ())

    def reading(self, name: str) -> Reading:
        """How a column's cells are read."""
        return self._readings[name]

    @cached_property
    def _readings(self) -> Readings:
        return Readings(self.readings, self.usual_reading, fitted=frozenset(self.used))

    @cached_property
    def kinds(self) -> dict[str, str]:
        """The kind of each column, in the table's order."""
        kinds = {name: kind for kind, names in self.groups.items() for name in names}
        return {name: kinds[name] for name in self.names}

    @cached_property
    def used(self) -> Names:
        """The columns that a model reads."""
        return tuple(name for name, kind in self.kinds.items() if kind not in LEFT_OUT)

    def aligned(self, table: Table) -> Table:
        """The table under the fitted names and readings."""
        is_named_alike = table.names is self.names or table.names == self.names
        table = table if is_named_alike else self._renamed(table)
        return table if table.is_plain(self._readings) else table.read_as(self._readings)

    def _renamed(self, table: Table) -> Table:
        """Columns match by name, or by position where either has none. pandas' 0, 1, ... may be either."""
        if isinstance(table, PandasTable) and sorted(table.names) == sorted(self.names):
            return table
        if not (table.is_named and (self.is_named or set(self.used) <= set(table.names))):
            if len(table.names) != len(self.names):
                raise InputError(
                    f"X has {len(table.names)} features, but minrisk is expecting {len(self.names)} features "
                    "as input. Columns without names are matched by position."
                )
            return table.renamed(self.names)
        position_of, names = Matcher(table.names), list(table.names)
        positions = {name: position_of(name) for name in self.used}
        absent = [n for n, j in positions.items() if j < 0 or (names[j] != n and names[j] in self.kinds)]
        if absent:
            raise InputError(
                f"The table lacks {listed(map(repr, absent))}, which the model was fitted on. It has: "
                f"{listed(table.names, 30)}. Add the column, with empty cells if its values are unknown."
            )
        for name, position in positions.items():
            names[position] = name
        return table.renamed(tuple(names))


def _overridden(sample: Table, overrides: Overrides) -> dict[str, Names]:
    if overrides is None:
        return {}
    if isinstance(overrides, str):
        require_one_of("A column's kind", overrides, KINDS)
        return {overrides: sample.names}
    if not isinstance(overrides, Mapping):
        raise InputError(f"columns must be a kind or a dict from column to kind, not {overrides!r}.")
    position_of, kinds = Matcher(sample.names), {}
    for key, kind in overrides.items():
        require_one_of(f"The kind of column '{key}'", kind, KINDS)
        position = position_of(key)
        if position < 0 and isinstance(key, int):
            position = key
        if not 0 <= position < len(sample.names):
            raise InputError(
                f"There is no column '{key}' to give a kind. The columns are: {listed(sample.names, 30)}."
            )
        kinds[position] = kind
    return {
        kind: tuple(sample.names[position] for position in sorted(kinds) if kinds[position] == kind)
        for kind in dict.fromkeys(kinds.values())
    }


def _is_worded(sample: Table, name: str) -> bool:
    if sample.readings[name].type not in ("string", "category"):
        return False
    return any(isinstance(level, str) for level in sample.categories((name,)).levels[0])


def _moved(
    groups: dict[str, Names], source: str | None, found: Mapping[str, Sequence[str]]
) -> dict[str, Names]:
    """With the `found` columns under their kinds, and no longer of the kind `source`."""
    groups = groups | {kind: (*groups.get(kind, ()), *names) for kind, names in found.items()}
    if source:
        gone = {name for names in found.values() for name in names}
        groups[source] = tuple(name for name in groups[source] if name not in gone)
    return {kind: names for kind, names in groups.items() if names}
