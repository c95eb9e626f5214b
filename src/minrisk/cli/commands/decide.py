"""`minrisk decide`: the action of least expected loss for each row of a file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.settings import (
    CapacityOption,
    JobsOption,
    LabelsOption,
    LossOption,
    ModelArgument,
    RejectOption,
    number,
    numbers_by_name,
    read_loss,
)
from minrisk.errors import InputError, note
from minrisk.files.options import ReadOptions


@with_read_options
def decide(
    model: ModelArgument,
    data: Annotated[
        list[Path], Argument(metavar="DATA...", help="The cases: files, a folder, or - for standard input.")
    ],
    reading: ReadOptions,
    loss: LossOption = None,
    reject: RejectOption = None,
    capacity: CapacityOption = None,
    price: Annotated[
        list[str] | None,
        Option(metavar="ACTION=PRICE", help="Follow an earlier capped run, row by row. Repeatable."),
    ] = None,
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
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="OUT", help="A .csv, .parquet or .xlsx file to write.")
    ] = None,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Give each row the action of least expected loss.

    Writes the input's columns, then action, risk and p_<class>.

    Example: minrisk decide loans.model new_loans.csv --reject 0.4 --capacity reject=10% -o decisions.csv
    """
    from minrisk.cli.cases import Cases, target_of
    from minrisk.cli.deciding import Policy, write_decisions
    from minrisk.compute.jit import skip_search_for_blas
    from minrisk.compute.threads import in_background
    from minrisk.decision.loss import as_loss
    from minrisk.decision.rule import summary
    from minrisk.files.writing.writer import table_writer
    from minrisk.storage.model_file import read_model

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
    if held_out and any([loss, reject, capacity, price, priors]):
        raise InputError(
            "--max-error sets the whole rule. Leave out --loss, --reject, --capacity, --price and --priors."
        )

    skip_search_for_blas()
    classifier = read_model(model)
    reading = reading.also_missing(classifier.missing)
    stated = None if held_out else read_loss(loss, reading) or classifier.loss
    if loss and stated:
        stated.check(classifier.classes)
    elif not (stated or held_out):
        note("There is no loss, so every mistake costs 1. State the costs with --loss.")
    costs = as_loss(stated, classifier.classes)
    costs = costs if reject is None else costs.with_reject(reject)
    policy = Policy(
        classifier, costs, numbers_by_name(capacity, "--capacity"), numbers_by_name(price, "--price"), jobs
    )
    cases, promise = Cases.to_decide(data, classifier, costs, reading), None

    inputs = [model, *data, *filter(None, [loss, held_out])]
    with table_writer(output, inputs=inputs) as writer, progress("Deciding") as reached:
        if priors == ["estimate"]:
            policy = policy.with_priors_of(cases)
        elif priors:
            policy = replace(policy, classifier=classifier.with_priors(numbers_by_name(priors, "--priors")))
        if held_out and max_error is not None:
            target = target_of(classifier, target)
            levels = number(max_error, "--max-error"), number(confidence, "--confidence")
            promise = policy.promise(
                Cases.to_decide([held_out], classifier, costs, reading, target), target, *levels
            )
            policy = replace(policy, loss=promise.loss)
        with in_background(writer.write) as write:
            totals = write_decisions(policy, cases, reasons, write, reached)

    shares = dict(zip(classifier.classes, policy.classifier.priors.tolist(), strict=True))
    if as_json:
        n_rows = totals.counts.total()
        figures = {"n_rows": n_rows, "counts": totals.counts, "expected_loss": totals.risk / max(n_rows, 1)}
        print_json(
            figures | {"prices": totals.prices, "priors": shares, "promise": promise and vars(promise)}
        )
        return
    if priors == ["estimate"]:
        say("Estimated priors: " + ",".join(f"{name}={share:.4g}" for name, share in shares.items()))
    say("\n".join(map(str, filter(None, [promise, summary(totals.counts, totals.risk, totals.prices)]))))
