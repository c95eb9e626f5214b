"""The shares of categories, under a Dirichlet prior. A Bernoulli variable is the case of two."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import stats

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.probability.columns import complete
from minrisk.probability.conjugate import category_probabilities, dirichlet_log_evidence
from minrisk.probability.families.base import Estimate, one_column, refuse_values
from minrisk.probability.priors import Beta, Dirichlet
from minrisk.tables.adapters.inputs import as_column
from minrisk.tables.values.equality import Matcher, in_order

MOST_CATEGORIES = 100_000
OTHER = "(any other)"


@dataclass(frozen=True)
class ValueCounts:
    """How often each value was seen."""

    counts: dict[Any, Any]

    def merged(self, other: ValueCounts) -> ValueCounts:
        """Both sets of counts. Another spelling of one of our values, such as "1" for 1, joins it."""
        counts, values = Counter(self.counts), list(self.counts)
        position = Matcher(values)
        for value, count in other.counts.items():
            counts[value if position(value) < 0 else values[position(value)]] += count
        return ValueCounts(dict(counts))


class Categorical(Estimate):
    """`parameters` maps each category to its probability. The default prior counts each seen one once.

    Seeing one value never makes it certain: until a second is named, `OTHER` stands for it.
    """

    family = "categorical"
    prior_kind: ClassVar[Any] = Dirichlet

    @classmethod
    def summarise(cls, data: Any) -> ValueCounts:
        column = as_column([data] if np.isscalar(data) else data, "The data")
        (codes,), (levels,) = column.categories(column.names)
        counts = np.bincount(codes[complete(codes == 0)])
        if len(levels) > MOST_CATEGORIES:
            raise InputError(f"The data has over {MOST_CATEGORIES:,} categories. Try the gaussian family.")
        return ValueCounts({levels[code]: int(counts[code]) for code in np.flatnonzero(counts)})

    @property
    def count(self) -> int:
        return sum(self.statistics.counts.values())

    @property
    def parameters(self) -> dict[Any, Any]:
        values, counts, alpha = self._cells
        shares = category_probabilities(counts, alpha, self.method)
        return dict(zip(values, shares.tolist(), strict=True))

    @property
    def posterior(self) -> Any:
        """The joint posterior, in the order of `parameters`."""
        return stats.dirichlet(self._cells[1] + self._cells[2])

    @property
    def posteriors(self) -> dict[Any, Any]:
        return self._marginals(self._cells[1] + self._cells[2])

    @property
    def priors(self) -> dict[Any, Any]:
        return self._marginals(self._cells[2])

    @property
    def predictive(self) -> Any:
        """The probability of each category, as a dict."""
        return self.parameters

    @property
    def log_evidence(self) -> float:
        _, counts, alpha = self._cells
        return dirichlet_log_evidence(alpha, counts)

    def interval(self, level: float = 0.95) -> Any:
        """An interval for each category."""
        return self.intervals(level)

    def _marginals(self, alpha: Array) -> dict[Any, Any]:
        return dict(
            zip(self._cells[0], map(stats.beta, alpha, alpha.sum() - alpha, strict=True), strict=True)
        )

    @cached_property
    def _cells(self) -> tuple[list[Any], Array, Array]:
        """The categories of the data and the prior, their counts, and their prior counts: 1 unless stated."""
        seen = self.statistics.counts
        stated = ValueCounts(dict(self.stated.concentration) if self.stated else {})
        alpha = ValueCounts(dict.fromkeys(seen, 0)).merged(stated).counts
        values = in_order(alpha)
        if len(values) == 1:
            values, alpha = [*values, OTHER], alpha | {OTHER: 0}
        return values, np.array([seen.get(v, 0) for v in values]), np.array([alpha[v] or 1.0 for v in values])


class Bernoulli(Categorical):
    """The probability `p` of a 1. The default prior is uniform: Beta(1, 1)."""

    family = "bernoulli"
    prior_kind = Beta

    @classmethod
    def summarise(cls, data: Any) -> ValueCounts:
        values = one_column(data, cls.family)
        remedy = "For other values, use the categorical family."
        refuse_values(values, (values != 0) & (values != 1), "Bernoulli values are 0 or 1", remedy)
        return ValueCounts({1: int(values.sum()), 0: int((values == 0).sum())})

    @property
    def parameters(self) -> dict[Any, Any]:
        return {"p": super().parameters[1]}

    @property
    def posterior(self) -> Any:
        return self.posteriors["p"]

    @property
    def predictive(self) -> Any:
        return stats.bernoulli(self.parameters["p"])

    def interval(self, level: float = 0.95) -> Any:
        return self.intervals(level)["p"]

    def _marginals(self, alpha: Array) -> dict[Any, Any]:
        return {"p": stats.beta(*alpha)}

    @cached_property
    def _cells(self) -> tuple[list[Any], Array, Array]:
        prior, seen = self.stated or Beta(1, 1), self.statistics.counts
        return [1, 0], np.array([seen[1], seen[0]]), np.array([prior.a, prior.b], float)
