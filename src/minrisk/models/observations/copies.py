"""How many observations stand behind rows that are equal, or that have a weight."""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.observations.likeness import Likeness, mixed
from minrisk.statistics.labels import Labels

# Real columns depend on each other, so a row holds only a share of the surprise that independence gives it.
_SHARE_OF_SURPRISE, _BEYOND_CHANCE = 0.7, 20.0
_SMALL_COUNT = 10


class Patterns(NamedTuple):
    """The distinct labelled rows. `of_row` numbers each row's, and `firsts` has a row of each.

    `cases` is how many cases its rows and weights count, and `observations` how many of those are separate.
    """

    of_row: Array
    firsts: Array
    cases: Array
    observations: Array

    @classmethod
    def of(cls, likeness: Likeness, labels: Labels, groups: Array | None, n_rows: float) -> Patterns:
        """The rows may be a sample of `n_rows`. Those of different groups are different.

        A pattern that chance would hardly give twice is one observation, however often it occurs. The others
        are counted, in units of however often their class repeats one observation.
        """
        keys = mixed(likeness.keys, labels.codes.astype(np.uint64))
        keys = keys if groups is None else mixed(keys, groups.astype(np.uint64))
        _, firsts, of_row = np.unique(keys, return_index=True, return_inverse=True)
        cases = np.bincount(of_row, _counts(likeness, labels.weights, len(firsts) == len(keys)))
        expected = (
            cases.sum() * n_rows / len(keys) * np.exp(_SHARE_OF_SURPRISE * likeness.log_chances[firsts])
        )
        is_singular, codes = _BEYOND_CHANCE * expected < 1, labels.codes[firsts]
        observations = np.ones(len(firsts))
        for k in np.unique(codes[(cases > 1) & ~is_singular]):
            own = np.flatnonzero(codes == k)
            counted = np.maximum(np.round(cases[own] / _repetition(cases[own], is_singular[own])), 1)
            observations[own] = np.where(is_singular[own], 1, counted)
        return cls(of_row, firsts, cases, observations)


def _counts(likeness: Likeness, weights: Array, are_distinct: bool) -> Array:
    """The cases that each row counts: 1, unless the weights are those of a table of counts or of shares.

    Such a table has small whole counts, or else has most of the rows that its columns could make.
    """
    if (weights == 1).all():
        return weights
    counts = weights / min(1, weights.min())
    are_whole = bool((np.abs(counts - np.round(counts)) < 1e-6 * counts).all()) and counts.max() < 1e15
    covered = np.exp(likeness.log_chances[np.unique(likeness.keys, return_index=True)[1]]).sum()
    if (are_whole and counts.min() <= _SMALL_COUNT) or (covered > 0.5 and (are_whole or are_distinct)):
        return np.round(np.minimum(counts, 1e15))
    return np.ones(len(weights))


def _repetition(cases: Array, is_singular: Array) -> float:
    """How many cases one observation makes in a class. Separate ones would leave some pattern with just 1."""
    if is_singular.mean() > 0.5:
        return float(np.median(cases[is_singular]))
    least = cases.min()
    is_unit = np.count_nonzero(cases == least) >= max(5, len(cases) / 5) and not (cases % least).any()
    return float(least) if is_unit else 1.0
