"""From a scatter, perhaps of rows with missing values, to the parameters of a proper multivariate density."""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.probability.conjugate import WITHOUT_PRIOR, NormalInverseWishart, bessel_factor
from minrisk.statistics.scatter import Scatter

# Below this conditional variance, rounding may be all that keeps a matrix positive definite.
_SURELY_REGULAR = 1e-8


class Ellipsoids(NamedTuple):
    """Class k has `means[k]` and the matrix `stretch[k] * matrices[k]`. A shared matrix is stored once.

    It is the covariance of a Gaussian or, with `dof`, the shape matrix of a multivariate t.
    """

    means: Array
    matrices: Array
    stretch: Array
    dof: Array | None = None


def estimated(scatter: Scatter, method: str, is_shared: bool) -> Ellipsoids:
    """By ML, or under `NormalInverseWishart.weak`, for columns of mean 0 and within-class variance 1.

    A class that has no value in a column borrows that column's mean and variance from all the rows.
    """
    own = scatter.moments().borrowing()
    sizes = scatter.count.max(axis=(1, 2))
    if is_shared:
        count, products = (a.sum(axis=0, keepdims=True) for a in (scatter.count, scatter.products))
        seen = scatter.moments().count.sum(axis=0, keepdims=True)
        variances, n_rows = np.diagonal(products, axis1=1, axis2=2) / seen, sizes.sum(keepdims=True)
    else:
        count, products, seen, variances = scatter.count, scatter.products, own.count, own.variance()
        n_rows = sizes = np.where(sizes > 0, sizes, own.count.max(axis=1))
    matrices = _covariances(count, products, variances)
    ones, identity = np.ones(len(sizes)), np.eye(own.mean.shape[1])
    if method in WITHOUT_PRIOR:
        factors = bessel_factor(n_rows, method, int(np.count_nonzero(sizes)) if is_shared else 1)
        return Ellipsoids(own.mean, matrices * factors[:, None, None], ones)
    weak = NormalInverseWishart.weak(np.zeros(len(identity)), np.ones(len(identity)))
    # The prior's one row weighs more in a column that has fewer values.
    emphasis = np.maximum((n_rows[:, None] + 1) / (seen + 1), 1)
    within = n_rows[:, None, None] * matrices + (emphasis - 1)[:, :, None] * identity
    posterior = weak.updated(sizes, own.mean, 0 * identity if is_shared else within)
    if not is_shared:
        dof, means, matrices = posterior.predictive() if method == "bayes" else (None, *posterior.mode())
        return Ellipsoids(means, matrices, ones, dof)
    products = weak.products + within + (posterior.products - weak.products).sum(axis=0)
    if method == "map":
        return Ellipsoids(
            posterior.mean, products / (weak.dof + n_rows + len(identity) + 1 + len(sizes)), ones
        )
    strength = np.where(sizes > 0, posterior.strength, n_rows)
    return Ellipsoids(posterior.mean, products / (n_rows + 1), 1 + 1 / strength, (n_rows + 1) * ones)


def factored(matrices: Array, least_variance: float) -> Array:
    """Upper triangles U with U'U = the matrix. A direction without spread gets `least_variance`."""
    try:
        factors = np.linalg.cholesky(matrices, upper=True)
        if np.diagonal(factors, axis1=1, axis2=2).min() ** 2 > _SURELY_REGULAR:
            return np.ascontiguousarray(factors)
    except np.linalg.LinAlgError:
        pass
    variances, directions = np.linalg.eigh(matrices)
    least = least_variance * max(1, variances.max() / 100)
    # Factoring the root, rather than the mended matrix, keeps the digits of the small variances.
    roots = np.sqrt(np.maximum(variances, least))[:, :, None] * directions.swapaxes(1, 2)
    factors = np.asarray(np.linalg.qr(roots, "r"))
    return np.ascontiguousarray(factors * np.sign(np.diagonal(factors, axis1=1, axis2=2))[:, :, None])


def _covariances(count: Array, products: Array, variances: Array) -> Array:
    """Each entry comes from the rows that have both columns, so together they need not be positive definite.

    Against complete rows, a correlation is off by about sqrt(1 / its rows - 1 / all rows). No eigenvalue
    is left below the error which that puts in its direction, and the variances are kept.
    """
    matrices = products / np.where(count > 0, count, 1)
    diagonal = np.arange(variances.shape[1])
    matrices[:, diagonal, diagonal] = variances
    most = count.max(axis=(1, 2), keepdims=True)
    for k in np.flatnonzero((count < most * (1 - 1e-12)).any(axis=(1, 2))):
        sds = np.sqrt(variances[k])
        units = np.outer(sds, sds)
        correlations = np.where(units > 0, matrices[k] / np.where(units > 0, units, 1), np.eye(len(sds)))
        values, directions = np.linalg.eigh(correlations)
        noise = np.where(count[k] > 0, 1 / np.maximum(count[k], 1) - 1 / np.maximum(most[k], 1), 0)
        errors = np.sqrt(2 * (directions**2 * (noise @ directions**2)).sum(axis=0))
        mended = (directions * np.maximum(np.abs(values), np.minimum(errors, 1))) @ directions.T
        scale = sds / np.sqrt(np.diag(mended))
        matrices[k] = mended * np.outer(scale, scale)
    return matrices
