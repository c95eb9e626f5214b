"""A model's columns and their kinds, and finding them again in a new table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from minrisk.errors import InputError, listed, note, require_one_of
from minrisk.tables.kinds import EMPTY, IDENTIFIER, inferred_kinds
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import Reading

KINDS = (
    "numeric",
    "time",
    "categorical",
    "text",
    "ignore",
    "gaussian",
    "kernel",
    "bernoulli",
    "poisson",
    "multinomial",
)
LEFT_OUT = ("ignore", EMPTY, IDENTIFIER)
_REASONS = {IDENTIFIER: "it names each row, like an ID", EMPTY: "it has no values"}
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
    def inferred(cls, sample: Table, overrides: Overrides, sorted_by_class: bool) -> "Schema":
        """Take the user's kinds, infer the rest, and say what is left out."""
        if len(sample.names) > MOST_COLUMNS:
            raise InputError(f"The table has {len(sample.names):,} columns; the limit is {MOST_COLUMNS:,}.")
        groups = _overridden(sample, overrides)
        if sum(map(len, groups.values())) < len(sample.names):
            given = {name for names in groups.values() for name in names}
            rest = tuple(name for name in sample.names if name not in given) if given else sample.names
            found = (
                {"multinomial": rest} if sample.is_sparse else inferred_kinds(sample, rest, sorted_by_class)
            )
            for kind, names in found.items():
                groups[kind] = groups.get(kind, ()) + tuple(names)
        for kind, reason in ((IDENTIFIER, "it names each row, like an ID"), (EMPTY, "it has no values")):
            if kind in groups:
                note(
                    f"Left out {listed(map(repr, groups[kind]))}: {reason}. Give a column a kind to keep it."
                )
        return cls(sample.names, groups, sample.is_named)

    def of_kind(self, *kinds: str) -> Names:
        """The columns of these kinds."""
        return sum((self.groups.get(kind, ()) for kind in kinds), ())

    def reading(self, name: str) -> Reading:
        """How a column's cells are read."""
        return self.readings.get(name, self.usual_reading)

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that were found to have nothing to learn from, each with the reason."""
        return {name: reason for kind, reason in _REASONS.items() for name in self.of_kind(kind)}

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
        """The table under the fitted names. Columns match by name, or by position where either has none."""
        if table.names is self.names or table.names == self.names:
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
        if overrides != "bernoulli" or sample.is_numeric().all():
            return {overrides: sample.names}
        overrides = dict.fromkeys(sample.names, overrides)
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
        kinds[position] = "categorical" if kind == "bernoulli" and _is_worded(sample, position) else kind
    return {
        kind: tuple(sample.names[position] for position in sorted(kinds) if kinds[position] == kind)
        for kind in dict.fromkeys(kinds.values())
    }


def _is_worded(sample: Table, position: int) -> bool:
    """Whether a column holds words. A Bernoulli column of yes and no is a column of two categories."""
    return any(isinstance(level, str) for level in sample.categories((sample.names[position],)).levels[0])
