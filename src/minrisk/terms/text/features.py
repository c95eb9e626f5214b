"""The default classifier's term for rows that are bags of features: many scores from one set of counts."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.bags import Bags
from minrisk.statistics.checks import require
from minrisk.statistics.cooccurrence import Cooccurrence
from minrisk.statistics.feature_counts import FeatureCounts
from minrisk.statistics.labels import Labels
from minrisk.statistics.vocabulary import Vocabulary
from minrisk.tables.table import Table
from minrisk.tables.text.features import LENGTH, PHRASES, Features
from minrisk.terms.term import Part, Role, Term
from minrisk.terms.text.discriminant import BagDiscriminant
from minrisk.terms.text.evidence import POOLINGS, Evidence

_COUNTING_BLOCK = 1 << 21
_SCORING_BLOCK = 1 << 19


class FeatureBlock(NamedTuple):
    """Some rows: their units (words or cells), their features by kind, and those that may be `common`."""

    rows: slice
    units: Any
    features: dict[str, Features]
    candidates: Features


@dataclass(frozen=True)
class FeatureStatistics:
    """The counts of each kind of feature, and the moments of the common features."""

    by_kind: tuple[FeatureCounts, ...]
    together: Cooccurrence

    def merged(self, other: FeatureStatistics) -> FeatureStatistics:
        """The statistics of both sets of rows."""
        by_kind = tuple(map(FeatureCounts.merged, self.by_kind, other.by_kind, strict=True))
        return FeatureStatistics(by_kind, self.together.merged(other.together))

    def among_classes(self, positions: Array, n_classes: int) -> FeatureStatistics:
        """The same statistics in a longer or reordered list of classes."""
        by_kind = tuple(counts.among_classes(positions, n_classes) for counts in self.by_kind)
        return FeatureStatistics(by_kind, self.together.among_classes(positions, n_classes))


@dataclass(frozen=True, eq=False, kw_only=True)
class FeaturesTerm(Term[FeatureStatistics]):
    """One part for each (kind of feature, pooling), then a discriminant over the `common` features."""

    poolings: tuple[tuple[str, str], ...]
    common: Vocabulary
    # The prior on weights expects them to be near 1. Poolings overlap, so each should count for much less
    # than a log-likelihood; the discriminant is a change in probability, which is smaller than in log odds.
    pooling_scale: float = 0.25
    discriminant_scale: float = 2.0
    few_rows: float = 5.0

    role = Role(usual_weight=0.1, is_silent_when_empty=True)
    kinds: ClassVar[tuple[str, ...]]

    @abstractmethod
    def blocks(self, table: Table, size: int) -> Iterator[FeatureBlock]:
        """The rows in order, about `size` entries at a time."""

    def summarise(self, table: Table, labels: Labels) -> FeatureStatistics:
        def of_block(block: FeatureBlock) -> FeatureStatistics:
            own = labels[block.rows]
            by_kind = tuple(FeatureCounts.of(features, own) for features in block.features.values())
            return FeatureStatistics(by_kind, Cooccurrence.of(self._common(block)[1], own, len(self.common)))

        return reduce(FeatureStatistics.merged, map(of_block, self.blocks(table, _COUNTING_BLOCK)))

    @property
    def parts(self) -> list[Part]:
        families = [f"{kind} ({pooling})" for kind, pooling in self.poolings] + ["co-occurrence"]
        return [Part(family, self.columns) for family in families]

    def add_scores(self, table: Table, weights: Array, scores: Array) -> None:
        for block in self.scoring_blocks(table):
            for features, values, gains in self._weighted(block, weights):
                _add_row_sums(features.bounds, values, gains, scores[block.rows])

    def part_scores(self, table: Table, n_classes: int) -> Array:
        return self._part_scores(table, n_classes, None)

    def left_out_scores(self, sample: Table, labels: Labels) -> Array:
        return self._part_scores(sample, labels.n_classes, labels)

    def check(self, n_classes: int) -> None:
        super().check(n_classes)
        require(len(self.statistic.by_kind) == len(self.kinds) and self.few_rows > 0, "features")
        require(
            all(kind in self.kinds and pooling in POOLINGS for kind, pooling in self.poolings), "poolings"
        )
        for counted in self.statistic.by_kind:
            counted.check(n_classes)
        self.common.check()
        self.statistic.together.check(n_classes, len(self.common))

    def scoring_blocks(self, table: Table) -> Iterator[FeatureBlock]:
        """Blocks whose arrays of classes x entries stay small."""
        return self.blocks(table, max(1, _SCORING_BLOCK // len(self.statistic.together.count)))

    def unit_shares(self, block: FeatureBlock, n_units: int, weights: Array) -> Array:
        """Units x classes: the scores, with each feature's share divided evenly among its units."""
        shares = np.zeros((n_units, len(self.statistic.together.count)))
        for features, values, gains in self._weighted(block, weights):
            _spread(features.starts, features.ends, values, gains, shares)
        return shares

    def _part_scores(self, table: Table, n_classes: int, left_out: Labels | None) -> Array:
        scores = np.zeros((len(self.parts), table.n_rows, n_classes))
        for block in self.scoring_blocks(table):
            own = None if left_out is None else left_out[block.rows]
            evidence, bags = self._evidence(block, own), self._common(block)[1]
            for (kind, pooling), part in zip(self.poolings, scores[:-1], strict=True):
                values, gains = POOLINGS[pooling](evidence[kind])
                _add_row_sums(block.features[kind].bounds, values, gains, part[block.rows])
            if own is None:
                shares = np.ascontiguousarray(self._discriminant.shares(bags))
                _add_row_sums(bags.bounds, shares, np.ones(len(bags.items)), scores[-1, block.rows])
            else:
                scores[-1, block.rows] = self._discriminant.held_out(bags, own)
        return scores * self._scales[:, None, None]

    def _weighted(self, block: FeatureBlock, weights: Array) -> Iterator[tuple[Features, Array, Array]]:
        """For each part that has a weight: its features, values and weighted gains."""
        evidence, weights = self._evidence(block, None), weights * self._scales
        for (kind, pooling), weight in zip(self.poolings, weights[:-1], strict=True):
            if weight:
                values, gains = POOLINGS[pooling](evidence[kind])
                yield block.features[kind], values, weight * gains
        if weights[-1]:
            features, bags = self._common(block)
            shares = np.ascontiguousarray(self._discriminant.shares(bags))
            yield features, shares, np.full(len(bags.items), weights[-1])

    def _evidence(self, block: FeatureBlock, held_out: Labels | None) -> dict[str, Evidence]:
        evidence: dict[str, Evidence] = {}
        shorter = dict(zip(PHRASES[1:], PHRASES, strict=False))
        for (kind, features), counts in zip(block.features.items(), self.statistic.by_kind, strict=True):
            before = evidence.get(shorter.get(kind, ""))
            evidence[kind] = Evidence.of(features, counts, self.few_rows, held_out, before)
        _ignore_length_if_all_new(evidence[LENGTH], next(iter(evidence.values())))
        return evidence

    def _common(self, block: FeatureBlock) -> tuple[Features, Bags]:
        positions = self.common.positions(block.candidates.hashes)
        kept = (positions < len(self.common)) & block.candidates.is_first
        features = block.candidates.where(kept)
        return features, Bags(features.bounds, positions[kept], features.amounts)

    @property
    def _scales(self) -> Array:
        return np.append(np.full(len(self.poolings), self.pooling_scale), self.discriminant_scale)

    @cached_property
    def _discriminant(self) -> BagDiscriminant:
        return BagDiscriminant(self.statistic.together)


def _ignore_length_if_all_new(length: Evidence, units: Evidence) -> None:
    """A row whose units are all new says nothing by its length either."""
    bounds = units.features.bounds
    is_all_new = (np.bincount(units.features.rows, units.totals, len(bounds) - 1) == 0) & (
        np.diff(bounds) > 0
    )
    length.counts[:, is_all_new[length.features.rows]] = 0


@kernel
def _add_row_sums(bounds: Array, values: Array, gains: Array, scores: Array) -> None:
    for k in range(len(values)):
        for row in range(len(scores)):
            total = 0.0
            for i in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                total += values[k, i] * gains[i]
            scores[row, k] += total


@kernel
def _spread(starts: Array, ends: Array, values: Array, gains: Array, shares: Array) -> None:
    for i in range(len(gains)):
        for unit in range(starts[i], ends[i]):
            for k in range(len(values)):
                shares[unit, k] += values[k, i] * gains[i] / (ends[i] - starts[i])
