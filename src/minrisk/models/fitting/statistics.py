"""The statistics of all of a model's terms. Blocks, batches and partitions join by the same merge."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import in_threads
from minrisk.models.observations.examples import Examples, united_classes
from minrisk.statistics.labels import among_classes
from minrisk.terms.term import Term


@dataclass(frozen=True, eq=False)
class Statistics:
    """The weight of each class, and one statistic for each term: None until a row has been seen."""

    classes: tuple[Any, ...]
    totals: Array
    by_term: tuple[Any, ...]
    n_unlabelled: int = 0

    @classmethod
    def empty(cls, classes: tuple[Any, ...], n_terms: int = 0, n_unlabelled: int = 0) -> Statistics:
        """No rows yet."""
        return cls(classes, np.zeros(len(classes)), (None,) * n_terms, n_unlabelled)

    @classmethod
    def of(
        cls, examples: Examples, terms: tuple[Term, ...], scales: dict[Any, float], n_jobs: int | None = None
    ) -> Statistics:
        """Summarise one batch, block by block on threads. The terms count a class's rows times its scale."""
        factors = np.array([scales.get(name, 1.0) for name in examples.classes])
        nothing = cls.empty(examples.classes, len(terms), examples.n_unlabelled)

        def of_block(block: slice) -> Statistics:
            table, given = examples.rows(block)
            labels = (
                given
                if (factors == 1).all()
                else replace(given, weights=given.weights * factors[given.codes])
            )
            # A lone block's terms share the threads; among several blocks this runs serially.
            work = in_threads(
                lambda term: term.summarise(table, labels), terms, n_jobs if len(labels) > 2000 else 1
            )
            statistics = tuple(work) if len(labels) else nothing.by_term
            return cls(examples.classes, given.totals, statistics)

        return reduce(cls.merged, in_threads(of_block, examples.table.blocks(), n_jobs), nothing)

    def merged(self, other: Statistics) -> Statistics:
        """The statistics of both sets of rows, with classes matched by value."""
        if self.classes != other.classes:
            classes, ours, theirs = united_classes(self.classes, other.classes)
            return self._among(classes, ours).merged(other._among(classes, theirs))
        pairs = zip(self.by_term, other.by_term, strict=True)
        statistics = tuple(a if b is None else b if a is None else a.merged(b) for a, b in pairs)
        return Statistics(
            self.classes, self.totals + other.totals, statistics, self.n_unlabelled + other.n_unlabelled
        )

    def _among(self, classes: tuple[Any, ...], positions: Array) -> Statistics:
        statistics = tuple(
            None if s is None else s.among_classes(positions, len(classes)) for s in self.by_term
        )
        return Statistics(
            classes, among_classes(self.totals, positions, len(classes)), statistics, self.n_unlabelled
        )
