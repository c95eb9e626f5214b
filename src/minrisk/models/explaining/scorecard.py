"""An additive model as tables of points."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from minrisk.compute.jit import Array
from minrisk.display import Printable, text_table
from minrisk.language.catalogue import sentence
from minrisk.models.classifier import Classifier

_MOST_PRINTED = 30


class PointsTable(NamedTuple):
    """What each value or range of a column adds to the log odds of `favoured` against the first class."""

    column: str
    favoured: Any
    labels: list[str]
    points: list[float]


@dataclass(frozen=True, repr=False)
class Scorecard(Printable):
    """A class's log odds against the `first` are its `base`, plus its points from each table.

    The columns that have no table, such as texts, add their own evidence.
    """

    first: Any
    base: dict[Any, float]
    tables: list[PointsTable]

    def __str__(self) -> str:
        by_column: dict[str, list[PointsTable]] = {}
        for table in self.tables:
            by_column.setdefault(table.column, []).append(table)
        sections = [
            f"Points: add them up for the log odds of a class against {self.first}.",
            text_table(["", *map(str, self.base)], [["start from", *self.base.values()]], digits=3),
        ]
        for column, tables in by_column.items():
            rows = list(
                zip(tables[0].labels, *([round(p, 2) + 0.0 for p in t.points] for t in tables), strict=True)
            )
            hidden = f"\nand {len(rows) - _MOST_PRINTED:,} more" * (len(rows) > _MOST_PRINTED)
            sections.append(text_table([column, *map(str, self.base)], rows[:_MOST_PRINTED]) + hidden)
        return "\n\n".join(sections)


def _label(cell: Any) -> str:
    """A range stays a `Sentence`, so that a report can say it in its own language."""
    return sentence("scorecard.missing") if cell is None else cell if isinstance(cell, str) else str(cell)


def scorecard(classifier: Classifier) -> Scorecard:
    """Of a model without interactions. The columns of widest range come first, and silent ones not at all."""
    summed: dict[str, dict[Any, Array]] = {}
    for term, weights in classifier.weighted_terms:
        for title, scores in term.tables(weights):
            own = summed.setdefault(title, {})
            own |= {cell: own.get(cell, 0) + added - added[0] for cell, added in scores.items()}
    spans = {title: max(abs(points).max() for points in own.values()) for title, own in summed.items()}
    tables = []
    for title in sorted((title for title in summed if spans[title]), key=lambda title: -spans[title]):
        cells = sorted(summed[title], key=lambda cell: cell is None)
        cells = cells if summed[title][None].any() else cells[:-1]
        labels = [_label(cell) for cell in cells]
        for k, name in enumerate(classifier.classes[1:], 1):
            tables.append(PointsTable(title, name, labels, [float(summed[title][cell][k]) for cell in cells]))
    base = (classifier.baseline[1:] - classifier.baseline[0]).tolist()
    return Scorecard(classifier.classes[0], dict(zip(classifier.classes[1:], base, strict=True)), tables)
