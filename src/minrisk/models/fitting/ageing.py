"""A half-life: a row counts 2^(-age / half-life), where its age is the number of labelled rows after it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from math import lgamma, log
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.passes import accumulated, with_statistics
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.observations.examples import Examples, Source, united_classes
from minrisk.models.observations.sample import Sample
from minrisk.statistics.fading import faded
from minrisk.tables.schema import Schema

_OLDEST = 200  # half-lives; a weight must not reach 0
_LEAST_HORIZON, _MOST_SPELLS = 300, 7
_FALLS_BY_CHANCE = 10


@dataclass(frozen=True)
class Aged:
    """A `Source` whose batches are changed by their rows' ages. `later` counts the rows after each batch."""

    source: Source
    later: dict[int, int]
    n_rows: int
    classes: tuple[Any, ...]
    change: Callable[[Examples, Array], Examples] | None = None

    @classmethod
    def of(cls, source: Source) -> Aged:
        """This takes a pass, to count the rows."""
        sizes, classes = source.fold(_size, _sizes)
        later = {number: sum(n for other, n in sizes.items() if other > number) for number in sizes}
        return cls(source, later, sum(sizes.values()), classes)

    def weighted(self, half_life: float) -> Aged:
        """Each row with the weight of its age."""
        return replace(self, change=partial(_weighted, half_life))

    def recent(self, half_life: float, seed: int) -> Aged:
        """To plan and weigh on: the last half-life's rows, and ever fewer of the older, at full weight."""
        return replace(self, change=partial(_thinned, max(half_life, _LEAST_HORIZON), seed))

    def spells(self, half_life: float) -> list[Aged]:
        """The rows in order, the latest in parts short enough for a model to keep up with."""
        length = spell_length(half_life)
        n_spells = min(max(1, round(self.n_rows / length)), _MOST_SPELLS)
        ages = [self.n_rows, *range((n_spells - 1) * length, -1, -length)]
        return [
            replace(self, n_rows=oldest - youngest, change=partial(_between, youngest, oldest))
            for oldest, youngest in pairwise(ages)
        ]

    def fold[Summary](
        self, work: Callable[[Examples, int], Summary], merge: Callable[[Summary, Summary], Summary]
    ) -> Summary:
        """Apply `work` to each changed batch and its number, and merge the results in order."""
        return self.source.fold(partial(_on_changed, work, self.change, self.later), merge)


def spell_length(half_life: float) -> int:
    """How many rows the weights are learnt from at a time."""
    return int(max(half_life / 2, _LEAST_HORIZON))


def require_order_of_time(sample: Sample, schema: Schema, half_life: float) -> None:
    """Refuse rows that stand by class, beyond chance, or newest first, unless too few for ages to matter."""
    if sample.population.sum() < half_life / 10 or not len(sample.labels):
        return
    counts = np.bincount(sample.labels.codes)
    log_orders = lgamma(counts.sum() + 1) - sum(map(lgamma, counts + 1)) - lgamma(len(counts) + 1)
    if sample.is_sorted_by_class and log_orders > log(1e9):
        raise InputError(
            "The rows are sorted by class, but a half-life takes their order for time, so it would forget "
            "the classes that come first. Give the rows oldest first, or shuffle rows that are of one time."
        )
    for name in schema.of_kind("time"):
        times = schema.aligned(sample.table).numbers((name,))[:, 0]
        steps = np.diff(times[~np.isnan(times)])
        if (steps <= 0).all() and np.count_nonzero(steps) > _FALLS_BY_CHANCE:
            raise InputError(
                f"The rows are newest first by '{name}', but a half-life forgets the rows that come first. "
                "Sort them oldest first."
            )


def recounted(fitted: Classifier, rows: Aged, sample: Sample, n_jobs: int | None) -> Classifier:
    """A classifier that was planned and weighed on the `recent` rows, with the statistics of all by age."""
    from minrisk.models.fitting.survey import fingerprint, likeness_of

    recipe, census = fitted.recipe, fitted.census
    assert recipe.half_life is not None
    usual, totals = fitted.observed.sum() / fitted.totals.sum(), fitted.totals.tolist()
    counts = zip(fitted.classes, fitted.observed.tolist(), totals, strict=True)
    scales = {name: observed / total if total else usual for name, observed, total in counts}
    summed = accumulated(fitted.terms, fitted.schema, rows.weighted(recipe.half_life), n_jobs, scales)
    summed = Statistics.empty(fitted.classes, len(fitted.terms)).merged(summed)
    counted = zip(summed.classes, summed.totals.tolist(), strict=True)
    census = replace(
        census,
        observations={name: total * scales[name] for name, total in counted if total},
        batches=fingerprint(sample, likeness_of(sample, fitted.schema)),
    )
    return with_statistics(replace(fitted, census=census, history=fitted.history.begun(rows.n_rows)), summed)


def older(classifier: Classifier, n_rows: int) -> Classifier:
    """The classifier as so many more rows leave it, before they are added."""
    assert classifier.recipe.half_life is not None
    factor, census = 0.5 ** min(n_rows / classifier.recipe.half_life, _OLDEST), classifier.census
    totals = classifier.totals * factor
    kept = {name for name, total in zip(classifier.classes, totals, strict=True) if total > 1e-200}
    observations, copies = (
        {name: count * factor for name, count in own.items() if name in kept}
        for own in (census.observations, census.copies)
    )
    return replace(
        classifier,
        totals=totals * (totals > 1e-200),
        terms=tuple(term.with_statistic(faded(term.statistic, factor)) for term in classifier.terms),
        census=replace(census, observations=observations, copies=copies),
    )


_Sizes = tuple[dict[int, int], tuple[Any, ...]]


def _size(batch: Examples, number: int) -> _Sizes:
    return {number: int(np.count_nonzero(batch.codes >= 0))}, batch.classes


def _sizes(ours: _Sizes, theirs: _Sizes) -> _Sizes:
    return ours[0] | theirs[0], united_classes(ours[1], theirs[1])[0]


def _on_changed[Summary](
    work: Callable[[Examples, int], Summary], change: Any, later: dict[int, int], batch: Examples, number: int
) -> Summary:
    counts = batch.codes >= 0
    return work(change(batch, later[number] + counts.sum() - np.cumsum(counts)) if change else batch, number)


def _weighted(half_life: float, batch: Examples, ages: Array) -> Examples:
    weights = 0.5 ** np.minimum(ages / half_life, _OLDEST)
    return replace(batch, weights=weights if batch.weights is None else weights * batch.weights)


def _thinned(half_life: float, seed: int, batch: Examples, ages: Array) -> Examples:
    tickets = np.random.default_rng([seed, ages.max(initial=0)]).random(len(ages))
    return replace(_only(batch, tickets < 2 * 0.5 ** np.minimum(ages / half_life, _OLDEST)), n_unlabelled=0)


def _between(youngest: int, oldest: int, batch: Examples, ages: Array) -> Examples:
    return _only(batch, (youngest <= ages) & (ages < oldest))


def _only(batch: Examples, is_kept: Array) -> Examples:
    codes = np.where(is_kept, batch.codes, -1)
    present = np.unique(codes[codes >= 0])
    codes = np.where(codes >= 0, np.searchsorted(present, codes), -1).astype(np.int32)
    return replace(batch, classes=tuple(batch.classes[k] for k in present), codes=codes)
