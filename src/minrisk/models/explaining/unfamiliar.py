"""Notes on new rows that are unlike the training rows."""

from collections.abc import Callable, Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import listed, note
from minrisk.models.explaining.known_values import known_scales
from minrisk.models.fitted import Fitted
from minrisk.tables.table import Table

_ROWS_FOR_CATEGORIES, _ROWS_FOR_SCALES, _MOST_CELLS = 10_000, 1000, 250_000
# A slip of unit is a factor of 100 or more, and drift is far less.
_SCALE_FACTOR = 20


class UnfamiliarValues:
    """Says, once a column, what new rows have that training did not: other categories, or another scale.

    It reads a bounded number of cells from each batch. `advice` follows a note on categories.
    """

    def __init__(self, classifier: Fitted, advice: str, say: Callable[[str], None] = note) -> None:
        self._classifier, self._advice, self._say, self._said = classifier, advice, say, set[str]()

    def check(self, table: Table) -> None:
        """Look at one batch."""
        if not table.n_rows or table.is_sparse:
            return
        table = self._classifier.schema.aligned(table)
        for name, message in (*self._unseen(table), *self._off_scale(table)):
            if name not in self._said:
                self._said.add(name)
                self._say(f"Column '{name}' {message}")

    def _unseen(self, table: Table) -> Iterator[tuple[str, str]]:
        """A respelled category would otherwise lose its evidence unnoticed."""
        table = table.rows(slice(0, min(table.n_rows, _affordable(table, _ROWS_FOR_CATEGORIES))))
        for name, is_unseen in self._classifier.unseen(table):
            if name not in self._said and is_unseen.any():
                (codes,), (levels,) = table.categories((name,))
                values = [repr(levels[code]) for code in dict.fromkeys(codes[is_unseen].tolist()) if code]
                if values:
                    yield (
                        name,
                        f"has values that training never saw, such as {listed(values, 3)}. {self._advice}",
                    )

    def _off_scale(self, table: Table) -> Iterator[tuple[str, str]]:
        names, mean, sd = known_scales(self._classifier)
        if not names:
            return
        if (step := 1 + table.n_rows // _affordable(table, _ROWS_FOR_SCALES)) > 1:
            table = table.rows(np.arange(0, table.n_rows, step))
        values = table.numbers(names)
        for j in np.flatnonzero(_is_off_scale(np.abs(values), np.abs(mean), sd)):
            yield (
                names[j],
                f"is on another scale than in training: about {np.nanmean(values[:, j]):.3g} here, "
                f"{mean[j]:.3g} there. Check its unit, such as 6 for 6% or cents for dollars.",
            )


def _affordable(table: Table, n_rows: int) -> int:
    return min(n_rows, max(100, _MOST_CELLS // len(table.names)))


def _is_off_scale(sizes: Array, mean: Array, sd: Array) -> Array:
    """By column, whether most sizes are far above training's root mean square, or far below its mean.

    The more training varied, the more values it takes. Where its sd is twice its mean, as with a long tail
    or both signs, small values are ordinary. Zeros are the same in any unit.
    """
    n_values, n_positive = (sizes >= 0).sum(axis=0), (sizes > 0).sum(axis=0)
    n_large = (sizes > _SCALE_FACTOR * np.hypot(mean, sd)).sum(axis=0)
    n_small = ((sizes > 0) & (sizes < mean / _SCALE_FACTOR)).sum(axis=0)
    enough = 8 * np.divide(sd, mean, out=np.full(len(sd), np.inf), where=sd < 2 * mean) ** 2
    is_large = (n_large > 0.5 * n_values) & (n_values >= np.minimum(enough, 5))
    return (sd > 0) & (is_large | (n_small > 0.9 * n_positive) & (n_positive >= enough))
