"""A file of cases, read as a fitted model needs it."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.tables.files.options import ColumnType, ReadOptions
from minrisk.tables.files.reader import TableFile, open_table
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
        file, schema = open_table(paths, reading), classifier.schema
        in_file = dict(zip(schema.names, schema.names, strict=True))
        if not schema.is_named and not set(schema.used) <= set(file.names):
            in_file = _by_position(schema.names, file, target)
        self._fitted_names = {in_file[name]: name for name in schema.used if in_file[name] != name}
        types = {in_file[name]: _TYPES.get(classifier.kinds[name], "number") for name in schema.used}
        others = {name: "string" if name in loss.text_columns else "number" for name in loss.columns}
        for name, kind in (others | ({target: "string"} if target else {})).items():
            if matcher(types)(name) < 0:
                types[name] = kind  # type: ignore[assignment]
        given = {name: kind for name, kind in types.items() if kind}
        # With no column to parse there would be no rows either.
        self.file = file.having(types=given, only=list(types) or None)

    def __iter__(self) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Each batch, parsed and as the file has it."""
        start = 0
        for values, raw in self.file.batches():
            # Copied, not renamed, since the loss knows them by the file's names.
            copies = [values[own].alias(fitted) for own, fitted in self._fitted_names.items()]
            yield as_table(values.with_columns(copies) if copies else values).starting_at(start), raw
            start += raw.height


def _by_position(fitted: tuple[str, ...], file: TableFile, target: str | None) -> dict[str, str]:
    """The file's name for each column of a model that was fitted on an array."""
    names = [name for name in file.names if target is None or name != file.find(target)]
    if len(names) != len(fitted):
        raise InputError(
            f"The model was fitted on {len(fitted)} unnamed columns, but {file.label} has {len(names)}. "
            f"Give exactly those columns in order, or name them {fitted[0]} to {fitted[-1]}."
        )
    return dict(zip(fitted, names, strict=True))
