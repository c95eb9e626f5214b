"""Turning a block's cells into values of known types. A cell that does not fit is an error that names it."""

import math
import shlex
from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from minrisk.errors import InputError
from minrisk.files import numbers, times, words
from minrisk.files.conventions import Conventions
from minrisk.files.refusals import StrayWordError
from minrisk.files.source import Block


class Reading(NamedTuple):
    """How one column is read: its type, and for strings the variants to respell and the known values."""

    type: Literal["integer", "number", "time", "boolean", "string"]
    respell: Mapping[str, str] = {}
    known: Collection[str] = ()


def parse_block(block: Block, readings: Mapping[str, Reading], conventions: Conventions) -> pl.DataFrame:
    """The columns in `readings`, as values. Clean numbers and all strings take one parallel step."""
    schema = block.cells.schema
    texts = [name for name in readings if schema[name] == pl.String]
    numeric = [name for name in texts if readings[name].type in ("integer", "number")]
    if numeric:
        conventions.notice(block)
    plain = plain_numbers(block.cells, numeric, conventions)
    strings = block.cells.select(
        [
            name
            for name in texts
            if readings[name].type == "string" and words.MISSING.isdisjoint(readings[name].known)
        ]
    )
    cleaned = {column.name: column for column in strings.select(words.cleaned(pl.all(), conventions.options))}
    values = []
    for name, reading in readings.items():
        cells = block.cells.get_column(name)
        if reading.type == "string":
            column = cleaned[name] if name in cleaned else clean(cells, conventions, reading.known)
            values.append(column.replace(reading.respell) if reading.respell else column)
        elif reading.type == "time":
            values.append(_times(block, cells, conventions))
        elif reading.type == "boolean":
            values.append(_booleans(cells, conventions))
        else:
            column = (
                _without_codes(plain[name], conventions)
                if name in plain
                else _numbers(block, cells, conventions)
            )
            values.append(_integers(cells, column) if reading.type == "integer" else column)
    return pl.DataFrame(values) if values else pl.DataFrame(height=block.cells.height)


def clean(cells: pl.Series, conventions: Conventions, known: Collection[str] = ()) -> pl.Series:
    """A column of any type as strings without surrounding spaces, null where missing."""
    frame = words.as_text(cells).to_frame()
    return frame.select(words.cleaned(pl.first(), conventions.options, known)).to_series().alias(cells.name)


def plain_numbers(cells: pl.DataFrame, names: list[str], conventions: Conventions) -> dict[str, pl.Series]:
    """Those string columns whose every cell is empty or a finite number as a program writes it."""
    texts = cells.select([name for name in names if conventions.points_are_decimal(name)])
    floats = texts.select(pl.all().cast(pl.Float64, strict=False))
    return {
        column.name: column
        for column, text in zip(floats, texts, strict=True)
        if column.null_count() == text.null_count() and math.isfinite(column.sum())
    }


def read_numbers(cleaned: pl.Series, conventions: Conventions) -> pl.Series:
    """Cleaned cells as Float64, null where not a number. Only cells that a cast cannot read are parsed."""
    name = cleaned.name
    if conventions.decimal(name) == ",":
        simple = cleaned.set(cleaned.str.contains(".", literal=True), None).str.replace(
            ",", ".", literal=True
        )
    else:
        simple = cleaned
    values = simple.cast(pl.Float64, strict=False).fill_nan(None)
    rows = (values.is_null() & cleaned.is_not_null()).arg_true()
    if len(rows):
        rows = rows.filter(numbers.could_be_number(cleaned.gather(rows)))
    if not len(rows):
        return values
    rest = cleaned.gather(rows)
    return values.scatter(rows, numbers.parse_numbers(rest, conventions.decimal(name, rest)))


def ambiguous_number(place: str, text: str) -> InputError:
    """The error for a cell such as 1,234 in a file that shows no decimal mark."""
    return InputError(
        f"{place}: {text!r} may have a decimal mark or a thousands separator. "
        "Say which mark the file uses for decimals: --decimal point or --decimal comma."
    )


def _without_codes(values: pl.Series, conventions: Conventions) -> pl.Series:
    """A number that means missing, such as -999, matches by value."""
    if not conventions.options.missing:
        return values
    codes = pl.Series(conventions.options.missing).cast(pl.Float64, strict=False).drop_nulls()
    return values.set(values.is_in(codes.to_list()).fill_null(False), None)


def _numbers(block: Block, cells: pl.Series, conventions: Conventions) -> pl.Series:
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        values = cells.cast(pl.Float64).fill_nan(None)
    else:
        values = _written_numbers(block, clean(cells, conventions), conventions)
    values = _without_codes(values, conventions)
    if cells.dtype == pl.String:
        _refuse_bare_percentages(block, cells, values)
    if values.is_infinite().any():
        place, text = block.quote(values.is_infinite())
        raise InputError(f"{place}: {text!r} is infinite. Correct it, or pass --missing={shlex.quote(text)}.")
    return values


def _written_numbers(block: Block, cleaned: pl.Series, conventions: Conventions) -> pl.Series:
    values, plain = read_numbers(cleaned, conventions), cleaned.cast(pl.Float64, strict=False).is_not_null()
    if values.null_count() > cleaned.null_count():
        if values.null_count() == len(values):
            values = _booleans(cleaned, conventions).cast(pl.Float64)
        _refuse_strays(block, cleaned, values, "a number")
    if (doubtful := conventions.doubtful(cleaned, plain)) is not None and doubtful.any():
        raise ambiguous_number(*block.quote(doubtful))
    signed = cleaned.filter(~plain)
    signed = signed.filter(signed.str.contains(r"[^-0-9.,% ]"))
    if len(signed) and len(signs := numbers.currencies(signed).drop_nulls().unique(maintain_order=True)) > 1:
        place, text = block.quote(numbers.currencies(cleaned) == signs[1])
        raise InputError(f"{place}: {text!r} is among amounts in {signs[0]}. Convert them to one currency.")
    return values


def _refuse_bare_percentages(block: Block, cells: pl.Series, values: pl.Series) -> None:
    """Among 6% and 7%, 0.06 is the same rate written otherwise, but 6 has lost its sign."""
    has_sign, sizes = cells.str.contains("[%％]"), values.abs()
    signed = sizes.filter(has_sign & (sizes > 0)).to_numpy()
    if not len(signed):
        return
    if (bare := ~has_sign & (sizes > max(10 * np.median(signed), signed.max()))).any():
        place, text = block.quote(bare)
        raise InputError(
            f"{place}: {text!r} is among percentages, and would mean {100 * values.filter(bare)[0]:,g}%. "
            "Write it with its % sign."
        )


def _integers(cells: pl.Series, values: pl.Series) -> pl.Series:
    whole = values.cast(pl.Int64, strict=False)
    if (values.abs() >= 2**53).any():  # a float has lost the last digits
        exact = words.as_text(cells).str.strip_chars().cast(pl.Int64, strict=False)
        return exact.zip_with(exact.is_not_null() & values.is_not_null(), whole)
    return whole


def _booleans(cells: pl.Series, conventions: Conventions) -> pl.Series:
    if cells.dtype == pl.Boolean:
        return cells
    lower = clean(cells, conventions).str.to_lowercase()
    return lower.replace_strict(words.BOOLEANS, default=None, return_dtype=pl.Boolean)


def _times(block: Block, cells: pl.Series, conventions: Conventions) -> pl.Series:
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.cast(times.TIME, strict=False)
    cleaned = clean(cells, conventions)
    values = times.parse_times(cleaned, None)
    if values.null_count() == cleaned.null_count():
        return values
    if order := conventions.date_order(cells.name):
        values = times.parse_times(cleaned, order)
    else:
        values, month_first = times.parse_times(cleaned, "dmy"), times.parse_times(cleaned, "mdy")
        if (doubtful := values.ne_missing(month_first)).any():
            place, text = block.quote(doubtful)
            raise InputError(
                f"{place}: dates such as {text!r} do not settle whether the day or the month is first. "
                "Pass --date-order dmy or --date-order mdy."
            )
    _refuse_strays(block, cleaned, values, "a date")
    return values


def _refuse_strays(block: Block, cleaned: pl.Series, values: pl.Series, expected: str) -> None:
    stray = values.is_null() & ~cleaned.str.to_lowercase().is_in(words.NO_VALUE).fill_null(True)
    if not stray.any():
        return
    place, text = block.quote(stray.alias(cleaned.name))
    if expected == "a number" and numbers.parse_numbers(pl.Series([text]), None)[0] is not None:
        raise InputError(
            f"{place}: {text!r} does not use the decimal mark of the other numbers. "
            "Correct it, or set the mark with --decimal point or --decimal comma."
        )
    raise StrayWordError(
        f"{place}: {text!r} is not {expected}. Correct it, or pass --missing={shlex.quote(text)} if it means "
        "no value.",
        cleaned.name,
    )
