"""What each feature of a row says about the class, and the ways in which that evidence is pooled.

A pooling gives values (classes x entries) and gains (entries). Its score for a row and class is the sum of
value * gain over the row's entries, so every score divides exactly among features.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.feature_counts import FeatureCounts
from minrisk.statistics.labels import Labels
from minrisk.tables.features import Features

Pooled = tuple[Array, Array]
_FEW_ROWS = 5


@dataclass(frozen=True, eq=False)
class Evidence:
    """Classes x entries: about how many rows would have had each feature, were the classes of one size.

    For a phrase, `shorter` is the evidence of the same phrases without their first word.
    """

    features: Features
    counts: Array
    shorter: "Evidence | None" = None

    @classmethod
    def of(
        cls, features: Features, statistic: FeatureCounts, held_out: Labels | None, shorter: "Evidence | None"
    ) -> "Evidence":
        """Look the features up. Given labels, each row's own amounts are first taken away."""
        counts, sizes = statistic.looked_up(features.hashes), statistic.class_amounts
        per_class = statistic.occurrences / len(sizes)
        if held_out is None:
            counts *= _quotient(per_class, sizes)[:, None]
            return cls(features, counts, shorter)
        entries = held_out[features.rows]
        own, amounts = (entries.codes, np.arange(len(entries))), entries.weights * features.amounts
        others = _without(counts[own], amounts), _without(sizes[entries.codes], features.row_totals(amounts))
        counts *= _quotient(per_class, sizes)[:, None]
        counts[own] = per_class * _quotient(*others)
        return cls(features, counts, shorter)

    @cached_property
    def totals(self) -> Array:
        """The count of each entry's feature in all classes."""
        return self.counts.sum(axis=0)

    @cached_property
    def ratios(self) -> Array:
        """P(feature | class) / P(feature), smoothed by one row: 1 for a feature never seen."""
        return (len(self.counts) * self.counts + 1) / (self.totals + 1)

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
        """P(class | phrase), smoothed toward what is expected."""
        return (self.counts + _FEW_ROWS * self.expected) / (self.totals + _FEW_ROWS)


def _total(evidence: Evidence) -> Pooled:
    """Every occurrence adds its log ratio, as in naive Bayes."""
    return evidence.logs, evidence.features.counts * evidence.features.is_first


def _scaled(evidence: Evidence) -> Pooled:
    """A row is a unit vector, so a long one is not surer merely for being long."""
    return evidence.logs, evidence.features.first_amounts


def _telling(evidence: Evidence) -> Pooled:
    """As `_scaled`, with each feature stretched by how unevenly it falls among the classes (Cramér's V)."""
    features, n_classes = evidence.features, len(evidence.counts)
    chi_square = np.einsum("ke,ke->e", evidence.ratios - 1, evidence.ratios - 1) / n_classes
    squares = chi_square / max(1, n_classes - 1) * features.first_amounts**2
    one_entry = 1 / np.diff(features.bounds)[features.rows]
    return evidence.logs, np.sqrt(squares / (one_entry + features.row_totals(squares)))


def _rare(evidence: Evidence) -> Pooled:
    """As `_scaled`, for the features that few rows had."""
    return evidence.logs, evidence.features.first_amounts / (1 + (evidence.totals / _FEW_ROWS) ** 2)


def _opening(evidence: Evidence) -> Pooled:
    """The i-th entry counts 1 / i."""
    features = evidence.features
    return evidence.logs, 1 / (1 + np.arange(len(features.rows)) - features.bounds[features.rows])


def _closing(evidence: Evidence) -> Pooled:
    """The i-th entry from the end counts 1 / i."""
    features = evidence.features
    return evidence.logs, 1 / (features.bounds[features.rows + 1] - np.arange(len(features.rows)))


def _surprise(evidence: Evidence) -> Pooled:
    """As `_scaled`, with only what a phrase adds to its shorter phrases."""
    return np.log(evidence.backed_off / evidence.expected), evidence.features.first_amounts


def _strongest(evidence: Evidence, sign: float) -> Pooled:
    """Only the entry that speaks most for the class, or with a negative sign most against it."""
    values = np.zeros(evidence.logs.shape)
    _keep_strongest(evidence.features.bounds, evidence.logs, sign, values)
    return values, np.ones(len(evidence.totals))


POOLINGS: dict[str, Callable[[Evidence], Pooled]] = {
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


def _quotient(top: Array | float, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.inf)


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
