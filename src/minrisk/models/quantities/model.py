"""What the models of a quantity share: enough for the policy, the model file and the commands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.decision.loss import Loss
from minrisk.models.explaining.findings import Finding
from minrisk.models.history import History
from minrisk.models.quantities.distribution import Distribution
from minrisk.models.recipe import Recipe
from minrisk.statistics.amounts import QUANTITY
from minrisk.tables.schema import Schema
from minrisk.tables.table import Names, Table

ROWS_OF_A_BLOCK = 2048


class Card(NamedTuple):
    """The `model`'s name, its `rows`, `facts` in words, `columns`' shares of the influence, and weights."""

    model: str
    rows: float
    facts: list[str]
    columns: dict[str, float]
    terms: dict[str, float]


def shares_of(sizes: dict[str, float]) -> dict[str, float]:
    """Of the total, the largest first, without those of size 0."""
    total = sum(sizes.values())
    return {name: sizes[name] / total for name in sorted(sizes, key=lambda name: -sizes[name]) if sizes[name]}


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantityModel:
    """A fitted model. It never changes, so any number of threads may share it."""

    schema: Schema
    loss: Loss | None = None
    target: str | None = None
    recipe: Recipe = field(default_factory=Recipe)
    history: History = field(default_factory=History)

    classes, unknown = QUANTITY, Names()

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column of the training table."""
        return self.schema.kinds

    @property
    def terms(self) -> tuple[Any, ...]:
        """What remembers the training columns' `levels`."""
        return ()

    def card(self) -> Card:
        """What to show of this kind of model."""
        raise NotImplementedError

    def findings(self) -> list[Finding]:
        """What to know about the training table, the gravest first."""
        return []

    def aligned(self, table: Table) -> Table:
        """The table under the fitted names and readings."""
        return self.schema.aligned(table)

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(Categorical column, mask of the rows whose value no training row had)."""
        return iter(())

    def distribution(self, table: Table) -> Distribution:
        """Of the outcome in one block of aligned rows, which may be none."""
        raise NotImplementedError

    def effects(self, table: Table) -> dict[str, Array]:
        """By column, how far its value moves each aligned row's outcome, in the outcome's units."""
        raise NotImplementedError

    def check(self) -> None:
        """Raise ValueError unless every array is one that scoring and updating can use."""
        raise NotImplementedError

    def answers(
        self, table: Table, ask: Callable[[Distribution, slice], Array], n_jobs: int | None = None
    ) -> Array:
        """What `ask` says of each block's distribution, by row. Only a few blocks' are held at a time."""
        table = self.schema.aligned(table)
        parts = blocks(table.n_rows, ROWS_OF_A_BLOCK)
        return np.concatenate(
            list(in_threads(lambda b: ask(self.distribution(table.rows(b)), b), parts, n_jobs))
        )
