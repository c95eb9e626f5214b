"""`minrisk update`: add labelled rows to a model file."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options import training
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.settings import JobsOption, LabelsOption, LossOption, read_loss
from minrisk.errors import InputError, listed, note
from minrisk.files.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from minrisk.models.classifier import Classifier
    from minrisk.models.fitting.examples import Batches, Examples


@with_read_options
def update(
    model: Annotated[Path, Argument(metavar="MODEL", help="The model file, which is replaced.")],
    data: training.DataArgument,
    reading: ReadOptions,
    target: LabelsOption = None,
    weight: training.WeightOption = None,
    groups: training.GroupsOption = None,
    loss: LossOption = None,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn from more labelled rows, without the old ones.

    Example: minrisk update loans.model repaid_this_month.csv
    """
    from minrisk.models.fitting.updating import outgrown, updated
    from minrisk.storage.lock import held
    from minrisk.storage.model_file import read_model, write_model

    costs = read_loss(loss, reading)
    with progress("Updating") as reached, held(model):
        before = read_model(model)
        reading = reading.also_missing(before.missing)
        after = updated(
            before, _new_rows(data, before, target, weight, groups, reading, reached), jobs, respell=True
        )
        after = replace(after, loss=costs or after.loss)
        if after.loss:
            try:
                after.loss.check(after.classes)
            except InputError as error:
                raise InputError(
                    f"{error}\nThe model is unchanged. Mend the labels, or pass a new --loss."
                ) from None
        write_model(after, model)
    total, advice = after.totals.sum(), outgrown(after)
    added, new = total - before.totals.sum(), [name for name in after.classes if name not in before.classes]
    if as_json:
        print_json({"added_rows": added, "rows": total, "new_classes": new, "outgrown": bool(advice)})
    say(f"Added {added:,.0f} rows to {model}, which now holds {total:,.0f}.")
    if new:
        note(f"New classes: {listed(new)}.")
    if advice:
        note(advice)


def _new_rows(
    data: list[Path],
    classifier: "Classifier",
    target: str | None,
    weight: str | None,
    groups: str | None,
    reading: ReadOptions,
    reached: Callable[[str], None],
) -> "Batches":
    """The model's columns, with those that were empty until now."""
    from minrisk.cli.cases import Cases, target_of
    from minrisk.cli.remarks import Remarks
    from minrisk.files.reader import open_table
    from minrisk.tables.kinds import EMPTY
    from minrisk.tables.values.equality import Matcher

    file, schema = open_table(data, reading), classifier.schema
    labels, weight = file.find(target_of(classifier, target)), weight and file.find(weight)
    groups = groups and file.find(groups)
    in_file, in_model = Matcher(file.names), Matcher([*schema.names, labels, weight, groups])
    waiting = {name: EMPTY for name in schema.of_kind(EMPTY) if in_file(name) >= 0}
    cases = Cases(file, classifier, waiting | ({groups: EMPTY} if groups else {}), labels, weight)
    if schema.is_named and (extra := [repr(name) for name in file.names if in_model(name) < 0]):
        note(f"Left out {listed(extra)}, which the model lacks. If one counts the rows, pass it as --weight.")
    remarks = Remarks(classifier, "They count as new categories.")

    def examples_of(rows: "pl.DataFrame") -> "Examples":
        examples = training.examples_of(cases.with_fitted_names(rows), labels, weight, groups)
        remarks.on(examples.table)
        return examples

    return training.batches_of(cases.file, examples_of, reached)
