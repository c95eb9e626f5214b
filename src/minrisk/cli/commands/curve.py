"""minrisk curve."""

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

    from minrisk.compute.jit import Array
    from minrisk.models.regression.curve import Curve
    from minrisk.tables.values.reading import Reading, Readings


@with_read_options
def curve(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A table, or - for standard input.")],
    x: Annotated[
        str | None, typer.Option("--x", metavar="COL", help="Of two columns, by default the first.")
    ] = None,
    y: Annotated[str | None, typer.Option("--y", metavar="COL", help="The column to predict.")] = None,
    degree: Annotated[str, typer.Option(metavar="N|auto", help="auto weighs degrees by evidence.")] = "auto",
    estimate: Annotated[str, typer.Option(metavar="ml|map|bayes", help="The kind of estimate.")] = "bayes",
    prior_precision: Annotated[
        float | None, typer.Option(metavar="ALPHA", help="Learnt if not given.")
    ] = None,
    noise_precision: Annotated[
        float | None, typer.Option(metavar="BETA", help="Learnt if not given.")
    ] = None,
    at: Annotated[list[str] | None, typer.Option(metavar="X", help="Predict here. Repeatable.")] = None,
    level: LevelOption = 0.95,
    plot: PlotOption = None,
    json: JsonFlag = False,
    reading: ReadOptions = DETECT,
) -> None:
    """Fit a polynomial curve, with a band for new points.

    \b
    Example:
      minrisk curve examples/wave.csv --x x --y y --at 0.25 --plot curve.png
    """
    from minrisk.models.regression.curve import Curve, Points
    from minrisk.models.regression.inference import Settings
    from minrisk.probability.checks import tail_names

    settings = Settings(estimate, prior_precision, noise_precision)
    wanted = int(degree) if degree.isdecimal() else degree
    table, readings = _read(data, x, y, reading)
    fitted = Curve(Points.of(*_floats(table), None, wanted), wanted, settings)
    predictions = _predictions(fitted, at or [], readings[table.columns[0]], level)
    if plot:
        _draw(fitted, table, level, plot)
    if json:
        print_json(
            dict(zip("xy", table.columns, strict=True))
            | _figures(fitted)
            | {"level": level, "predictions": predictions}
        )
        return
    print(f"{table.columns[1]} against x = {table.columns[0]}, n = {len(table):,}\n{fitted}")
    if predictions:
        header = ["x", "mean", "sd", *tail_names(level)]
        print("\n" + text_table(header, ([*each.values()] for each in predictions), digits=8))


def _read(data: str, x: str | None, y: str | None, reading: ReadOptions) -> tuple[pl.DataFrame, Readings]:
    """The complete rows of x and y, which may be dates or durations, and how they were read."""
    from minrisk.files.reader import open_table
    from minrisk.probability.columns import complete_rows
    from minrisk.tables.values.reading import MEASURED

    file = open_table(data, reading)
    x, y = x and file.find(x), y and file.find(y)
    if len(file.names) == 2:  # a column called y is the target, wherever it stands
        spare = sorted(
            (name for name in file.names if name not in (x, y)), key=lambda name: name.lower() == "y"
        )
        x, y = x or spare[0], y or spare[-1]
    if not x or not y or x == y:
        raise InputError(f"Name two different columns with --x and --y: {listed(file.names, 40)}.")
    table = file.having(only=[x, y]).table()
    if worded := [name for name in table.names if table.readings[name].type not in MEASURED]:
        table = file.having(types=dict.fromkeys(worded, "number"), only=[x, y]).table()
    for name in table.names:
        if (held := table.readings[name].type) != "number":
            note(f"In the figures, {name!r} counts days{' since 1970-01-01' * (held == 'time')}.")
    return complete_rows(table.data), table.readings


def _floats(table: pl.DataFrame) -> tuple[Array, Array]:
    from minrisk.tables.adapters.inputs import as_table

    x, y = as_table(table).numbers(tuple(table.columns)).T.astype(float)
    return x, y


def _predictions(fitted: Curve, at: list[str], reading: Reading, level: float) -> list[dict[str, Any]]:
    import numpy as np

    from minrisk.probability.wording import read_number
    from minrisk.tables.adapters.inputs import as_table
    from minrisk.tables.values.reading import Readings

    if are_dates := reading.type != "number":
        places = as_table({"--at": at}).read_as(Readings(usual=reading)).numbers(("--at",))[:, 0].tolist()
    else:
        places = [read_number("--at", text) for text in at]
    predictive = fitted.predictive(np.array(places))
    columns = at if are_dates else places, predictive.mean(), predictive.std(), *predictive.interval(level)
    return [
        dict(zip(("x", "mean", "sd", "low", "high"), row, strict=True)) for row in zip(*columns, strict=True)
    ]


def _figures(fitted: Curve) -> dict[str, Any]:
    return {
        "n": int(fitted.points.statistics.count),
        "estimate": fitted.settings.estimate,
        "degree": fitted.best_degree,
        "coefficients": fitted.coefficients,
        "noise_sd": fitted.noise_sd,
        "log_evidence": fitted.log_evidence,
        "degrees": [
            {"degree": degree, "log_evidence": fitted.log_evidences[degree], "probability": share}
            for degree, share in fitted.degree_probabilities.items()
        ],
    }


def _draw(fitted: Curve, table: pl.DataFrame, level: float, path: Path) -> None:
    import polars as pl

    from minrisk.report.curve_plots import plot_curve, plot_evidence

    with panels(path, columns=min(len(fitted.fits), 2)) as ((ax, *others),):
        plot_curve(fitted, *_floats(table), level, ax)
        ax.xaxis.label.set_text(table.columns[0])
        ax.yaxis.label.set_text(table.columns[1])
        if table.dtypes[0] == pl.Datetime:  # Matplotlib also counts days since 1970
            ax.xaxis_date()
            ax.tick_params("x", labelrotation=30)
        for other in others:
            plot_evidence(fitted, other)
