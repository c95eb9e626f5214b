"""A file of cases, read as a fitted model needs it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import polars as pl

from minrisk.cli.options.reading import types_for
from minrisk.decision.loss import Loss
from minrisk.errors import InputError
from minrisk.files.options import ReadOptions
from minrisk.files.reader import TableFile, open_table
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.training_ranges import known_words
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.kinds import EMPTY
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher


class Cases:
    """Only the model's columns and the `others`, given with their kinds, are parsed.

    The model's kinds say how, and a category or class that it knows is read as that, even if it is NA.
    """

    def __init__(
        self,
        file: TableFile,
        classifier: Classifier,
        others: Mapping[str, str],
        target: str | None = None,
        weight: str | None = None,
    ) -> None:
        schema = classifier.schema
        in_file = dict(zip(schema.names, schema.names, strict=True))
        if not schema.is_named and not set(schema.used) <= set(file.names):
            in_file = _by_position(schema.names, file, [file.find(name) for name in (target, weight) if name])
        self._fitted_names = {in_file[name]: name for name in schema.used if in_file[name] != name}
        kinds = {in_file[name]: classifier.kinds[name] for name in schema.used}
        position_of = Matcher(kinds)
        kinds |= {name: kind for name, kind in others.items() if position_of(name) < 0}
        known = {
            in_file[name]: values for name, values in known_words(classifier).items() if name in schema.used
        }
        if weight:
            kinds[weight] = "numeric"
        if target:
            known[target] = {name for name in classifier.classes if isinstance(name, str)}
            kinds[target] = "categorical" if known[target] else EMPTY
        # With no column to parse there would be no rows either. A model matches variants in case by itself,
        # but labelled rows may bring it new values.
        self.file = file.having(
            types=types_for(kinds), only=list(kinds) or None, known=known, respell=bool(target)
        )

    @classmethod
    def to_decide(
        cls,
        paths: list[Path],
        classifier: Classifier,
        loss: Loss,
        reading: ReadOptions,
        target: str | None = None,
    ) -> "Cases":
        """With the columns that the loss reads."""
        kinds = {name: "text" if name in loss.text_columns else "numeric" for name in loss.columns}
        return cls(open_table(paths, reading), classifier, kinds, target)

    def __iter__(self) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Each batch, parsed and as the file has it."""
        start = 0
        for values, raw in self.file.batches():
            yield as_table(self.with_fitted_names(values)).starting_at(start), raw
            start += raw.height

    def with_fitted_names(self, values: pl.DataFrame) -> pl.DataFrame:
        """Columns found by position are copied, not renamed, since a loss knows them by the file's names."""
        copies = [values[own].alias(fitted) for own, fitted in self._fitted_names.items()]
        return values.with_columns(copies) if copies else values


def target_of(classifier: Classifier, given: str | None) -> str:
    """The name of the column of labels."""
    if not (target := given or classifier.target):
        raise InputError("The model does not record its target's name. Give it with --target.")
    return target


def _by_position(fitted: tuple[str, ...], file: TableFile, others: list[str]) -> dict[str, str]:
    """The file's name for each column of a model that was fitted on an array."""
    names = [name for name in file.names if name not in others]
    if len(names) != len(fitted):
        raise InputError(
            f"The model was fitted on {len(fitted)} unnamed columns, but {file.label} has {len(names)}. "
            f"Give exactly those columns in order, or name them {fitted[0]} to {fitted[-1]}."
        )
    return dict(zip(fitted, names, strict=True))
