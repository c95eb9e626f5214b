"""What a test may show under a textbook model, from the model's own likelihoods.

Categories and bins are listed, so the sums are exact. A Gaussian column is integrated over a fine grid.
"""

from collections.abc import Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.models.unknown.tables import CompletedTable, Filling
from minrisk.tables.adapters.record import RecordTable
from minrisk.tables.table import Names, Table
from minrisk.terms.binned.histogram import HistogramTerm
from minrisk.terms.dependence.paired import PairedTerm
from minrisk.terms.independent.bernoulli import BernoulliTerm
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.independent.poisson import PoissonTerm
from minrisk.terms.joint.multivariate import MultivariateTerm
from minrisk.terms.term import Term

_POINTS, _MOST_OUTCOMES, _CELLS_AT_ONCE = 128, 1 << 14, 1 << 21


class Candidates(NamedTuple):
    """A column's values as a `Filling` has them, and how much of its range each but the gap stands for."""

    values: Any
    widths: Array


def likelihoods(classifier: Classifier, table: Table, test: Names) -> Iterator[tuple[slice, Array]]:
    """(Block, its rows or 1 x outcomes x classes of P(outcome | class, known)), for untested rows."""
    terms = [term for term in classifier.terms if set(test) & set(term.columns)]
    n_classes, n_points = len(classifier.classes), _POINTS // min(len(test), 2)
    listed = {c: _candidates(term, c, n_points) for term in terms for c in term.columns if c in test}

    def of(block: Table, cells: dict[str, Array], logs: Array) -> Array:
        rows = np.arange(block.n_rows).repeat(len(logs))
        everywhere = np.ones(len(rows), bool)
        fillings = {
            c: Filling(listed[c].values, np.tile(own, block.n_rows), everywhere) for c, own in cells.items()
        }
        scores = _log_likelihoods(terms, CompletedTable(block, rows, fillings), n_classes)
        scores = scores.reshape(block.n_rows, -1, n_classes) + logs[:, None]
        masses = np.exp(scores - scores.max(axis=1, keepdims=True).clip(-1e300))
        return np.asarray(masses / masses.sum(axis=1, keepdims=True).clip(1e-300))

    outcomes = _outcomes(listed)
    if not any(isinstance(term, PairedTerm | MultivariateTerm) for term in terms):
        # Independent columns do not heed the rest of the row, so one row without them serves for all.
        yield (
            slice(0, table.n_rows),
            of(RecordTable(dict.fromkeys(c for term in terms for c in term.columns)), *outcomes),
        )
        return
    for block in blocks(table.n_rows, max(1, _CELLS_AT_ONCE // (len(outcomes[1]) * len(table.names)))):
        yield block, of(table.rows(block), *outcomes)


def _outcomes(listed: dict[str, Candidates]) -> tuple[dict[str, Array], Array]:
    """(Each column's cell in each outcome, the log of the range that the outcome stands for)."""
    sizes = [len(own.widths) for own in listed.values()]
    if prod(sizes) <= _MOST_OUTCOMES:
        cells = np.indices(sizes).reshape(len(sizes), -1)
    else:
        random = np.random.RandomState(0)  # too many to list, so a Latin hypercube of them
        cells = np.array([random.permutation(_MOST_OUTCOMES) * size // _MOST_OUTCOMES for size in sizes])
    logs = sum(np.log(own.widths.clip(1e-300))[at] for own, at in zip(listed.values(), cells, strict=True))
    return dict(zip(listed, cells + 1, strict=True)), np.asarray(logs)


def _log_likelihoods(terms: list[Term], table: Table, n_classes: int) -> Array:
    """Rows x classes, with what is common to the classes but not to the outcomes."""
    scores = np.zeros((table.n_rows, n_classes))
    for term in terms:
        term.add_scores(table, np.ones(len(term.parts)), scores)
        for _, constants in term.log_constants(table) if hasattr(term, "log_constants") else ():
            scores += constants[:, None]
    return scores


def _candidates(term: Term, column: str, n_points: int) -> Candidates:
    j, widths = term.columns.index(column), None
    if len(levels := dict(term.levels()).get(column, ())) > 1:
        return Candidates(levels, np.ones(len(levels) - 1))
    if isinstance(term, PairedTerm | HistogramTerm):
        edges = term.grid.edges[term.grid.numeric.index(column)]
        values = np.append(edges, np.nextafter(edges[-1], np.inf) if len(edges) else 0)
        if isinstance(term, PairedTerm):
            values = values[np.array(term.values[j][1:], int) - 1]
        else:  # whose likelihoods are relative to the bin's share of all the rows
            widths = term.by_part[j][1:].sum(axis=1)
    elif isinstance(term, BernoulliTerm) or column in getattr(getattr(term, "counted", None), "columns", ()):
        values = np.arange(2.0)
    else:
        values = _points(term, j, n_points)
        widths = np.gradient(values) if len(values) > 1 else None
    return Candidates(np.append(np.nan, values), np.ones(len(values)) if widths is None else widths)


def _points(term: Term, j: int, n_points: int) -> Array:
    """Rising values that are dense where any class is, and reach eight standard deviations out."""
    if isinstance(term, PoissonTerm):
        means, variances = term.rates[:, j], term.rates[:, j] + 1
    elif isinstance(term, GaussianTerm | MultivariateTerm):
        moments = (
            term.statistic.moments() if isinstance(term, MultivariateTerm) else term.statistic
        ).borrowing()
        means, variances = moments.mean[:, j], moments.variance()[:, j]
    else:
        raise untestable(term.columns[j])
    steps = np.sinh(np.linspace(-2.8, 2.8, max(16, n_points // len(means))))
    values = means[:, None] + np.sqrt(variances)[:, None] * steps
    return np.unique(values.round().clip(0) if isinstance(term, PoissonTerm) else values)


def untestable(column: str) -> InputError:
    """The error for a test whose results the model cannot foresee."""
    return InputError(
        f"The model cannot foresee what {column!r} may hold, so it cannot value a test of it. "
        "A test reveals numbers, times or categories that the model was planned on."
    )
