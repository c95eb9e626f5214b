"""Stopping at a broken feed, and remarking on rows that are merely unfamiliar."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from shlex import quote
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.errors import InputError, listed, note
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.influence import relied_on
from minrisk.models.watching.faults import Fault, faults_in, unseen_values
from minrisk.models.watching.profiles import LevelProfile, profiles_of
from minrisk.tables.table import Names, Table

_BEYOND_CHANCE, _UNLIKELY = math.log(1e9), math.log(1e4)
_GLANCED_ROWS, _GLANCED_CELLS = 1000, 20_000
_SAID: WeakKeyDictionary[Classifier, set[tuple[str, str]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class FeedCheck:
    """Looks at each batch's columns, except the `unknown`. What does not stop it is said once a column.

    A feed is broken if a column that the model relies on has a fault beyond any chance. `advice` follows a
    note on unseen values. `among` gives about how many rows there are in all, given those of one batch.
    """

    classifier: Classifier
    advice: str = "They give no evidence."
    unknown: Names = ()
    stops: bool = False
    say: Callable[[str], None] = note
    among: Callable[[int], int] = int
    said: set[tuple[str, str]] = field(default_factory=set)
    counts: dict[tuple[str, str], dict[int, float]] = field(default_factory=dict)

    def within(self, among: Callable[[int], int]) -> FeedCheck:
        """For the batches of a longer table. Sorted, that may well have one batch of nothing but gaps."""
        return replace(self, among=among, counts={})

    def check(self, table: Table) -> Names:
        """Look at one batch. Gives the columns that are empty beyond any chance, if it goes on."""
        if not table.n_rows or table.is_sparse:
            return ()
        table, profiles = self.classifier.schema.aligned(table), profiles_of(self.classifier)
        profiles = {name: own for name, own in profiles.items() if name not in self.unknown}
        glance = sampled(table, min(_GLANCED_ROWS, max(100, _GLANCED_CELLS // max(1, len(profiles)))))
        faults = list(faults_in(glance, profiles, self.classifier.kinds))
        if faults and glance is not table:
            suspects = {fault.column: profiles[fault.column] for fault in faults}
            faults = list(faults_in(table, suspects, self.classifier.kinds))
        faults = [fault for fault in faults if fault.surprise > _UNLIKELY]
        certain = [fault for fault in faults if self._in_all(fault, table).surprise > _BEYOND_CHANCE]
        if self.stops and (broken := [f for f in certain if f.column in relied_on(self.classifier)]):
            raise InputError("\n".join(_refusal(broken)))
        for fault in faults:
            self._once(fault.column, fault.kind, fault.description)
        for name, own in profiles.items():
            if not isinstance(own, LevelProfile) or (name, "unseen") in self.said:
                continue
            if values := unseen_values(glance, name, own):
                self._once(
                    name,
                    "unseen",
                    f"has values that training never saw, such as {listed(values, 3)}. {self.advice}",
                )
        return tuple(fault.column for fault in certain if fault.kind == "empty")

    def _in_all(self, fault: Fault, batch: Table) -> Fault:
        """The fault of all the batches so far, among all the rows."""
        counts = self.counts.setdefault((fault.column, fault.kind), {})
        counts[int(batch.positions[0])] = fault.n_odd
        n_rows = fault.n_rows * max(1.0, self.among(batch.n_rows) / batch.n_rows)
        return fault._replace(n_odd=sum(list(counts.values())), n_rows=n_rows)

    def _once(self, column: str, kind: str, description: str) -> None:
        if (column, kind) not in self.said:
            self.said.add((column, kind))
            self.say(f"Column '{column}' {description}")


def noticed(
    classifier: Classifier, table: Table, unknown: Iterable[str] = (), say: Callable[[str], None] = note
) -> Names:
    """`FeedCheck.check` for posteriors. It never stops, and says each thing once in a model's life."""
    said = _SAID.setdefault(classifier, set())
    return FeedCheck(classifier, unknown=tuple(unknown), say=say, said=said).check(table)


def sampled(table: Table, n_rows: int) -> Table:
    """The table, or at most so many rows: one from each of its even stretches, so that no cycle misleads."""
    if table.n_rows <= n_rows:
        return table
    starts = np.arange(n_rows + 1) * table.n_rows // n_rows
    return table.rows(starts[:-1] + np.random.default_rng(0).integers(np.diff(starts)))


def _refusal(faults: list[Fault]) -> Iterator[str]:
    for fault in faults[:5]:
        yield f"Column '{fault.column}' {fault.description}"
        if fault.kind == "empty":
            name = fault.column
            yield f"If its values are not known, say so with unknown=[{name!r}], or --unknown {quote(name)}."
    yield (
        "The feed looks broken, so these decisions would be wrong. "
        "To go on regardless, pass check_feed=False, or --no-feed-check."
    )
