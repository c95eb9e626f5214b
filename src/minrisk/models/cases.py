"""A file of cases, read as a fitted model needs it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from minrisk.decision.limits.budget import Budget
from minrisk.decision.losses.loss_table import LossTable
from minrisk.errors import InputError, listed
from minrisk.files.options import ReadOptions
from minrisk.files.reader import TableFile, open_table
from minrisk.models.explaining.known_values import known_words
from minrisk.models.fitted import Fitted
from minrisk.tables.schema import TYPE_OF_KIND
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import MEASURED, Reading


class Cases:
    """Only the model's columns, the `target` and the `others` are parsed. `texts` are others read as words.

    The model's readings say how, and a category or class that it knows is read as that, even if it is NA.
    """

    def __init__(
        self,
        file: TableFile,
        classifier: Fitted,
        others: Iterable[str] = (),
        texts: Iterable[str] = (),
        target: str | None = None,
    ) -> None:
        schema, others = classifier.schema, list(others)
        in_file = dict(zip(schema.names, schema.names, strict=True))
        absent = {name for name in classifier.unknown if Matcher(file.names)(name) < 0}
        used = [name for name in schema.used if name not in absent]
        if not schema.is_named and not (used and set(used) <= set(file.names)):
            used = list(schema.used)
            beside = [file.find(name) for name in (target, *others) if name] if target else []
            in_file = _by_position(schema.names, file, beside)
        self._fitted_names = {in_file[name]: name for name in used if in_file[name] != name}
        readings = {in_file[name]: _for_kind(schema.reading(name), schema.kinds[name]) for name in used}
        known = {in_file[name]: words for name, words in known_words(classifier).items() if name in used}
        usual, position_of = replace(schema.usual_reading, type=None), Matcher(readings)
        for name in (name for name in others if position_of(name) < 0):
            readings[name] = replace(
                usual, type="string" if name in texts and file.holds_strings(name) else None
            )
        if target:
            known[target] = {name for name in classifier.classes if isinstance(name, str)}
            readings[target] = replace(usual, type="string" if known[target] else None)
        # With no column to parse there would be no rows either. A model matches variants in case by itself,
        # but labelled rows may bring it new values.
        file = file.labelled(target) if target else file
        self.file = file.reading(readings, list(readings) or None, known, respell=bool(target))

    @classmethod
    def to_decide(
        cls,
        paths: list[Path],
        classifier: Fitted,
        loss: LossTable,
        reading: ReadOptions,
        target: str | None = None,
        budget: Budget | None = None,
    ) -> Cases:
        """With the columns that the loss and the budget read."""
        file = open_table(paths, reading)
        priced: list[LossTable | Budget] = [loss] if budget is None else [loss, budget]
        columns = list(dict.fromkeys(name for own in priced for name in own.columns))
        if absent := [repr(name) for name in columns if Matcher(file.names)(name) < 0]:
            raise InputError(
                f"{file.label} has no column {listed(absent)}, which a cost reads. Add the column, or mend "
                f"the cost in {loss.file or 'the loss'}. The columns are: {listed(file.names, 40)}."
            )
        return cls(file, classifier, columns, {name for own in priced for name in own.text_columns}, target)

    def __iter__(self) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Each batch, parsed and as the file has it."""
        start = 0
        for values, raw in self.file.batches():
            # Columns found by position are copied, not renamed, since a loss knows them by the file's names.
            copies = [values[own].alias(fitted) for own, fitted in self._fitted_names.items()]
            yield self.file.table(values.with_columns(copies) if copies else values).starting_at(start), raw
            start += raw.height


def target_of(classifier: Fitted, given: str | None) -> str:
    """The name of the column of labels."""
    if not (target := given or classifier.target):
        raise InputError("The model does not record its target's name. Give it with --target.")
    return target


def _for_kind(reading: Reading, kind: str) -> Reading:
    wanted = TYPE_OF_KIND.get(kind)
    if reading.type in MEASURED and wanted in MEASURED:
        return reading
    return replace(reading, type=wanted)


def _by_position(fitted: tuple[str, ...], file: TableFile, others: list[str]) -> dict[str, str]:
    """The file's name for each column of a model that was fitted on an array."""
    names = [name for name in file.names if name not in others]
    if len(names) != len(fitted):
        raise InputError(
            f"The model was fitted on {len(fitted)} unnamed columns, but {file.label} has {len(names)}. "
            f"Give exactly those columns in order, or name them {fitted[0]} to {fitted[-1]}."
        )
    return dict(zip(fitted, names, strict=True))
