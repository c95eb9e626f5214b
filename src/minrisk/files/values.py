"""A file's blocks of cells as values: one pass to find the readings, and then one to apply them."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from minrisk.errors import InputError
from minrisk.files.refusals import StrayWordError
from minrisk.files.source import CellBlock
from minrisk.tables.values import parsing, words
from minrisk.tables.values.conventions import Conventions
from minrisk.tables.values.inference import CellSurvey
from minrisk.tables.values.reading import Reading
from minrisk.tables.values.stored import as_text

_LARGEST_EXACT_FLOAT = 2**53


class ColumnPlan(NamedTuple):
    """A column's reading, whether its numbers are all whole, and the variants to respell among its words."""

    reading: Reading
    is_whole: bool = False
    respell: Mapping[str, str] = {}


def surveyed_plans(
    blocks: Iterable[tuple[CellBlock, Conventions]],
    stated: Mapping[str, Reading],
    known: Mapping[str, Collection[str]],
    labels: str | None,
    letter_case: str | None,
) -> dict[str, ColumnPlan]:
    """In one pass, how to read these columns. `known` has words that keep their spelling."""
    surveys = {name: CellSurvey(reading, is_label=name == labels) for name, reading in stated.items()}
    for block, conventions in blocks:
        plain = _plain_numbers(block, stated, (None, "number"), conventions)
        for name, survey in surveys.items():
            survey.add(block.cells.get_column(name), conventions, plain.get(name))
    plans = {}
    for name, survey in surveys.items():
        reading, respell, real = survey.reading(), {}, known.get(name, ())
        if reading.type == "string":
            respell = words.respellings(
                words.variants(survey.words, real, letter_case, name, name == labels), real
            )
            if not stated[name].type:
                survey.remark_on_units(name)
        plans[name] = ColumnPlan(reading, survey.is_whole and not stated[name].type, respell)
    return plans


def parse_block(block: CellBlock, plans: Mapping[str, ColumnPlan], conventions: Conventions) -> pl.DataFrame:
    """The columns in `plans`, as values. Clean numbers and all strings take one parallel step."""
    readings = {name: plan.reading for name, plan in plans.items()}
    plain = _plain_numbers(block, readings, ("number",), conventions)
    texts = [name for name, dtype in block.cells.schema.items() if dtype == pl.String and name in plans]
    strings = block.cells.select(
        words.cleaned(pl.col(name), readings[name]) for name in texts if readings[name].type == "string"
    )
    values = []
    for name, (_, is_whole, respell) in plans.items():
        cells, reading = block.cells.get_column(name), readings[name]
        if reading.type in ("string", "category"):
            column = strings[name] if name in strings else words.clean(cells, reading)
            column = column.replace(respell) if respell else column
            column = column.cast(pl.Categorical) if reading.type == "category" else column
        elif reading.type == "boolean":
            column = parsing.parse_booleans(cells, reading)
        elif name in plain:
            column = parsing.parse_stored(plain[name], reading)
        else:
            with _naming_the_cell(block, name):
                column = _finite(parsing.parse_column(cells, reading, conventions))
        values.append(_integers(cells, column) if is_whole and reading.type == "number" else column)
    return pl.DataFrame(values) if values else pl.DataFrame(height=block.cells.height)


def _plain_numbers(
    block: CellBlock, readings: Mapping[str, Reading], types: tuple[str | None, ...], conventions: Conventions
) -> dict[str, pl.Series]:
    schema = block.cells.schema
    conventions.notice(block.cells)
    wanted = {name: how for name, how in readings.items() if how.type in types and schema[name] == pl.String}
    return parsing.plain_numbers(block.cells, wanted, conventions)


@contextmanager
def _naming_the_cell(block: CellBlock, name: str) -> Iterator[None]:
    try:
        yield
    except parsing.MisfitError as misfit:
        place, text = block.quote(misfit.marked.alias(name))
        whole = as_text(block.cells[name].filter(misfit.marked)[:1])[0].strip()
        message = f"{place}: {text!r} {misfit.fault} {misfit.by_flag.replace('{cell}', shlex.quote(whole))}"
        raise (StrayWordError(message, name) if misfit.may_be_category else InputError(message)) from None


def _finite(values: pl.Series) -> pl.Series:
    if values.dtype.is_float() and (infinite := values.is_infinite()).any():
        raise parsing.MisfitError(infinite, "is infinite.", "Correct it, or pass --missing={cell}.")
    return values


def _integers(cells: pl.Series, values: pl.Series) -> pl.Series:
    whole = values.cast(pl.Int64, strict=False)
    if (values.abs() >= _LARGEST_EXACT_FLOAT).any():  # a float has lost the last digits
        exact = as_text(cells).str.strip_chars().cast(pl.Int64, strict=False)
        return exact.zip_with(exact.is_not_null() & values.is_not_null(), whole)
    return whole
