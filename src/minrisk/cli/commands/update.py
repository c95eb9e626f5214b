"""`minrisk update`: add labelled rows to a model file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options import training
from minrisk.cli.options.quantities import OverOption, UnderOption, given_loss
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.settings import JobsOption, LabelsOption, LossOption
from minrisk.errors import InputError, listed, note
from minrisk.files.options import ReadOptions


@with_read_options
def update(
    model: Annotated[Path, Argument(metavar="MODEL", help="The model file, which is replaced.")],
    data: training.DataArgument,
    reading: ReadOptions,
    target: LabelsOption = None,
    weight: training.WeightOption = None,
    groups: training.GroupsOption = None,
    again: Annotated[
        bool, Option("--again", help="Add the rows even if the model already holds them.")
    ] = False,
    loss: LossOption = None,
    under: UnderOption = None,
    over: OverOption = None,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn from more labelled rows, without the old ones.

    Example: minrisk update loans.model repaid_this_month.csv
    """
    from minrisk.decision.quantities import about_quantity
    from minrisk.files.reader import open_table
    from minrisk.models.classifier import Classifier
    from minrisk.models.engine import updating_of
    from minrisk.models.fitting.from_files import further_rows
    from minrisk.storage.lock import held
    from minrisk.storage.model_file import read_any_model, write_model

    costs = given_loss(loss, under, over, reading)
    with progress("Updating") as reached, held(model):
        before = read_any_model(model)
        updating = updating_of(before)
        rows = further_rows(
            open_table(data, reading), before, target, weight, groups, training.counting_rows(reached)
        )
        after = updating.updated(before, rows, jobs, again)
        after = replace(after, loss=costs or after.loss)
        if not isinstance(after, Classifier):
            about_quantity(after.loss, after.target)
        elif after.loss:
            try:
                after.loss.check(after.classes)
            except InputError as error:
                raise InputError(
                    f"{error}\nThe model is unchanged. Mend the labels, or pass a new --loss."
                ) from None
        write_model(after, model)
    total, advice = after.history.n_rows, updating.outgrown(after)
    held_before = isinstance(before, Classifier) and before.totals.sum()  # format 1 has no history
    added = total - (before.history.n_rows or held_before)
    new = [name for name in after.classes if name not in before.classes]
    if as_json:
        print_json({"added_rows": added, "rows": total, "new_classes": new, "outgrown": bool(advice)})
    say(f"Added {added:,.0f} rows to {model}, which now holds {total:,.0f}.")
    if new:
        note(f"New classes: {listed(new)}.")
    if advice:
        note(advice)
