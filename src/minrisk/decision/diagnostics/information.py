"""The value of information: how far the least risk is expected to fall once a test's outcome is known."""

import numpy as np

from minrisk.compute.jit import Array, kernel


def value_of_outcomes(posterior: Array, likelihoods: Array, costs: Array) -> Array:
    """min_a sum_t R(a, t) - sum_t min_a R(a, t), where R(a, t) = sum_k cost(a, k) P(k) P(t | k).

    `posterior` is rows x classes, `likelihoods` (rows or 1) x outcomes x classes, and `costs` actions x
    classes x (rows or 1). The value is exactly 0 where no outcome would change the action.
    """
    arrays = posterior, likelihoods.swapaxes(1, 2), costs.transpose(2, 0, 1)
    return _savings(*(np.array(array, float, order="C") for array in arrays))


@kernel
def _savings(posterior: Array, likelihoods: Array, costs: Array) -> Array:
    values = np.empty(len(posterior))
    risks, least = np.empty((costs.shape[1], likelihoods.shape[2])), np.empty(likelihoods.shape[2])
    for i in range(len(values)):
        own, priced = min(i, len(likelihoods) - 1), min(i, len(costs) - 1)
        risks[:], least[:] = 0, np.inf
        for a in range(len(risks)):
            for k in range(posterior.shape[1]):
                stake = costs[priced, a, k] * posterior[i, k]
                for t in range(len(least)):
                    risks[a, t] += stake * likelihoods[own, k, t]
            for t in range(len(least)):
                least[t] = min(least[t], risks[a, t])
        values[i] = np.inf
        for a in range(len(risks)):
            regret = 0.0
            for t in range(len(least)):
                regret += risks[a, t] - least[t]
            values[i] = min(values[i], regret)
    return values
