"""The terms of the textbook classifiers, whose weights are all 1."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from minrisk.errors import InputError, listed
from minrisk.models.fitting.sample import Sample
from minrisk.models.recipe import Recipe
from minrisk.probability.priors import Beta, Dirichlet, Gamma, Normal
from minrisk.tables.schema import Schema
from minrisk.tables.values.equality import Matcher
from minrisk.terms.binned.grid import Grid
from minrisk.terms.binned.histogram import HistogramTerm
from minrisk.terms.independent.bernoulli import BernoulliTerm
from minrisk.terms.independent.categorical import CategoricalTerm
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.independent.multinomial import MultinomialTerm
from minrisk.terms.independent.poisson import PoissonTerm
from minrisk.terms.term import Beliefs, Term
from minrisk.terms.text.words import WordsTerm

_BELIEF_TYPES = {GaussianTerm: Normal, BernoulliTerm: Beta, PoissonTerm: Gamma, CategoricalTerm: Dirichlet}


def naive_terms(recipe: Recipe, schema: Schema, sample: Sample) -> list[Term]:
    """One term for each family that has columns."""
    method, alpha = recipe.estimate, float(recipe.alpha)
    terms: list[Term] = [
        GaussianTerm(columns=schema.of_kind("numeric", "time", "gaussian"), method=method),
        CategoricalTerm(columns=schema.of_kind("categorical"), method=method, alpha=alpha),
        BernoulliTerm(columns=schema.of_kind("bernoulli"), method=method, alpha=alpha),
        PoissonTerm(columns=schema.of_kind("poisson"), method=method),
        MultinomialTerm(columns=schema.of_kind("multinomial"), method=method, alpha=alpha),
        *(WordsTerm(columns=(name,), method=method, alpha=alpha) for name in schema.of_kind("text")),
    ]
    if smooth := schema.of_kind("kernel"):
        terms.append(HistogramTerm(columns=smooth, grid=Grid.planned(sample.table, sample.labels, smooth)))
    return [term for term in terms if term.columns]


def with_beliefs(
    terms: tuple[Term, ...], recipe: Recipe, schema: Schema, classes: tuple[Any, ...]
) -> tuple[Term, ...]:
    """The terms with the recipe's `parameter_priors`."""
    if not recipe.parameter_priors:
        return terms
    beliefs: list[Beliefs] = [{} for _ in terms]
    column_of, class_of = Matcher(schema.names), Matcher(classes)
    for key, by_class in recipe.parameter_priors.items():
        position = key if column_of(key) < 0 and isinstance(key, int) else column_of(key)
        column = schema.names[position] if 0 <= position < len(schema.names) else None
        owners = [t for t, term in enumerate(terms) if column in term.columns and type(term) in _BELIEF_TYPES]
        if column is None or not owners:
            raise InputError(
                f"parameter_priors names '{key}', which is not a Gaussian, Bernoulli, Poisson or categorical "
                f"column of a naive model. The columns are: {listed(schema.used)}."
            )
        wanted = _BELIEF_TYPES[type(terms[owners[0]])]
        if not hasattr(by_class, "items") or not all(
            isinstance(belief, wanted) for belief in by_class.values()
        ):
            raise InputError(f"parameter_priors['{key}'] must be a dict from class to mr.{wanted.__name__}.")
        beliefs[owners[0]][column] = {
            class_of(c): belief for c, belief in by_class.items() if class_of(c) >= 0
        }
    pairs: Iterable[tuple[Any, Beliefs]] = zip(terms, beliefs, strict=True)
    return tuple(replace(term, beliefs=own) if own else term for term, own in pairs)
