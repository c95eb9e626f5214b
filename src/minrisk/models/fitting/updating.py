"""Learning from more rows under the same plan."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from minrisk.errors import InputError, listed, note
from minrisk.models.classifier import Classifier
from minrisk.models.fitting.ageing import Aged, older, require_order_of_time, spell_length
from minrisk.models.fitting.fit import NOTHING_TO_LEARN
from minrisk.models.fitting.passes import accumulated, drawn, statistics_of, with_statistics
from minrisk.models.fitting.statistics import Statistics
from minrisk.models.fitting.survey import Survey, fingerprint, likeness_of
from minrisk.models.history import History
from minrisk.models.observations.census import Census
from minrisk.models.observations.examples import Source
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.dependent import dependent_terms
from minrisk.models.plans.textbook import naive_terms
from minrisk.tables.kinds import EMPTY

# Past this many times the planned rows, a new plan has been worth a few percent of log loss.
_OUTGROWN = 4
_HEAVIER = 1.5
_ROWS_OF_A_MATURE_PLAN, _ROWS_OF_A_RIVAL = 20_000, 10


def updated(
    classifier: Classifier, source: Source, n_jobs: int | None = None, again: bool | None = False
) -> Classifier:
    """Add rows. The default classifier first scores them as held-out data, and learns its weights further.

    Rows that the model already holds are refused unless `again`. With None, the default model passes them
    over, and a textbook model does not look.
    """
    recipe, held = classifier.recipe, classifier.census.batches
    looks = recipe.model == "auto" or again is not None
    sample = drawn(recipe, source) if looks or classifier.schema.of_kind(EMPTY) else None
    survey, batches = _surveyed(classifier, sample), tuple[int, ...]()
    if sample and len(sample.labels) and looks:
        batches = survey.batches if survey else fingerprint(sample, likeness_of(sample, classifier.schema))
        if not again and set(batches) & set(held):
            return unchanged(classifier, sample, refuse=again is not None)
    if recipe.half_life is None:
        grown = _grown(classifier, source, sample, survey, n_jobs)
        n_new = grown.totals.sum() - classifier.totals.sum()
    else:
        require_order_of_time(sample or drawn(recipe, source), classifier.schema, recipe.half_life)
        grown, rows = classifier, Aged.of(source)
        for spell in (spells := rows.spells(recipe.half_life)):
            if len(spells) > 1:
                survey = _surveyed(grown, sample := drawn(recipe, spell))
            grown = _grown(grown, Aged.of(spell) if len(spells) > 1 else rows, sample, survey, n_jobs)
        n_new = rows.n_rows
    history = grown.history.continued(_rows_given(classifier) + n_new)
    return replace(grown, census=replace(grown.census, batches=held + batches), history=history)


def _grown(
    classifier: Classifier, source: Source, sample: Sample | None, survey: Survey | None, n_jobs: int | None
) -> Classifier:
    half_life = classifier.recipe.half_life
    # Rows so many that the statistics go stale among them would teach the weights to trust nothing.
    is_bygone = isinstance(source, Aged) and half_life and source.n_rows > 2 * spell_length(half_life)
    if survey and classifier.weights is not None and not is_bygone:
        from minrisk.models.weighing.learning import reweighed

        classifier = reweighed(classifier, survey.sample, n_jobs)
    if sample and len(sample.labels) and classifier.schema.of_kind(EMPTY):
        classifier = _with_late_columns(classifier, sample)
    if isinstance(source, Aged) and half_life:
        classifier, source = older(classifier, source.n_rows), source.weighted(half_life)
    arriving = accumulated(
        classifier.terms, classifier.schema, source, n_jobs, survey.scales if survey else {}
    )
    if survey and classifier.census.observations:
        classifier = replace(classifier, census=classifier.census.merged(survey.census(arriving)))
    return with_statistics(classifier, statistics_of(classifier).merged(_respelled(arriving, classifier)))


def _rows_given(classifier: Classifier) -> float:
    return classifier.history.n_rows or float(classifier.totals.sum())


def refitted(classifier: Classifier, source: Source, n_jobs: int | None = None) -> Classifier:
    """The same plan and weights with the statistics of these rows alone, so that the two can merge."""
    sample = drawn(classifier.recipe, source) if classifier.census.observations else None
    survey, n_rows = _surveyed(classifier, sample), None
    if half_life := classifier.recipe.half_life:
        require_order_of_time(sample or drawn(classifier.recipe, source), classifier.schema, half_life)
        source = Aged.of(source).weighted(half_life)
        n_rows = source.n_rows
    arriving = accumulated(
        classifier.terms, classifier.schema, source, n_jobs, survey.scales if survey else {}
    )
    if not arriving.totals.any():
        raise InputError(NOTHING_TO_LEARN)
    summed = Statistics.empty(classifier.classes, len(classifier.terms)).merged(
        _respelled(arriving, classifier)
    )
    census = survey.census(arriving) if survey else Census()
    history = History().begun(n_rows or summed.totals.sum())
    return with_statistics(replace(classifier, census=census, history=history), summed)


def unchanged[Model](model: Model, sample: Sample, refuse: bool) -> Model:
    """The answer to rows that a model already holds."""
    message = (
        f"The model already holds these {sample.population.sum():,.0f} rows, and is unchanged. "
        "Counted twice, they would make it too sure. To add them anyway, pass --again or again=True."
    )
    if refuse:
        raise InputError(message)
    note(message)
    return model


def _surveyed(classifier: Classifier, sample: Sample | None) -> Survey | None:
    """Weights go on meaning what they did, unless the observations would count for well over one each."""
    if classifier.recipe.model != "auto" or not (sample and len(sample.labels)):
        return None
    survey = Survey.of(sample, classifier.schema, classifier.recipe.seed)
    if not (observed := classifier.census.observations):
        return replace(survey, scales={})
    usual = classifier.observed.sum() / classifier.totals.sum()
    known = {
        k: observed[k] / total
        for k, total in zip(classifier.classes, classifier.totals, strict=True)
        if total
    }
    pairs = {k: (own, known.get(k, usual)) for k, own in survey.scales.items()}
    return replace(
        survey, scales={k: own if _HEAVIER * own < old else old for k, (own, old) in pairs.items()}
    )


def merged(ours: Classifier, theirs: Classifier) -> Classifier:
    """The classifier of both sets of rows. Its priors and loss are those of the first."""
    if (ours.weights is None) != (theirs.weights is None) or not same_plan(ours.terms, theirs.terms):
        kinds = [name for name in ours.kinds | theirs.kinds if ours.kinds.get(name) != theirs.kinds.get(name)]
        cause = f"they read {listed(kinds)} differently" if kinds else "their settings, bins or terms differ"
        raise InputError(
            f"These models do not share a plan: {cause}. Make the second with first.refit(X, y), "
            "or use partial_fit."
        )
    census = ours.census.merged(theirs.census)
    if census.observations:  # one of the two may count weights alone
        counted = (Census(dict(zip(m.classes, m.observed.tolist(), strict=True))) for m in (ours, theirs))
        census = replace(census, observations=Census.merged(*counted).observations)
    history = ours.history.continued(_rows_given(ours) + _rows_given(theirs))
    united = with_statistics(
        replace(ours, census=census, history=history), statistics_of(ours).merged(statistics_of(theirs))
    )
    if united.weights is None or theirs.weights is None:
        return united
    other = theirs.weights.among_classes(theirs.classes, united.classes)
    return replace(united, weights=united.weights.merged(other))


def outgrown(classifier: Classifier) -> str | None:
    """Why a new fit would do better than further updates, if it would."""
    observed, planned = classifier.observed, classifier.planned_total
    if classifier.recipe.model != "auto" or planned >= _ROWS_OF_A_MATURE_PLAN:
        return None
    is_naive = classifier.weights is None and classifier.terms and (observed >= _ROWS_OF_A_RIVAL).sum() > 1
    if is_naive or observed.sum() >= _OUTGROWN * planned:
        return (
            f"The data has outgrown the plan: the terms were chosen on {planned:,.0f} rows, "
            f"and there are now {observed.sum():,.0f}. A refit on all the rows would pay."
        )
    return None


def _respelled(arriving: Statistics, known: Classifier) -> Statistics:
    """So that 'Good' and '1' count for the known categories 'good' and 1."""
    pairs = zip(known.terms, arriving.by_term, strict=True)
    by_term = tuple(
        new if new is None or term.statistic is None else term.respelled(new) for term, new in pairs
    )
    return replace(arriving, by_term=by_term)


def _with_late_columns(classifier: Classifier, sample: Sample) -> Classifier:
    """Terms for columns that were empty until now. Earlier rows would have added nothing to them."""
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
    usual = [term.usual_weight for term in terms[len(classifier.terms) :] for _ in term.parts]
    weights = classifier.weights and classifier.weights.extended(np.array(usual))
    return replace(classifier, schema=schema, terms=tuple(terms), weights=weights)


def same_plan(ours: Any, theirs: Any) -> bool:
    """Whether two pieces of models are equal, statistics apart."""
    if is_dataclass(ours):
        names = [field.name for field in fields(ours) if field.compare]
        return type(ours) is type(theirs) and all(
            same_plan(getattr(ours, n), getattr(theirs, n)) for n in names
        )
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(same_plan(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, tuple) and isinstance(theirs, tuple):
        return len(ours) == len(theirs) and all(map(same_plan, ours, theirs, strict=True))
    return np.array_equal(ours, theirs) if isinstance(ours, np.ndarray) else bool(ours == theirs)
