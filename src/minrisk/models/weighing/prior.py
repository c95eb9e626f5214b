"""The Gaussian prior on the weights: the parts of a family are drawn toward the family's mean."""

from dataclasses import dataclass, replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.term import Term

_PARTS_THAT_A_TIE_IS_WORTH = 2


@dataclass(frozen=True)
class WeightPrior:
    """For each part: its family, and its tie, the precision of its weight about the family's mean."""

    families: Array
    ties: Array
    n_classes: int
    tie_of_intercepts: float

    @classmethod
    def of(cls, terms: tuple[Term, ...], n_classes: int) -> "WeightPrior":
        """Before any row is seen. The joint terms are family 0."""
        sizes = [len(term.parts) for term in terms]
        families = [0 if term.role.is_joint else number for number, term in enumerate(terms, 1)]
        ties = np.repeat([term.role.tie for term in terms], sizes)
        # An empty document scores 0, and must get the prior: where all is text, intercepts stay near 0.
        is_text = all(term.role.is_silent_when_empty for term in terms)
        return cls(np.repeat(families, sizes), ties, n_classes, 1e4 if is_text else 1.0)

    @property
    def precision(self) -> Array:
        """Over the weights, then the intercepts, all centred at 0.

        The joint weights' sum and each intercept have variance 1. Another family's sum has size / 10.
        """
        n_parts, is_kin = len(self.families), self.families[:, None] == self.families
        on_sum = np.where(self.families == 0, 1, np.minimum(self.ties, 10) / self._sizes)
        precision = self.tie_of_intercepts * np.eye(n_parts + self.n_classes)
        precision[:n_parts, :n_parts] = np.diag(self.ties) + is_kin * (on_sum - self.ties / self._sizes)
        return precision

    @property
    def start(self) -> Array:
        """Weights to start a search from: the joint terms, half believed."""
        return np.concatenate([(self.families == 0) * 0.5 / self._sizes, np.zeros(self.n_classes)])

    def determined(self, theta: Array, curvature: Array) -> Array:
        """For each part, the share of its weight that the rows set, and not the prior or the bound at 0."""
        free, shares = np.flatnonzero(theta), np.zeros(len(theta))
        block = np.ix_(free, free)
        shares[free] = 1 - np.diag(np.linalg.solve(curvature[block], self.precision[block]))
        return shares[: len(self.families)]

    def adapted(self, theta: Array, curvature: Array) -> "WeightPrior":
        """One step toward the ties of most evidence: determined parts / squared spread, by family."""
        weights = theta[: len(self.families)]
        spread = self._by_family((weights - self._by_family(weights) / self._sizes) ** 2)
        parts, guess = self._by_family(self.determined(theta, curvature)), _PARTS_THAT_A_TIE_IS_WORTH
        return replace(self, ties=(parts + guess) / (spread + guess / self.ties))

    @property
    def _sizes(self) -> Array:
        return self._by_family(np.ones(len(self.families)))

    def _by_family(self, values: Array) -> Array:
        return np.bincount(self.families, values)[self.families]
