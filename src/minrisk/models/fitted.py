"""What reading new rows needs of a fitted model, whether of classes or of a quantity."""

from collections.abc import Iterator
from typing import Any, Protocol

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.models.recipe import Recipe
from minrisk.tables.schema import Schema
from minrisk.tables.table import Names, Table


class Fitted(Protocol):
    """As in `Classifier`. Each of the `terms` has the `levels` of its training columns."""

    @property
    def recipe(self) -> Recipe: ...
    @property
    def schema(self) -> Schema: ...
    @property
    def kinds(self) -> dict[str, str]: ...
    @property
    def classes(self) -> tuple[Any, ...]: ...
    @property
    def terms(self) -> tuple[Any, ...]: ...
    @property
    def loss(self) -> Loss | None: ...
    @property
    def target(self) -> str | None: ...
    @property
    def unknown(self) -> Names: ...
    def unseen(self, table: Table) -> Iterator[tuple[str, Array]]: ...
