"""What is particular to PostgreSQL."""

import json
from typing import Any

from minrisk.compute.jit import Array
from minrisk.sql.dialects.base import Dialect
from minrisk.sql.dialects.clauses import stage_name, with_clause
from minrisk.sql.dialects.patterns import CLOCK, ISO_DATE, PLAIN_NUMBER, ZONE, as_regex, without_last_zeros
from minrisk.sql.reading.texts import shared
from minrisk.terms.formula.language import Formula, Value

# A column of unknown type can be read only through its text, in which some servers round floats.
_ALL_DIGITS = (
    "(SELECT CASE WHEN current_setting('extra_float_digits')::int > 0 THEN TRUE "
    "ELSE set_config('extra_float_digits', '3', TRUE) = '3' END)"
)
_TYPES = {
    "number": "int2,int4,int8,float4,float8,numeric,bool",
    "time": "date,timestamp,timestamptz",
    "duration": "time,interval",
}


class PostgreSQL(Dialect):
    """The row is handed through the stages as one composite value."""

    sqlglot_name = "postgres"
    read_row = returned_row = "(minrisk_row)"
    longest_name, minds_case = 63, True

    def statement(self, table: str, stages: list[list[str]], outputs: list[str], selected: str) -> str:
        # A LIMIT stops the planner from pasting each stage into the next. One that it cannot foresee also
        # cuts its estimate of the cost, without which it would spend minutes compiling to machine code.
        fence = " LIMIT (SELECT CAST(NULL AS bigint))"
        first = f"SELECT coalesce(input.*) AS minrisk_row FROM {table} AS input WHERE {_ALL_DIGITS}{fence}"
        return f"{with_clause(stages, first, fence)}\nSELECT {selected}\nFROM {stage_name(len(stages) - 1)}"

    def operands(self, formula: Formula) -> tuple[Value, ...]:
        """The server keeps compiled patterns, so a long one need not be a literal."""
        is_number = formula.operation == "plain number"
        return (*formula.operands, shared(PLAIN_NUMBER)) if is_number else super().operands(formula)

    def string(self, text: str) -> str:
        """With a backslash, an escape string, whose meaning does not depend on the server's settings."""
        return "E" + super().string(text).replace("\\", "\\\\") if "\\" in text else super().string(text)

    def _float(self, value: float) -> str:
        return f"float8'{value!r}'"

    def _product(self, value: str, weight: float) -> str:
        return f"{value}*'{weight!r}'"

    def _is_stored_as(self, cell: tuple[str, str]) -> str:
        return self._has_type(cell[0], _TYPES[cell[1]])

    def _has_type(self, column: str, names: str) -> str:
        """COALESCE gives a domain its base type."""
        return f"pg_typeof(coalesce({self._cell(column)}, NULL)) = ANY('{{{names}}}'::regtype[])"

    def _stored(self, cell: tuple[str, str]) -> str:
        column, stored = cell
        text = f"{self._cell(column)}::text"
        if stored == "number":
            return (
                f"nullif(CASE WHEN {text} IN ('true', 'false') THEN {text}::bool::int "
                f"WHEN {self._has_type(column, 'float4')} THEN {text}::real ELSE {text}::float8 END, 'NaN')"
            )
        time = self._in_utc(column) if stored == "time" else f"{text}::interval"
        return f"{self._microseconds(time)} / float8'864e8'"

    def _microseconds(self, time: str) -> str:
        return f"round(extract(epoch FROM {time}) * 1e6)::float8"

    def _iso(self, column: str) -> str:
        """JSON has times in ISO form, whatever the DateStyle."""
        return f"(to_json({self._cell(column)}) #>> '{{}}')"

    def _in_utc(self, column: str) -> str:
        iso = self._iso(column)
        zoned = f"{iso}::timestamptz AT TIME ZONE 'UTC'"
        return f"CASE WHEN {self._has_type(column, 'timestamptz')} THEN {zoned} ELSE {iso}::timestamp END"

    def _text(self, column: str, cast: str) -> str:
        is_number, is_time, is_duration = (self._has_type(column, names) for names in _TYPES.values())
        in_utc = f"to_json({self._iso(column)}::timestamptz AT TIME ZONE 'UTC') #>> '{{}}'"
        time = f"CASE WHEN {self._has_type(column, 'timestamptz')} THEN {in_utc} ELSE {self._iso(column)} END"
        return self._bytewise(
            None,
            f"CASE WHEN {is_number} THEN nullif({without_last_zeros(cast)}, 'NaN') "
            f"WHEN {is_time} THEN replace({time}, 'T', ' ') "
            f"WHEN {is_duration} THEN to_char({cast}::interval, 'HH24:MI:SS') ELSE {cast} END",
        )

    def _bytewise(self, _: None, text: str) -> str:
        return f'{text} COLLATE "C"'

    def _plain_number(self, _: None, *operands: str) -> str:
        text, pattern = operands
        return f"CASE WHEN {text} ~ {pattern} THEN {text}::float8 END"

    def _iso_time(self, _: None, text: str) -> str:
        zoned, plain = (self._microseconds(f"{text}::{kind}") for kind in ("timestamptz", "timestamp"))
        return (
            f"CASE WHEN {text} ~ '{ISO_DATE}({CLOCK}({ZONE})?)?$' "
            f"THEN CASE WHEN {text} ~ ':.*[-+zu]' THEN {zoned} ELSE {plain} END END"
        )

    def _fits(self, patterns: tuple[str, ...], text: str) -> str:
        return f"{text} ~ {self._string(as_regex(patterns))}"

    def _table(self, values: Array) -> str:
        kind = "float8" if values.dtype.kind == "f" else "int"
        return f"'{{{','.join(map(repr, values.tolist()))}}}'::{kind}[]"

    def _edges_below(self, edges: Array, number: str) -> str:
        """`width_bucket` counts an equal edge too, so it is asked for the edges that are not below."""
        return f"({len(edges)} - width_bucket(-{number}, {self._table(-edges[::-1])}))"

    def _match(self, codes: dict[Any, Any], value: str) -> str:
        if len(codes) < 50 or not isinstance(next(iter(codes)), str):
            return super()._match(codes, value)
        return f"({self.string(json.dumps(codes, ensure_ascii=False))}::jsonb -> {value})::int"
