"""The Gaussian prior on the weights: centred on what usually works, with kin drawn toward each other."""

from dataclasses import dataclass, replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.term import Term

_PARTS_THAT_A_TIE_IS_WORTH = 2
# Few rows score each other noisily, and would set the weights by that noise. The ties hold
# 1 + (this / rows)^2 times as firmly.
_FEW_ROWS = 150


@dataclass(frozen=True)
class WeightPrior:
    """For each part: its family, its usual weight, and its tie: the precision about its family's mean."""

    families: Array
    usual: Array
    ties: Array
    n_classes: int
    tie_of_intercepts: float
    firmness: float

    @classmethod
    def of(cls, terms: tuple[Term, ...], n_classes: int, n_rows: float) -> WeightPrior:
        """Before any of the rows is seen. The joint terms are family 0, and any other is one by itself."""
        sizes, firmness = [len(term.parts) for term in terms], 1 + (_FEW_ROWS / n_rows) ** 2
        families = [0 if term.role.is_joint else number for number, term in enumerate(terms, 1)]
        usual = np.repeat([term.usual_weight for term in terms], sizes)
        ties = firmness * np.repeat([term.role.tie for term in terms], sizes)
        is_text = all(term.role.is_silent_when_empty for term in terms)
        return cls(np.repeat(families, sizes), usual, ties, n_classes, 1e4 if is_text else firmness, firmness)

    @property
    def centre(self) -> Array:
        """The usual weights, then intercepts of 0."""
        return np.append(self.usual, np.zeros(self.n_classes))

    @property
    def precision(self) -> Array:
        """Over the weights, then the intercepts. The joint weights' sum has variance 1."""
        n_parts, is_kin = len(self.families), self.families[:, None] == self.families
        on_sum = np.minimum(self.ties, 10 * self.firmness) / self._sizes
        on_sum[self.families == 0] = 1
        precision = self.tie_of_intercepts * np.eye(n_parts + self.n_classes)
        precision[:n_parts, :n_parts] = np.diag(self.ties) + is_kin * (on_sum - self.ties / self._sizes)
        return precision

    def adapted(self, theta: Array, curvature: Array) -> WeightPrior:
        """One step toward the ties of most evidence: by family, determined parts / squared spread.

        A part is determined by the share of its weight that the rows set, not the prior or the bound at 0.
        """
        free, determined = np.flatnonzero(theta), np.zeros(len(theta))
        block = np.ix_(free, free)
        determined[free] = 1 - np.diag(np.linalg.solve(curvature[block], self.precision[block]))
        shifts = theta[: len(self.families)] - self.usual
        spread = self._by_family((shifts - self._by_family(shifts) / self._sizes) ** 2)
        parts, guess = self._by_family(determined[: len(self.families)]), _PARTS_THAT_A_TIE_IS_WORTH
        return replace(self, ties=(parts + guess) / (spread + guess / self.ties))

    @property
    def _sizes(self) -> Array:
        return self._by_family(np.ones(len(self.families)))

    def _by_family(self, values: Array) -> Array:
        return np.bincount(self.families, values)[self.families]
