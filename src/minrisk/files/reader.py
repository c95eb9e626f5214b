"""The one reader of table files, for data and loss files alike."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import polars as pl

from minrisk.errors import InputError, listed, require_one_of
from minrisk.files import numbers, parsing
from minrisk.files.conventions import Conventions
from minrisk.files.inference import infer
from minrisk.files.options import DETECT, ColumnType, ReadOptions
from minrisk.files.parsing import Reading
from minrisk.files.paths import Paths, open_sources
from minrisk.files.source import Block, Source, numbered, refuse_long_cells
from minrisk.files.words import as_text
from minrisk.tables.values.equality import Matcher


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
) -> "TableFile":
    """Open a file, several files, a folder or "-" as one table. Only the headers are read yet.

    `types` says how to read some columns ("number" gives Float64), and the others are inferred from all rows.
    `only` limits the values to some columns. Both match names whatever their case, and the values then carry
    the caller's spelling.
    """
    return TableFile(open_sources(paths, options), options, types or {}, only)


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

    def __init__(
        self,
        sources: list[Source],
        options: ReadOptions,
        types: Mapping[str, ColumnType],
        only: Iterable[str] | None,
        known: Mapping[str, Collection[str]] | None = None,
        respell: bool = True,
    ) -> None:
        self.label = sources[0].label
        self.names = list(sources[0].schema)
        self._position = Matcher(self.names)
        self._sources, self._options = sources, options
        self._parts = [
            _Part(source, self.names, self.label, options, len(sources) == 1) for source in sources
        ]
        for name, kind in types.items():
            require_one_of(f"The type of column {name!r}", kind, ("number", "time", "string"))
        wanted = None if only is None else list(only)
        used = list(types) if wanted is None else wanted
        self._spelling = self._find_all(used)
        given = {self.names[at]: kind for name, kind in types.items() if (at := self._position(name)) >= 0}
        self._used = self.names if wanted is None else list(self._spelling)
        self._types = {name: given[name] for name in self._used if name in given}
        self._known = {self.names[self._position(name)]: values for name, values in (known or {}).items()}
        self._respell = respell

    def having(
        self,
        *,
        types: Mapping[str, ColumnType] | None = None,
        only: Iterable[str] | None = None,
        known: Mapping[str, Collection[str]] | None = None,
        respell: bool = True,
    ) -> "TableFile":
        """The same files under other `types` and `only`, for a caller that needs the names first.

        `known` has values of those string columns that are real as spelled, even NA. Without `respell`, their
        variants in case are not joined, which saves a pass.
        """
        return TableFile(self._sources, self._options, types or {}, only, known, respell)

    def find(self, name: str) -> str:
        """The header's spelling of a column's name."""
        return next(iter(self._find_all([name])))

    def batches(self) -> Iterator[Batch]:
        """The rows in order, with the same types throughout. No rows give one empty batch."""
        readings = self._readings
        for block, conventions in self._blocks():
            values = parsing.parse_block(block, readings, conventions)
            values.columns = [self._spelling.get(name, name) for name in readings]
            yield Batch(values, self._raw(block.cells))

    def read(self) -> pl.DataFrame:
        """All the values."""
        return pl.concat(batch.values for batch in self.batches())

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
        part.conventions.notice(next(self._blocks())[0])
        in_doubt = "," in text or not part.conventions.points_are_decimal(name)
        mark = part.conventions.decimal(name, cell)
        if in_doubt and numbers.is_ambiguous(cell)[0]:
            if mark is None:
                raise parsing.ambiguous_number(self.label, text)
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

    def _blocks(self) -> Iterator[tuple[Block, Conventions]]:
        empty = True
        for part in self._parts:
            for block in part.blocks():
                empty = False
                yield block, part.conventions
        if empty:
            cells = pl.DataFrame(schema=self._parts[0].schema)
            yield Block(cells, numbered(1, 0), self.label), self._parts[0].conventions

    @cached_property
    def _readings(self) -> dict[str, Reading]:
        readings = {
            name: Reading(kind, known=self._known.get(name, ())) for name, kind in self._types.items()
        }
        unknown = [name for name in self._used if name not in self._types]
        strings = {
            name: how.known for name, how in readings.items() if how.type == "string" and self._respell
        }
        if unknown or strings:
            readings |= infer(self._blocks(), unknown, strings)
        return {name: readings[name] for name in self._used}

    @cached_property
    def _of_mixed_type(self) -> list[str]:
        first, *others = self._parts
        return [
            name for name in self.names if any(part.schema[name] != first.schema[name] for part in others)
        ]

    def _raw(self, cells: pl.DataFrame) -> pl.DataFrame:
        mixed = [as_text(cells.get_column(name)) for name in self._of_mixed_type]
        return cells.with_columns(mixed) if mixed else cells


class _Part:
    """One file of a table, with its columns named and ordered as in the first."""

    def __init__(
        self, source: Source, names: list[str], first: str, options: ReadOptions, alone: bool
    ) -> None:
        own = list(source.schema)
        positions = list(map(Matcher(own), names))
        if not own:
            raise InputError(f"{source.label} has no columns. Save or export it again.")
        if sorted(positions) != list(range(len(own))):
            lacking = [name for name, position in zip(names, positions, strict=True) if position < 0]
            odd = lacking + [own[position] for position in sorted(set(range(len(own))) - set(positions))]
            raise InputError(
                f"{source.label} and {first} differ in the columns {listed(odd)}. "
                "Files that are read together need the same columns."
            )
        self._source, self._alone = source, alone
        self._own = [own[position] for position in positions]
        self._kept: list[Block] | None = None
        self.schema = {name: source.schema[own] for name, own in zip(names, self._own, strict=True)}
        self.conventions = Conventions(self.blocks, source.delimiter, options)

    def is_typed(self, name: str) -> bool:
        """Whether the file stores a column as numbers, to which no decimal mark applies."""
        return name in self.schema and self.schema[name].is_numeric()

    def blocks(self) -> Iterator[Block]:
        """A lone file that fits in one block is parsed only once."""
        if self._kept is not None:
            yield from self._kept
            return
        count = 0
        for block in self._source.blocks():
            cells = block.cells.select(self._own) if self._own != block.cells.columns else block.cells.clone()
            cells.columns = list(self.schema)
            block, count = block._replace(cells=cells), count + 1
            refuse_long_cells(block)
            yield block
        if count == 1 and self._alone:
            self._kept = [block]
