"""Learning from more rows under the same plan."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from minrisk.errors import InputError, listed
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.examples import Source
from minrisk.models.fitting.fit import (
    NOTHING_TO_LEARN,
    accumulated,
    can_be_weighed,
    drawn,
    statistics_of,
    with_statistics,
)
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.plans.dependent import dependent_terms
from minrisk.models.plans.textbook import naive_terms
from minrisk.tables.kinds import EMPTY

# Past this many times the planned rows, a new plan has been worth a few percent of log loss.
_OUTGROWN = 4
_ROWS_OF_A_MATURE_PLAN = 20_000


def updated(classifier: Classifier, source: Source, n_jobs: int | None = None) -> Classifier:
    """Add rows. The default classifier first scores them as held-out data, and learns its weights further."""
    if classifier.weights is not None:
        from minrisk.models.weighing.learning import reweighed

        classifier = reweighed(classifier, drawn(classifier.recipe, source), n_jobs)
    elif classifier.schema.of_kind(EMPTY):
        classifier = _with_late_columns(classifier, source)
    known, arriving = (
        statistics_of(classifier),
        accumulated(classifier.terms, classifier.schema, source, n_jobs),
    )
    return with_statistics(classifier, known.merged(_respelled(arriving, classifier)))


def refitted(classifier: Classifier, source: Source, n_jobs: int | None = None) -> Classifier:
    """The same plan and weights with the statistics of these rows alone, so that the two can merge."""
    arriving = accumulated(classifier.terms, classifier.schema, source, n_jobs)
    if not arriving.totals.any():
        raise InputError(NOTHING_TO_LEARN)
    return with_statistics(
        classifier,
        Statistics.empty(classifier.classes, len(classifier.terms)).merged(_respelled(arriving, classifier)),
    )


def merged(ours: Classifier, theirs: Classifier) -> Classifier:
    """The classifier of both sets of rows. Its priors and loss are those of the first."""
    if (ours.weights is None) != (theirs.weights is None) or not _same_plan(ours.terms, theirs.terms):
        kinds = [name for name in ours.kinds | theirs.kinds if ours.kinds.get(name) != theirs.kinds.get(name)]
        cause = f"they read {listed(kinds)} differently" if kinds else "their settings, bins or terms differ"
        raise InputError(
            f"These models do not share a plan: {cause}. Make the second with first.refit(X, y), "
            "or use partial_fit."
        )
    united = with_statistics(ours, statistics_of(ours).merged(statistics_of(theirs)))
    if united.weights is None or theirs.weights is None:
        return united
    other = theirs.weights.among_classes(theirs.classes, united.classes)
    return replace(united, weights=united.weights.merged(other))


def outgrown(classifier: Classifier) -> str | None:
    """Why a new fit would do better than further updates, if it would."""
    total, planned = classifier.totals.sum(), classifier.planned_total
    if classifier.recipe.model != "auto" or planned >= _ROWS_OF_A_MATURE_PLAN:
        return None
    is_naive = classifier.weights is None and can_be_weighed(classifier.totals / 2)
    if is_naive or total >= _OUTGROWN * planned:
        return (
            f"The data has outgrown the plan: the terms were chosen on {planned:,.0f} rows, "
            f"and there are now {total:,.0f}. A refit on all the rows would pay."
        )
    return None


def _respelled(arriving: Statistics, known: Classifier) -> Statistics:
    """So that 'Good' and '1' count for the known categories 'good' and 1."""
    pairs = zip(known.terms, arriving.by_term, strict=True)
    by_term = tuple(
        new if new is None or term.statistic is None else term.respelled(new) for term, new in pairs
    )
    return replace(arriving, by_term=by_term)


def _with_late_columns(classifier: Classifier, source: Source) -> Classifier:
    """Terms for columns that were empty until now. Earlier rows would have added nothing to them."""
    sample = drawn(classifier.recipe, source)
    schema = classifier.schema.with_late_columns(sample.table, sample.is_sorted_by_class)
    arrived = set(schema.used) - set(classifier.schema.used)
    late = {kind: tuple(name for name in names if name in arrived) for kind, names in schema.groups.items()}
    arrivals = replace(schema, groups={kind: names for kind, names in late.items() if names})
    sample = replace(sample, table=schema.aligned(sample.table))
    terms = list(classifier.terms)
    late_terms = dependent_terms if classifier.recipe.model == "gaussian" else naive_terms
    for new in late_terms(classifier.recipe, arrivals, sample):
        wider = [term.widened(new) for term in terms]
        terms = [a or b for a, b in zip(wider, terms, strict=True)] if any(wider) else [*terms, new]
    return replace(classifier, schema=schema, terms=tuple(terms))


def _same_plan(ours: Any, theirs: Any) -> bool:
    if is_dataclass(ours):
        names = [field.name for field in fields(ours) if field.compare]
        return type(ours) is type(theirs) and all(
            _same_plan(getattr(ours, n), getattr(theirs, n)) for n in names
        )
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(_same_plan(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return len(ours) == len(theirs) and all(map(_same_plan, ours, theirs))
    return np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else bool(ours == theirs)
