"""Notes on new rows that are unlike the training rows."""

import math

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import listed, note
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.training_ranges import known_scales
from minrisk.tables.table import Table

_ROWS_CHECKED_PER_BATCH, _ROWS_TO_JUDGE_SCALE = 10_000, 1000
# A slip of unit is a factor of 100 or more, and drift is far less.
_SCALE_FACTOR = 20


class Remarks:
    """Once a column, what new rows have that training did not: other categories, or another scale."""

    def __init__(self, classifier: Classifier, advice_on_unseen: str) -> None:
        self._classifier, self._advice, self._remarked = classifier, advice_on_unseen, set[str]()
        self._scales = known_scales(classifier)

    def on(self, table: Table) -> None:
        """Look at a batch whose columns have the model's names."""
        if table.n_rows:
            self._on_unseen(table.rows(slice(0, min(table.n_rows, _ROWS_CHECKED_PER_BATCH))))
            self._on_scales(table.rows(np.arange(0, table.n_rows, 1 + table.n_rows // _ROWS_TO_JUDGE_SCALE)))

    def _on_unseen(self, table: Table) -> None:
        """A respelled category would otherwise lose its evidence unnoticed."""
        for name, is_unseen in self._classifier.unseen(table):
            if name not in self._remarked and is_unseen.any():
                self._remarked.add(name)
                values = listed(
                    map(repr, table.column(name).filter(is_unseen).unique(maintain_order=True)), 3
                )
                note(f"Column '{name}' has values that training never saw, such as {values}. {self._advice}")

    def _on_scales(self, table: Table) -> None:
        names = tuple(self._scales)
        for name, column in zip(names, table.numbers(names).T if names else (), strict=True):
            values, (mean, sd) = column[~np.isnan(column)], self._scales[name]
            if _is_off_scale(np.abs(values), mean, sd):
                del self._scales[name]
                note(
                    f"Column '{name}' is on another scale than in training: about {values.mean():.3g} here, "
                    f"{mean:.3g} there. Check its unit, such as 6 for 6% or cents for dollars."
                )


def _is_off_scale(sizes: Array, mean: float, sd: float) -> bool:
    """Whether most sizes are far above training's root mean square, or nearly all are far below its mean.

    The more training varied, the more values it takes. Where its sd is twice its mean, as with a long tail
    or both signs, small values are ordinary. Zeros are the same in any unit.
    """
    positive, enough = sizes[sizes > 0], 8 * (sd / mean) ** 2 if sd < 2 * abs(mean) else math.inf
    if not len(positive) or not sd:
        return False
    if np.mean(sizes > _SCALE_FACTOR * math.hypot(mean, sd)) > 0.5:
        return len(sizes) >= min(enough, 5)
    return len(positive) >= enough and bool(np.mean(positive < abs(mean) / _SCALE_FACTOR) > 0.9)
