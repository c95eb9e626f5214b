"""Bernoulli, Poisson and multinomial likelihoods."""

import math
from collections.abc import Iterator

import numpy as np

from minrisk.compute.jit import Array
from minrisk.terms.formula.functions import log_gamma
from minrisk.terms.formula.language import IMPOSSIBLE, Formula, choice, kept, looked_up
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.bernoulli import BernoulliTerm
from minrisk.terms.independent.multinomial import MultinomialTerm
from minrisk.terms.independent.poisson import PoissonTerm


def bernoulli_scores(term: BernoulliTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """The outcomes are absent, present and missing."""
    for j, column in enumerate(term.columns):
        number = row.number(column)
        outcome = kept(choice((number.is_missing(), 2), (number > 0.0, 1), otherwise=0))
        yield [looked_up(outcome, np.append(weights[0] * logs, 0)) for logs in term.log_likelihoods[:, j].T]


def multinomial_scores(term: MultinomialTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """count * log p(column | class). A missing count is a fault."""
    for column, logs in zip(term.columns, weights[0] * term.log_probabilities[:-1], strict=True):
        count = row.count(column)
        row.faults.append(row.number(column).is_missing())
        yield [_repeated(count, log) for log in logs.tolist()]


def poisson_scores(term: PoissonTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """Poisson, or by Bayes negative binomial, without the factorial that all classes share."""
    for j in np.flatnonzero(term.is_informative):
        count, is_missing = row.count(term.columns[j]), row.number(term.columns[j]).is_missing()
        if term.method == "bayes":
            beliefs = zip(term.posterior.shape[:, j], term.posterior.exposure[:, j], strict=True)
            logs = [_negative_binomial(count, shape, exposure) for shape, exposure in beliefs]
        else:
            logs = [_repeated(count, math.log(r) if r else -math.inf) - r for r in term.rates[:, j]]
        yield [choice((is_missing, 0.0), otherwise=log * weights[0]) for log in logs]


def _negative_binomial(count: Formula, shape: float, exposure: float) -> Formula:
    constant = math.lgamma(shape) + shape * math.log1p(1 / exposure)
    return log_gamma(count + shape) - constant - count * math.log1p(exposure)


def _repeated(count: Formula, log: float) -> Formula:
    """count * log, where 0 * log 0 is 0."""
    return count * log if log > -math.inf else choice((count > 0.0, IMPOSSIBLE), otherwise=0.0)
