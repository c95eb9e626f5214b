"""Planning the joint densities: their coordinates, and the centres of the mixtures' components."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.components import nearest
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table
from minrisk.terms.binned.grid import FEWEST_ROWS, Grid
from minrisk.terms.binned.histogram import normal_scores
from minrisk.terms.joint.density import DensityTerm
from minrisk.terms.joint.embedding import Embedding


class Shape(NamedTuple):
    """One joint density. `borrowed` is in rows for each coordinate."""

    family: str
    by_rank: bool
    with_indicators: bool
    most_coordinates: int
    borrowed: float | None
    ridge: float
    components: int = 1


SHAPES = (
    Shape("shared covariance", True, True, 256, None, 0.1),
    Shape("full covariance of values", False, False, 96, 0.3, 0.001),
    Shape("full covariance of ranks", True, True, 96, 1.0, 0.1),
    Shape("coarse mixture", True, True, 64, 1.0, 0.05, components=4),
    Shape("mixture of ranks", True, False, 64, 0.5, 0.002, components=24),
    Shape("mixture of values", False, False, 64, 0.5, 0.05, components=24),
)
_ROWS_OF_A_COMPONENT = 15
_MOST_PRODUCTS = 160_000  # classes x components x coordinates^2, which is the work of scoring a row
_ROWS_TO_CLUSTER = 2000


class Coordinate(NamedTuple):
    """As in `Embedding`. Those of least `priority` go when there are too many."""

    priority: float
    source: int
    lookup: Array
    centre: float = 0.0
    scale: float = 0.0


class Candidates(NamedTuple):
    """Each number by rank and by value, and an indicator for each category and for missing numbers."""

    ranks: list[Coordinate]
    values: list[Coordinate]
    indicators: list[Coordinate]

    @classmethod
    def of(cls, grid: Grid, sample: Table, labels: Labels) -> Candidates:
        """Labels play no part, so held-out scores owe them nothing."""
        found = cls([], [], [])
        for j, codes in enumerate(grid.codes(sample)):
            if len(grid.sources(j)) > 1:  # a covariance has its own contrasts
                continue
            sizes = np.bincount(codes, labels.weights, 256)
            is_numeric = j < len(grid.numeric)
            levels = np.flatnonzero(sizes[:1] if is_numeric else sizes)
            found.indicators.extend(
                _indicators(j, sizes, levels[:1] if len(levels) == 2 else levels, grid.is_unplanned[j])
            )
            if is_numeric and np.count_nonzero(sizes[1:]) > 1:
                priority = 2 - sizes.max() / sizes.sum()
                scores = normal_scores(sizes, np.array([0, 256]))
                centre, scale = _standardising(scores[1:], sizes[1:])
                found.ranks.append(Coordinate(priority, j, np.append(0, (scores[1:] - centre) * scale)))
                present = codes > 0
                centre, scale = _standardising(grid.numbers(sample)[j][present], labels.weights[present])
                found.values.append(Coordinate(priority, j, np.zeros(256), centre, scale))
        return found


def density_term(
    shape: Shape, candidates: Candidates, grid: Grid, sample: Table, labels: Labels, seed: int
) -> DensityTerm | None:
    """None where the table has too few columns or rows for this shape."""
    chosen = (
        candidates.ranks if shape.by_rank else candidates.values
    ) + candidates.indicators * shape.with_indicators
    affordable = int(np.sqrt((1 if shape.borrowed else 50) * 2 * _MOST_PRODUCTS / labels.n_classes))
    chosen = sorted(chosen, key=lambda c: -round(c.priority, 9))[: min(shape.most_coordinates, affordable)]
    if not chosen:
        return None
    chosen.sort(key=lambda c: grid.columns[c.source])
    _, sources, lookup, middles, scales = map(np.array, zip(*chosen, strict=True))
    embedding = Embedding(grid, sources, lookup, middles, scales)
    centres = {}
    if shape.components > 1:
        most = min(shape.components, _MOST_PRODUCTS // (labels.n_classes * len(chosen) ** 2))
        points, random = embedding.coordinates(sample), np.random.default_rng([seed, shape.components])
        for k, name in enumerate(labels.classes):
            own = points[np.flatnonzero(labels.codes == k)[:_ROWS_TO_CLUSTER]]
            if (count := min(most, len(own) // _ROWS_OF_A_COMPONENT)) > 1:
                centres[name] = _clustered(own, count, random)
        if not centres:
            return None
    return DensityTerm(
        columns=tuple(dict.fromkeys(embedding.columns)),
        embedding=embedding,
        family=shape.family,
        borrowed=shape.borrowed and shape.borrowed * len(chosen),
        ridge=shape.ridge,
        centres=centres,
    )


def _indicators(source: int, sizes: Array, levels: Array, is_unplanned: Array) -> Iterator[Coordinate]:
    """An unplanned value stands at the mean."""
    total = sizes.sum()
    for level in levels.tolist():
        if FEWEST_ROWS <= sizes[level] <= total - FEWEST_ROWS:
            share = sizes[level] / total
            yield Coordinate(
                share * (1 - share), source, 2 * ((np.arange(256) == level) - share) * ~is_unplanned
            )


def _standardising(values: Array, weights: Array) -> tuple[float, float]:
    """The centre and scale that give mean 0 and variance 1."""
    reach = np.ptp(values)
    fractions = (values - values[0]) / reach
    mean = weights @ fractions / weights.sum()
    return values[0] + mean * reach, 1 / (reach * np.sqrt(weights @ (fractions - mean) ** 2 / weights.sum()))


def _clustered(points: Array, count: int, random: np.random.Generator) -> Array:
    """A few rounds of k-means. A centre of under three rows is dropped, since it would store those rows."""
    centres = points[random.choice(len(points), count, replace=False)]
    for fewest in (1, 1, 1, 1, 1, 3):
        members = (nearest(points, centres) == np.arange(len(centres))[:, None]).astype(float)
        sizes = members.sum(axis=1)
        centres = (members @ points)[sizes >= fewest] / sizes[sizes >= fewest, None]
    return centres
