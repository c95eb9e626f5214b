"""What is particular to SQLite, DuckDB and PostgreSQL."""

import json
import re
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.sql.dialects.base import Dialect
from minrisk.terms.formula.language import Formula, Value

_DATE, _ZONE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}", r":[0-9.]+ ?(z|[-+][0-9:]+)$"
_DURATION = r"^-?[0-9]+(:[0-9]{2}| day)"


class SQLite(Dialect):
    """The stages run once for each row, in a sub-query, since there is no way to drop a column from `*`."""

    sqlglot_name = "sqlite"
    read_row = returned_row = "input"

    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        # An OFFSET stops the planner from pasting each stage into the next, which grows exponentially.
        chain = _chain(stages, "", " LIMIT -1 OFFSET 0")
        packed = _json_array([_json_array(group) for group in _groups(outputs)])
        of_row = f"{chain}\nSELECT {packed} FROM {_stage(len(stages) - 1)}"
        decided = f"json_each(json_array((\n{of_row})))"
        return f"SELECT {selected}\nFROM {table} AS input CROSS JOIN {decided} AS decided"

    def results(self, outputs: list[str]) -> list[str]:
        return [
            f"json_extract(decided.value, '$[{g}][{i}]')"
            for g, group in enumerate(_groups(outputs))
            for i in range(len(group))
        ]

    def _text(self, column: str) -> str:
        return f"{self._cell(column)} || ''"

    def _number(self, column: str, text: str) -> str:
        cell, milliseconds = self._cell(column), f"round((julianday(upper({text})) - 2440587.5) * 864e5)"
        return (
            f"CASE WHEN typeof({cell}) IN ('integer', 'real') THEN CAST({cell} AS REAL) {self._worded(text)} "
            f"WHEN CAST({text} AS REAL) = {text} THEN CAST({text} AS REAL) "
            f"WHEN {text} GLOB '????-??-??*' THEN coalesce({milliseconds} / 864e5, 9e999) "
            f"WHEN {text} GLOB '??:??*' THEN coalesce(julianday({text}) - julianday('00:00'), 9e999) "
            "ELSE 9e999 END"
        )

    def _trimmed_lower_case(self, _: None, text: str, character: str = "char") -> str:
        return super()._trimmed_lower_case(_, text, character)

    def _call(self, function: str, *operands: str) -> str:
        return super()._call({"greatest": "max", "least": "min"}.get(function, function), *operands)

    def _like(self, pattern: str, text: str) -> str:
        """SQLite's LIKE ignores case."""
        glob = re.sub(r"[*?[]", r"[\g<0>]", pattern).replace("%", "*").replace("_", "?")
        return f"{text} GLOB {self.string(glob)}"

    def _table(self, values: Array) -> str:
        """Entries of one width in a blob, which unlike a string is indexed in constant time."""
        entries = list(map(repr, values.tolist()))
        width = max(map(len, entries))
        return f"CAST('{''.join(entry.ljust(width) for entry in entries)}' AS BLOB)"

    def _entry(self, values: Array, code: str, table: str) -> str:
        # A character has two bytes in a UTF-16 database.
        width = f"length(CAST('{' ' * max(len(repr(value)) for value in values.tolist())}' AS BLOB))"
        kind = "REAL" if values.dtype.kind == "f" else "INTEGER"
        return f"CAST(substr({table}, {code} * {width} + 1, {width}) AS {kind})"

    def _edges_below(self, edges: Array, number: str, below: int = 0) -> str:
        if not len(edges):
            return str(below)
        half = len(edges) // 2
        low, high = (
            self._edges_below(edges[:half], number, below),
            self._edges_below(edges[half + 1 :], number, below + half + 1),
        )
        return f"CASE WHEN {number} > {self._offset(edges[half], number)} THEN {high} ELSE {low} END"

    def _product(self, value: str, weight: float) -> str:
        return f"{value}*{self._offset(weight, value)}"

    def _offset(self, centre: float, near: str) -> str:
        """SQLite gathers constants in quadratic time, so this one is made to look variable."""
        return f"ifnull({self.constant(centre)},{near})"


class DuckDB(Dialect):
    """The row is handed through the stages as one struct. Vectors are lists, which keeps the plan small."""

    sqlglot_name = "duckdb"
    read_row = returned_row = "minrisk_row"

    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        first = f"SELECT struct_pack(*COLUMNS(*)) AS minrisk_row FROM {table}"
        return f"{_chain(stages, first, '')}\nSELECT {selected}\nFROM {_stage(len(stages) - 1)}"

    def operands(self, formula: Formula) -> tuple[Value, ...]:
        return formula.operands

    def _float(self, value: float) -> str:
        """Without an exponent, a literal is a decimal."""
        text = super()._float(value)
        return text if "e" in text else f"{text}e0"

    def _text(self, column: str) -> str:
        cell = self._cell(column)
        text = f"CAST({cell} AS VARCHAR)"
        is_nan = f"typeof({cell}) IN ('FLOAT', 'DOUBLE') AND {text} LIKE '%nan'"
        return f"CASE WHEN {is_nan} THEN NULL ELSE {text} END"

    def _number(self, column: str, text: str) -> str:
        def days(kind: str) -> str:
            return f"epoch(TRY_CAST(upper({text}) AS {kind})) / 86400"

        return (
            f"CASE {self._worded(text)} ELSE coalesce(TRY_CAST({self._cell(column)} AS DOUBLE), "
            f"CASE WHEN regexp_matches({text}, '{_ZONE}') THEN {days('TIMESTAMPTZ')} "
            f"WHEN regexp_matches({text}, '^{_DATE}') THEN {days('TIMESTAMP')} ELSE {days('INTERVAL')} END, "
            "CAST('inf' AS DOUBLE)) END"
        )

    def _table(self, values: Array) -> str:
        kind = "DOUBLE" if values.dtype.kind == "f" else "INTEGER"
        return f"CAST('{values.tolist()}' AS {kind}{'[]' * values.ndim})"

    def _edges_below(self, edges: Array, number: str) -> str:
        return f"len(list_filter({self._table(edges)}, lambda edge: edge < {number}))"

    def _match(self, codes: dict[Any, Any], value: str) -> str:
        if not isinstance(next(iter(codes)), str):
            return super()._match(codes, value)
        return (
            f"({self._table(np.array([*codes.values()]))})[list_position([{self._strings(codes)}], {value})]"
        )

    def _vector(self, _: None, *entries: str) -> str:
        return f"[{', '.join(entries)}]"

    def _dot(self, weights: Array, *point: str) -> str:
        return f"list_inner_product({point[0]}, {self._table(weights)})"

    def _squared_distance(self, ellipsoid: tuple[Array, Array], *point: str) -> str:
        matrix, centre = map(self._table, ellipsoid)
        whitened = f"list_transform({matrix}, lambda w: list_inner_product(w, {point[0]}))"
        return f"power(list_distance({whitened}, {centre}), 2)"


class PostgreSQL(Dialect):
    """The row is handed through the stages as one composite value."""

    sqlglot_name = "postgres"
    read_row = returned_row = "(minrisk_row)"
    longest_name = 63

    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        # A LIMIT stops the planner from pasting each stage into the next. One that it cannot foresee also
        # cuts its estimate of the cost, without which it would spend minutes compiling to machine code.
        fence = " LIMIT (SELECT CAST(NULL AS bigint))"
        first = f"SELECT coalesce(input.*) AS minrisk_row FROM {table} AS input{fence}"
        return f"{_chain(stages, first, fence)}\nSELECT {selected}\nFROM {_stage(len(stages) - 1)}"

    def string(self, text: str) -> str:
        """With a backslash, an escape string, whose meaning does not depend on the server's settings."""
        return "E" + super().string(text).replace("\\", "\\\\") if "\\" in text else super().string(text)

    def _float(self, value: float) -> str:
        return f"float8'{value!r}'"

    def _product(self, value: str, weight: float) -> str:
        return f"{value}*'{weight!r}'"

    def _text(self, column: str) -> str:
        cell = self._cell(column)
        is_float = f"pg_typeof({cell})::text IN ('real', 'double precision', 'numeric')"
        return f"CASE WHEN {cell}::text = 'NaN' AND {is_float} THEN NULL ELSE {cell}::text END"

    def _number(self, column: str, text: str) -> str:
        def days(kind: str) -> str:
            return f"extract(epoch FROM {text}::{kind})::float8 / 86400"

        return (
            f"CASE {self._worded(text)} "
            f"WHEN pg_typeof({self._cell(column)}) = 'real'::regtype THEN {text}::real "
            f"WHEN {text} ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$' THEN {text}::float8 "
            f"WHEN {text} ~ '^{_DATE}.*{_ZONE}' THEN {days('timestamptz')} "
            f"WHEN {text} ~ '^{_DATE}' THEN {days('timestamp')} "
            f"WHEN {text} ~ '{_DURATION}' THEN {days('interval')} ELSE float8'inf' END"
        )

    def _table(self, values: Array) -> str:
        kind = "float8" if values.dtype.kind == "f" else "int"
        return f"'{{{','.join(map(repr, values.tolist()))}}}'::{kind}[]"

    def _edges_below(self, edges: Array, number: str) -> str:
        return f"width_bucket({number}, {self._table(np.nextafter(edges, np.inf))})"

    def _match(self, codes: dict[Any, Any], value: str) -> str:
        if len(codes) < 50 or not isinstance(next(iter(codes)), str):
            return super()._match(codes, value)
        return f"({self.string(json.dumps(codes, ensure_ascii=False))}::jsonb -> {value})::int"


DIALECTS: dict[str, type[Dialect]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgres": PostgreSQL,
    "postgresql": PostgreSQL,
}


def _stage(number: int) -> str:
    return f"minrisk_{number + 1}"


def _chain(stages: list[list[str]], first: str, fence: str) -> str:
    """The WITH clause. If there is a `first` SELECT, its one column is handed through."""
    clauses = [f"{_stage(-1)} AS ({first})"] if first else []
    for number, columns in enumerate(stages):
        source = f"\n  FROM {_stage(number - 1)}" if clauses else ""
        selected = ", ".join(["minrisk_row", *columns] if first else columns)
        clauses.append(f"{_stage(number)} AS (SELECT {selected}{source}{fence})")
    return "WITH " + ",\n".join(clauses)


def _groups(outputs: list[str]) -> list[list[str]]:
    """A function of SQLite takes at most 127 arguments."""
    return [outputs[i : i + 100] for i in range(0, len(outputs), 100)]


def _json_array(values: list[str]) -> str:
    return f"json_array({', '.join(values)})"
