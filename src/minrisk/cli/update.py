"""`minrisk update`: add labelled rows to a model file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli import training
from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.reading import with_read_options
from minrisk.errors import InputError, note
from minrisk.tables.files.options import ReadOptions


@with_read_options
def update(
    model: Annotated[Path, Argument(metavar="MODEL", help="The model file, which is replaced.")],
    data: training.DataArgument,
    reading: ReadOptions,
    target: Annotated[
        str | None, Option(metavar="COL", help="The labels, if not named as in training.")
    ] = None,
    weight: training.WeightOption = None,
    loss: Annotated[
        Path | None, Option(metavar="FILE", help="A loss file to replace the model's own.")
    ] = None,
    jobs: training.JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn from more labelled rows, without the old ones.

    Example: minrisk update loans.model repaid_this_month.csv
    """
    from dataclasses import replace

    from minrisk.decision.loss import Loss
    from minrisk.export.model_file import held, read_model, write_model
    from minrisk.models.growing import outgrown, updated

    with progress("Updating") as reached, held(model):
        before = read_model(model)
        if not (target := target or before.target):
            raise InputError("The model does not record its target's name. Give it with --target.")
        file = training.open_labelled(
            data, {name: before.kinds[name] for name in before.schema.used}, reading
        )
        source = training.batches_of(file, file.find(target), weight and file.find(weight), reached)
        after = updated(before, source, jobs, respell=True)
        after = replace(after, loss=Loss.read(loss)) if loss else after
        if after.loss:
            after.loss.check(after.classes)
        write_model(after, model)
    total, advice = after.totals.sum(), outgrown(after)
    added, new = total - before.totals.sum(), [name for name in after.classes if name not in before.classes]
    if as_json:
        print_json({"added_rows": added, "rows": total, "new_classes": new, "outgrown": bool(advice)})
    say(f"Added {added:,.0f} rows to {model}, which now holds {total:,.0f}.")
    for message in filter(None, [new and f"New classes: {', '.join(map(str, new))}.", advice]):
        note(str(message))
