"""Planning the cells and coordinates from which unknown values are filled in."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.observations.sample import Sample
from minrisk.models.plans.default.screening import MOST_COLUMNS
from minrisk.models.unknown.calibration import calibrated
from minrisk.models.unknown.completions import CompletionsTerm
from minrisk.models.unknown.dependence import Dependence
from minrisk.statistics.counts import Counts, mutual_information, starts_of
from minrisk.statistics.labels import Labels
from minrisk.tables.schema import Schema
from minrisk.terms.binned.grid import FEWEST_ROWS, Grid
from minrisk.terms.term import Term

_BINS, _MOST_ROWS = 31, 8000
_MOST_OF_A_COLUMN, _MOST_COORDINATES, _MOST_PRODUCTS_BY_CLASS = 31, 192, 1 << 15


def completions_terms(schema: Schema, searched: Grid, sample: Sample) -> list[Term]:
    """One term for the numbers, times and categories, if there are any. A wide table keeps the `searched`."""
    kinds = ("numeric", "kernel", "time", "gaussian", "poisson"), ("categorical",)
    numeric, categorical = (tuple(sorted(schema.of_kind(*own))) for own in kinds)
    if len(numeric) + len(categorical) > MOST_COLUMNS:
        numeric, categorical = tuple(dict.fromkeys(searched.numeric)), searched.categorical
    if sample.table.is_sparse or not numeric + categorical:
        return []
    sample = sample.rows(np.arange(0, len(sample.labels), 1 + len(sample.labels) // _MOST_ROWS))
    table, labels = sample.table, sample.labels
    # A rare class counts for more, so that the values which it takes get cells of their own.
    weights = labels.weights / np.sqrt(labels.totals[labels.codes])
    evened = Labels(labels.codes, weights / weights.mean(), labels.n_classes)
    grid = Grid.planned(table, evened, numeric, categorical, _BINS)
    codes, starts = grid.codes(table), starts_of(grid.sizes)
    by_column = np.split(Counts.of(codes.astype(np.int32), starts, labels).counts, starts[1:-1])
    places = [_places(own.sum(axis=1), j < len(numeric)) for j, own in enumerate(by_column)]
    widths = _afforded(np.array([own.shape[1] for own in places]), list(map(mutual_information, by_column)))
    padded = np.zeros((starts[-1], max(1, widths.max())))
    for start, own, width in zip(starts, places, widths, strict=False):
        padded[start : start + len(own), :width] = own[:, :width]
    typical = list(map(_typical, grid.numbers(table), codes, grid.sizes, strict=False)) if numeric else []
    term = CompletionsTerm(
        columns=grid.columns,
        grid=grid,
        typical=np.concatenate([[], *typical]),
        places=padded,
        widths=widths,
        by_class=bool(widths.sum() ** 2 * labels.n_classes <= _MOST_PRODUCTS_BY_CLASS),
        keys=np.zeros(0),
        lines=np.zeros(0),
        classes=sample.classes,
    )
    cells = codes.astype(np.int32)

    def without(fold: Array) -> Dependence:
        rest = np.delete(np.arange(len(labels)), fold if len(fold) < len(labels) else [])
        return term.with_statistic(term.scatter_of(cells.take(rest, axis=1), labels[rest])).dependence

    keys, lines = calibrated(without, cells, labels)
    return [replace(term, keys=keys, lines=lines)]


def _places(sizes: Array, is_number: bool) -> Array:
    """Cells x coordinates, the most useful first. A number has its rank's normal score, a mark for a gap, and
    the score's size, which lets a relation bend. A category marks each common value but the commonest."""
    marks = np.eye(len(sizes))
    if not is_number:
        commonest = np.argsort(-sizes, kind="stable")[1 : _MOST_OF_A_COLUMN + 1]
        return marks[:, commonest[sizes[commonest] >= FEWEST_ROWS]]
    present = sizes[1:] + 0.5
    scores = np.array([0, *map(NormalDist().inv_cdf, (present.cumsum() - present / 2) / present.sum())])
    is_useful = [len(sizes) > 2, sizes[0] >= FEWEST_ROWS, len(sizes) > 4]
    return np.column_stack([scores, marks[0], np.abs(scores)])[:, is_useful]


def _afforded(wanted: Array, information: list[float]) -> Array:
    """How many coordinates each column gets: they take turns, those that say most about the class first."""
    order = np.argsort(-np.round(information, 12), kind="stable")
    turns = order[np.nonzero(np.arange(wanted.max())[:, None] < wanted[order])[1]]
    return np.bincount(turns[:_MOST_COORDINATES], minlength=len(wanted)).astype(np.int64)


def _typical(values: Array, codes: Array, n_cells: int) -> Array:
    """The median of each cell's values, which a whole number or a time of day survives as no mean would."""
    sizes = np.bincount(codes, minlength=n_cells)[1:]
    middles = np.minimum(sizes.cumsum() - (sizes + 1) // 2, len(values) - 1)
    return np.append(0, np.nan_to_num(np.sort(values)[middles]))
