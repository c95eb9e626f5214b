"""What each feature of a row says about the class, and the ways in which that evidence is pooled.

A pooling gives values (classes x entries) and gains (entries). Its score for a row and class is the sum of
value * gain over the row's entries, so every score divides exactly among features.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.feature_counts import FeatureCounts
from minrisk.statistics.labels import Labels
from minrisk.tables.text.features import Features

Scored = tuple[Array, Array]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Classes x entries: about how many rows had each feature, and the classes' shares of all features.

    For a phrase, `shorter` is the evidence of the same phrases without their first word.
    """

    features: Features
    counts: Array
    shares: Array
    few_rows: float
    shorter: Evidence | None = None

    @classmethod
    def of(
        cls,
        features: Features,
        statistic: FeatureCounts,
        few_rows: float,
        held_out: Labels | None,
        shorter: Evidence | None,
    ) -> Evidence:
        """Look the features up. Given labels, each row's own amounts are first taken away."""
        amounts, sizes = statistic.looked_up(features.hashes), statistic.class_amounts[:, None]
        occurrences: Any = statistic.occurrences
        if held_out is not None:
            entries = held_out[features.rows]
            own, own_amounts = (entries.codes, np.arange(len(entries))), entries.weights * features.amounts
            amounts[own] = _without(amounts[own], own_amounts)
            sizes = np.repeat(sizes, len(entries), axis=1)
            sizes[own] = _without(sizes[own], features.row_totals(own_amounts))
            occurrences = occurrences - features.row_totals(entries.weights)
        size = sizes.sum(axis=0)
        size[size == 0] = np.inf
        amounts *= occurrences / size
        return cls(features, amounts, sizes / size, few_rows, shorter)

    @cached_property
    def totals(self) -> Array:
        """The count of each entry's feature in all classes."""
        return self.counts.sum(axis=0)

    @cached_property
    def ratios(self) -> Array:
        """The count over the count expected by chance, both smoothed: 1 for a feature never seen."""
        smoothing = 1 / len(self.counts)
        return (self.counts + smoothing) / (self.totals * self.shares + smoothing)

    @cached_property
    def logs(self) -> Array:
        """The log of `ratios`."""
        return np.log(self.ratios)

    @cached_property
    def expected(self) -> Array:
        """P(class | a b c) as shorter phrases predict it: P(class | a b) P(class | b c) / P(class | b)."""
        if self.shorter is None:
            return np.full((len(self.counts), 1), 1 / len(self.counts))
        last, overlap = self.shorter.backed_off, self.shorter.shorter
        expected = np.roll(last if overlap is None else last / overlap.backed_off, 1, axis=1)
        expected[:, self.features.ends - self.features.starts == 1] = 1  # nothing precedes a first word
        expected *= last
        return expected / expected.sum(axis=0)

    @cached_property
    def backed_off(self) -> Array:
        """P(class | phrase) for classes of one size, smoothed toward what is expected."""
        exposure = self.shares * (self.totals / np.maximum((self.expected * self.shares).sum(axis=0), 1e-300))
        rates = (self.counts + self.few_rows * self.expected) / (exposure + self.few_rows)
        return rates / rates.sum(axis=0)


def _total(evidence: Evidence) -> Scored:
    """Every occurrence adds its log ratio, as in naive Bayes."""
    return evidence.logs, evidence.features.counts * evidence.features.is_first


def _scaled(evidence: Evidence) -> Scored:
    """A row is a unit vector, so a long one is not surer merely for being long."""
    return evidence.logs, evidence.features.first_amounts


def _telling(evidence: Evidence) -> Scored:
    """As `_scaled`, with each feature stretched by how unevenly it falls among the classes."""
    features, n_classes = evidence.features, len(evidence.counts)
    gaps = evidence.ratios - 1
    unevenness = np.einsum("ke,ke->e", gaps, gaps) / max(1, n_classes * (n_classes - 1))
    squares = unevenness * features.first_amounts**2
    one_entry = 1 / np.diff(features.bounds)[features.rows]
    return evidence.logs, np.sqrt(squares / (one_entry + features.row_totals(squares)))


def _rare(evidence: Evidence) -> Scored:
    """As `_scaled`, for the features that few rows had."""
    return evidence.logs, evidence.features.first_amounts / (1 + (evidence.totals / evidence.few_rows) ** 2)


def _opening(evidence: Evidence) -> Scored:
    """The i-th entry counts 1 / i."""
    features = evidence.features
    return evidence.logs, 1 / (1 + np.arange(len(features.rows)) - features.bounds[features.rows])


def _closing(evidence: Evidence) -> Scored:
    """The i-th entry from the end counts 1 / i."""
    features = evidence.features
    return evidence.logs, 1 / (features.bounds[features.rows + 1] - np.arange(len(features.rows)))


def _surprise(evidence: Evidence) -> Scored:
    """As `_scaled`, with only what a phrase adds to its shorter phrases."""
    return np.log(evidence.backed_off / evidence.expected), evidence.features.first_amounts


def _strongest(evidence: Evidence, sign: float) -> Scored:
    """Only the entry that speaks most for the class, or with a negative sign most against it."""
    values = np.zeros(evidence.logs.shape)
    _keep_strongest(evidence.features.bounds, evidence.logs, sign, values)
    return values, np.ones(len(evidence.totals))


POOLINGS: dict[str, Callable[[Evidence], Scored]] = {
    "total": _total,
    "scaled": _scaled,
    "telling": _telling,
    "rare": _rare,
    "opening": _opening,
    "closing": _closing,
    "surprise": _surprise,
    "most for": lambda evidence: _strongest(evidence, 1.0),
    "most against": lambda evidence: _strongest(evidence, -1.0),
}


def _without(whole: Array, part: Array) -> Array:
    """whole - part, where a remainder that is only rounding error is 0."""
    return np.where(whole - part > 1e-12 * whole, whole - part, 0)


@kernel
def _keep_strongest(bounds: Array, logs: Array, sign: float, values: Array) -> None:
    for k in range(len(logs)):
        for row in range(len(bounds) - 1):
            best, strength = -1, 0.0
            for i in range(bounds[row], bounds[row + 1]):
                if sign * logs[k, i] > strength:
                    best, strength = i, sign * logs[k, i]
            if best >= 0:
                values[k, best] = logs[k, best]
