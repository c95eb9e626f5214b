"""From the scatter of a mixture's components to their densities."""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.components import ComponentScatter


class Components(NamedTuple):
    """The components that have rows. Component c belongs to class `owners[c]`, and a point x is at the
    squared distance q = |whitening[c] x - centres[c]|^2 from it. A shared covariance has one whitening."""

    owners: Array
    log_shares: Array
    whitening: Array
    centres: Array

    @classmethod
    def of(cls, scatter: ComponentScatter, borrowed: float | None, ridge: float) -> Components:
        """Each takes `borrowed` rows of the pooled covariance. With None, all share that."""
        used = scatter.count > 1e-9 * scatter.count.max()
        count, products, identity = (
            scatter.count[used],
            scatter.products[used],
            np.eye(scatter.mean.shape[-1]),
        )
        dof, guess = np.maximum(count - 1, 0), 0.1 * len(identity)
        covariances = (products.sum(axis=0, keepdims=True) + guess * identity) / (
            dof.sum() + guess
        ) + ridge * identity
        if borrowed is not None:
            covariances = (products + borrowed * covariances) / (dof + borrowed)[:, None, None]
            covariances += ridge * identity
        whitening = _inverse_factors(np.linalg.cholesky(covariances))
        owners = np.nonzero(used)[0]
        shares = count / np.bincount(owners, count)[owners]
        return cls(owners, np.log(shares), whitening, (whitening @ scatter.mean[used][..., None])[..., 0])


@kernel
def _inverse_factors(lower: Array) -> Array:
    """Invert lower-triangular matrices by forward substitution."""
    inverses = np.zeros(lower.shape)
    for c in range(len(lower)):
        for r in range(lower.shape[1]):
            row = inverses[c, r]
            row[r] = 1 / lower[c, r, r]
            for m in range(r):
                factor, earlier = lower[c, r, m] / lower[c, r, r], inverses[c, m]
                for j in range(m + 1):
                    row[j] -= factor * earlier[j]
    return inverses
