"""The settings that say how to read a file. Each is detected from the file unless it is given."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from minrisk.errors import InputError, require_one_of

if TYPE_CHECKING:
    from minrisk.tables.values.reading import Reading

ColumnType = Literal["number", "time", "string"]

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
_DECIMAL_NAMES = {"point": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """One field for each reading flag of the commands; docs/reference/files.md describes them."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    letter_case: str | None = None
    allow_ragged: bool = False
    rename_duplicates: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "delimiter", _DELIMITER_NAMES.get(self.delimiter or "", self.delimiter))
        object.__setattr__(self, "decimal", _DECIMAL_NAMES.get(self.decimal or "", self.decimal))
        for words in "missing", "not_missing":
            given = getattr(self, words)
            object.__setattr__(self, words, (given,) if isinstance(given, str) else tuple(map(str, given)))
        for flag, value, choices in (
            ("--decimal", self.decimal, ".,"),
            ("--date-order", self.date_order, ("dmy", "mdy", "ymd")),
            ("--letter-case", self.letter_case, ("keep", "ignore")),
        ):
            if value is not None:
                require_one_of(flag, value, choices)
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"--delimiter must be 'tab' or one ASCII character, not {self.delimiter!r}.")
        if min(self.header_row or 0, self.footer_rows or 0) < 0:
            raise InputError("--header-row and --footer-rows must be 0 or more.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except LookupError, ValueError:
                raise InputError(
                    f"--encoding {self.encoding!r} is unknown. Try utf-8, utf-16, gbk or windows-1252."
                ) from None

    def over(self, reading: Reading) -> Reading:
        """A model's reading, or none, with whatever these options say in its place."""
        return replace(
            reading,
            decimal=self.decimal or reading.decimal,
            date_order=self.date_order or reading.date_order,
            missing=tuple(
                w for w in dict.fromkeys(reading.missing + self.missing) if w not in self.not_missing
            ),
            not_missing=tuple(w for w in reading.not_missing if w not in self.missing + self.not_missing)
            + self.not_missing,
        )


DETECT = ReadOptions()
