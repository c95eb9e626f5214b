"""What a grid may read in place of a column's own number."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from minrisk.compute.jit import Array
from minrisk.tables.table import Names, Table
from minrisk.terms.formula.language import Formula, choice, kept
from minrisk.terms.formula.row import Row

LARGEST = 1e100  # of a contrast's numbers and slope, so that their product is finite


class View(ABC):
    """A number that is computed from a column's, and perhaps from `others`."""

    name: str
    others: Names = ()

    def written(self, edge: float) -> str:
        """An edge between its values, for people."""
        return f"{edge:.10g}"

    @abstractmethod
    def of(self, values: Array, table: Table) -> Array:
        """For each row. NaN stays."""

    @abstractmethod
    def formula(self, number: Formula, row: Row) -> Formula:
        """The same of one row."""


@dataclass(frozen=True)
class Contrast(View):
    """A column less `slope` times the `other` that it nearly follows, such as an end less a start."""

    other: str
    slope: float

    name = "contrast"

    def __post_init__(self) -> None:
        if not 1 / LARGEST < abs(self.slope) < LARGEST:
            raise ValueError("inconsistent contrast")

    @property
    def others(self) -> Names:  # type: ignore[override]
        return (self.other,)

    def of(self, values: Array, table: Table) -> Array:
        theirs = table.numbers(self.others)[:, 0].astype(float)
        return values.clip(-LARGEST, LARGEST) - theirs.clip(-LARGEST, LARGEST) * self.slope

    def formula(self, number: Formula, row: Row) -> Formula:
        ours, theirs = (
            choice((x > LARGEST, LARGEST), (x < -LARGEST, -LARGEST), otherwise=x)
            for x in (number, row.number(self.other))
        )
        return kept(ours - theirs * self.slope)
