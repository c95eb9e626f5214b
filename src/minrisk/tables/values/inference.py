"""Choosing a column's reading from its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from minrisk.errors import note
from minrisk.tables.values import numbers, parsing, times
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.equality import BOOLEANS
from minrisk.tables.values.reading import MEASURED, MISSING, NO_VALUE, Reading
from minrisk.tables.values.stored import as_text, numbers_and_text, require_threads, stored_type
from minrisk.tables.values.words import MOST_SPELLINGS, clean

_MOST_LEVELS = 12
# Leading zeros, or more digits than an integer holds. A label may also have a zero that 1.1 lacks.
_CODE = r"^\s*(?:0[0-9]+(?:\.[0-9]+)?|[0-9]{19,})\s*$"
_LABEL_CODE = _CODE + r"|[.,][0-9]*[1-9]0+\s*$"
# Capitals beside digits, as in PC 17599 or 85123A. About 3000 and 5000K are amounts.
_LETTERED_CODE = re.compile(r"(?:[A-Z](?:[^a-z]*|[^ ]*/.*)[0-9]{3}|[0-9]{4,}[A-JLN-Z][A-Z]?)")
_QUANTITY = r"^[-+]?[0-9][0-9.,]* ?([^0-9.,\s]{1,8})$"


class CellSurvey:
    """What one column's cells have been, in bounded memory. `stated` has what the user said about them."""

    def __init__(self, stated: Reading, is_label: bool = False) -> None:
        self.stated, self._code = stated, _LABEL_CODE if is_label else _CODE
        self.n_numbers = self.n_times = self.n_durations = self.n_words = 0
        self.is_whole, self._is_coded, self._is_declared = True, False, False
        self.words: Counter[str] = Counter()
        self._levels: set[float] = set()
        self._shown: dict[str, set[str | None]] = {"decimal": set(), "date_order": set(), "currency": set()}

    def add(self, cells: pl.Series, conventions: Conventions, plain: pl.Series | None = None) -> None:
        """Take in more cells. `plain` has their values, if a cast could read them all."""
        require_threads()
        stored = stored_type(cells.dtype)
        if stored == "category" and self.stated.type in (None, "string"):
            self._is_declared = True
            self.add_words(clean(cells, as_declared(self.stated, MISSING)).drop_nulls())
        elif self.stated.type == "string":
            self.add_words(clean(cells, self.stated).drop_nulls())
        elif stored == "time":
            self.n_times += cells.count()
        elif stored == "duration":
            self.n_durations += cells.count()
        elif plain is not None or stored == "number":
            self._add_numbers(cells, cells.cast(pl.Float64).fill_nan(None) if plain is None else plain)
        elif familiar := self._familiar_words(cells):
            self.n_words += sum(familiar.values())
            self.words.update(familiar)
        else:
            true_numbers, text = numbers_and_text(cells)
            if true_numbers is not None:
                self._add_numbers(true_numbers, true_numbers)
            self._add_mixed(clean(text, self.stated).drop_nulls(), conventions)

    def add_words(self, cells: pl.Series) -> None:
        """Take in cleaned cells that are no numbers or times."""
        self.n_words += len(cells)
        if len(cells) and len(self.words) <= MOST_SPELLINGS:
            counts = cells.alias("word").value_counts().head(MOST_SPELLINGS + 1)
            self.words.update(dict(counts.iter_rows()))

    def _familiar_words(self, cells: pl.Series) -> dict[str, int] | None:
        """The cells' counts if all are words met before, which need no cleaning or parsing."""
        if (
            cells.dtype != pl.String
            or self.n_numbers + self.n_times + self.n_durations
            or not 0 < len(self.words) <= MOST_SPELLINGS
        ):
            return None
        counts = dict(cells.drop_nulls().alias("word").value_counts().head(len(self.words) + 1).iter_rows())
        return counts if counts.keys() <= self.words.keys() else None

    def _add_mixed(self, cleaned: pl.Series, conventions: Conventions) -> None:
        if cleaned.str.contains(rf"\d|{numbers.ZERO}").any():
            values = parsing.read_numbers(cleaned, self.stated.decimal, conventions)
            self._add_numbers(cleaned, values)
            self._note_notation(cleaned.filter(values.is_not_null()), conventions)
            cleaned = self._without_times(cleaned.filter(values.is_null()), conventions)
            rows = times.could_be_duration(cleaned)
            if rows.any():
                durations = cleaned.filter(rows).unique()
                rows = cleaned.is_in(
                    durations.filter(times.parse_durations(durations).is_not_null()).implode()
                )
                self.n_durations += int(rows.sum())
                cleaned = cleaned.filter(~rows)
        self.add_words(cleaned)

    def _without_times(self, cleaned: pl.Series, conventions: Conventions) -> pl.Series:
        rows = times.could_be_time(cleaned).arg_true()
        is_time = pl.repeat(False, len(cleaned), eager=True)
        for order in ("dmy", "mdy", "ymd"):
            if len(rows):
                found = times.parse_times(cleaned.gather(rows), order).is_not_null()
                is_time.scatter(rows.filter(found), True)
                rows = rows.filter(~found)
        self.n_times += int(is_time.sum())
        if not self.stated.date_order and cleaned.filter(is_time).str.contains(times.OPEN_DATE).any():
            self._shown["date_order"].add(conventions.date_order(cleaned))
        return cleaned.filter(~is_time)

    def _note_notation(self, written: pl.Series, conventions: Conventions) -> None:
        """Numbers as a program writes them show no mark, just as typed ones do not."""
        self._shown["currency"].update(numbers.currencies_shown(written))
        if len(written) and not self.stated.decimal:
            mark = conventions.decimal(written.name, written)
            if mark == "," or (mark and written.str.contains("[,，]").any()):
                self._shown["decimal"].add(mark)

    def _add_numbers(self, cells: pl.Series, values: pl.Series) -> None:
        self.n_numbers += values.count()
        if cells.dtype == pl.String and not self._is_coded:
            self._is_coded = bool(cells.filter(values.is_not_null()).str.contains(self._code).any())
        self.is_whole = self.is_whole and values.cast(pl.Int64, strict=False).cast(pl.Float64).equals(values)
        if self.is_whole and len(self._levels) <= _MOST_LEVELS:
            self._levels.update(values.drop_nulls().unique().head(_MOST_LEVELS + 1))

    def reading(self) -> Reading:
        """What was stated, and what all the cells show. Files that differ in a convention show none."""
        if self._is_declared:
            return as_declared(self.stated, self.words)
        found = self._type()
        if self.stated.type and not (self.stated.type in MEASURED and found in ("time", "duration")):
            found = self.stated.type
        shown: dict[str, Any] = {
            field: min(seen, key=str) for field, seen in self._shown.items() if len(seen) == 1
        }
        shown = {field: getattr(self.stated, field) or value for field, value in shown.items()}
        return replace(self.stated, type=found, **({} if found == "string" else shown))

    def remark_on_units(self, name: str) -> None:
        """Say so if the words are all quantities in one unit, such as 12 kg."""
        if len(self.words) > _MOST_LEVELS:
            units = pl.Series(list(self.words)).str.extract(_QUANTITY).unique()
            if len(units) == 1 and units[0]:
                note(f"Column {name!r} is read as words. For numbers, remove {units[0]!r} from its cells.")

    def _type(self) -> str:
        real = {word: n for word, n in self.words.items() if word.lower() not in NO_VALUE}
        counts = {"number": self.n_numbers, "time": self.n_times, "duration": self.n_durations}
        most = max(counts, key=counts.__getitem__)
        n_others = (
            self.n_words - self.words.total() + sum(real.values()) + sum(counts.values()) - counts[most]
        )
        if not counts[most]:
            return "boolean" if real and all(word.lower() in BOOLEANS for word in real) else "string"
        if most == "number":
            return "string" if self._is_coded or self._is_categorical(n_others, len(real)) else most
        return "string" if _are_values(n_others, len(real), counts[most]) else most

    def _is_categorical(self, n_words: int, n_distinct: int) -> bool:
        """Whether the words among numbers are values in their own right, and not strays."""
        if (
            self.is_whole
            and n_distinct
            and 2 * sum(map(bool, map(_LETTERED_CODE.fullmatch, self.words))) >= n_distinct
        ):
            return True
        share = n_words / (n_words + self.n_numbers)
        if self.is_whole and len(self._levels) <= _MOST_LEVELS:
            # A short scale with a named step, such as 1, 2, 3, more.
            recurring = n_words >= 3 * max(n_distinct, 1) and share >= 0.02
            if recurring or (share >= 0.2 and max(self._levels) <= _MOST_LEVELS):
                return True
        elif n_distinct <= 2 and self.n_numbers > _MOST_LEVELS:
            return False  # one placeholder, however common, among measurements
        return _are_values(n_words, n_distinct, self.n_numbers)


def _are_values(n_words: int, n_distinct: int, n_others: int) -> bool:
    """Words are values if they are most of a column, or too varied to be slips, as in ticket numbers."""
    share = n_words / (n_words + n_others)
    varied = n_distinct >= max(3, n_words / 2)
    return share > 0.5 or (share >= 0.25 and varied) or (share >= 0.05 and n_distinct > 20)


def type_shown(cells: pl.Series, stated: Reading, conventions: Conventions) -> str:
    """The type of a column's cells, where there is no more of it."""
    survey = CellSurvey(stated)
    survey.add(cells if cells.dtype == pl.Object else as_text(cells), conventions)
    return str(survey.reading().type)


def as_declared(stated: Reading, categories: Iterable[Any]) -> Reading:
    """For a column whose stored type is categorical. Its categories are real, even NA."""
    real = sorted(MISSING.intersection(categories).difference(["", *stated.missing, *stated.not_missing]))
    return replace(stated, type="category", not_missing=(*stated.not_missing, *real))
