"""From log scores to probabilities, in place."""

import numpy as np

from minrisk.compute.jit import Array, kernel


def normalise(scores: Array, as_logs: bool = False) -> int:
    """Turn rows x classes into their softmax or its log. Returns a row with no finite score, or -1."""
    impossible = _subtract_largest(scores)
    if as_logs:
        scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    else:
        _divide_by_sum(np.exp(scores, scores))
    return impossible


def softmax(scores: Array) -> Array:
    """The probabilities of finite scores, as a new array."""
    probabilities = np.array(scores, float, order="C")
    normalise(probabilities)
    return probabilities


@kernel
def _subtract_largest(scores: Array) -> int:
    for i in range(len(scores)):
        largest = -np.inf
        for k in range(scores.shape[1]):
            largest = max(largest, scores[i, k])
        if largest == -np.inf:
            return i
        for k in range(scores.shape[1]):
            scores[i, k] -= largest
    return -1


@kernel
def _divide_by_sum(masses: Array) -> None:
    for i in range(len(masses)):
        total = 0.0
        for k in range(masses.shape[1]):
            total += masses[i, k]
        for k in range(masses.shape[1]):
            masses[i, k] /= total
