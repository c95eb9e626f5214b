"""Choosing each column's type from all of its cells."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from minrisk.errors import note
from minrisk.files import numbers, parsing, times, words
from minrisk.files.conventions import Conventions
from minrisk.files.parsing import Reading
from minrisk.files.source import Block

_MOST_LEVELS = 12
_MOST_SPELLINGS = 10_000
# Leading zeros, or more digits than an integer holds.
_CODE = r"^\s*(?:0[0-9]+|[0-9]{19,})\s*$"
_QUANTITY = r"^[-+]?[0-9][0-9.,]* ?([^0-9.,\s]{1,8})$"


def infer(
    blocks: Iterable[tuple[Block, Conventions]], names: list[str], strings: Mapping[str, Collection[str]]
) -> dict[str, Reading]:
    """In one pass, how to read the columns in `names`, and how to spell `strings`, given known values."""
    tallies = {name: _Tally() for name in [*names, *strings]}
    for block, conventions in blocks:
        conventions.notice(block)
        schema = block.cells.schema
        plain = parsing.plain_numbers(block.cells, [n for n in names if schema[n] == pl.String], conventions)
        for name in names:
            tallies[name].add(block.cells.get_column(name), plain.get(name), conventions)
        for name in strings:
            tallies[name].add_words(parsing.clean(block.cells.get_column(name), conventions).drop_nulls())
    return {name: tally.reading(name, strings.get(name), conventions) for name, tally in tallies.items()}


class _Tally:
    """What one column's cells have been, in bounded memory."""

    def __init__(self) -> None:
        self.n_numbers = self.n_times = self.n_words = 0
        self.whole, self.coded = True, False
        self.levels: set[float] = set()
        self.words: Counter[str] = Counter()

    def add(self, cells: pl.Series, plain: pl.Series | None, conventions: Conventions) -> None:
        if cells.dtype in (pl.Date, pl.Datetime):
            self.n_times += cells.count()
        elif plain is not None:
            self._add_numbers(cells, plain)
        elif cells.dtype.is_numeric():
            self._add_numbers(cells, cells.cast(pl.Float64).fill_nan(None))
        elif familiar := self._familiar_words(cells):
            self.n_words += sum(familiar.values())
            self.words.update(familiar)
        else:
            self._add_mixed(parsing.clean(cells, conventions).drop_nulls(), conventions)

    def add_words(self, cells: pl.Series) -> None:
        self.n_words += len(cells)
        if len(cells) and len(self.words) <= _MOST_SPELLINGS:
            counts = cells.alias("word").value_counts().head(_MOST_SPELLINGS + 1)
            self.words.update(dict(counts.iter_rows()))

    def _familiar_words(self, cells: pl.Series) -> dict[str, int] | None:
        """The cells' counts if all are words met before, which need no cleaning or parsing."""
        if (
            cells.dtype != pl.String
            or self.n_numbers + self.n_times
            or not 0 < len(self.words) <= _MOST_SPELLINGS
        ):
            return None
        counts = dict(cells.drop_nulls().alias("word").value_counts().head(len(self.words) + 1).iter_rows())
        return counts if counts.keys() <= self.words.keys() else None

    def _add_mixed(self, cleaned: pl.Series, conventions: Conventions) -> None:
        if cleaned.str.contains(rf"\d|{numbers.ZERO}").any():
            values = parsing.read_numbers(cleaned, conventions)
            self._add_numbers(cleaned, values)
            cleaned = cleaned.filter(values.is_null())
            rows = times.could_be_time(cleaned).arg_true()
            is_time = pl.repeat(False, len(cleaned), eager=True)
            for order in ("dmy", "mdy", "ymd"):
                if len(rows):
                    found = times.parse_times(cleaned.gather(rows), order).is_not_null()
                    is_time.scatter(rows.filter(found), True)
                    rows = rows.filter(~found)
            self.n_times += int(is_time.sum())
            cleaned = cleaned.filter(~is_time)
        self.add_words(cleaned)

    def _add_numbers(self, cells: pl.Series, values: pl.Series) -> None:
        self.n_numbers += values.count()
        if cells.dtype == pl.String and not self.coded:
            self.coded = bool(cells.filter(values == values.floor()).str.contains(_CODE).any())
        self.whole = self.whole and values.cast(pl.Int64, strict=False).cast(pl.Float64).equals(values)
        if self.whole and len(self.levels) <= _MOST_LEVELS:
            self.levels.update(values.drop_nulls().unique().head(_MOST_LEVELS + 1))

    def reading(self, name: str, known: Collection[str] | None, conventions: Conventions) -> Reading:
        if known is None:
            real = {word: n for word, n in self.words.items() if word.lower() not in words.NO_VALUE}
            n_words = self.n_words - self.words.total() + sum(real.values())
            if self.n_times > self.n_numbers:
                if not _are_values(n_words + self.n_numbers, len(real), self.n_times):
                    return Reading("time")
            elif self.n_numbers:
                if not self.coded and not self._is_categorical(n_words + self.n_times, len(real)):
                    return Reading("integer" if self.whole else "number")
            elif real and all(word.lower() in words.BOOLEANS for word in real):
                return Reading("boolean")
            _remark_on_units(name, list(self.words))
        few = len(self.words) <= _MOST_SPELLINGS
        known = known or ()
        respell = words.respellings(name, self.words, conventions.options, known) if few else {}
        return Reading("string", respell, known)

    def _is_categorical(self, n_words: int, n_distinct: int) -> bool:
        """Whether the words among numbers are values in their own right, and not strays."""
        share = n_words / (n_words + self.n_numbers)
        if self.whole and len(self.levels) <= _MOST_LEVELS:
            # A short scale with a named step, such as 1, 2, 3, more.
            recurring = n_words >= 3 * max(n_distinct, 1) and share >= 0.02
            if recurring or (share >= 0.2 and max(self.levels) <= _MOST_LEVELS):
                return True
        elif n_distinct <= 2 and self.n_numbers > _MOST_LEVELS:
            return False  # one placeholder, however common, among measurements
        return _are_values(n_words, n_distinct, self.n_numbers)


def _are_values(n_words: int, n_distinct: int, n_others: int) -> bool:
    """Words are values if they are most of a column, or too varied to be slips, as in ticket numbers."""
    share = n_words / (n_words + n_others)
    varied = n_distinct >= max(3, n_words / 2)
    return share > 0.5 or (share >= 0.25 and varied) or (share >= 0.05 and n_distinct > 20)


def _remark_on_units(name: str, distinct: list[str]) -> None:
    if len(distinct) > _MOST_LEVELS:
        units = pl.Series(distinct).str.extract(_QUANTITY).unique()
        if len(units) == 1 and units[0]:
            note(f"Column {name!r} is read as words. For numbers, remove {units[0]!r} from its cells.")
