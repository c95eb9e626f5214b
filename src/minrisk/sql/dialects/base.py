"""Writing formulas as SQL: what the databases have in common."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from sqlglot import exp

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.terms.formula.language import Formula, Value

_INFIX = ("+", "-", "*", "/", "<", "<=", ">", ">=", "=", "<>", "AND", "OR", "||")
_LONGEST_CASE, _LONGEST_SUM = 6, 100
_UNSEEN = re.compile(r"([\x01-\x1f\xa0\u3000])")


class Dialect(ABC):
    """An operation "look up" is written by the method `_look_up`, from its data and its operands' SQL."""

    sqlglot_name: str
    # How the stages, and how the final SELECT, refer to the table's row.
    read_row: str
    returned_row: str
    longest_name: int | None = None  # in bytes
    minds_case = False
    # Its own names for functions.
    functions: ClassVar[dict[str, str]] = {}

    @abstractmethod
    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        """The whole query."""

    def results(self, outputs: list[str]) -> list[str]:
        """How the final SELECT refers to columns of the last stage."""
        return outputs

    def name(self, name: str) -> str:
        """A quoted identifier."""
        if not name or "\0" in name:
            raise InputError(f"{name!r} cannot be a name in SQL. Rename the column or the table.")
        return exp.to_identifier(name, quoted=True).sql(self.sqlglot_name)

    def identity(self, name: str) -> bytes:
        """What the database tells a column's name by."""
        start = name.encode()[: self.longest_name].decode(errors="ignore").encode()
        return start if self.minds_case else start.lower()

    def string(self, text: str) -> str:
        """A quoted literal."""
        if "\0" in text:
            raise InputError(
                f"The value {text!r} has a NUL character, which SQL cannot hold. Remove it and refit."
            )
        return exp.Literal.string(text).sql(self.sqlglot_name)

    def constant(self, value: Any) -> str:
        """NULL, a boolean, an integer or a float."""
        if value is None or isinstance(value, bool):
            return "NULL" if value is None else str(value).upper()
        return self._float(float(value)) if isinstance(value, float) else str(value)

    def operands(self, formula: Formula) -> tuple[Value, ...]:
        """What a formula's SQL is written from. Without a type for vectors, that is their entries."""
        if formula.operation in ("dot", "squared distance"):
            return formula.operands[0].operands  # type: ignore[union-attr]
        return formula.operands

    def needs_brackets(self, formula: Formula) -> bool:
        """Whether its SQL could be torn apart by an operator next to it."""
        return formula.operation in (
            *_INFIX,
            "dot",
            "squared distance",
            "not",
            "is missing",
            "in",
            "fits",
            "bytewise",
            "is stored as",
        )

    def write(self, formula: Formula, operands: list[str]) -> str:
        """One operation."""
        if formula.operation in _INFIX:
            return f" {formula.operation} ".join(operands)
        return getattr(self, "_" + formula.operation.replace(" ", "_"))(formula.data, *operands)

    @abstractmethod
    def _is_stored_as(self, cell: tuple[str, str]) -> str:
        """Whether a column's cell is a "number" (a boolean is one), a "time" or a "duration"."""

    @abstractmethod
    def _stored(self, cell: tuple[str, str]) -> str:
        """The float of a column of that type, in days for a time or a duration. NULL for NaN."""

    @abstractmethod
    def _text(self, column: str, cast: str) -> str:
        """As `Cell.text`, given the cell's own cast to text."""

    @abstractmethod
    def _bytewise(self, _: None, text: str) -> str:
        """The same text, to be compared by its characters' codes whatever the collation."""

    @abstractmethod
    def _plain_number(self, _: None, text: str) -> str: ...

    @abstractmethod
    def _iso_time(self, _: None, text: str) -> str: ...

    @abstractmethod
    def _fits(self, patterns: tuple[str, ...], text: str) -> str: ...

    @abstractmethod
    def _table(self, values: Array) -> str: ...

    @abstractmethod
    def _edges_below(self, edges: Array, number: str) -> str: ...

    def _entry(self, values: Array, code: str, table: str) -> str:
        return f"({table})[{code} + 1]"

    def _float(self, value: float) -> str:
        return repr(value).replace("inf", "9e999")

    def _cell(self, column: str) -> str:
        return f"{self.read_row}.{self.name(column)}"

    def _strings(self, texts: Iterable[str]) -> str:
        return ", ".join(map(self.string, texts))

    def _string_cell(self, column: str) -> str:
        return f"({self._bytewise(None, f'CAST({self._cell(column)} AS text)')})"

    def _string(self, text: str) -> str:
        """Editors and clients change line ends and odd blanks, so those are given by their codes."""
        pieces = enumerate(_UNSEEN.split(text))
        parts = [self._call("chr", str(ord(p))) if i % 2 else self.string(p) for i, p in pieces if p]
        return f"({' || '.join(parts)})" if parts[1:] else "".join(parts) or "''"

    def _digits(self, _: None, whole: str) -> str:
        return f"CAST(CAST({whole} AS bigint) AS text)"

    def _translate(self, letters: tuple[str, str], text: str) -> str:
        return f"translate({text}, {self._strings(letters)})"

    def _call(self, function: str, *operands: str) -> str:
        return f"{self.functions.get(function, function)}({', '.join(operands)})"

    def _not(self, _: None, condition: str) -> str:
        return f"NOT {condition}"

    def _is_missing(self, _: None, value: str) -> str:
        return f"{value} IS NULL"

    def _in(self, _: None, value: str, *others: str) -> str:
        return f"{value} IN ({', '.join(others)})"

    def _choice(self, _: None, *operands: str) -> str:
        branches = (
            f"WHEN {test} THEN {value}" for test, value in zip(operands[:-1:2], operands[1::2], strict=True)
        )
        return f"CASE {' '.join(branches)} ELSE {operands[-1]} END"

    def _match(self, codes: dict[Any, Any], value: str) -> str:
        keys = (self.string(key) if isinstance(key, str) else self.constant(key) for key in codes)
        results = map(self.constant, codes.values())
        branches = (f"WHEN {key} THEN {result}" for key, result in zip(keys, results, strict=True))
        return f"CASE {value} {' '.join(branches)} END"

    def _look_up(self, values: Array, code: str, table: str) -> str:
        if len(values) > _LONGEST_CASE:
            return self._entry(values, code, table)
        return self._match(dict(enumerate(values.tolist())), code)

    def _among(self, mask: Array, code: str) -> str:
        """Never an IN list, for each of which a database may build a table."""
        for chosen, negation in ((mask, ""), (~mask, "NOT ")):
            places = np.flatnonzero(chosen)
            if len(places) and places[-1] - places[0] == len(places) - 1:
                if places[0] == 0 or places[-1] == len(mask) - 1:
                    return f"{code} {'<' if mask[0] else '>='} {np.argmax(mask != mask[0])}"
                return f"{code} {negation}BETWEEN {places[0]} AND {places[-1]}"
        return f"substr('{''.join(map(str, mask.astype(int)))}', {code} + 1, 1) = '1'"

    def _product(self, value: str, weight: float) -> str:
        return f"{value}*{self._float(weight)}"

    def _dot(self, weights: Array, *point: str) -> str:
        return self._sum([self._product(x, w) for x, w in zip(point, weights.tolist(), strict=True) if w])

    def _squared_distance(self, ellipsoid: tuple[Array, Array], *point: str) -> str:
        rows = zip(*ellipsoid, strict=True)
        return self._sum(
            [f"power({self._dot(row, *point)} - {self._offset(c, point[0])}, 2)" for row, c in rows]
        )

    def _offset(self, centre: float, near: str) -> str:
        return self.constant(centre)

    def _sum(self, addends: list[str]) -> str:
        if len(addends) > _LONGEST_SUM:
            starts = range(0, len(addends), _LONGEST_SUM)
            addends = [f"({self._sum(addends[i : i + _LONGEST_SUM])})" for i in starts]
        return " + ".join(addends) or self._float(0.0)
