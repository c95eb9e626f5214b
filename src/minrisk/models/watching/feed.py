"""Stopping at a broken feed, and remarking on rows that are merely unfamiliar."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from minrisk.errors import InputError, listed, note
from minrisk.models.explaining.influence import relied_on
from minrisk.models.fitted import Fitted
from minrisk.models.unknown.tables import with_columns
from minrisk.models.watching.faults import Fault, fault_in, unseen_values
from minrisk.models.watching.glance import Glance
from minrisk.models.watching.profiles import LevelProfile, profiles_of
from minrisk.tables.table import Names, Table

_SAID: WeakKeyDictionary[Fitted, set[tuple[str, str]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class FeedCheck:
    """Looks at the columns of new rows, except the `unknown`. What does not stop it is said once a column.

    A feed is broken if a column that the model relies on has a fault beyond any chance. `advice` follows a
    note on unseen values. A table of numbers with under `fewest` rows is passed over.
    """

    model: Fitted
    advice: str = "They give no evidence."
    unknown: Names = ()
    stops: bool = False
    say: Callable[[str], None] = note
    said: set[tuple[str, str]] = field(default_factory=set)
    fewest: int = 1

    @classmethod
    def for_posteriors(
        cls, model: Fitted, unknown: Names = (), say: Callable[[str], None] = note
    ) -> FeedCheck:
        """It never stops, and says each thing once in a model's life. One row of numbers costs no time."""
        return cls(model, unknown=unknown, say=say, said=_SAID.setdefault(model, set()), fewest=2)

    def check_all(self, batches: Iterable[Table]) -> None:
        """Look at a whole table.

        A sorted table may well have a batch of nothing but gaps, or of its smallest values, so it reads on
        while a column is in doubt.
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
        faults = self._faults(batch) if batch.n_rows else []
        self._report([fault for fault in faults if fault.kind == "scale" and not fault.is_sorted])

    def _faults(self, batch: Table) -> list[Fault]:
        """Values that are merely unseen are noted on the way."""
        model, glance = self.model, Glance.of(self.model)
        if batch.is_sparse or (batch.n_rows < self.fewest and not glance.categorical):
            return []
        profiles = profiles_of(model)
        table = model.schema.aligned(
            with_columns(batch, self.unknown, model.schema) if self.unknown else batch
        )
        suspects, novel = glance.suspects(rows := glance.sample(table))
        found = (
            fault_in(table, name, profiles[name], model.kinds[name])
            for name in suspects
            if name not in self.unknown
        )
        faults = list(filter(None, found))
        for name in novel:
            is_said = (name, "new") in self.said or any(f.column == name and f.is_unlikely for f in faults)
            if not is_said and isinstance(own := profiles[name], LevelProfile):
                examples = listed(unseen_values(rows, name, own), 3)
                self._once(
                    name, "new", f"has values that training never saw, such as {examples}. {self.advice}"
                )
        return faults

    def _report(self, faults: list[Fault]) -> None:
        certain = [fault for fault in faults if self.stops and fault.is_beyond_chance]
        if broken := [fault for fault in certain if fault.column in relied_on(self.model)]:
            raise InputError("\n".join(_refusal(broken)))
        for fault in faults:
            if fault.is_unlikely:
                self._once(fault.column, fault.kind, fault.description)

    def _once(self, column: str, kind: str, description: str) -> None:
        if (column, kind) not in self.said:
            self.said.add((column, kind))
            self.say(f"Column '{column}' {description}")


def _refusal(faults: list[Fault]) -> Iterator[str]:
    yield from (f"Column '{fault.column}' {fault.description}" for fault in faults[:5])
    yield (
        "The feed looks broken, so these decisions would be wrong. "
        "To go on regardless, pass check_feed=False, or --no-feed-check."
    )
