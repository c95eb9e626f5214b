"""What the commands that teach and estimate share: --plot and --level."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from minrisk.cli.options.settings import number

PlotOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.")]
RegionsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Draw the densities and decision regions of one or two numeric columns."
    ),
]
LevelOption = Annotated[
    float,
    typer.Option(
        metavar="P",
        parser=lambda text: number(str(text), "--level"),
        help="The probability that an interval holds, as 0.9 or 90%.",
    ),
]


@contextmanager
def panels(path: Path, rows: int = 1, columns: int = 1) -> Iterator[Any]:
    """Rows x columns of axes, saved to `path` once they are drawn."""
    from minrisk.report.style import new_figure, save_figure

    figure = new_figure(6.0 * columns, 0.8 + 3.2 * rows)
    yield figure.subplots(rows, columns, squeeze=False)
    save_figure(figure, path)


def draw_regions(classifier: Any, loss: Any, path: Path, rows: Any = None) -> None:
    """A model's decision regions, with any labelled `rows` as points."""
    from minrisk.report.density_plot import plot_densities

    with panels(path) as ((ax,),):
        plot_densities(classifier, loss, rows, ax)
