"""A linear discriminant from the class means and the covariance of bags, taken as unit vectors.

Unlike counts of single items, it does not count twice the items that occur together.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.instructions import padded
from minrisk.compute.jit import Array, kernel
from minrisk.statistics.bags import Bags
from minrisk.statistics.cooccurrence import Cooccurrence
from minrisk.statistics.labels import Labels


@dataclass(frozen=True, eq=False)
class BagDiscriminant:
    """score(x, k) = n_k (m_k - m)' A (x - m), where A = inverse(I + scatter of all rows about their mean m).

    This is the Bayes linear estimate of P(k | x) - P(k). With two classes it has the direction of Gaussians
    that share a covariance; with more, the factor n_k tempers the noisy means of small classes.
    An empty bag scores 0.
    """

    statistic: Cooccurrence

    def shares(self, bags: Bags) -> Array:
        """Classes x entries. The squared amounts of a row sum to 1, and divide its constant among them."""
        constants = self.statistic.mean @ self._slopes
        return (self._slopes[bags.items].T - constants[:, None] * bags.amounts) * bags.amounts

    def held_out(self, bags: Bags, labels: Labels) -> Array:
        """Rows x classes, each row left out: its error grows by 1 / (1 - w (1 / n + (x - m)' A (x - m)))."""
        mean, count = self.statistic.mean, self.statistic.count
        scores = np.tile(-mean @ self._slopes, (len(labels), 1))
        bags.add_products(padded(self._slopes), 1.0, scores)
        toward_mean = self._inverse @ mean
        distances = np.full(len(labels), mean @ toward_mean)
        _add_distances(*bags, self._inverse, toward_mean, distances)
        leverages = labels.weights * (1 / count.sum() + distances)
        truths = (labels.codes[:, None] == np.arange(labels.n_classes)) - count / count.sum()
        left_out = truths - (truths - scores) / np.maximum(1 - leverages, 1e-9)[:, None]
        return left_out * (np.diff(bags.bounds) > 0)[:, None]

    def _ridged_scatter(self) -> Array:
        scatter = self.statistic.scatter()
        scatter[np.diag_indices_from(scatter)] += 1
        return scatter

    @cached_property
    def _inverse(self) -> Array:
        return np.linalg.inv(self._ridged_scatter())

    @cached_property
    def _slopes(self) -> Array:
        """Items x classes: A n_k (m_k - m)."""
        gaps = self.statistic.sums - np.outer(self.statistic.count, self.statistic.mean)
        return np.ascontiguousarray(np.linalg.solve(self._ridged_scatter(), gaps.T))


@kernel
def _add_distances(
    bounds: Array, items: Array, amounts: Array, inverse: Array, toward_mean: Array, distances: Array
) -> None:
    """Add x' A x - 2 x' A m."""
    for row in range(len(distances)):
        for i in range(bounds[row], bounds[row + 1]):
            total = inverse[items[i], items[i]] * amounts[i] - 2 * toward_mean[items[i]]
            for j in range(bounds[row], i):
                total += 2 * inverse[items[i], items[j]] * amounts[j]
            distances[row] += amounts[i] * total
