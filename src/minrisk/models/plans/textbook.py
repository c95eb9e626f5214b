"""The terms of the textbook classifiers, whose weights are all 1."""

from collections.abc import Iterable
from typing import Any

from minrisk.errors import InputError, listed
from minrisk.families import FAMILIES, class_at
from minrisk.models.observations.sample import Sample
from minrisk.models.recipe import Recipe
from minrisk.tables.schema import Schema
from minrisk.tables.table import Names
from minrisk.tables.values.equality import Matcher
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.independent.numbers import NumbersTerm
from minrisk.terms.term import Term


def naive_terms(
    recipe: Recipe, schema: Schema, sample: Sample, kinds: Iterable[str] = FAMILIES
) -> list[Term]:
    """The terms of each of these kinds that has columns."""
    settings = {"method": recipe.estimate, "alpha": float(recipe.alpha)}
    families = [(class_at(FAMILIES[kind]), columns_of_family(schema, kind)) for kind in kinds]
    if recipe.model == "naive":  # only a column that the user calls Gaussian stays so if it is 0 and 1
        split = [(NumbersTerm, schema.of_kind("numeric", "time")), (GaussianTerm, schema.of_kind("gaussian"))]
        families = [each for own in families for each in (split if own[0] is GaussianTerm else [own])]
    return [
        term
        for family, columns in families
        if columns
        for term in family.planned(columns, sample.table, sample.labels, **settings)
    ]


def columns_of_family(schema: Schema, kind: str) -> Names:
    """Numbers and times are Gaussian, unless the user names another family."""
    return schema.of_kind("numeric", "time", kind) if kind == "gaussian" else schema.of_kind(kind)


def with_beliefs(
    terms: tuple[Term, ...], recipe: Recipe, schema: Schema, classes: tuple[Any, ...]
) -> tuple[Term, ...]:
    """The terms with the recipe's `parameter_priors`."""
    for key, by_class in (recipe.parameter_priors or {}).items():
        column_of, class_of = Matcher(schema.names), Matcher(classes)
        position = key if column_of(key) < 0 and isinstance(key, int) else column_of(key)
        column = schema.names[position] if 0 <= position < len(schema.names) else ""
        beliefs = {class_of(c): b for c, b in by_class.items()} if hasattr(by_class, "items") else {0: None}
        changed = [term.believing(column, beliefs) if column in term.columns else None for term in terms]
        if not any(changed):
            raise InputError(
                f"parameter_priors names '{key}', which is not a Gaussian, Bernoulli, Poisson or categorical "
                f"column of a naive model. The columns are: {listed(schema.used)}."
            )
        terms = tuple(new or old for new, old in zip(changed, terms, strict=True))
    return terms
