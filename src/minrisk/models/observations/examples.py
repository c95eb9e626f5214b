"""Labelled rows, and sources of them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Protocol

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.models.observations.labelling import checked_classes, classes_of_labels
from minrisk.statistics.amounts import QUANTITY, OneClass, with_amounts
from minrisk.statistics.labels import Labels, totals_by_code
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_column, as_table
from minrisk.tables.surveying import level_counts
from minrisk.tables.table import Table
from minrisk.tables.values.categories import Categories
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import MISSING
from minrisk.tables.values.stored import as_text, require_threads


@dataclass(frozen=True)
class Examples:
    """A table with each row's class and weight. Code -1 marks a row that has no label or no weight.

    `groups` has a uint64 for each row, equal where rows are of one unit, in any batch. 0 is a unit by itself.
    Where the target is a quantity, it is in `amounts`, and there is one class.
    """

    table: Table
    classes: tuple[Any, ...]
    codes: Array
    weights: Array | None
    n_unlabelled: int = 0
    groups: Array | None = None
    amounts: Array | None = None

    @classmethod
    def of(
        cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *, known: tuple[Any, ...] = ()
    ) -> Examples:
        """Check what a user passes to `fit`. The table is not copied. Labels match the `known` classes."""
        if y is None:
            raise InputError("A model requires y to be passed, but the target y is None.")
        table, column = as_table(X), as_column(y, "y")
        if column.n_rows != table.n_rows:
            raise InputError(
                f"X has {table.n_rows:,} rows but y has {column.n_rows:,}. Give one label for each row."
            )
        for what, part in ("y", y), ("sample_weight", sample_weight), ("groups", groups):
            require_same_order(X, part, what)
        weights = None if sample_weight is None else _checked_weights(sample_weight, table.n_rows)
        units = None if groups is None else _group_keys(groups, table.n_rows)
        if isinstance(known, OneClass):
            amounts = _amounts(column)
            is_out = np.isnan(amounts) | (weights is not None and weights == 0)
            n_unlabelled = int(np.isnan(amounts).sum())
            return cls(table, QUANTITY, -is_out.astype(np.int32), weights, n_unlabelled, units, amounts)
        (codes,), (levels,) = categories = _label_categories(column, known)
        totals = totals_by_code(codes, weights, len(levels))
        found = [value for code, value in enumerate(levels) if totals[code] > 0 and value is not None]
        classes = checked_classes(found, table.n_rows)
        n_unlabelled = int(np.count_nonzero(codes == 0)) if totals[0] else 0
        (codes,) = categories.recoded([Matcher(classes)])
        if weights is not None:
            codes = np.where(weights == 0, np.int32(-1), codes)
        if (
            all(type(k) is float for k in known)
            and column.is_numeric()[0]
            and column.column(column.names[0]).dtype.is_float()
        ):
            classes = tuple(map(float, classes))
        return cls(table, classes, codes, weights, n_unlabelled, units)

    def starting_at(self, first_row: int) -> Examples:
        """The same rows as a batch of a longer table, so that messages count from its top."""
        return replace(self, table=self.table.starting_at(first_row))

    def rows(self, which: slice | Array) -> tuple[Table, Labels]:
        """Some rows, without those that do not count."""
        table, codes = self.table.rows(which), self.codes[which]
        weights = np.ones(len(codes)) if self.weights is None else self.weights[which]
        labels = Labels(codes, weights, len(self.classes), self.classes)
        labels = with_amounts(labels, None if self.amounts is None else self.amounts[which])
        if len(codes) and codes.min() < 0:
            kept = np.flatnonzero(codes >= 0)
            return table.rows(kept), labels[kept]
        return table, labels


class Source(Protocol):
    """Examples that can be gone through more than once, a batch at a time."""

    def fold[Summary](
        self, work: Callable[[Examples, int], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Apply `work` to each batch and its number, and merge the results in order."""
        ...


@dataclass(frozen=True)
class Batches:
    """A `Source` in this process. `read` gives the batches anew at each call, at least one."""

    read: Callable[[], Iterable[Examples]]

    @classmethod
    def of(cls, examples: Examples) -> Batches:
        """One batch that is already in memory."""
        return cls(lambda: [examples])

    def fold[Summary](
        self, work: Callable[[Examples, int], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Apply `work` to each batch and its number, and merge the results in order."""
        return reduce(merge, (work(batch, number) for number, batch in enumerate(self.read())))


def taken_out(X: Any, *parts: Any) -> tuple[Any, ...]:
    """The table without the columns that labels, weights or groups name, and then each of those."""
    named = list(dict.fromkeys(name for name in parts if isinstance(name, str)))
    if not named:
        return X, *parts
    table = as_table(X)
    if absent := [name for name in named if name not in table.names]:
        raise InputError(
            f"The table has no column '{absent[0]}'. Its columns are: {listed(table.names, 30)}."
        )
    rest = table.select(tuple(name for name in table.names if name not in named))
    if isinstance(X, Table) or (table.declared and not hasattr(X, "iloc") and X is not table.data):
        return rest, *(table.select((part,)) if isinstance(part, str) else part for part in parts)
    # Frames, which other libraries' estimators and splitters take too.
    return rest.data, *(table.data[part] if isinstance(part, str) else part for part in parts)


def label_counts(labels: Table) -> dict[Any, int]:
    """How many rows have each label as it is written."""
    return level_counts(labels, labels.names[0])


def _amounts(column: Table) -> Array:
    column = column if column.is_named and column.names[0] else column.renamed(("y",))
    try:
        return np.array(column.numbers(column.names)[:, 0], float) + 0.0
    except InputError as error:
        cause = str(error).partition(" Correct or empty")[0]
        raise InputError(
            f"The outcomes of a quantity must be numbers. {cause} If they are classes, use a classifier."
        ) from None


def _label_categories(column: Table, known: tuple[Any, ...]) -> Categories:
    categories = column.categories(column.names)
    if not known and not any(isinstance(level, str) for level in categories.levels[0]):
        return categories
    classes = classes_of_labels(label_counts(column), known, column.readings.applied or bool(column.declared))
    return categories.renamed([[classes.get(level) for level in categories.levels[0]]])


def united_classes(ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> tuple[tuple[Any, ...], Array, Array]:
    """The classes of both, and where each side's stand among them."""
    classes = checked_classes(dict.fromkeys(ours + theirs), float("inf"))
    position = {value: k for k, value in enumerate(classes)}
    return classes, *(np.array([position[value] for value in side], np.int32) for side in (ours, theirs))  # type: ignore[return-value]


def _group_keys(groups: Any, n_rows: int) -> Array:
    column = as_column(groups, "groups")
    if column.n_rows != n_rows:
        raise InputError(f"X has {n_rows:,} rows but groups has {column.n_rows:,}.")
    require_threads()
    text = as_text(column.column(column.names[0])).str.strip_chars()
    is_given = ~text.is_in([""] if column.readings.applied else list(MISSING)).fill_null(True)
    return np.where(is_given.to_numpy(), text.hash().to_numpy() | np.uint64(1), np.uint64(0))


def _checked_weights(sample_weight: Any, n_rows: int) -> Array:
    column = as_column(
        np.full(n_rows, sample_weight) if np.isscalar(sample_weight) else sample_weight, "sample_weight"
    )
    if column.n_rows != n_rows:
        raise InputError(f"X has {n_rows:,} rows but sample_weight has {column.n_rows:,}.")
    column = column.renamed(("sample_weight",))
    weights = np.array(column.numbers(column.names)[:, 0], float)
    if not (weights >= 0).all():
        column.refuse(
            column.names, ~(weights[:, None] >= 0), "is negative or NaN. A weight is a count of rows."
        )
    return weights
