"""`minrisk score`: how a saved model does on new rows."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options import settings, training
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.reports import LanguageOption, report_on
from minrisk.files.options import ReadOptions


@with_read_options
def score(
    model: settings.ModelArgument,
    data: Annotated[list[Path], Argument(metavar="DATA...", help="New rows, with their labels or without.")],
    reading: ReadOptions,
    by: Annotated[
        str | None, Option(metavar="COL", help="Also give the figures for each value of this.")
    ] = None,
    against: Annotated[Path | None, Option(metavar="MODEL", help="Compare with this saved model.")] = None,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page with plots.")] = None,
    language: LanguageOption = "en",
    target: settings.LabelsOption = None,
    loss: settings.LossOption = None,
    reject: settings.RejectOption = None,
    capacity: settings.CapacityOption = None,
    budget: settings.BudgetOption = None,
    spend: settings.SpendOption = None,
    weight: training.WeightOption = None,
    groups: training.GroupsOption = None,
    jobs: settings.JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Judge a saved model on new rows, without refitting.

    Gives the realised against the claimed loss, calibration and drift. Without labels, it gives the drift
    and the claimed loss.

    Example: minrisk score loans.model repaid_this_month.csv --by purpose --against old.model
    """
    from minrisk.evaluation.comparison import Comparison
    from minrisk.evaluation.saved.from_files import scored_file
    from minrisk.files.reader import open_table
    from minrisk.files.writing.writer import refuse_overwriting, refuse_table_name
    from minrisk.storage.model_file import read_model

    if report:
        refuse_overwriting(report, [model, *data, *filter(None, [loss, against])])
        refuse_table_name(report, ".html")
    models = [read_model(path) for path in (model, against) if path]
    costs = (
        settings.stated_loss(models[0], loss, reject, reading)
        if reject
        else settings.read_loss(loss, reading)
    )
    limits = settings.numbers_by_name(capacity, "--capacity"), settings.budget_of(budget, spend)
    file = open_table(data, reading)
    with progress("Scoring") as reached:
        result, *rival = scored_file(file, models, costs, *limits, target, by, weight, groups, jobs)
        comparison = Comparison(result, rival[0], (str(model), str(against))) if rival else None
        if report:
            reached("writing the report")
            report_on(comparison or result, report, file, target or models[0].target or "", language)
    if as_json:
        print_json(result.to_dict() | ({"against": comparison.to_dict()} if comparison else {}))
    else:
        print(f"{result}\n\n{comparison}" if comparison else result)
    if report:
        say(f"Wrote {report}")
