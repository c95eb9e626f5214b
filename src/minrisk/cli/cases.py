"""A file of cases, read as a fitted model needs it."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.models.classifier import Classifier
from minrisk.tables.files.options import ColumnType, ReadOptions
from minrisk.tables.files.reader import open_table
from minrisk.tables.inputs import as_table
from minrisk.tables.table import Table
from minrisk.tables.values import matcher

_TYPES: dict[str, ColumnType | None] = {
    "categorical": "string",
    "text": "string",
    "time": "time",
    "bernoulli": None,
}


class Cases:
    """Only the columns that the model and the loss read are parsed, and the model's kinds say how."""

    def __init__(
        self,
        paths: list[Path],
        classifier: Classifier,
        loss: Loss,
        reading: ReadOptions,
        target: str | None = None,
    ) -> None:
        types = {name: _TYPES.get(classifier.kinds[name], "number") for name in classifier.schema.used}
        others = {name: "string" if name in loss.text_columns else "number" for name in loss.columns}
        for name, kind in (others | ({target: "string"} if target else {})).items():
            if matcher(types)(name) < 0:
                types[name] = kind  # type: ignore[assignment]
        given = {name: kind for name, kind in types.items() if kind}
        # With no column to parse there would be no rows either.
        self.file = open_table(paths, reading, types=given, only=list(types) or None)

    def __iter__(self) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Each batch, parsed and as the file has it."""
        start = 0
        for values, raw in self.file.batches():
            yield as_table(values).starting_at(start), raw
            start += raw.height
