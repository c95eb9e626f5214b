"""NumPy arrays and SciPy sparse matrices as tables."""

from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.errors import InputError
from minrisk.tables.table import NOT_A_COUNT, Names, Table, has_misfit
from minrisk.tables.values.categories import Categories, categories_of_numbers
from minrisk.tables.values.reading import Readings


@lru_cache(maxsize=8)
def default_names(n_columns: int) -> Names:
    """x0, x1, ... for columns that have no names."""
    return tuple(f"x{j}" for j in range(n_columns))


def floats(values: Array) -> Array:
    """Numbers in one of the two types that kernels take, without a copy if they are already."""
    return values if values.dtype.char in "df" and values.dtype.isnative else values.astype(float)


class ArrayTable(Table):
    """A two-dimensional array of numbers."""

    is_named = False

    def is_numeric(self) -> Array:
        return np.ones(len(self.names), bool)

    def is_plain(self, readings: Readings) -> bool:
        return readings.take_any_number(self.names)

    def empty_columns(self) -> list[str]:
        return (
            [] if self.is_sparse else [self.names[j] for j in np.flatnonzero(np.isnan(self.data).all(axis=0))]
        )

    def _rows(self, which: slice | Array) -> Any:
        return self.data[which]

    def _column(self, index: int) -> pl.Series:
        return pl.Series(self._stored((self.names[index],))[:, 0], nan_to_null=True)

    def _numbers(self, names: Names) -> Array:
        return floats(self._stored(names))

    def _categories(self, names: Names) -> Categories:
        values = self._stored(names)
        return categories_of_numbers(values if values.dtype.kind in "iu" else floats(values))

    def _stored(self, names: Names) -> Array:
        return self._selected(names)

    def _selected(self, names: Names) -> Any:
        return self.data if names is self.names or names == self.names else self.data[:, self.indices(names)]


class SparseTable(ArrayTable):
    """A CSR array. An absent entry is a zero, not a missing value."""

    is_sparse = True

    def blocks(self) -> list[slice]:
        # Each block's statistic is as wide as the table, so a block should hold many more entries than that.
        entries = max(1 << 22, 50 * len(self.names))
        return blocks(self.n_rows, max(1, self.n_rows * entries // max(1, self.data.nnz)))

    def counts(self, names: Names, may_be_missing: bool = False) -> Any:
        matrix = self._selected(names)
        values = floats(matrix.data)
        if has_misfit(values, 0.0, may_be_missing=False):
            entry = np.flatnonzero(~np.isfinite(values) | (values < 0))[0]
            row = int(np.searchsorted(matrix.indptr, entry, side="right")) - 1
            column = names[matrix.indices[entry]]
            raise InputError(f"The value in column '{column}', {self.row_name(row)}, {NOT_A_COUNT}")
        return matrix

    def _rows(self, which: slice | Array) -> Any:
        if not isinstance(which, slice):
            return self.data[which]
        # SciPy's slicing copies the entries, and so does its constructor when given a small view.
        bounds = self.data.indptr[which.start : which.stop + 1]
        block = type(self.data)((len(bounds) - 1, len(self.names)), dtype=self.data.dtype)
        block.data, block.indices = (a[bounds[0] : bounds[-1]] for a in (self.data.data, self.data.indices))
        block.indptr = bounds - bounds[0]
        return block

    def _stored(self, names: Names) -> Array:
        return self._selected(names).toarray()
