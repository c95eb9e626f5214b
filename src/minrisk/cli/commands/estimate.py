"""minrisk estimate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from math import inf, isnan, log10
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from minrisk.cli.console import JsonFlag, print_json
from minrisk.cli.options.pictures import LevelOption, PlotOption, panels
from minrisk.cli.options.reading import with_read_options
from minrisk.display import text_table
from minrisk.errors import InputError, listed, note
from minrisk.files.options import DETECT, ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from minrisk.files.reader import TableFile
    from minrisk.probability.families.base import Estimate

MOST_GROUPS = 1000
MOST_PLOTTED_GROUPS = 12
_FAMILY_OF_PRIOR = {"beta": "bernoulli", "gamma": "poisson", "normal": "gaussian"}
_FAMILY_HELP = "bernoulli, categorical, poisson, gaussian or kernel. By default, what the values suggest."


@with_read_options
def estimate(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A table, or - for standard input.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Repeat for a joint Gaussian.")
    ] = None,
    family: Annotated[str | None, typer.Option(metavar="NAME", help=_FAMILY_HELP)] = None,
    by: Annotated[str | None, typer.Option(metavar="COL", help="Estimate each group apart.")] = None,
    prior: Annotated[
        str | None, typer.Option(metavar="TEXT", help="'160+-5', 'beta(2,2)' or 'a=2,b=1'.")
    ] = None,
    sd: Annotated[float | None, typer.Option("--sd", metavar="SD", help="A Gaussian's known sd.")] = None,
    success: Annotated[str | None, typer.Option(metavar="VALUE", help="Estimate this value's share.")] = None,
    level: LevelOption = 0.95,
    plot: PlotOption = None,
    json: JsonFlag = False,
    reading: ReadOptions = DETECT,
) -> None:
    """Estimate a column's distribution by ML, MAP and Bayes.

    \b
    Example:
      minrisk estimate examples/heights.csv --column height --by sex --prior "about 165, give or take 10"
    """
    from minrisk.probability import estimation

    table, names, by = _read(data, column, by, family, success, reading)
    if success is not None:
        table = table.with_columns(_is_success(table[name], success) for name in names)
    family = family or _suggested_family(table[names], prior, sd)
    if family == "bernoulli" and isinstance(table[0, names[0]], str):
        raise InputError(f"Say which value of {names[0]!r} counts as a success, with --success VALUE.")
    fit = partial(estimation.estimate, family=family, prior=prior, sd=sd)
    groups = [_Group.of(value, title, rows, fit) for value, title, rows in _split(table, names, by)]
    if all(group.bayes is None for group in groups):
        raise InputError(groups[0].refusal)
    for group in groups:
        if group.bayes is None:
            note(f"No Bayes estimate for {group.title}. {group.refusal}")
    results = [group.figures(level) for group in groups]
    if plot:
        _draw([group for group in groups if group.bayes], plot, level)
    if json:
        print_json({"columns": names, "by": by, "level": level, "groups": results})
    else:
        print(
            "\n\n".join(
                _text(group.title, figures, level) for group, figures in zip(groups, results, strict=True)
            )
        )


@dataclass(frozen=True)
class _Group:
    """Some rows and their Bayes estimate, or the reason for none: one small group stops no other."""

    value: Any
    title: str
    rows: "pl.DataFrame"
    bayes: "Estimate | None"
    refusal: str = ""

    @classmethod
    def of(cls, value: Any, title: str, rows: "pl.DataFrame", fit: Callable[..., "Estimate"]) -> "_Group":
        from minrisk.probability.families.base import NoSpreadError

        try:
            return cls(value, title, rows, fit(rows))
        except NoSpreadError as error:
            return cls(value, title, rows, None, str(error))

    def figures(self, level: float) -> dict[str, Any]:
        if self.bayes is None:
            return {"group": self.value, "n": len(self.rows), "estimates": {}}
        methods = [method for method in self.bayes.methods if method != "unbiased" or len(self.rows) > 1]
        return {
            "group": self.value,
            "n": len(self.rows),
            "family": self.bayes.family,
            "estimates": {method: self.bayes.by(method).figures for method in methods},
            "intervals": self.bayes.intervals(level),
            "log_evidence": self.bayes.log_evidence,
        }


def _read(
    data: str,
    columns: list[str] | None,
    by: str | None,
    family: str | None,
    success: str | None,
    reading: ReadOptions,
) -> tuple["pl.DataFrame", list[str], str | None]:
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


def _measurements(file: "TableFile", names: list[str], must_be_numbers: bool) -> "pl.DataFrame":
    """Durations become days."""
    import polars as pl

    table = file.having(only=names).read()
    for name in (name for name in names if table[name].dtype == pl.Duration):
        note(f"In the figures, {name!r} counts days.")
        table = table.with_columns(table[name].dt.total_days(fractional=True))
    if must_be_numbers and (worded := [name for name in names if not table[name].dtype.is_numeric()]):
        table = table.with_columns(file.having(types=dict.fromkeys(worded, "number"), only=worded).read())
    return table


def _labels(file: "TableFile", names: list[str]) -> "pl.DataFrame":
    """Columns that only tell rows apart, so that a word among numbers, as in 1, 2, many, is no mistake."""
    try:
        return file.having(only=names).read()
    except InputError:
        return file.having(types=dict.fromkeys(names, "string"), only=names).read()


def _is_success(values: "pl.Series", success: str) -> "pl.Series":
    from minrisk.tables.values.equality import Matcher

    levels = values.unique().sort()
    if (position := Matcher(levels)(success)) < 0:
        note(f"No row of {values.name!r} is {success!r}. Its values are: {listed(levels)}.")
    return values == levels[position] if position >= 0 else values.is_null()


def _suggested_family(values: "pl.DataFrame", prior: str | None, sd: float | None) -> str:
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


def _split(table: "pl.DataFrame", names: list[str], by: str | None) -> list[tuple[Any, str, "pl.DataFrame"]]:
    """Each group's value, title and rows."""
    if by is None:
        return [(None, listed(names), table)]
    if (count := table[by].n_unique()) > MOST_GROUPS:
        raise InputError(
            f"--by {by} makes {count:,} groups, and the limit is {MOST_GROUPS:,}. Use a coarser column."
        )
    parts = table.sort(by, maintain_order=True).partition_by(by, as_dict=True, include_key=False)
    return [(value, f"{listed(names)}, {by} = {value}", rows) for (value,), rows in parts.items()]


def _text(title: str, figures: dict[str, Any], level: float) -> str:
    from minrisk.probability.checks import tail_names

    title, estimates = f"{title}: n = {figures['n']:,}", figures["estimates"]
    if not estimates:
        return title
    title += f", {figures['family']}"
    header = ["parameter", *estimates, *tail_names(level)]
    rows = (
        [
            str(name),
            *(each[name] for each in estimates.values()),
            *figures["intervals"].get(name, [None, None]),
        ]
        for name in estimates["bayes"]
    )
    if not isnan(figures["log_evidence"]):
        title += f", log evidence {figures['log_evidence']:.6g}"
    return f"{title}\n{text_table(header, rows, _digits(figures['intervals'].values()))}"


def _digits(intervals: Iterable[tuple[float, float]]) -> int:
    """Seven, or as many as it takes to tell the ends of every interval apart."""
    ratios = [abs(high) / (high - low) for low, high in intervals if low < high < inf]
    return min(15, 3 + int(log10(max([1e4, *ratios]))))


def _draw(groups: list[_Group], path: Path, level: float) -> None:
    from minrisk.report.estimation_plots import plot_density, plot_posterior

    if len(groups) > MOST_PLOTTED_GROUPS:
        note(f"The picture shows the first {MOST_PLOTTED_GROUPS} of {len(groups):,} groups.")
    shown: list[Any] = groups[:MOST_PLOTTED_GROUPS]
    continuous, width = shown[0].bayes.family in ("gaussian", "kernel"), min(shown[0].rows.width, 4)
    with panels(path, len(shown), width + continuous) as axes:
        for group, row in zip(shown, axes, strict=True):
            for ax, parameter in zip(row, group.bayes.posteriors if width > 1 else [None], strict=False):
                plot_posterior(group.bayes, parameter, level, ax).title.set_text(group.title)
            if continuous:
                plot_density(group.bayes, group.rows, row[-1]).xaxis.label.set_text(group.rows.columns[0])
