"""`minrisk loss`: a template for the costs."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from minrisk.cli.console import say
from minrisk.cli.options import training
from minrisk.cli.options.reading import with_read_options
from minrisk.errors import InputError
from minrisk.files.options import ReadOptions


@with_read_options
def loss(
    data: training.DataArgument,
    target: training.TargetOption,
    reading: ReadOptions,
    actions: Annotated[
        str | None,
        Option(metavar="A,B,...", help="What you can do about a case. By default, name its class."),
    ] = None,
    gain: Annotated[bool, Option("--gain", help="State what you gain, not what you lose.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A new .csv or .xlsx file to write.")
    ] = None,
) -> None:
    """Write a table of costs to fill in, with the data's own classes.

    \b
    Example:
      minrisk loss customers.xlsx --target status --actions call,skip -o loss.csv

    For each action and truth, fill in what that case costs you in all. If a call costs 40, and keeps four in
    ten leavers who are worth 500:

    \b
      action,truth,loss
      call,leaves,40 + 60% * 500
      call,stays,40
      skip,leaves,500
      skip,stays,0

    An amount may use the data's columns, as in 40 + 60% * value. Head the amounts gain, profit or 收益 to
    state gains instead. Give the file to fit, evaluate or decide with --loss. It may be a sheet of the
    data's own workbook: --loss customers.xlsx finds it by its header.
    """
    from minrisk.decision.loss_template import loss_template
    from minrisk.files.reader import open_table
    from minrisk.files.writing.writer import table_writer
    from minrisk.models.observations.labelling import MOST_CODES
    from minrisk.tables.values.equality import in_order

    if output and output.exists():
        raise InputError(f"{output} exists, and may hold costs that someone filled in. Choose another name.")
    file = open_table(data, reading).labelled(target).having(only=[target])
    classes = in_order(file.read()[target].drop_nulls().unique().to_list())
    if len(classes) > MOST_CODES and not isinstance(classes[0], str):
        raise InputError(
            f"'{target}' looks like a quantity. Give --under and --over in place of a loss file, or write "
            f"one headed action,loss whose costs read the outcome, as in: van,80 + 3 * {target}"
        )
    named = [name.strip() for name in re.split("[,，、]", actions or "") if name.strip()]
    with table_writer(output) as writer:
        writer.write(loss_template(classes, named or None, gain=gain))
    if output:
        say(f"Wrote {output}. Fill in its last column, with 0 for nothing, and then give it as --loss.")
