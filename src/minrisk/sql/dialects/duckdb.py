"""What is particular to DuckDB."""

import math
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.sql.dialects.base import Dialect
from minrisk.sql.dialects.clauses import stage_name, with_clause
from minrisk.sql.dialects.patterns import CLOCK, PLAIN_NUMBER, ZONE, as_regex, without_last_zeros
from minrisk.terms.formula.language import Formula, Value

_TYPES = {
    "number": "[A-Z]*INT(EGER)?$|FLOAT|DOUBLE|DECIMAL|BOOL",
    "time": "DATE|TIMESTAMP",
    "duration": "TIME($|[ _])|INTERVAL",
}


class DuckDB(Dialect):
    """The row is handed through the stages as one struct. Vectors are lists, which keeps the plan small."""

    sqlglot_name = "duckdb"
    read_row = returned_row = "minrisk_row"

    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        first = f"SELECT struct_pack(*COLUMNS(*)) AS minrisk_row FROM {table}"
        return f"{with_clause(stages, first, '')}\nSELECT {selected}\nFROM {stage_name(len(stages) - 1)}"

    def operands(self, formula: Formula) -> tuple[Value, ...]:
        return formula.operands

    def _float(self, value: float) -> str:
        """Without an exponent, a literal is a decimal."""
        if math.isinf(value):
            return f"CAST('{value}' AS DOUBLE)"
        text = super()._float(value)
        return text if "e" in text else f"{text}e0"

    def _is_stored_as(self, cell: tuple[str, str]) -> str:
        return f"regexp_matches(typeof({self._cell(cell[0])}), '^({_TYPES[cell[1]]})')"

    def _stored(self, cell: tuple[str, str]) -> str:
        value = self._cell(cell[0])
        endless = f"CASE WHEN {value} IS NOT NULL THEN {self._float(math.inf)} END"
        return {
            "number": f"nullif(TRY_CAST({value} AS DOUBLE), CAST('nan' AS DOUBLE))",
            "time": f"coalesce({self._microseconds(value)} / 864e8, {endless})",
            "duration": f"epoch_us(TRY_CAST(CAST({value} AS text) AS INTERVAL)) / 864e8",
        }[cell[1]]

    def _microseconds(self, value: str) -> str:
        """A cast between times with and without a zone would use the session's."""
        zoned, plain = (f"epoch_us(TRY_CAST({value} AS {kind}))" for kind in ("TIMESTAMPTZ", "TIMESTAMP"))
        return f"CASE WHEN typeof({value}) LIKE '%ZONE' THEN {zoned} ELSE {plain} END"

    def _text(self, column: str, cast: str) -> str:
        cell = self._cell(column)
        in_utc = f"CAST(make_timestamp(epoch_us(TRY_CAST({cell} AS TIMESTAMPTZ))) AS text)"
        number = f"CASE WHEN {cast} NOT LIKE '%nan' THEN {without_last_zeros(cast)} END"
        return self._bytewise(
            None,
            f"CASE WHEN {self._is_stored_as((column, 'number'))} THEN {number} "
            f"WHEN typeof({cell}) LIKE 'TIMESTAMP%ZONE' THEN {in_utc} ELSE {cast} END",
        )

    def _bytewise(self, _: None, text: str) -> str:
        return f'{text} COLLATE "binary"'

    def _plain_number(self, _: None, text: str) -> str:
        return f"CASE WHEN regexp_matches({text}, '{PLAIN_NUMBER}') THEN TRY_CAST({text} AS DOUBLE) END"

    def _iso_time(self, _: None, text: str) -> str:
        # Before a zone DuckDB wants seconds, and no space.
        close = f"regexp_replace(replace(upper({text}), 'UTC', 'Z'), ' ([-+Z])', '\\1')"
        zoned = f"regexp_replace({close}, '^(.{{16}})([-+Z])', '\\1:00\\2')"
        return (
            f"CAST(CASE WHEN regexp_matches({text}, '^[-0-9]{{10}}({CLOCK})?$') "
            f"THEN epoch_us(TRY_CAST(upper({text}) AS TIMESTAMP)) "
            f"WHEN regexp_matches({text}, '^[-0-9]{{10}}{CLOCK}{ZONE}$') "
            f"THEN epoch_us(TRY_CAST({zoned} AS TIMESTAMPTZ)) END AS DOUBLE)"
        )

    def _fits(self, patterns: tuple[str, ...], text: str) -> str:
        return f"regexp_matches({text}, {self._string(as_regex(patterns))}, 's')"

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
