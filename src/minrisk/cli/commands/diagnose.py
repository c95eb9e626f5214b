"""minrisk diagnose."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from minrisk.cli.console import JsonFlag, print_json
from minrisk.cli.options.pictures import LevelOption, PlotOption, panels
from minrisk.cli.options.reading import with_read_options
from minrisk.errors import InputError
from minrisk.files.options import DETECT, ReadOptions

if TYPE_CHECKING:
    from minrisk.decision.loss import Loss


@with_read_options
def diagnose(
    prevalence: Annotated[str, typer.Option(metavar="RATE", help="The share who have the condition.")],
    sensitivity: Annotated[list[str], typer.Option(metavar="RATE", help="P(positive | condition).")],
    specificity: Annotated[list[str], typer.Option(metavar="RATE", help="P(negative | no condition).")],
    results: Annotated[str, typer.Option(metavar="SIGNS", help="The results in order, such as ++-.")] = "+",
    correlation: Annotated[str, typer.Option(metavar="R", help="Between retests, from 0 to 1.")] = "0",
    miss_cost: Annotated[float | None, typer.Option(metavar="COST", help="Of not treating the ill.")] = None,
    false_alarm_cost: Annotated[
        float | None, typer.Option(metavar="COST", help="Of treating the well.")
    ] = None,
    loss: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A loss file, in place of those two.")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(metavar="TRUTH", help="The loss's truth that is tested for.")
    ] = None,
    level: LevelOption = 0.95,
    plot: PlotOption = None,
    json: JsonFlag = False,
    reading: ReadOptions = DETECT,
) -> None:
    """Give the probability of a condition after each test.

    A RATE is 0.9, 90% or 90/100. For a test, 90/100 means counts, which add credible intervals; a prevalence
    is exact. For different tests, repeat --sensitivity and --specificity once for each result. With costs,
    it also gives the best action.

    \b
    Example:
      minrisk diagnose --prevalence 0.5% --sensitivity 99% --specificity 99% --results ++
    """
    from minrisk.decision.diagnostics import diagnosis

    costs = _loss(loss, miss_cost, false_alarm_cost, reading)
    found = diagnosis.diagnose(
        prevalence, sensitivity, specificity, results, correlation, costs, condition=condition, level=level
    )
    if plot:
        from minrisk.report.belief_plot import plot_belief

        with panels(plot) as axes:
            plot_belief(found, axes[0, 0])
    if json:
        print_json(asdict(found) | {"posterior": found.posterior, "evidence": found.evidence})
    else:
        print(found)


def _loss(
    file: Path | None, miss: float | None, false_alarm: float | None, reading: ReadOptions
) -> Loss | None:
    from minrisk.decision.loss import Loss

    if miss is None and false_alarm is None:
        return Loss.read(file, **asdict(reading)) if file else None
    if file or miss is None or false_alarm is None:
        raise InputError("Give either --loss, or both --miss-cost and --false-alarm-cost.")
    return Loss.by_action(
        {"treat": {"ill": 0, "well": false_alarm}, "do not treat": {"ill": miss, "well": 0}}
    )
