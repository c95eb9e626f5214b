"""`minrisk reasons`: reason codes for each row of a file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli.console import progress
from minrisk.cli.options import settings
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.unknown import UnknownOption
from minrisk.files.options import ReadOptions


@with_read_options
def reasons(
    model: settings.ModelArgument,
    data: Annotated[list[Path], Argument(metavar="DATA...", help="The cases: files, a folder, or -.")],
    reading: ReadOptions,
    most: Annotated[
        int, Option("--most", "-n", metavar="N", min=1, help="Reasons for each row, at most.")
    ] = 4,
    toward: Annotated[
        str | None, Option(metavar="CLASS", help="What speaks for this class, whatever the action.")
    ] = None,
    loss: settings.LossOption = None,
    reject: settings.RejectOption = None,
    capacity: settings.CapacityOption = None,
    budget: settings.BudgetOption = None,
    spend: settings.SpendOption = None,
    unknown: UnknownOption = None,
    no_feed_check: settings.NoFeedCheckFlag = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="A .csv, .parquet or .xlsx file to write.")
    ] = None,
    jobs: settings.JobsOption = None,
) -> None:
    """List the columns that spoke most for each row's action, as data.

    Writes row (from 0), rank, column, value and odds. For sentences, use decide --reasons.

    Example: minrisk reasons loans.model new_loans.csv --toward bad -o codes.csv
    """
    from minrisk.files.writing.writer import table_writer
    from minrisk.models.cases import Cases
    from minrisk.models.policy import Policy, Tables
    from minrisk.storage.model_file import read_model

    classifier = read_model(model)
    costs = settings.stated_loss(classifier, loss, reject, reading)
    policy = Policy.of(
        classifier,
        costs,
        capacity=settings.numbers_by_name(capacity, "--capacity"),
        budget=settings.budget_of(budget, spend),
        unknown=unknown,
        check_feed=not no_feed_check,
        n_jobs=jobs,
    )
    cases = Cases.to_decide(data, policy.classifier, costs, reading, budget=policy.rule.budget)
    with table_writer(output, inputs=[model, *data, *filter(None, [loss])]) as writer, progress("Explaining"):
        source = Tables(lambda: (table for table, _ in cases))
        policy = policy.checked(source.read()).settled(source)
        for table, _ in cases:
            writer.write(policy.reason_codes(table, most, toward))
