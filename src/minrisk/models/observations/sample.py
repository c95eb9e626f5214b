"""The bounded sample that a plan is made from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.observations.examples import Examples, united_classes
from minrisk.statistics.amounts import amounts_of, with_amounts
from minrisk.statistics.labels import Labels, among_classes, totals_by_code
from minrisk.tables.adapters.frames import stacked
from minrisk.tables.table import Table

_MOST_CELLS = 1 << 24
_ROWS_OF_A_RARE_CLASS = 1000


@dataclass(frozen=True)
class Sample:
    """About `size` rows in their original order, with more than their share from rare classes.

    Each row draws a ticket in [0, 1) and stays while that is under its class's rate. Rates only fall as
    rows arrive, so samples merge. `population` is the number of rows of each class that there were.
    `groups` is as in `Examples`. With `has_twins_outside`, rows left undrawn repeat those drawn.
    """

    table: Table
    classes: tuple[Any, ...]
    labels: Labels
    tickets: Array
    population: Array
    size: int
    n_rows: int
    groups: Array
    has_twins_outside: bool = False

    @classmethod
    def of(cls, examples: Examples, number: int, size: int, seed: int) -> Sample:
        """Draw from one batch."""
        table = examples.table
        width = table.data.nnz / max(1, table.n_rows) if table.is_sparse else len(table.names)
        size = min(size, max(200, int(_MOST_CELLS / max(1, width))))
        population = totals_by_code(examples.codes, None, len(examples.classes))
        rates, random = np.append(sampling_rates(population, size), 0), np.random.default_rng([seed, number])
        chosen: Any = slice(0, table.n_rows)
        if (rates[:-1] < 1).any():
            # Only the tickets under the highest rate are drawn.
            n_drawn = random.binomial(table.n_rows, rates.max())
            chosen = np.sort(random.choice(table.n_rows, n_drawn, replace=False, shuffle=False))
            tickets = random.uniform(0, rates.max(), n_drawn)
            is_kept = tickets < rates[examples.codes[chosen]]
            witnesses = _witnesses(examples, chosen[is_kept])
            chosen, first = np.unique(np.append(witnesses, chosen[is_kept]), return_index=True)
            tickets = np.append(0.0 * witnesses, tickets[is_kept])[first]
        else:
            tickets = random.random(table.n_rows)[examples.codes >= 0]
        rows, labels = examples.rows(chosen)
        groups = np.zeros(len(labels), np.uint64)
        if examples.groups is not None:
            groups = examples.groups[chosen][examples.codes[chosen] >= 0]
        return cls(rows, examples.classes, labels, tickets, population, size, table.n_rows, groups)

    def merged(self, other: Sample) -> Sample:
        """The sample of both sets of rows."""
        classes, ours, theirs = united_classes(self.classes, other.classes)
        population = among_classes(self.population, ours, len(classes))
        population[theirs] += other.population
        codes = np.concatenate([ours[self.labels.codes], theirs[other.labels.codes]])
        labels = Labels(
            codes, np.concatenate([self.labels.weights, other.labels.weights]), len(classes), classes
        )
        if (amounts := amounts_of(self.labels)) is not None:
            labels = with_amounts(labels, np.append(amounts, amounts_of(other.labels)))  # type: ignore[arg-type]
        tickets = np.concatenate([self.tickets, other.tickets])
        table = stacked([self.table, other.table])
        size, groups = min(self.size, other.size), np.append(self.groups, other.groups)
        return Sample(
            table, classes, labels, tickets, population, size, self.n_rows + other.n_rows, groups
        ).thinned(size)

    def thinned(self, size: int) -> Sample:
        """The sample that a smaller size would have drawn."""
        is_kept = self.tickets < sampling_rates(self.population, max(size, 200))[self.labels.codes]
        return self if is_kept.all() else self.rows(np.flatnonzero(is_kept))

    def rows(self, which: Array) -> Sample:
        """Some of the rows, or all in another order."""
        table, labels = self.table.rows(which), self.labels[which]
        return replace(
            self, table=table, labels=labels, tickets=self.tickets[which], groups=self.groups[which]
        )

    @property
    def totals(self) -> Array:
        """About the weight of each class among all the rows."""
        drawn = np.bincount(self.labels.codes, minlength=len(self.classes))
        return self.labels.totals * self.population / np.maximum(drawn, 1)

    @property
    def is_sorted_by_class(self) -> bool:
        """Whether each class's rows stand together."""
        return 1 < int(np.count_nonzero(np.diff(self.labels.codes))) + 1 == len(self.classes)


def sampling_rates(population: Any, size: int) -> Array:
    """The share of each class's rows that a sample of about `size` takes."""
    if population.sum() <= size:
        return np.ones(len(population))
    floor = min(_ROWS_OF_A_RARE_CLASS, size / 8)
    # Many rare classes share a budget, so that the sample stays bounded.
    floor = min(floor, size / 2 / len(population))
    return np.minimum(1, np.maximum(size / population.sum(), floor / np.maximum(population, 1)))


def _witnesses(examples: Examples, chosen: Array) -> Array:
    """Rows that show the values of columns so sparse that the chosen rows have none."""
    table = examples.table
    witnesses = [np.zeros(0, np.int64)]
    for name in table.rows(chosen).empty_columns():
        has_value = table.column(name).is_not_null().to_numpy()
        witnesses.append(np.flatnonzero(has_value & (examples.codes >= 0))[:8])
    return np.concatenate(witnesses)
