"""The sample that `minrisk estimate` reads, and the family that its values suggest."""

from typing import TYPE_CHECKING

from minrisk.errors import InputError, listed, note
from minrisk.files.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from minrisk.files.reader import TableFile

_FAMILY_OF_PRIOR = {"beta": "bernoulli", "gamma": "poisson", "normal": "gaussian"}


def read_sample(
    data: str,
    columns: list[str] | None,
    by: str | None,
    family: str | None,
    success: str | None,
    reading: ReadOptions,
) -> tuple[pl.DataFrame, list[str], str | None]:
    """The complete rows of the columns in question, and their names as the file spells them."""
    from minrisk.files.reader import open_table
    from minrisk.files.refusals import offering
    from minrisk.probability.columns import complete_rows

    file = open_table(data, reading)
    by = by and file.find(by)
    names = list(dict.fromkeys(map(file.find, columns))) if columns else [n for n in file.names if n != by]
    if by in names or not (columns or len(names) == 1):
        raise InputError(
            f"Name the column to estimate with --column, apart from --by: {listed(file.names, 40)}."
        )
    if success is not None or family == "categorical":
        table = _labels(file, names)
    else:
        numeric = len(names) > 1 or family not in (None, "bernoulli")
        with offering("--family", "categorical"):
            table = _measurements(file, names, numeric)
    return complete_rows(table.hstack(_labels(file, [by])) if by else table), names, by


def _measurements(file: TableFile, names: list[str], must_be_numbers: bool) -> pl.DataFrame:
    """Durations become days."""
    import polars as pl

    table = file.having(only=names).read()
    for name in (name for name in names if table[name].dtype == pl.Duration):
        note(f"In the figures, {name!r} counts days.")
        table = table.with_columns(table[name].dt.total_days(fractional=True))
    if must_be_numbers and (worded := [name for name in names if not table[name].dtype.is_numeric()]):
        table = table.with_columns(file.having(types=dict.fromkeys(worded, "number"), only=worded).read())
    return table


def _labels(file: TableFile, names: list[str]) -> pl.DataFrame:
    """Columns that only tell rows apart, so that a word among numbers, as in 1, 2, many, is no mistake."""
    try:
        return file.having(only=names).read()
    except InputError:
        return file.having(types=dict.fromkeys(names, "string"), only=names).read()


def is_success(values: pl.Series, success: str) -> pl.Series:
    from minrisk.tables.values.equality import Matcher

    levels = values.unique().sort()
    if (position := Matcher(levels)(success)) < 0:
        note(f"No row of {values.name!r} is {success!r}. Its values are: {listed(levels)}.")
    return values == levels[position] if position >= 0 else values.is_null()


def suggested_family(values: pl.DataFrame, prior: str | None, sd: float | None) -> str:
    import polars as pl

    first, named = values.to_series(), (prior or "").strip().lower().partition("(")[0].strip()
    if values.width > 1 or sd is not None:
        return "gaussian"
    if named in _FAMILY_OF_PRIOR:
        return _FAMILY_OF_PRIOR[named]
    if first.dtype == pl.Boolean or (first.dtype.is_numeric() and ((first == 0) | (first == 1)).all()):
        return "bernoulli"
    if first.dtype.is_numeric():
        return "gaussian"
    if (
        first.dtype.is_temporal()
        or first.cast(pl.String).str.contains(r"^[-+.,\d]*\d$").sum() > len(first) / 2
    ):
        raise InputError(
            f"Column {first.name!r} holds dates, codes, or numbers with a stray word. Say how to read it: "
            "--family gaussian finds the stray cell, and --family categorical counts the values."
        )
    return "categorical"
