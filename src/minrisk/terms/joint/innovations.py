"""What each column of a Gaussian row adds to the columns before it, when any of them may be missing."""

import numpy as np

from minrisk.compute.elementary import log
from minrisk.compute.jit import Array, kernel


def innovations(values: Array, means: Array, factors: Array) -> tuple[Array, Array]:
    """For rows x columns, classes x columns, and one upper Cholesky factor for each class or for all:

    each value's z-score given the values present before it, and the log of that conditional spread.
    Both are rows x classes x columns, and 0 where the value is missing. Neighbouring rows that lack the same
    columns share their work.
    """
    scores, log_sds = np.zeros((2, len(values), *means.shape))
    _substitute(values, np.ascontiguousarray(means), factors, scores, log_sds)
    return scores, log_sds


@kernel
def _substitute(values: Array, means: Array, factors: Array, scores: Array, log_sds: Array) -> None:
    n_columns, sharing = values.shape[1], len(means) // len(factors)
    marginal, spare = np.empty((n_columns, n_columns)), np.empty((n_columns, n_columns))
    residual = np.empty(n_columns)
    for f in range(len(factors)):
        for i in range(len(values)):
            is_new = i == 0
            for j in range(n_columns if i else 0):
                is_new |= np.isnan(values[i, j]) != np.isnan(values[i - 1, j])
            if is_new:
                _marginalise(factors[f], values[i], marginal, spare)
            for k in range(f * sharing, (f + 1) * sharing):
                for j in range(n_columns):
                    residual[j] = values[i, j] - means[k, j]
                for j in range(n_columns):
                    if not np.isnan(values[i, j]):
                        score = residual[j] / marginal[j, j]
                        scores[i, k, j], log_sds[i, k, j] = score, log(marginal[j, j])
                        for c in range(np.uint64(j + 1), np.uint64(n_columns)):
                            residual[c] -= score * marginal[j, c]


@kernel
def _marginalise(factor: Array, row: Array, marginal: Array, spare: Array) -> None:
    """The factor of the columns that `row` has. A missing column's line of the factor is set aside, and a
    Householder reflection folds the lines set aside into each later one. Forming the covariance instead
    would lose half the digits."""
    n_spare, end = 0, np.uint64(len(row))
    for j in range(len(row)):
        start = np.uint64(j)
        if np.isnan(row[j]):
            for c in range(start, end):
                spare[n_spare, c] = factor[j, c]
            n_spare += 1
            continue
        squares = factor[j, j] ** 2
        for s in range(n_spare):
            squares += spare[s, j] ** 2
        sd = np.sqrt(squares)
        share = factor[j, j] / sd
        for c in range(start, end):
            marginal[j, c] = share * factor[j, c]
        for s in range(n_spare):
            share = spare[s, j] / sd
            for c in range(start, end):
                marginal[j, c] += share * spare[s, c]
        for s in range(n_spare):
            share = spare[s, j] / (sd + factor[j, j])
            for c in range(start, end):
                spare[s, c] -= share * (factor[j, c] + marginal[j, c])
