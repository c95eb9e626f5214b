"""Learning a quantity from more rows under the same plan."""

import operator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.errors import InputError, note
from minrisk.models.fitting.fit import NOTHING_TO_LEARN
from minrisk.models.fitting.passes import PLANNING_ROWS
from minrisk.models.fitting.survey import Survey
from minrisk.models.fitting.updating import same_plan, unchanged
from minrisk.models.observations.census import Census
from minrisk.models.observations.examples import Examples, Source
from minrisk.models.observations.sample import Sample
from minrisk.models.quantities.model import ROWS_OF_A_BLOCK
from minrisk.models.quantities.regressor import Regressor
from minrisk.statistics.amounts import Amounts

_OUTGROWN, _HEAVIER, _ROWS_OF_A_MATURE_PLAN = 2, 1.5, 50_000


@dataclass(frozen=True)
class Tally:
    """A sample, and of all the rows: their weight, how many lack an outcome, and the `extremes`.

    The extremes are the least outcome, the greatest, and one that is not whole if there is any.
    """

    sample: Sample
    total: float
    n_unlabelled: int
    extremes: Array

    @classmethod
    def of(cls, examples: Examples, number: int, size: int, seed: int) -> Tally:
        """Of one batch."""
        assert examples.amounts is not None
        counts = examples.codes >= 0
        total = float(counts.sum() if examples.weights is None else examples.weights[counts].sum())
        sample = Sample.of(examples, number, size, seed)
        return cls(sample, total, examples.n_unlabelled, _extremes(examples.amounts[counts]))

    def merged(self, other: Tally) -> Tally:
        """Of both sets of rows."""
        sums = self.total + other.total, self.n_unlabelled + other.n_unlabelled
        return Tally(
            self.sample.merged(other.sample), *sums, _extremes(np.append(self.extremes, other.extremes))
        )

    def announce(self) -> None:
        """Say how many rows had no outcome."""
        if count := self.n_unlabelled:
            note(f"Left out {count:,} {'row' if count == 1 else 'rows'} without an outcome.")


def updated(
    model: Regressor, source: Source, n_jobs: int | None = None, again: bool | None = False
) -> Regressor:
    """Add rows. Those that the model already holds are refused unless `again`, or with None passed over."""
    tally = source.fold(partial(Tally.of, size=PLANNING_ROWS, seed=model.recipe.seed), Tally.merged)
    tally.announce()
    if not tally.total:
        return model
    survey = Survey.of(tally.sample, model.schema, model.recipe.seed)
    if not again and set(survey.batches) & set(model.census.batches):
        return unchanged(model, tally.sample, refuse=again is not None)
    # Weights go on meaning what they did, unless the observations would count for well over one each.
    own, usual = survey.scales[0], model.n_observations / model.total if model.total else np.inf
    factor = own if _HEAVIER * own < usual else usual
    census = model.census.merged(Census({0: tally.total * factor}, survey.copies, survey.batches))
    total, scale = model.total + tally.total, model.scale.widened(tally.extremes)
    model = replace(model, total=total, census=census, scale=scale, history=model.history.continued(total))
    doubt = model.doubt.after(model.grid, model.schema.aligned(tally.sample.table))
    return with_rows(replace(model, doubt=doubt), source, factor, n_jobs)


def refitted(model: Regressor, source: Source, n_jobs: int | None = None) -> Regressor:
    """The same plan with the statistics of these rows alone, so that the two can merge."""
    spread, adjustment = (
        replace(model.spread, counts=0 * model.spread.counts),
        replace(model.adjustment, sums=None),
    )
    fitted = updated(
        replace(model, spread=spread, adjustment=adjustment, total=0, census=Census()), source, n_jobs
    )
    if not fitted.total:
        raise InputError(NOTHING_TO_LEARN)
    return fitted


def merged(ours: Regressor, theirs: Regressor) -> Regressor:
    """The model of both sets of rows. Its loss is the first's."""
    if not same_plan(*((model.grid, model.location, model.spread.trees) for model in (ours, theirs))):
        raise InputError(
            "These models do not share a plan. Make the second with first.refit(X, y), or use partial_fit."
        )
    return replace(
        ours,
        scale=ours.scale.joined(theirs.scale),
        adjustment=ours.adjustment.plus(theirs.adjustment.sums),
        spread=replace(ours.spread, counts=ours.spread.counts + theirs.spread.counts),
        doubt=ours.doubt.merged(theirs.doubt),
        total=ours.total + theirs.total,
        history=ours.history.continued(ours.total + theirs.total),
        census=ours.census.merged(theirs.census),
    )


def outgrown(model: Regressor) -> str | None:
    """Why a new fit would do better than further updates, if it would."""
    if (
        model.planned_total >= _ROWS_OF_A_MATURE_PLAN
        or model.n_observations < _OUTGROWN * model.planned_total
    ):
        return None
    return (
        f"The data has outgrown the plan: the trees were grown on {model.planned_total:,.0f} rows, "
        f"and there are now {model.n_observations:,.0f}. A refit on all the rows would pay."
    )


def with_rows(
    model: Regressor, source: Source, factor: float, n_jobs: int | None, but: Any = ()
) -> Regressor:
    """Rows, `but` those at some positions, adjust the location and then have their residuals counted."""
    sums = source.fold(partial(_summed, _products, model, factor, but, n_jobs), operator.add)
    model = replace(model, adjustment=model.adjustment.plus(sums if np.ndim(sums) else None))
    counts = source.fold(partial(_summed, _counts, model, factor, but, n_jobs), operator.add)
    return replace(model, spread=replace(model.spread, counts=model.spread.counts + counts))


def _summed(
    work: Any, model: Regressor, factor: float, but: Any, n_jobs: int | None, batch: Examples, _: int
) -> Any:
    batch = replace(batch, table=model.schema.aligned(batch.table))
    rows = np.flatnonzero((batch.codes >= 0) & ~np.isin(np.asarray(batch.table.positions), but))

    def of_block(block: slice) -> Any:
        table, labels = batch.rows(rows[block])
        return work(model, table, replace(labels, weights=labels.weights * factor)) if len(labels) else 0

    return reduce(operator.add, in_threads(of_block, blocks(len(rows), 2 * ROWS_OF_A_BLOCK), n_jobs))


def _products(model: Regressor, table: Any, labels: Amounts) -> Array:
    """An outlier pulls no harder than the farthest residual that the spread has a bin for."""
    residuals = model.scale.forward(labels.values) - model.location.signals(model.grid, table)[0]
    weights = labels.weights * (model.scale.sides(labels.values) == 0) if model.leaning else labels.weights
    return model.adjustment.summed(model.grid, table, residuals.clip(*model.spread.edges[[0, -1]]), weights)


def _counts(model: Regressor, table: Any, labels: Amounts) -> Array:
    """A residual over 1 - its leverage is what it would be had the row been left out of the adjustment."""
    signals, scale = model.signals(table), model.scale
    residuals = scale.forward(scale.smoothed(labels.values, np.asarray(table.positions))) - signals[0]
    residuals /= 1 - model.adjustment.leverages(model.grid, table, np.minimum(labels.weights, 1))
    residuals = model.spread.centre + (residuals - model.spread.centre) / model.widening(table)
    codes, sides = model.grid.codes(table), scale.sides(labels.values)
    return model.spread.counted(signals, codes, residuals, sides, labels.weights)


def _extremes(values: Array) -> Array:
    return np.append([values.min(), values.max()], values[values % 1 > 0][:1]) if len(values) else values
