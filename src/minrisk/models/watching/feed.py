"""Stopping at a broken feed, and remarking on rows that are merely unfamiliar."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.errors import InputError, listed, note
from minrisk.models.explaining.influence import relied_on
from minrisk.models.fitted import Fitted
from minrisk.models.unknown.tables import with_columns
from minrisk.models.watching.faults import Fault, faults_in, unseen_values
from minrisk.models.watching.profiles import LevelProfile, profiles_of
from minrisk.tables.table import Names, Table

_BEYOND_CHANCE, _UNLIKELY = math.log(1e9), math.log(1e4)
_GLANCED_ROWS, _GLANCED_CELLS = 1000, 20_000
_SAID: WeakKeyDictionary[Fitted, set[tuple[str, str]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class FeedCheck:
    """Looks at the columns of new rows, except the `unknown`. What does not stop it is said once a column.

    A feed is broken if a column that the model relies on has a fault beyond any chance. `advice` follows a
    note on unseen values.
    """

    model: Fitted
    advice: str = "They give no evidence."
    unknown: Names = ()
    stops: bool = False
    say: Callable[[str], None] = note
    said: set[tuple[str, str]] = field(default_factory=set)

    @classmethod
    def for_posteriors(
        cls, model: Fitted, unknown: Names = (), say: Callable[[str], None] = note
    ) -> FeedCheck:
        """It never stops, and says each thing once in a model's life."""
        return cls(model, unknown=unknown, say=say, said=_SAID.setdefault(model, set()))

    def check_all(self, batches: Iterable[Table]) -> None:
        """Look at a whole table.

        A sorted table may well have a batch of nothing but gaps, so it reads on while a column is in doubt.
        """
        suspects: dict[str, Fault] | None = None
        for batch in (batch for batch in batches if batch.n_rows):
            found = {fault.column: fault for fault in self._faults(batch)}
            if suspects is not None:
                both = ((fault, found[name]) for name, fault in suspects.items() if name in found)
                found = {pair[0].column: max(pair, key=lambda fault: fault.surprise) for pair in both}
            if not (suspects := found):
                break
        self._report(list((suspects or {}).values()))

    def check(self, batch: Table) -> None:
        """Look at a part of a table, for what a part can show: another scale, and some unseen values."""
        if batch.n_rows:
            self._faults(batch)

    def _faults(self, batch: Table) -> list[Fault]:
        """The columns that are wholly empty or unseen. Anything else is reported at once."""
        if batch.is_sparse:
            return []
        model = self.model
        profiles = {name: own for name, own in profiles_of(model).items() if name not in self.unknown}
        table = model.schema.aligned(
            with_columns(batch, self.unknown, model.schema) if self.unknown else batch
        )
        glance = sampled(table, min(_GLANCED_ROWS, max(100, _GLANCED_CELLS // max(1, len(profiles)))))
        faults = list(faults_in(glance, profiles, model.kinds))
        if faults and glance is not table:
            faults = list(faults_in(table, {f.column: profiles[f.column] for f in faults}, model.kinds))
        self._report([fault for fault in faults if fault.kind == "scale"])
        unusual = {fault.column for fault in faults if fault.surprise > _UNLIKELY}
        for name, own in profiles.items():
            if not isinstance(own, LevelProfile) or name in unusual or (name, "new") in self.said:
                continue
            if values := unseen_values(glance, name, own):
                examples = listed(values, 3)
                self._once(
                    name, "new", f"has values that training never saw, such as {examples}. {self.advice}"
                )
        return [fault for fault in faults if fault.kind != "scale"]

    def _report(self, faults: list[Fault]) -> None:
        certain = [fault for fault in faults if self.stops and fault.surprise > _BEYOND_CHANCE]
        if broken := [fault for fault in certain if fault.column in relied_on(self.model)]:
            raise InputError("\n".join(_refusal(broken)))
        for fault in faults:
            if fault.surprise > _UNLIKELY:
                self._once(fault.column, fault.kind, fault.description)

    def _once(self, column: str, kind: str, description: str) -> None:
        if (column, kind) not in self.said:
            self.said.add((column, kind))
            self.say(f"Column '{column}' {description}")


def sampled(table: Table, n_rows: int) -> Table:
    """The table, or at most so many rows: one from each of its even stretches, so that no cycle misleads."""
    if table.n_rows <= n_rows:
        return table
    starts = np.arange(n_rows + 1) * table.n_rows // n_rows
    return table.rows(starts[:-1] + np.random.default_rng(0).integers(np.diff(starts)))


def _refusal(faults: list[Fault]) -> Iterator[str]:
    yield from (f"Column '{fault.column}' {fault.description}" for fault in faults[:5])
    yield (
        "The feed looks broken, so these decisions would be wrong. "
        "To go on regardless, pass check_feed=False, or --no-feed-check."
    )
