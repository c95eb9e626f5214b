"""Labels that are numbers. To sampling, surveying and summing, such rows are all of one class."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.labels import Labels


class OneClass(tuple[int, ...]):
    """The classes of a quantity. Given as the known ones, they have a target read as numbers."""


QUANTITY = OneClass((0,))


@dataclass(frozen=True, kw_only=True)
class Amounts(Labels):
    """With each row's outcome."""

    values: Array

    def __getitem__(self, rows: slice | Array) -> Amounts:
        return Amounts(**_fields(super().__getitem__(rows)), values=self.values[rows])


def _fields(labels: Labels) -> dict[str, Any]:
    return {field.name: getattr(labels, field.name) for field in fields(Labels)}


def with_amounts(labels: Labels, values: Array | None) -> Labels:
    """The same labels if there are no values."""
    return labels if values is None else Amounts(**_fields(labels), values=values)


def amounts_of(labels: Labels) -> Array | None:
    """None for classes."""
    return labels.values if isinstance(labels, Amounts) else None


def levels_of(labels: Labels) -> Array:
    """What rows agree in, as int32 from 0: their class, or the side of the median that their amount is on."""
    values = amounts_of(labels)
    return labels.codes if values is None else (values > np.median(values)).astype(np.int32)
