"""Numbers of no stated family: counted while they are all 0 or 1, and otherwise Gaussian."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.checks import require
from minrisk.statistics.counts import Counts
from minrisk.tables.table import Table
from minrisk.terms.formula.language import Formula
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.bernoulli import BernoulliTerm
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.term import Parameter


@dataclass(frozen=True, eq=False, kw_only=True)
class NumbersTerm(GaussianTerm):
    """The moments tell which columns are indicators, so batches merge into just what one fit would give.

    A 2 in a case to decide counts as a 1. A 2 among the training rows makes its column Gaussian.
    """

    alpha: float = 1.0

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        super().add_scores(table, weights, scores)
        if self.counted:
            self.counted.add_scores(table, weights, scores)

    def contributions(self, table: Table, weights: Array, n_classes: int) -> Iterator[tuple[str, Array]]:
        yield from super().contributions(table, weights, n_classes)
        yield from self.counted.contributions(table, weights, n_classes) if self.counted else ()

    def formulas(self, weights: Array, row: Row) -> Iterator[list[Formula]]:
        yield from super().formulas(weights, row)
        yield from self.counted.formulas(weights, row) if self.counted else ()

    def parameters(self) -> Iterator[Parameter]:
        counted = set(self.counted.columns if self.counted else ())
        yield from (parameter for parameter in super().parameters() if parameter.column not in counted)
        yield from self.counted.parameters() if self.counted else ()

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        require(self.alpha >= (self.method == "map"), "alpha")

    @property
    def is_gaussian(self) -> Array:
        return np.asarray(super().is_gaussian & ~self._is_indicator)

    @cached_property
    def counted(self) -> BernoulliTerm | None:
        """The term of the columns of 0 and 1, if there are any."""
        if not len(which := np.flatnonzero(self._is_indicator)):
            return None
        count, shares = self.statistic.count[:, which].T, self.statistic.mean[:, which].T.clip(0, 1)
        counts = Counts(count * np.stack([1 - shares, shares]))
        columns = tuple(self.columns[j] for j in which)
        return BernoulliTerm(columns=columns, statistic=counts, method=self.method, alpha=self.alpha)

    @cached_property
    def _is_indicator(self) -> Array:
        """Whether x^2 sums to what x does in every class: among whole numbers, only 0 and 1 allow that.

        A column with an expert's prior on its mean stays Gaussian.
        """
        mean = self.statistic.mean.clip(-1, 2)
        expected = self.statistic.count * mean * (1 - mean)
        is_indicator = (np.abs(self.statistic.squares - expected) <= 1e-6 * expected).all(axis=0)
        is_indicator[[j for _, j, _ in self.beliefs_by_index()]] = False
        return np.asarray(is_indicator & super().is_gaussian)
