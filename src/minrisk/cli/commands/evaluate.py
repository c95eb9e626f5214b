"""`minrisk evaluate`: what a model's decisions would cost on rows that it has not seen."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options import training
from minrisk.cli.options.quantities import OverOption, TargetKindOption, UnderOption, given_loss
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.reports import LanguageOption, report_on
from minrisk.cli.options.settings import (
    BudgetOption,
    CapacityOption,
    JobsOption,
    LossOption,
    RejectOption,
    SpendOption,
    budget_of,
    numbers_by_name,
)
from minrisk.cli.options.unknown import HiddenOption, TestOption, priced_tests
from minrisk.errors import InputError
from minrisk.files.options import ReadOptions


@with_read_options
def evaluate(
    data: training.DataArgument,
    target: training.TargetOption,
    reading: ReadOptions,
    loss: LossOption = None,
    under: UnderOption = None,
    over: OverOption = None,
    target_kind: TargetKindOption = None,
    reject: RejectOption = None,
    capacity: CapacityOption = None,
    budget: BudgetOption = None,
    spend: SpendOption = None,
    unknown: HiddenOption = None,
    test: TestOption = None,
    folds: Annotated[int, Option(metavar="N", help="The number of folds.")] = 5,
    groups: Annotated[
        str | None, Option(metavar="COL", help="Keep rows that share this value on one side of each split.")
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COL", help="Predict each period from the rows before it in this column.")
    ] = None,
    against: Annotated[
        str | None,
        Option(metavar="KIND", help="Compare with another --model, such as naive, on the same folds."),
    ] = None,
    bounds: Annotated[bool, Option("--bounds", help="Estimate the loss of the best possible model.")] = False,
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page with plots.")] = None,
    language: LanguageOption = "en",
    model: training.ModelOption = "auto",
    monotone: training.MonotoneOption = None,
    half_life: training.HalfLifeOption = None,
    columns: training.ColumnsOption = None,
    priors: training.PriorsOption = None,
    weight: training.WeightOption = None,
    estimate: training.EstimateOption = "bayes",
    alpha: training.AlphaOption = 1.0,
    covariance: training.CovarianceOption = "full",
    seed: training.SeedOption = 0,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Cross-validate the loss per case, beside simpler policies.

    Example: minrisk evaluate loans.csv --target outcome --loss loss.csv --report report.html
    """
    from minrisk.decision.loss import as_loss
    from minrisk.decision.quantities import about_quantity, refuse_class_settings
    from minrisk.evaluation.bounds import bayes_risk_bounds
    from minrisk.evaluation.comparison import Comparison
    from minrisk.evaluation.validation import Protocol, by_recipe, cross_validate
    from minrisk.files.reader import open_table
    from minrisk.files.refusals import offering
    from minrisk.files.writing.writer import refuse_overwriting, refuse_table_name
    from minrisk.models.fitting.from_files import examples_of, for_features
    from minrisk.models.fitting.targets import with_target

    recipe = training.recipe_of(
        model, columns, priors, estimate, alpha, covariance, seed, monotone, half_life
    )
    rival = training.recipe_of(against, None, None, "bayes", 1.0, "full", seed) if against else None
    if report:
        refuse_overwriting(report, [*data, *filter(None, [loss])])
        refuse_table_name(report, ".html")
    costs = given_loss(loss, under, over, reading)
    file, known = with_target(open_table(data, reading), recipe, target, target_kind, costs)
    if known:
        refuse_class_settings(**{"--against": against, "--bounds": bounds})
        costs = about_quantity(costs, file.find(target))
    target, (weight, groups, time) = (
        file.find(target),
        (name and file.find(name) for name in (weight, groups, time)),
    )
    with progress("Evaluating") as reached, offering("--columns", "{}=categorical"):
        rows = file.table()
        examples = examples_of(rows, target, weight, known=known)
        if set(examples.table.names) <= {groups, time}:
            raise InputError(f"{file.label} has no column to learn from: --groups and --time only split it.")
        if reject is not None:
            costs = (costs or as_loss(None, examples.classes)).with_reject(reject)
        splitting = [name for name in (groups, time) if name and name in examples.table.names]
        recipe = for_features(recipe, file, target, ignored=splitting)
        protocol = Protocol(
            cv=folds,
            groups=rows.select((groups,)) if groups else None,
            time=rows.select((time,)) if time else None,
            capacity=numbers_by_name(capacity, "--capacity"),
            budget=budget_of(budget, spend),
            priors=recipe.priors,
            seed=seed,
            columns=recipe.columns,
            unknown=unknown,
            tests=priced_tests(test),
        )
        result: Any
        if known and costs:
            from minrisk.evaluation.quantity_validation import cross_validate_quantity, fitter_of

            result = cross_validate_quantity(
                fitter_of(recipe, costs, jobs), examples, costs, protocol, reached
            )
        else:
            fitter = by_recipe(recipe, examples, costs, jobs)
            result = cross_validate(fitter, examples, costs, protocol, reached)
        comparison = None
        if rival:
            rival = replace(rival, columns=recipe.columns, priors=recipe.priors)
            other = cross_validate(
                by_recipe(rival, examples, costs, jobs), examples, costs, protocol, reached
            )
            comparison = Comparison(result, other, (model, f"{against} (against)"))
        room = bayes_risk_bounds(result) if bounds else None
        if report:
            reached("writing the report")
            report_on(comparison or result, report, file, target, language)
    if as_json:
        extras = {"estimated_bayes_risk": room and vars(room), "against": comparison and comparison.to_dict()}
        print_json(result.to_dict() | {name: own for name, own in extras.items() if own})
    else:
        print("\n\n".join(map(str, filter(None, [result, room, comparison]))))
    if report:
        say(f"Wrote {report}")
