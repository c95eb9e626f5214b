"""The cells of a row in a database, read under a model's readings."""

import math
from functools import cached_property
from typing import Any

from minrisk.sql.reading.categories import place_among
from minrisk.sql.reading.numbers import brief_number, written_number
from minrisk.sql.reading.texts import is_one_of, iso_time, joined, trimmed
from minrisk.sql.reading.times import MICROSECONDS_A_DAY, written_duration, written_time
from minrisk.tables.schema import LEFT_OUT, Schema
from minrisk.tables.table import LARGEST_FLOAT
from minrisk.tables.values.reading import MEASURED, NO_VALUE, Reading
from minrisk.terms.formula.language import Formula, call, choice, kept, matched
from minrisk.terms.formula.row import Row

# DuckDB prepares a query in a time that grows with its length times the table's width.
_MOST_IN_FULL = 100


class Cell:
    """One column's cell. Only a cell that is stored as text is parsed.

    If it is `brief`, that text must be as a program writes it, or a percentage, which keeps the query short.
    """

    def __init__(self, column: str, reading: Reading, brief: bool) -> None:
        self._column, self._reading, self._brief = column, reading, brief
        self._types = (reading.type,) if reading.type in MEASURED else MEASURED
        self._is = {each: Formula("is stored as", (), (column, each)) for each in MEASURED}

    @cached_property
    def text(self) -> Formula:
        """As it is spelled. A time is in ISO form and UTC, no fraction ends in 0, and NaN is missing."""
        return kept(Formula("text", (kept(Formula("string cell", (), self._column)),), self._column))

    @cached_property
    def number(self) -> Formula:
        """A float, or a time as days since 1970. It is infinite if the cell cannot be read."""
        return self._measured(self._types, otherwise=self._parsed())

    @cached_property
    def own(self) -> Formula:
        """`number`, but missing for a cell that is stored as text."""
        return self._measured(MEASURED, otherwise=None)

    @cached_property
    def lacks_category(self) -> Formula:
        """The condition that the cell, read as a category, is missing."""
        reading, word = self._reading, self._word
        gaps = [self.text.is_missing()]
        if reading.missing_categories:
            gaps.append(is_one_of(word, reading.missing_categories))
        if reading.type == "boolean":
            gaps.append(is_one_of(kept(call("lower", word)), NO_VALUE))
        if reading.missing_numbers:
            gaps.append(Formula("in", (self._only("number"), *reading.missing_numbers)))
        return Formula("OR", tuple(gaps))

    def place(self, levels: tuple[Any, ...], unseen: int) -> Formula:
        """As `Row.category`, but missing if the cell cannot be read."""
        text = self._word if self._reading.type in ("string", "boolean") else self.text
        number, duration = self._only("number"), self._only("duration")
        place = place_among(levels, text, self._is_none_of(MEASURED), number, duration, unseen)
        return choice((self.lacks_category, 0), otherwise=place)

    @cached_property
    def _word(self) -> Formula:
        return kept(trimmed(self.text))

    def _only(self, stored: str) -> Formula:
        return kept(choice(self._stored(stored), otherwise=None))

    def _is_none_of(self, types: tuple[str, ...]) -> Formula:
        return Formula("not", (Formula("OR", tuple(self._is[each] for each in types)),))

    def _stored(self, stored: str) -> tuple[Formula, Formula]:
        return self._is[stored], Formula("stored", (), (self._column, stored))

    def _measured(self, types: tuple[str, ...], otherwise: Formula | None) -> Formula:
        value = kept(choice(*map(self._stored, types), otherwise=otherwise))
        if codes := self._reading.missing_numbers:
            return kept(choice((Formula("in", (value, *codes)), None), otherwise=value))
        return value

    def _parsed(self) -> Formula:
        """The text of a cell that is stored as another type is unreadable too."""
        reading, text = self._reading, trimmed(Formula("string cell", (), self._column))
        word = kept(choice((self._is_none_of(self._types), text), otherwise=None))
        plain = kept(call("lower", word))
        values = []
        if "number" in self._types:
            number = brief_number(plain) if self._brief else written_number(plain, reading)
            values += [number, matched(plain, {"false": 0, "true": 1})]
        if "time" in self._types:
            time = iso_time(plain) if self._brief else written_time(plain, reading.date_order)
            values.append(time / MICROSECONDS_A_DAY)
        if "duration" in self._types:
            time = iso_time(joined("1970-01-01 ", plain)) if self._brief else written_duration(plain)
            values.append(time / MICROSECONDS_A_DAY)
        exact = [each for each in reading.missing_words if each.lower() not in NO_VALUE]
        is_gap = word.is_missing() | is_one_of(word, exact) | is_one_of(plain, NO_VALUE)
        return choice((is_gap, None), otherwise=call("coalesce", *values, math.inf))


class TableRow(Row):
    """A row of the table that a query decides."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.schema = schema
        self._is_wide = len(schema.used) > _MOST_IN_FULL
        self._cells: dict[str, Cell] = {}

    def cell(self, column: str) -> Cell:
        """Of any column, be it a feature or not."""
        if column not in self._cells:
            reading, kind = self.schema.reading(column), self.schema.kinds.get(column)
            # A model from before readings were kept knew no forms but a program's.
            is_usual = reading == self.schema.usual_reading and not (reading.decimal or kind == "time")
            brief = kind not in (None, *LEFT_OUT) and is_usual and (self._is_wide or not reading.type)
            self._cells[column] = Cell(column, reading, brief)
        return self._cells[column]

    def number(self, column: str) -> Formula:
        number = self.cell(column).number
        if ("number", column) not in self._read:
            self.faults.append(call("abs", number) > LARGEST_FLOAT)
        return self._read.setdefault(("number", column), number)

    def is_missing(self, column: str) -> Formula:
        """The condition that a feature's cell is a gap."""
        if self.schema.kinds[column] == "categorical":
            return self.cell(column).lacks_category
        return self.number(column).is_missing()

    def category(self, column: str, levels: tuple[Any, ...], unseen: int = 0) -> Formula:
        def code() -> Formula:
            place = kept(self.cell(column).place(levels, unseen))
            self.faults.append(place.is_missing())
            return call("coalesce", place, 0)

        return self._once((column, levels, unseen), code)
