"""Which function writes the formula of each family of terms."""

from collections.abc import Callable, Iterator
from typing import Any

from minrisk.compute.jit import Array
from minrisk.errors import InputError, listed
from minrisk.terms.binned.groups import GroupsTerm
from minrisk.terms.binned.histogram import HistogramTerm
from minrisk.terms.binned.partitions import PartitionsTerm
from minrisk.terms.dependence.augmented import AugmentedTerm
from minrisk.terms.dependence.averaged import AveragedTerm
from minrisk.terms.formula.language import Formula
from minrisk.terms.formula.row import Row
from minrisk.terms.formulas.cells import categorical_scores, group_scores, kernel_scores
from minrisk.terms.formulas.counts import bernoulli_scores, multinomial_scores, poisson_scores
from minrisk.terms.formulas.density import density_scores
from minrisk.terms.formulas.gaussian import gaussian_scores
from minrisk.terms.formulas.multivariate import multivariate_scores
from minrisk.terms.formulas.paired import augmented_scores, averaged_scores
from minrisk.terms.formulas.partitions import partition_scores
from minrisk.terms.independent.bernoulli import BernoulliTerm
from minrisk.terms.independent.categorical import CategoricalTerm
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.independent.multinomial import MultinomialTerm
from minrisk.terms.independent.poisson import PoissonTerm
from minrisk.terms.joint.density import DensityTerm
from minrisk.terms.joint.multivariate import MultivariateTerm
from minrisk.terms.term import Term
from minrisk.terms.tied import TiedTerm


def term_scores(term: Term, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """Lists of a formula for each class. They sum to what `term.add_scores` adds, up to a constant."""
    for family, scores in _FAMILIES.items():
        if isinstance(term, family):
            return scores(term, weights, row) if weights.any() else iter(())
    raise InputError(
        f"The model pools the counts in {listed(map(repr, term.columns), 5)} by hashing, which a query "
        "cannot do. Give those columns the kind 'numeric' or 'poisson', or fit naive Bayes (--model naive)."
    )


def _tied_scores(term: TiedTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    return term_scores(term.inner, weights.repeat(len(term.plan.parts)), row)


_FAMILIES: dict[type, Callable[[Any, Array, Row], Iterator[list[Formula]]]] = {
    AugmentedTerm: augmented_scores,
    AveragedTerm: averaged_scores,
    BernoulliTerm: bernoulli_scores,
    CategoricalTerm: categorical_scores,
    DensityTerm: density_scores,
    GaussianTerm: gaussian_scores,
    GroupsTerm: group_scores,
    HistogramTerm: kernel_scores,
    MultinomialTerm: multinomial_scores,
    MultivariateTerm: multivariate_scores,
    PartitionsTerm: partition_scores,
    PoissonTerm: poisson_scores,
    TiedTerm: _tied_scores,
}
