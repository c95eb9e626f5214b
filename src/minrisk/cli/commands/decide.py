"""`minrisk decide`: the action of least expected loss for each row of a file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options.quantities import OverOption, UnderOption, loss_for
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.settings import (
    BudgetOption,
    CapacityOption,
    JobsOption,
    LabelsOption,
    LossOption,
    ModelArgument,
    NoFeedCheckFlag,
    RejectOption,
    SpendOption,
    budget_of,
    number,
    numbers_by_name,
)
from minrisk.cli.options.unknown import TestOption, UnknownOption, priced_tests
from minrisk.errors import InputError
from minrisk.files.options import ReadOptions


@with_read_options
def decide(
    model: ModelArgument,
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="The cases: files, a folder, or - for standard input.")
    ],
    reading: ReadOptions,
    loss: LossOption = None,
    under: UnderOption = None,
    over: OverOption = None,
    reject: RejectOption = None,
    capacity: CapacityOption = None,
    budget: BudgetOption = None,
    spend: SpendOption = None,
    price: Annotated[
        list[str] | None,
        Option(metavar="ACTION=PRICE", help="Follow an earlier capped run, row by row. Repeatable."),
    ] = None,
    unknown: UnknownOption = None,
    test: TestOption = None,
    no_feed_check: NoFeedCheckFlag = False,
    priors: Annotated[
        list[str] | None,
        Option(
            metavar="CLASS=SHARE,...", help="The class shares among these cases, or 'estimate' to infer them."
        ),
    ] = None,
    max_error: Annotated[
        str | None,
        Option(metavar="RATE", help="Name a class or reject, with at most this share of wrong names."),
    ] = None,
    held_out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Labelled rows that the model was not fitted on, for --max-error."),
    ] = None,
    confidence: Annotated[str, Option(metavar="LEVEL", help="The confidence of --max-error.")] = "95%",
    target: LabelsOption = None,
    reasons: Annotated[
        int, Option(metavar="N", min=0, help="Say why, with up to N columns for each row.")
    ] = 0,
    sort: Annotated[
        bool, Option("--sort", help="Give a list to work down, best first, with rank and expected_saving.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="A .csv, .parquet or .xlsx file to write.")
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Give each row the action of least expected loss.

    Writes the input's columns, then action, risk and p_<class>, or for a quantity mean, low and high.

    Example: minrisk decide loans.model new_loans.csv --reject 0.4 --capacity reject=10% -o decisions.csv

    Example: minrisk decide my.model new.xlsx --capacity call=200 --sort --reasons 3 -o list.xlsx
    """
    from minrisk.compute.threads import in_background
    from minrisk.decision.decisions import Totals
    from minrisk.decision.loss import as_loss
    from minrisk.decision.quantities import refuse_class_settings
    from minrisk.files.writing.writer import table_writer
    from minrisk.models.cases import Cases, target_of
    from minrisk.models.classifier import Classifier
    from minrisk.models.engine import policy_for
    from minrisk.models.policy import ESTIMATE, Tables
    from minrisk.models.quantities.forecast import QuantityTotals
    from minrisk.models.worklist import worklist
    from minrisk.storage.model_file import read_any_model

    if as_json and (output is None or str(output) == "-"):
        raise InputError(
            "--json prints the summary where the decisions would go. Send those to a file with -o."
        )
    if capacity and price:
        raise InputError("Give --capacity to find the prices, or --price to reuse them, but not both.")
    if (max_error is None) != (held_out is None):
        raise InputError(
            "--max-error and --held-out go together: the promise rests on labelled, held-out rows."
        )
    if held_out and any([loss, reject, capacity, budget, spend, price, priors, test]):
        raise InputError(
            "--max-error sets the whole rule. Leave out --loss, --reject, --capacity, --budget, --spend, "
            "--price, --priors and --test."
        )

    classifier = read_any_model(model)
    if not (has_classes := isinstance(classifier, Classifier)):
        refuse_class_settings(**{"--max-error": max_error, "--sort": sort})
    costs = (
        as_loss(None, classifier.classes)
        if held_out
        else loss_for(classifier, loss, under, over, reject, reading)
    )
    policy = policy_for(
        classifier,
        costs,
        capacity=numbers_by_name(capacity, "--capacity"),
        prices=numbers_by_name(price, "--price"),
        budget=budget_of(budget, spend, is_priced=bool(price)),
        unknown=unknown,
        tests=priced_tests(test),
        priors=ESTIMATE if priors == [ESTIMATE] else numbers_by_name(priors, "--priors"),
        check_feed=not no_feed_check,
        n_reasons=reasons,
        n_jobs=jobs,
    )
    cases = Cases.to_decide(data, policy.classifier, policy.rule.loss, reading, budget=policy.rule.budget)
    promise, totals, listed = None, Totals() if has_classes else QuantityTotals(), []

    inputs = [model, *data, *filter(None, [loss, held_out])]
    with table_writer(output, inputs=inputs, like=cases.file) as writer, progress("Deciding") as reached:
        policy = policy.checked(table for table, _ in cases)
        if held_out and max_error is not None:
            levels = number(max_error, "--max-error"), number(confidence, "--confidence")
            target = target_of(classifier, target)
            labelled = Cases.to_decide([held_out], policy.classifier, costs, reading, target)
            source = Tables(lambda: (table for table, _ in labelled))
            policy, promise = policy.promising(source, labelled.file.read()[target], *levels)
        policy = policy.settled(Tables(lambda: (table for table, _ in cases)))
        with in_background(writer.write) as write:
            for table, as_typed in cases:
                decisions = policy.decide(table)
                if sort:
                    listed.append((table, decisions, as_typed))
                else:
                    write(decisions.to_frame(as_typed))
                reached(f"{totals.add(decisions).n_rows:,} rows")
            if sort:
                write(worklist(policy, listed))

    if as_json and not has_classes:
        print_json(totals.to_dict())
    elif as_json:
        shares = dict(zip(classifier.classes, policy.classifier.priors.tolist(), strict=True))
        figures = totals.to_dict()
        intervals = policy.estimate and policy.estimate.interval
        print_json(
            figures | {"priors": shares, "prior_intervals": intervals, "promise": promise and vars(promise)}
        )
    else:
        say("\n".join(map(str, filter(None, [policy.estimate, promise, totals]))))
