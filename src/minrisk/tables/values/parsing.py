"""Turning a column's cells into values, as its reading says. A cell that does not fit is an error."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from minrisk.tables.values import numbers, times
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.equality import BOOLEANS
from minrisk.tables.values.reading import NO_VALUE, Reading
from minrisk.tables.values.stored import in_microseconds, numbers_and_text, stored_type, without_nan
from minrisk.tables.values.words import clean

_NOUNS = {"number": "a number", "time": "a date", "duration": "a duration"}
_DECIMAL_FLAG = "--decimal point or --decimal comma"


@dataclass
class MisfitError(Exception):
    """The first of the `marked` cells has a fault. A reader names the cell and offers one of the remedies.

    In the remedy `by_flag`, {cell} stands for the cell as a shell's argument.
    """

    marked: pl.Series
    fault: str
    by_flag: str
    by_hand: str = ""
    may_be_category: bool = False


def ambiguous_number(marked: pl.Series) -> MisfitError:
    """For a cell such as 1,234 in a table that shows no decimal mark."""
    return MisfitError(
        marked,
        "may have a decimal mark or a thousands separator.",
        f"Say which mark the file uses for decimals: {_DECIMAL_FLAG}.",
        "Convert the column to numbers.",
    )


def parse_column(cells: pl.Series, reading: Reading, conventions: Conventions) -> pl.Series:
    """Times, durations or else Float64, as the reading's type says, with null for missing."""
    wanted, stored = reading.type if reading.type in _NOUNS else "number", stored_type(cells.dtype)
    stored = "number" if stored == "boolean" else stored
    if stored in _NOUNS:
        values = parse_stored(cells, reading)
        if stored != wanted:
            _refuse_type(values, stored, wanted)
            return values.cast({"time": times.TIME, "duration": times.DURATION}.get(wanted, pl.Float64))
        return values
    if wanted != "number":
        cleaned = clean(cells, reading)
        values = _times(cleaned, reading, conventions) if wanted == "time" else times.parse_durations(cleaned)
        _refuse_strays(cleaned, values, wanted)
        return values
    true_numbers, text = numbers_and_text(cells)
    written = plain_numbers(text.to_frame(), {text.name: reading}, conventions).get(text.name)
    values = _written_numbers(text, reading, conventions) if written is None else written
    return parse_stored(values if true_numbers is None else values.fill_null(true_numbers), reading)


def parse_stored(cells: pl.Series, reading: Reading) -> pl.Series:
    """A typed column's values. A number that means missing, such as -999, matches by value."""
    if cells.dtype.is_temporal():
        return in_microseconds(cells)
    values = cells.cast(pl.Float64)
    if not reading.missing_numbers:
        return without_nan(values) if math.isnan(values.sum()) else values
    floats = values.to_numpy()
    codes = np.array(reading.missing_numbers, np.float32 if cells.dtype == pl.Float32 else float)
    return pl.Series(cells.name, np.where(np.isin(floats, codes), np.nan, floats), nan_to_null=True)


def parse_booleans(cells: pl.Series, reading: Reading) -> pl.Series:
    """Null where neither true nor false."""
    if cells.dtype == pl.Boolean:
        return cells
    lower = clean(cells, reading).str.to_lowercase()
    return lower.replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)


def plain_numbers(
    cells: pl.DataFrame, readings: dict[str, Reading], conventions: Conventions
) -> dict[str, pl.Series]:
    """Those of these string columns whose every cell is empty or a finite number as a program writes it."""
    texts = cells.select(
        name
        for name, reading in readings.items()
        if reading.decimal == "." or (not reading.decimal and conventions.points_are_decimal(name))
    )
    floats = texts.select(pl.all().cast(pl.Float64, strict=False))
    return {
        column.name: column
        for column, text in zip(floats, texts, strict=True)
        if column.null_count() == text.null_count() and math.isfinite(column.sum())
    }


def read_numbers(cleaned: pl.Series, mark: str | None, conventions: Conventions) -> pl.Series:
    """Cleaned cells as Float64, null where not a number. Only cells that a cast cannot read are parsed."""
    name, simple = cleaned.name, cleaned
    if (mark or conventions.decimal(name)) == ",":
        without_points = cleaned.set(cleaned.str.contains(".", literal=True), None)
        simple = without_points.str.replace(",", ".", literal=True)
    values = simple.cast(pl.Float64, strict=False).fill_nan(None)
    rows = (values.is_null() & cleaned.is_not_null()).arg_true()
    if len(rows):
        rows = rows.filter(numbers.could_be_number(cleaned.gather(rows)))
    if not len(rows):
        return values
    rest = cleaned.gather(rows)
    return values.scatter(rows, numbers.parse_numbers(rest, mark or conventions.decimal(name, rest)))


def _written_numbers(text: pl.Series, reading: Reading, conventions: Conventions) -> pl.Series:
    cleaned = clean(text, reading)
    values, plain = (
        read_numbers(cleaned, reading.decimal, conventions),
        cleaned.cast(pl.Float64, strict=False),
    )
    is_plain = plain.is_not_null()
    if values.null_count() > cleaned.null_count():
        if values.null_count() == len(values):
            values = parse_booleans(cleaned, reading).cast(pl.Float64)
        if not (cleaned.str.contains("[,，]").any() or numbers.is_ambiguous(cleaned).any()):
            values = values.fill_null(plain.fill_nan(None))  # whatever the mark, 2.5 has one meaning
        _refuse_strays(cleaned, values, "number")
    doubtful = conventions.doubtful(cleaned, is_plain, reading.decimal)
    if doubtful is not None and doubtful.any():
        raise ambiguous_number(doubtful)
    if signs := numbers.currencies_shown(cleaned.filter(~is_plain)):
        _refuse_other_currencies(cleaned, signs, reading.currency or signs[0])
    values = parse_stored(values, reading)
    _refuse_bare_percentages(cleaned, values)
    return values


def _times(cleaned: pl.Series, reading: Reading, conventions: Conventions) -> pl.Series:
    values = times.parse_times(cleaned, reading.date_order)
    if values.null_count() == cleaned.null_count() or not cleaned.str.contains(times.OPEN_DATE).any():
        return values
    day_first, month_first = times.parse_times(cleaned, "dmy"), times.parse_times(cleaned, "mdy")
    if order := reading.date_order:
        if (contrary := values.is_null() & (day_first.is_not_null() | month_first.is_not_null())).any():
            raise MisfitError(
                contrary,
                f"is not in the order {order}, in which this column's dates are read.",
                "Correct it, or give this file's order with --date-order.",
                "Write it as year-month-day.",
            )
        return values
    if (order := conventions.date_order(cleaned)) is None and (
        doubt := day_first.ne_missing(month_first)
    ).any():
        raise MisfitError(
            doubt,
            "and the other dates do not settle whether the day or the month is first.",
            "Pass --date-order dmy or --date-order mdy.",
            "Convert the column to dates, or write them as year-month-day.",
        )
    return month_first if order == "mdy" else day_first


def _refuse_type(values: pl.Series, stored: str, wanted: str) -> None:
    if values.count():
        fault = f"is {_NOUNS[stored]}, where {_NOUNS[wanted]} is expected."
        raise MisfitError(values.is_not_null(), fault, f"Convert it to {_NOUNS[wanted]}.")


def _refuse_other_currencies(cleaned: pl.Series, signs: list[str], currency: str) -> None:
    if signs != [currency]:
        other = numbers.currencies(cleaned) != currency
        raise MisfitError(other, f"is in a column of amounts in {currency}.", f"Convert it to {currency}.")


def _refuse_bare_percentages(cells: pl.Series, values: pl.Series) -> None:
    """Among 6% and 7%, 0.06 is the same rate written otherwise, but 6 has lost its sign."""
    has_sign, sizes = cells.str.contains("[%％]"), values.abs()
    signed = sizes.filter(has_sign & (sizes > 0)).to_numpy()
    if len(signed) and (bare := ~has_sign & (sizes > max(10 * np.median(signed), signed.max()))).any():
        fault = f"is among percentages, and would mean {100 * values.filter(bare)[0]:,g}%."
        raise MisfitError(bare, fault, "Write it with its % sign.")


def _refuse_strays(cleaned: pl.Series, values: pl.Series, wanted: str) -> None:
    stray = values.is_null() & ~cleaned.str.to_lowercase().is_in(list(NO_VALUE)).fill_null(True)
    if not stray.any():
        return
    if wanted == "number" and numbers.parse_numbers(cleaned.filter(stray)[:1], None)[0] is not None:
        raise MisfitError(
            stray,
            "does not use the decimal mark with which this column is read.",
            f"Correct it, or give this file's mark with {_DECIMAL_FLAG}.",
            "Correct it, or convert the column to numbers.",
        )
    raise MisfitError(
        stray,
        f"is not {_NOUNS[wanted]}.",
        "Correct it, or pass --missing={cell} if it means no value.",
        "Correct or empty that cell, or fit with the column's kind set to categorical.",
        may_be_category=True,
    )
