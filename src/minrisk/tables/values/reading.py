"""How a column's cells are read. A model keeps this, so that new rows are read as its training rows were."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from minrisk.tables.values.equality import folded

MISSING = frozenset(
    {"", "?", "？", "NA", "N/A", "n/a", "N/a", "<NA>", "NaN", "nan", "NAN", "NaT", "null", "NULL", "Null"}
    | {"#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
    | {"\\N", "__HIVE_DEFAULT_PARTITION__"}
)
# These may be categories, so they are missing only among numbers, times or booleans, and then in any case.
NO_VALUE = frozenset(
    {"-", "--", "–", "—", ".", "none", "nil", "missing", "无", "缺失"} | {"na", "n.a.", "n/a", "nan", "null"}
)
MEASURED = ("number", "time", "duration")
WORDED = ("string", "category", "boolean")
_CODE_FOR_MISSING = re.compile(r"[-+]?(\d+\.?\d*(e[-+]?\d+)?|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """What a column held, and what settles the cells that could be read in two ways. None is unknown.

    `type` is number, time, duration, boolean, string, or category for a column that was stored as one.
    `decimal` is '.' or ',', and `date_order` is dmy, mdy or ymd. `missing` adds words or numbers to MISSING,
    and `not_missing` takes words from it.
    `spellings` are the categories that stand for their variants in letter case and spacing.
    """

    type: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    currency: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()

    def check(self) -> None:
        """Raise ValueError for what no fit gives."""
        "".join(
            [*self.missing, *self.not_missing, *self.spellings, self.currency or ""]
        ).encode()  # lone surrogates
        if (
            self.type not in (None, *MEASURED, *WORDED)
            or self.decimal not in (None, ".", ",")
            or self.date_order not in (None, "dmy", "mdy", "ymd")
        ):
            raise ValueError("an unknown way to read a column")

    @cached_property
    def missing_words(self) -> frozenset[str]:
        """The trimmed cells that are missing, in this letter case."""
        return MISSING.union(map(str.strip, self.missing)).difference(self.not_missing) | {""}

    @cached_property
    def missing_categories(self) -> frozenset[str]:
        """Those of a categorical or text column. Where the type is unknown, NA may be a known category."""
        return self.missing_words if self.type else frozenset(map(str.strip, self.missing))

    @cached_property
    def missing_numbers(self) -> tuple[float, ...]:
        """The numbers that are missing, such as -999. They match by value."""
        codes = (word.strip() for word in self.missing if word not in self.not_missing)
        return tuple(float(code) for code in codes if _CODE_FOR_MISSING.fullmatch(code))

    @cached_property
    def takes_any_number(self) -> bool:
        """Whether a cell that is stored as a number means just that."""
        return not self.missing_numbers and self.type not in ("time", "duration")

    def categories(self, cells: list[Any]) -> list[Any]:
        """The category of each distinct cell, None if it is missing. The same list, if nothing changes."""
        if self._settled.issuperset(cells) or not (self.missing or self.type):
            return cells
        values = [cell if cell in self._settled else self._category(cell) for cell in cells]
        return cells if values == cells else values

    def _category(self, cell: Any) -> Any:
        if isinstance(cell, str):
            word = cell.strip()
            if word in self.missing_categories or (self.type == "boolean" and word.lower() in NO_VALUE):
                return None
            cell = word if self.type in ("string", "boolean") else cell
        elif cell is None or cell in self.missing_numbers:
            return None
        return self._spelling.get(folded(cell), cell) if self.spellings else cell

    @cached_property
    def _settled(self) -> frozenset[str | None]:
        return frozenset([None, *self.spellings])

    @cached_property
    def _spelling(self) -> dict[str, str]:
        return {folded(spelling): spelling for spelling in self.spellings}


@dataclass(frozen=True, eq=False)
class Readings:
    """Those of a table: some columns' `own`, and the `usual` one for the rest.

    Its type holds only for the `fitted` columns, if they are given. A file's reader has `applied` them.
    """

    own: Mapping[str, Reading] = field(default_factory=dict)
    usual: Reading = Reading()
    applied: bool = False
    fitted: Container[str] | None = None

    def __getitem__(self, name: str) -> Reading:
        return self.own.get(name) or (
            self.usual if self.fitted is None or name in self.fitted else self._other
        )

    @cached_property
    def _other(self) -> Reading:
        return replace(self.usual, type=None)

    def take_any_number(self, names: tuple[str, ...]) -> bool:
        """Whether these columns can be used as they are, if they are stored as numbers."""
        return self.applied or (
            self.usual.takes_any_number and (not self._particular or self._particular.isdisjoint(names))
        )

    @cached_property
    def _particular(self) -> frozenset[str]:
        return frozenset(name for name, reading in self.own.items() if not reading.takes_any_number)


UNREAD = Readings()
