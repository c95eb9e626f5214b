"""Sparse or wide columns of counts, or of weights such as tf-idf, in the default classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.statistics.bags import Bags
from minrisk.tables.table import Table
from minrisk.tables.text.features import LENGTH, lengths, single_features
from minrisk.tables.text.tokens import sized_blocks
from minrisk.terms.formula.language import (
    Formula,
)
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.multinomial import by_class, by_column
from minrisk.terms.text.features import FeatureBlock, FeaturesTerm


@dataclass(frozen=True, eq=False, kw_only=True)
class CountFeaturesTerm(FeaturesTerm):
    """The units are the cells above 0, and each is a feature known by its column."""

    kinds = ("counts", LENGTH)

    def blocks(self, table: Table, size: int) -> Iterator[FeatureBlock]:
        from scipy.sparse import csr_array

        counts = table.counts(self.columns)
        is_dense = isinstance(counts, np.ndarray)
        sizes = np.full(table.n_rows, len(self.columns)) if is_dense else np.diff(counts.indptr)
        for rows in sized_blocks(sizes, size):
            cells = csr_array(counts[rows], copy=True, dtype=float)
            cells.sum_duplicates()
            cells.eliminate_zeros()
            bounds = cells.indptr.astype(np.int64)
            features = single_features(bounds, cells.indices, cells.data)
            # A row of zeros has no cell to give its evidence to.
            by_kind = {"counts": features, LENGTH: lengths(bounds).where(np.diff(bounds) > 0)}
            yield FeatureBlock(rows, Bags.of(cells), by_kind, features)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        return by_column(self.columns, self.sparse_contributions(table, weights))

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        raise InputError(
            f"The model pools the counts in {listed(map(repr, self.columns), 5)} by hashing, which a query "
            "cannot do. Give those columns the kind 'numeric' or 'poisson', or fit naive Bayes "
            "(--model naive)."
        )

    def sparse_contributions(self, table: Table, weights: Array) -> list[Any]:
        """One CSR array of rows x columns per class."""
        from scipy.sparse import vstack

        blocks = [
            by_class(block.units, self.unit_shares(block, len(block.units.items), weights), self.columns)
            for block in self.scoring_blocks(table)
        ]
        return [vstack(of_class, format="csr") for of_class in zip(*blocks, strict=True)]
