"""One interface to every kind of table. Terms ask it for the columns they need, as arrays."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from minrisk.compute.jit import Array

if TYPE_CHECKING:
    import polars as pl

Derived = TypeVar("Derived")
Names = tuple[str, ...]


class Categories(NamedTuple):
    """Columns x rows of int32 codes into each column's own `levels`. Level 0 is None, the missing value."""

    codes: Array
    levels: list[list[Any]]


class Table(ABC):
    """Rows with named columns. Nothing is copied until asked for, so ask block by block."""

    names: Names
    n_rows: int
    _derived: dict[Hashable, Any]

    @abstractmethod
    def rows(self, which: slice | Array) -> "Table":
        """A block of rows, or the rows at some indices."""

    @abstractmethod
    def numbers(self, names: Names) -> Array:
        """Rows x columns of float32 or float64, in any layout and perhaps read-only. NaN is missing."""

    @abstractmethod
    def categories(self, names: Names) -> Categories:
        """The columns as categories."""

    @abstractmethod
    def texts(self, name: str) -> "pl.Series":
        """One column as strings, null where missing."""

    @abstractmethod
    def counts(self, names: Names) -> Any:
        """Rows x columns of checked counts: a SciPy CSR array if the table is sparse, else as `numbers`."""

    def derived(self, key: Hashable, compute: Callable[[], Derived]) -> Derived:
        """Compute something from these rows once, such as bins or tokens that several terms share."""
        if key not in self._derived:
            self._derived[key] = compute()
        return self._derived[key]
