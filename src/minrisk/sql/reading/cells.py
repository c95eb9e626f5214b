"""The cells of a row in a database, read under a model's readings."""

import math
from functools import cached_property
from typing import Any

from minrisk.sql.reading.categories import durations_among, place_among
from minrisk.sql.reading.numbers import written_number
from minrisk.sql.reading.texts import fits, is_one_of, iso_time, joined, trimmed
from minrisk.sql.reading.times import written_duration, written_time
from minrisk.tables.schema import LEFT_OUT, Schema
from minrisk.tables.table import LARGEST_FLOAT
from minrisk.tables.values.reading import MEASURED, NO_VALUE, Reading
from minrisk.terms.formula.language import Formula, call, choice, kept, matched, string
from minrisk.terms.formula.row import Row

_MICROSECONDS_A_DAY = 864e8


class Cell:
    """One column's cell. Only a cell that is stored as text is parsed.

    Unless it `may_be_time`, a time must be in ISO form, which keeps the query short.
    """

    def __init__(self, column: str, reading: Reading, may_be_time: bool) -> None:
        self._column, self._reading, self._may_be_time = column, reading, may_be_time
        self._types = (reading.type,) if reading.type in MEASURED else MEASURED
        self._type = kept(Formula("type", (), column))

    @cached_property
    def text(self) -> Formula:
        """As it is spelled. A time is in ISO form and UTC, no fraction ends in 0, and NaN is missing."""
        return kept(Formula("text", (self._type,), self._column))

    @cached_property
    def number(self) -> Formula:
        """A float, or a time as days since 1970. It is infinite if the cell cannot be read."""
        value = kept(choice((self._is("text"), self._parsed()), otherwise=self.own))
        return self._without_codes(value)

    @cached_property
    def own(self) -> Formula:
        """`number`, but missing for a cell that is stored as text."""
        stored = ((self._is(each), Formula("stored", (), (self._column, each))) for each in self._types)
        is_absent = self._is("text") | Formula("cell", (), self._column).is_missing()
        return choice(*stored, (is_absent, None), otherwise=math.inf)

    def place(self, levels: tuple[Any, ...], unseen: int) -> Formula:
        """As `Row.category`, but missing if the cell cannot be read."""
        reading, word = self._reading, kept(trimmed(self.text))
        number = kept(
            choice((self._is("number"), Formula("stored", (), (self._column, "number"))), otherwise=None)
        )
        gaps = [self.text.is_missing()]
        if reading.missing_categories:
            gaps.append(is_one_of(word, reading.missing_categories))
        if reading.type == "boolean":
            gaps.append(is_one_of(call("lower", word), NO_VALUE))
        if reading.missing_numbers:
            gaps.append(Formula("in", (number, *reading.missing_numbers)))
        text = word if reading.type in ("string", "boolean") else self.text
        place = place_among(levels, text, self._is("text"), number, unseen)
        if spans := durations_among(levels):
            clock = iso_time(joined("1970-01-01 ", word)) / _MICROSECONDS_A_DAY
            span = choice(
                (self._is("duration"), Formula("stored", (), (self._column, "duration"))),
                (fits(word, "??:??:??", "??:??:??.*[0-9]"), clock),
                otherwise=None,
            )
            place = call("coalesce", matched(span, spans), place)
        return choice(*((gap, 0) for gap in gaps), otherwise=place)

    def _is(self, stored: str) -> Formula:
        return self._type.equals(string(stored))

    def _parsed(self) -> Formula:
        reading = self._reading
        word = kept(
            choice((self._is("text"), trimmed(Formula("string cell", (), self._column))), otherwise=None)
        )
        plain = kept(call("lower", word))
        values = []
        if "number" in self._types:
            values += [written_number(plain, reading), matched(plain, {"false": 0, "true": 1})]
        if "time" in self._types:
            time = written_time(plain, reading.date_order) if self._may_be_time else iso_time(plain)
            values.append(time / _MICROSECONDS_A_DAY)
        if "duration" in self._types:
            time = written_duration(plain) if self._may_be_time else iso_time(joined("1970-01-01 ", plain))
            values.append(time / _MICROSECONDS_A_DAY)
        is_gap = word.is_missing() | is_one_of(word, reading.missing_words) | is_one_of(plain, NO_VALUE)
        return choice((is_gap, None), otherwise=call("coalesce", *values, math.inf))

    def _without_codes(self, value: Formula) -> Formula:
        if not (codes := self._reading.missing_numbers):
            return value
        return kept(choice((Formula("in", (value, *codes)), None), otherwise=value))


class TableRow(Row):
    """A row of the table that a query decides."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.schema = schema
        self._cells: dict[str, Cell] = {}

    def cell(self, column: str) -> Cell:
        """Of any column, be it a feature or not."""
        if column not in self._cells:
            reading, kind = self.schema.reading(column), self.schema.kinds.get(column)
            may_be_time = bool(reading.type) or kind in (None, "time", *LEFT_OUT)
            self._cells[column] = Cell(column, reading, may_be_time)
        return self._cells[column]

    def number(self, column: str) -> Formula:
        number = self.cell(column).number
        if ("number", column) not in self._read:
            self.faults.append(call("abs", number) > LARGEST_FLOAT)
        return self._read.setdefault(("number", column), number)

    def category(self, column: str, levels: tuple[Any, ...], unseen: int = 0) -> Formula:
        def code() -> Formula:
            place = kept(self.cell(column).place(levels, unseen))
            self.faults.append(place.is_missing())
            return call("coalesce", place, 0)

        return self._once((column, levels, unseen), code)
