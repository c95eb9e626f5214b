"""What the models of a quantity share: enough for the policy, the model file and the commands."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.decision.loss import Loss
from minrisk.models.quantities.distribution import Distribution
from minrisk.statistics.amounts import QUANTITY
from minrisk.tables.schema import Schema
from minrisk.tables.table import Table

ROWS_OF_A_BLOCK = 2048


@dataclass(frozen=True, eq=False, kw_only=True)
class QuantityModel:
    """A fitted model. It never changes, so any number of threads may share it."""

    schema: Schema
    loss: Loss | None = None
    target: str | None = None

    classes = QUANTITY

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column of the training table."""
        return self.schema.kinds

    @property
    def terms(self) -> tuple[Any, ...]:
        """What remembers the training columns' `levels` and `scales`."""
        return ()

    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]:
        """(Categorical column, mask of the rows whose value no training row had)."""
        return iter(())

    def distribution(self, table: Table) -> Distribution:
        """Of the outcome in one block of aligned rows."""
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
