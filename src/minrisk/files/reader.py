"""The one reader of table files, for data and loss files alike."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from minrisk.errors import InputError, listed, require_one_of
from minrisk.files.options import DETECT, ColumnType, ReadOptions
from minrisk.files.part import FilePart
from minrisk.files.paths import Paths, open_sources
from minrisk.files.source import CellBlock, FileSource, numbered
from minrisk.files.values import ColumnPlan, parse_block, surveyed_plans
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.table import Table
from minrisk.tables.values import numbers, parsing
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import MISSING, Reading, Readings
from minrisk.tables.values.stored import as_text


class Batch(NamedTuple):
    """The same rows twice: parsed, with null for missing, and with every column as the file has it."""

    values: pl.DataFrame
    raw: pl.DataFrame


def open_table(
    paths: Paths,
    options: ReadOptions = DETECT,
    *,
    types: Mapping[str, ColumnType] | None = None,
    only: Iterable[str] | None = None,
) -> TableFile:
    """Open a file, several files, a folder or "-" as one table. Only the headers are read yet.

    `types` says how to read some columns ("number" gives Float64), and the others are inferred from all rows.
    `only` limits the values to some columns. Both match names whatever their case, and the values then carry
    the caller's spelling.
    """
    return TableFile(open_sources(paths, options), options).having(types=types, only=only)


def read_table(
    paths: Paths,
    options: ReadOptions = DETECT,
    *,
    types: Mapping[str, ColumnType] | None = None,
    only: Iterable[str] | None = None,
) -> pl.DataFrame:
    """All the values of `open_table`."""
    return open_table(paths, options, types=types, only=only).read()


class TableFile:
    """A table on disk that can be read any number of times, in bounded memory."""

    def __init__(self, sources: list[FileSource], options: ReadOptions) -> None:
        self.label, self.names = sources[0].label, list(sources[0].schema)
        self._first = sources[0]
        self._position, self._options = Matcher(self.names), options
        self._parts = [
            FilePart(source, self.names, self.label, bool(options.decimal), len(sources) == 1)
            for source in sources
        ]
        self._stated = dict.fromkeys(self.names, options.over(Reading()))
        self._spelling: dict[str, str] = {}
        self._known: dict[str, Collection[str]] = {}
        self._labels: str | None = None
        self._respell = True

    def having(
        self, *, types: Mapping[str, ColumnType] | None = None, only: Iterable[str] | None = None
    ) -> TableFile:
        """The same files under other `types` and `only`, for a caller that needs the names first."""
        for name, kind in (types or {}).items():
            require_one_of(f"The type of column {name!r}", kind, ("number", "time", "string"))
        return self.reading({name: Reading(kind) for name, kind in (types or {}).items()}, only)

    def reading(
        self,
        readings: Mapping[str, Reading],
        only: Iterable[str] | None = None,
        known: Mapping[str, Collection[str]] | None = None,
        respell: bool = True,
    ) -> TableFile:
        """The same files with some columns' readings given, as a model has them. The options come first.

        `known` has words that are real as spelled, even NA.
        Without `respell`, variants in case are not joined, which saves a pass if every type is given.
        """
        file = copy(self)
        vars(file).pop("_plans", None)
        file._spelling = self._find_all(list(readings if only is None else only))
        given = {self.names[at]: how for name, how in readings.items() if (at := self._position(name)) >= 0}
        file._known = {self.find(name): words for name, words in (known or {}).items()}
        file._respell, file._stated = respell, {}
        for name in self.names if only is None else file._spelling:
            how, real = given.get(name, Reading()), MISSING.intersection(file._known.get(name, ()))
            file._stated[name] = self._options.over(replace(how, not_missing=(*how.not_missing, *real)))
        return file

    def labelled(self, target: str) -> TableFile:
        """The same files and readings, with this column as the labels, among which 1.1 and 1.10 differ."""
        file = copy(self)
        vars(file).pop("_plans", None)
        file._labels = self.find(target)
        return file

    def holds_strings(self, name: str) -> bool:
        """Whether a column is stored as strings, as all are in a text file."""
        return any(part.schema[self.find(name)] == pl.String for part in self._parts)

    def find(self, name: str) -> str:
        """The header's spelling of a column's name."""
        return next(iter(self._find_all([name])))

    def batches(self) -> Iterator[Batch]:
        """The rows in order, with the same types throughout. No rows give one empty batch."""
        plans = self._plans
        for block, conventions in self._blocks():
            values = parse_block(block, plans, conventions)
            values.columns = [self._spelling.get(name, name) for name in plans]
            yield Batch(values, self._raw(block.cells))

    def read(self) -> pl.DataFrame:
        """All the values."""
        return pl.concat(batch.values for batch in self.batches())

    def table(self, values: pl.DataFrame | None = None) -> Table:
        """A batch's values, or else all, as a table that knows how they were read."""
        own = {self._spelling.get(name, name): plan.reading for name, plan in self._plans.items()}
        readings = Readings(own, self._options.over(Reading()), applied=True)
        return as_table(self.read() if values is None else values).read_as(readings)

    def tables(self) -> Iterator[Table]:
        """Each batch as a `table` that knows its rows' numbers."""
        start = 0
        for values, _ in self.batches():
            yield self.table(values).starting_at(start)
            start += values.height

    def row_numbers(self) -> list[int] | list[str]:
        """Each row's number in its sheet, or its line. Among several files, with the file's name."""
        blocks = (block for block, _ in self._blocks())
        if len(self._parts) == 1:
            return [line for block in blocks for line in block.lines.to_list()]
        return [f"{block.origin} {line}" for block in blocks for line in block.lines.to_list()]

    def number_formats(self) -> dict[str, str | int | None]:
        """How a workbook displays each column. None is a column without a format of its own."""
        return dict.fromkeys(self.names) | getattr(self._first, "number_formats", dict)()

    def cells(self) -> pl.DataFrame:
        """Every cell as a string without surrounding spaces. Only an empty cell is null: NA stays a word."""
        texts = (pl.DataFrame([as_text(cells) for cells in block.cells]) for block, _ in self._blocks())
        return pl.concat(texts).select(pl.all().str.strip_chars().replace("", None))

    def number(self, text: str, column: str | None = None) -> float | None:
        """One of `cells` as a number under the file's conventions, or None if it is not a number."""
        part, name = self._parts[0], self.find(column) if column is not None else ""
        cell = pl.Series(name, [text.strip()])
        if part.is_typed(name):
            return cell.cast(pl.Float64, strict=False)[0]
        in_doubt = "," in text or self._options.decimal or not part.conventions.points_are_decimal(name)
        mark = self._options.decimal or part.conventions.decimal(name, cell)
        if in_doubt and numbers.is_ambiguous(cell)[0]:
            if mark is None:
                doubt = parsing.ambiguous_number(cell)
                raise InputError(f"{self.label}: {text!r} {doubt.fault} {doubt.by_flag}")
            return numbers.parse_numbers(cell, mark)[0]
        plain = cell.cast(pl.Float64, strict=False)[0]
        return numbers.parse_numbers(cell, None)[0] if plain is None else plain

    def _find_all(self, names: list[str]) -> dict[str, str]:
        """From the header's spelling to the caller's."""
        if absent := [repr(name) for name in names if self._position(name) < 0]:
            raise InputError(
                f"{self.label} has no column {listed(absent)}. Its columns are: {listed(self.names, 40)}."
            )
        found: dict[str, str] = {}
        for name in names:
            header = self.names[self._position(name)]
            if found.setdefault(header, name) != name:
                raise InputError(
                    f"{self.label} has one column, {header!r}, for both {found[header]!r} and {name!r}. "
                    "Give each its own column, or name it once."
                )
        return found

    def _blocks(self) -> Iterator[tuple[CellBlock, Conventions]]:
        empty = True
        for part in self._parts:
            for block in part.blocks():
                empty = False
                yield block, part.conventions
        if empty:
            cells = pl.DataFrame(schema=self._parts[0].schema)
            yield CellBlock(cells, numbered(1, 0), self.label), self._parts[0].conventions

    @cached_property
    def _plans(self) -> dict[str, ColumnPlan]:
        plans = {name: ColumnPlan(reading) for name, reading in self._stated.items()}
        # A survey of typed columns is for a model to remember, and not worth a pass of its own.
        if any(how.type is None or (how.type == "string" and self._respell) for how in self._stated.values()):
            wanted = {name: how for name, how in self._stated.items() if self._respell or how.type is None}
            plans |= surveyed_plans(
                self._blocks(),
                wanted,
                self._known,
                self._labels,
                self._options.letter_case if self._respell else "keep",
            )
        return plans

    @cached_property
    def _of_mixed_type(self) -> list[str]:
        first, *others = self._parts
        return [
            name for name in self.names if any(part.schema[name] != first.schema[name] for part in others)
        ]

    def _raw(self, cells: pl.DataFrame) -> pl.DataFrame:
        mixed = [as_text(cells.get_column(name)) for name in self._of_mixed_type]
        return cells.with_columns(mixed) if mixed else cells
