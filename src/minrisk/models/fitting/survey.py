"""A planning sample of rows, as one of observations."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.observations.census import Census
from minrisk.models.observations.likeness import Likeness, mixed
from minrisk.models.observations.observations import Observations
from minrisk.models.observations.sample import Sample, sampling_rates
from minrisk.statistics.amounts import amounts_of
from minrisk.tables.kinds import IDENTIFIER
from minrisk.tables.schema import Overrides, Schema

_NATS_OF_A_FINGERPRINT = 100  # a batch with less surprise in its distinct rows could recur by chance


@dataclass(frozen=True)
class Survey:
    """In `sample`, copies are one row and a count is many, and an observation weighs 1 on average.

    By class, `scales` does the same to the weights of all the rows, of which `copies` repeat others.
    `representatives` are rows of the first sample, one of each unit, if there are copies.
    """

    sample: Sample
    scales: dict[Any, float]
    copies: dict[Any, float]
    representatives: Array | None
    batches: tuple[int, ...]

    @classmethod
    def of(cls, sample: Sample, schema: Schema, seed: int) -> Survey:
        """Of a sample that has a row of each of its classes."""
        likeness = likeness_of(sample, schema)
        batches = fingerprint(sample, likeness)
        labels, drawn = sample.labels, np.bincount(sample.labels.codes, minlength=len(sample.classes))
        rates = np.maximum(drawn, 1) / np.maximum(sample.population, 1)
        found = Observations.of(likeness, labels, sample.groups if sample.groups.any() else None, rates)
        patterns, has_repeats = found.patterns, found.has_repeats
        if not has_repeats and (patterns.observations <= np.bincount(patterns.of_row)).all():
            scales = np.maximum(drawn, 1) / np.maximum(labels.totals, 1e-300)
            scaled = replace(labels, weights=labels.weights * scales[labels.codes])
            return cls(replace(sample, labels=scaled), _by_class(sample, scales), {}, None, batches)
        scales = found.counts / np.maximum(labels.totals, 1e-300)
        observed = _observed(sample, found, scales, np.random.default_rng(seed))
        if not has_repeats:
            return cls(observed, _by_class(sample, scales), {}, None, batches)
        scales *= np.maximum(drawn / np.maximum(found.counts, 1e-9), 1) / found.repetition
        copies = _by_class(sample, sample.population * (1 - 1 / found.repetition))
        firsts = patterns.firsts if found.units is None else patterns.firsts[np.unique(found.units, True)[1]]
        observed = replace(observed, has_twins_outside=bool(rates.min() < 1))
        return cls(observed, _by_class(sample, scales), copies, np.sort(firsts), batches)

    def census(self, summed: Statistics) -> Census:
        """Of the rows that were summed under these scales."""
        totals = zip(summed.classes, summed.totals.tolist(), strict=True)
        return Census(
            {k: total * self.scales.get(k, 1.0) for k, total in totals if total}, self.copies, self.batches
        )

    def without_names_of_units(self, schema: Schema, sample: Sample, overrides: Overrides) -> Schema:
        """An ID that recurs with its unit's rows shows itself only once each unit has one row."""
        if self.representatives is None or self.sample.has_twins_outside:
            return schema
        once = sample.rows(self.representatives)
        found = Schema.inferred(
            once.table.starting_at(0), overrides, once.is_sorted_by_class, once.labels.codes
        )
        kinds = schema.kinds | {name: kind for kind in (IDENTIFIER, "text") for name in found.of_kind(kind)}
        groups = {kind: tuple(n for n in kinds if kinds[n] == kind) for kind in dict.fromkeys(kinds.values())}
        return replace(schema, groups=groups)


def fingerprint(sample: Sample, likeness: Likeness) -> tuple[int, ...]:
    """A hash of the labelled rows in any order, or none if so few could well be seen again."""
    likeness = likeness.with_amounts(amounts_of(sample.labels), sample.labels.weights)
    distinct = np.unique(likeness.keys, return_index=True)[1]
    if -likeness.log_chances[distinct].sum() < _NATS_OF_A_FINGERPRINT:
        return ()
    labelled = mixed(likeness.keys, sample.labels.codes.astype(np.uint64))
    return (int(mixed(labelled, sample.labels.weights.view(np.uint64)).sum()) ^ int(sample.population.sum()),)


def likeness_of(sample: Sample, schema: Schema) -> Likeness:
    """Of the sample's rows."""
    return Likeness.of(schema.aligned(sample.table), schema, sample.labels.weights)


def _observed(sample: Sample, found: Observations, scales: Array, random: np.random.Generator) -> Sample:
    """A row for each observation, or for a sample of them if they are more than the sample's size."""
    codes, counts = found.labels.codes, found.patterns.observations
    population = np.bincount(codes, counts, len(scales)) / found.rates
    rates = np.minimum(sampling_rates(population, sample.size), found.rates)
    kept = np.floor(counts * (rates / found.rates)[codes] + random.random(len(counts))).astype(int)
    which = np.repeat(np.arange(len(counts)), kept)
    labels = replace(found.labels, weights=found.labels.weights / counts * scales[codes], units=found.units)[
        which
    ]
    tickets = random.random(len(which)) * rates[labels.codes]
    return replace(
        sample.rows(found.patterns.firsts[which]), labels=labels, tickets=tickets, population=population
    )


def _by_class(sample: Sample, values: Array) -> dict[Any, float]:
    return dict(zip(sample.classes, values.tolist(), strict=True))
