"""Gaussian and Student's t densities of single columns."""

from collections.abc import Iterator

from minrisk.compute.jit import Array
from minrisk.terms.formula.functions import standardised
from minrisk.terms.formula.language import Formula, call, choice
from minrisk.terms.formula.row import Row
from minrisk.terms.independent.gaussian import FARTHEST_GAUSSIAN, FARTHEST_STUDENT, GaussianTerm


def gaussian_scores(term: GaussianTerm, weights: Array, row: Row) -> Iterator[list[Formula]]:
    """As `GaussianTerm.coefficients` describes."""
    is_student, weight = term.method == "bayes", float(weights[0])
    farthest = (FARTHEST_STUDENT if is_student else FARTHEST_GAUSSIAN) ** 0.5

    def log_density(x: Formula, centre: float, scale: float, constant: float, power: float) -> Formula:
        square = call("power", standardised(x, centre, scale, farthest), 2.0)
        distance = call("ln", square + 1.0) if is_student else square
        return choice((x.is_missing(), 0.0), otherwise=distance * (-weight * power) + weight * constant)

    for column, by_class in zip(term.columns, term.coefficients.swapaxes(0, 1), strict=True):
        if by_class[:, 1].any():
            yield [log_density(row.number(column), *own) for own in by_class.tolist()]
