"""What is particular to SQLite."""

from typing import ClassVar

from minrisk.compute.jit import Array
from minrisk.sql.dialects.base import Dialect
from minrisk.sql.dialects.clauses import stage_name, with_clause

_SHORT = 24  # entries or edges, which are gone through about as fast as they are searched


class SQLite(Dialect):
    """The stages run once for each row, in a sub-query, since there is no way to drop a column from `*`."""

    sqlglot_name = "sqlite"
    read_row = returned_row = "input"
    functions: ClassVar = {"greatest": "max", "least": "min", "chr": "char", "strpos": "instr"}

    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        # An OFFSET stops the planner from pasting each stage into the next, which grows exponentially.
        chain = with_clause(stages, "", " LIMIT -1 OFFSET 0")
        packed = _json_array([_json_array(group) for group in _groups(outputs)])
        of_row = f"{chain}\nSELECT {packed} FROM {stage_name(len(stages) - 1)}"
        decided = f"json_each(json_array((\n{of_row})))"
        return f"SELECT {selected}\nFROM {table} AS input CROSS JOIN {decided} AS decided"

    def results(self, outputs: list[str]) -> list[str]:
        return [
            f"json_extract(decided.value, '$[{g}][{i}]')"
            for g, group in enumerate(_groups(outputs))
            for i in range(len(group))
        ]

    def _is_stored_as(self, cell: tuple[str, str]) -> str:
        return f"typeof({self._cell(cell[0])}) IN ('integer', 'real')" if cell[1] == "number" else "0"

    def _stored(self, cell: tuple[str, str]) -> str:
        return f"CAST({self._cell(cell[0])} AS REAL)" if cell[1] == "number" else "NULL"

    def _text(self, column: str, cast: str) -> str:
        """SQLite writes 15 digits of a float, which may spell another."""
        cell = self._cell(column)
        return (
            f"CASE WHEN typeof({cell}) <> 'real' THEN {cast} "
            f"WHEN {cell} = CAST({cell} AS INTEGER) THEN CAST({cell} AS INTEGER) || '' "
            f"WHEN {cell} = CAST({cast} AS REAL) THEN {cast} ELSE printf('%!.17g', {cell}) END"
        )

    def _bytewise(self, _: None, text: str) -> str:
        return f"{text} || ''"

    def _plain_number(self, _: None, text: str) -> str:
        number = f"CAST({text} AS REAL)"
        return f"CASE WHEN {number} = {text} AND {text} NOT GLOB '*[^-+.0-9e]*' THEN {number} END"

    def _iso_time(self, _: None, text: str) -> str:
        """SQLite would take 31 February for a day in March, and needs the minutes of an offset."""
        day, minutes = f"substr({text}, 1, 10)", f"CASE WHEN {text} GLOB '*:*[-+]??' THEN ':00' ELSE '' END"
        zoned = f"replace(upper({text}), 'UTC', 'Z') || {minutes}"
        compact = f"substr(upper({text}), 1, length({text}) - 2) || ':' || substr({text}, -2)"
        days = f"julianday(CASE WHEN {text} GLOB '*:*[-+]????' THEN {compact} ELSE {zoned} END) - 2440587.5"
        return f"CASE WHEN date({day}, '+0 days') = {day} THEN round(({days}) * 864e5) * 1e3 END"

    def _fits(self, patterns: tuple[str, ...], text: str) -> str:
        return " OR ".join(f"{text} GLOB {self._string(pattern)}" for pattern in patterns)

    def _translate(self, letters: tuple[str, str], text: str) -> str:
        old, new = map(self.string, letters)
        letter = "substr(rest, 1, 1)"
        changed = f"coalesce(substr({new}, nullif(instr({old}, {letter}), 0), 1), {letter})"
        return (
            f"(WITH RECURSIVE walk(done, rest) AS (SELECT '', {text} UNION ALL SELECT done || {changed}, "
            "substr(rest, 2) FROM walk WHERE rest <> '') SELECT done FROM walk WHERE rest = '')"
        )

    def _table(self, values: Array) -> str:
        """Entries of one width. Many go in a blob, which unlike a string is indexed in constant time."""
        entries = list(map(repr, values.tolist()))
        width = max(map(len, entries))
        text = f"'{''.join(entry.ljust(width) for entry in entries)}'"
        return text if len(values) <= _SHORT else f"CAST({text} AS BLOB)"

    def _entry(self, values: Array, code: str, table: str) -> str:
        longest = max(len(repr(value)) for value in values.tolist())
        # A character has two bytes in a UTF-16 database.
        width = longest if len(values) <= _SHORT else f"length(CAST('{' ' * longest}' AS BLOB))"
        kind = "REAL" if values.dtype.kind == "f" else "INTEGER"
        return f"CAST(substr({table}, {code} * {width} + 1, {width}) AS {kind})"

    def _edges_below(self, edges: Array, number: str) -> str:
        if 0 < len(edges) <= _SHORT:
            return f"({'+'.join(f'({number}>{self._offset(edge, number)})' for edge in edges)})"
        return self._searched(edges, number, 0)

    def _searched(self, edges: Array, number: str, below: int) -> str:
        if not len(edges):
            return str(below)
        half = len(edges) // 2
        low, high = (
            self._searched(edges[:half], number, below),
            self._searched(edges[half + 1 :], number, below + half + 1),
        )
        return f"CASE WHEN {number} > {self._offset(edges[half], number)} THEN {high} ELSE {low} END"

    def _product(self, value: str, weight: float) -> str:
        return f"{value}*{self._offset(weight, value)}"

    def _offset(self, centre: float, near: str) -> str:
        """SQLite gathers constants in quadratic time, so this one is made to look variable."""
        return f"ifnull({self.constant(centre)},{near})"


def _groups(outputs: list[str]) -> list[list[str]]:
    """A function of SQLite takes at most 127 arguments."""
    return [outputs[i : i + 100] for i in range(0, len(outputs), 100)]


def _json_array(values: list[str]) -> str:
    return f"json_array({', '.join(values)})"
