"""The observations among some labelled rows. docs/methods/observations.md gives the rule."""

from dataclasses import dataclass, replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.observations.copies import Patterns
from minrisk.models.observations.likeness import Likeness
from minrisk.models.observations.relatives import related
from minrisk.statistics.amounts import amounts_of, levels_of
from minrisk.statistics.labels import Labels

# Fewer rows than this for each observation, of the table or of one class, change nothing that matters.
_LEAST_REPETITION, _LEAST_REPETITION_OF_A_CLASS = 1.1, 1.5


@dataclass(frozen=True)
class Observations:
    """The rows' distinct `patterns`, the class and total weight of each, and the `units` that join patterns.

    `rates` is the share of each class's rows that these are. Where there are no units, each pattern has
    observations of its own.
    """

    patterns: Patterns
    labels: Labels
    units: Array | None
    rates: Array

    @classmethod
    def of(cls, likeness: Likeness, labels: Labels, groups: Array | None, rates: Array) -> Observations:
        """`groups` states the units, as in `Examples`. Without them, near copies are looked for."""
        if groups is not None:
            groups = np.where(groups == 0, 2 * np.arange(len(groups), dtype=np.uint64), groups)
        n_rows = float((1 / rates[labels.codes]).sum())
        likeness = likeness.with_amounts(amounts_of(labels), labels.weights)
        patterns = Patterns.of(likeness, labels, groups, n_rows)
        distinct = replace(labels[patterns.firsts], weights=np.bincount(patterns.of_row, labels.weights))
        if groups is None:
            units = related(likeness.rows(patterns.firsts), levels_of(distinct), len(labels) / n_rows)
        else:
            units = np.unique(groups[patterns.firsts], return_inverse=True)[1]
        return cls(patterns, replace(distinct, units=None), units, rates)

    @property
    def counts(self) -> Array:
        """The observations of each class among these rows.

        A unit of m counts for m / (1 + (m - 1) r), where r is the correlation of the class within units.
        """
        codes, sizes = self.labels.codes, self.patterns.observations
        if self.units is not None:
            in_unit = np.bincount(self.units, sizes)[self.units]
            levels = levels_of(self.labels)
            alike = np.unique(self.units * (int(levels.max()) + 1) + levels, return_inverse=True)[1]
            agreement = sizes @ (np.bincount(alike, sizes)[alike] - 1) / max(float(sizes @ (in_unit - 1)), 1)
            chance = float(((np.bincount(levels, sizes) / sizes.sum()) ** 2).sum())
            sizes = sizes / (1 + (in_unit - 1) * np.clip((agreement - chance) / (1 - chance + 1e-12), 0, 1))
        return np.bincount(codes, sizes, self.labels.n_classes)

    @property
    def repetition(self) -> Array:
        """For each class, the rows that the whole table has for one observation.

        A sample parts most copies from their twins, so those that it shows stand for more.
        """
        rows = np.bincount(self.labels.codes[self.patterns.of_row], minlength=self.labels.n_classes)
        return 1 + np.maximum(rows / np.maximum(self.counts, 1e-9) - 1, 0) * (2 - self.rates) / self.rates

    @property
    def has_repeats(self) -> bool:
        """Whether rows could vouch for each other enough to matter."""
        rows = np.bincount(self.labels.codes[self.patterns.of_row], minlength=self.labels.n_classes)
        repetition = np.where(rows - self.counts >= 3, self.repetition, 1)
        overall = np.average(repetition, weights=self.counts / self.rates)
        is_repeated = overall > _LEAST_REPETITION or repetition.max() > _LEAST_REPETITION_OF_A_CLASS
        return self.units is not None or bool(is_repeated)
