"""`minrisk fit`: learn a model from labelled rows."""

from pathlib import Path
from typing import Annotated

from typer import Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options import training
from minrisk.cli.options.beliefs import MeanPriorOption, with_mean_priors
from minrisk.cli.options.pictures import RegionsOption, draw_regions
from minrisk.cli.options.quantities import OverOption, TargetKindOption, UnderOption, given_loss
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.settings import JobsOption, LossOption
from minrisk.errors import InputError
from minrisk.files.options import ReadOptions


@with_read_options
def fit(
    data: training.DataArgument,
    target: training.TargetOption,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: ReadOptions,
    loss: LossOption = None,
    under: UnderOption = None,
    over: OverOption = None,
    target_kind: TargetKindOption = None,
    model: training.ModelOption = "auto",
    monotone: training.MonotoneOption = None,
    half_life: training.HalfLifeOption = None,
    columns: training.ColumnsOption = None,
    priors: training.PriorsOption = None,
    weight: training.WeightOption = None,
    groups: training.GroupsOption = None,
    estimate: training.EstimateOption = "bayes",
    alpha: training.AlphaOption = 1.0,
    covariance: training.CovarianceOption = "full",
    mean_prior: MeanPriorOption = None,
    seed: training.SeedOption = 0,
    plot: RegionsOption = None,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn a model from labelled rows, and save it.

    Make a loss file with `minrisk loss`.

    Example: minrisk fit loans.csv --target outcome --loss loss.csv -o loans.model

    Example: minrisk fit demand.csv --target demand --under 4 --over 1 -o demand.model
    """
    from minrisk.files.reader import open_table
    from minrisk.files.refusals import offering
    from minrisk.files.writing.writer import refuse_overwriting, refuse_table_name
    from minrisk.models.engine import described, fitted
    from minrisk.models.explaining.findings import announce
    from minrisk.models.fitting.from_files import for_features, labelled_rows
    from minrisk.models.fitting.targets import with_target
    from minrisk.storage.lock import held
    from minrisk.storage.model_file import write_model

    recipe = training.recipe_of(
        model, columns, priors, estimate, alpha, covariance, seed, monotone, half_life
    )
    recipe = with_mean_priors(recipe, mean_prior)
    refuse_overwriting(output, [*data, *filter(None, [loss])])
    refuse_table_name(output, ".model")
    costs = given_loss(loss, under, over, reading)
    file, known = with_target(open_table(data, reading), recipe, target, target_kind, costs)
    if known and plot:
        raise InputError("--plot draws classes. For a quantity, use `minrisk evaluate --report`.")
    target = file.find(target)
    recipe = for_features(recipe, file, target)
    with progress("Fitting") as reached, offering("--columns", "{}=categorical"):
        source = labelled_rows(file, target, weight, groups, training.counting_rows(reached), known)
        learnt = fitted(recipe, source, costs, jobs, known, target, remember=True)
    if costs and not known:
        costs.check(learnt.classes)
    with held(output):
        write_model(learnt, output)
    if plot:
        draw_regions(learnt, costs, plot, file.table())
    description = described(learnt)
    announce(description.findings)
    if as_json:
        print_json(description.to_json())
    say(f"{description.headline()}\nSaved {output}")
