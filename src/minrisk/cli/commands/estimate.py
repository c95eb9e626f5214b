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
from minrisk.cli.options.samples import is_success, read_sample, suggested_family
from minrisk.cli.options.training import SeedOption
from minrisk.display import text_table
from minrisk.errors import InputError, listed, note
from minrisk.files.options import DETECT, ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from minrisk.probability.bootstrap import Bootstrap
    from minrisk.probability.families.base import Estimate

MOST_GROUPS = 1000
MOST_PLOTTED_GROUPS = 8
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
    bootstrap: Annotated[
        str | None,
        typer.Option(
            metavar="STATISTIC", help="Also bootstrap the mean, variance, sd, median or a quantile, as 90%."
        ),
    ] = None,
    resamples: Annotated[int, typer.Option(metavar="N", help="How many, for --bootstrap.")] = 9999,
    seed: SeedOption = 0,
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

    table, names, by = read_sample(data, column, by, family, success, reading)
    if success is not None:
        table = table.with_columns(is_success(table[name], success) for name in names)
    family = family or suggested_family(table[names], prior, sd)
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
    texts = [_text(group.title, figures, level) for group, figures in zip(groups, results, strict=True)]
    for i, group in enumerate(groups if bootstrap else ()):
        found = _resampled(group.rows, str(bootstrap), resamples, level, seed)
        results[i]["bootstrap"] = {"statistic": bootstrap} | {
            k: v for k, v in vars(found).items() if k != "replicates"
        }
        texts[i] += f"\nBootstrap of the {bootstrap}: {found}"
    if plot:
        _draw([group for group in groups if group.bayes], plot, level)
    if json:
        print_json({"columns": names, "by": by, "level": level, "groups": results})
    else:
        print("\n\n".join(texts))


@dataclass(frozen=True)
class _Group:
    """Some rows and their Bayes estimate, or the reason for none: one small group stops no other."""

    value: Any
    title: str
    rows: pl.DataFrame
    bayes: Estimate | None
    refusal: str = ""

    @classmethod
    def of(cls, value: Any, title: str, rows: pl.DataFrame, fit: Callable[..., Estimate]) -> _Group:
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


def _resampled(rows: pl.DataFrame, statistic: str, n_resamples: int, level: float, seed: int) -> Bootstrap:
    from minrisk.probability.bootstrap import bootstrap
    from minrisk.probability.wording import read_probability

    q = read_probability("--bootstrap", statistic) if statistic[0] in "0123456789." else None
    data = rows if rows.width > 1 else rows.to_series()
    return bootstrap(
        data, statistic if q is None else "quantile", n_resamples, level=level, random_state=seed, q=q
    )


def _split(table: pl.DataFrame, names: list[str], by: str | None) -> list[tuple[Any, str, pl.DataFrame]]:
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
    from minrisk.report.estimate_plots import plot_density, plot_joint, plot_posterior

    if len(groups) > MOST_PLOTTED_GROUPS:
        note(f"The picture shows the first {MOST_PLOTTED_GROUPS} of {len(groups):,} groups.")
    shown: list[Any] = groups[:MOST_PLOTTED_GROUPS]
    estimates, samples = (
        {group.value: getattr(group, part) for group in shown} for part in ("bayes", "rows")
    )
    family, names = shown[0].bayes.family, shown[0].rows.columns
    parameters: list[Any] = [None]
    if len(names) > 1 or (family == "categorical" and len(shown) > 1):
        parameters = list(dict.fromkeys(name for each in estimates.values() for name in each.posteriors))
    has_data, parameters = (
        len(names) > 1 or family in ("gaussian", "kernel"),
        parameters[: 2 if len(names) > 1 else 3],
    )
    with panels(path, columns=len(parameters) + has_data) as (axes,):
        for ax, parameter in zip(axes, parameters, strict=False):
            plot_posterior(estimates.get(None, estimates), parameter, level, ax)
            if len(names) == 1:
                ax.xaxis.label.set_text(f"{names[0]}: {ax.get_xlabel()}")
        if len(names) > 1:
            plot_joint(estimates, samples.get(None, samples), level, axes[-1])
        elif has_data:
            plot_density(estimates, samples.get(None, samples), axes[-1]).xaxis.label.set_text(names[0])
