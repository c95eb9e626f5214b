"""`minrisk fit`: learn a model from labelled rows."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.options import training
from minrisk.cli.options.reading import with_read_options
from minrisk.cli.options.settings import JobsOption, LossOption, read_loss
from minrisk.files.options import ReadOptions


@with_read_options
def fit(
    data: training.DataArgument,
    target: training.TargetOption,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: ReadOptions,
    loss: LossOption = None,
    model: training.ModelOption = "auto",
    columns: training.ColumnsOption = None,
    priors: training.PriorsOption = None,
    weight: training.WeightOption = None,
    groups: training.GroupsOption = None,
    estimate: training.EstimateOption = "bayes",
    alpha: training.AlphaOption = 1.0,
    covariance: training.CovarianceOption = "full",
    seed: training.SeedOption = 0,
    jobs: JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn a model from labelled rows, and save it.

    Example: minrisk fit loans.csv --target outcome --loss loss.csv -o loans.model
    """
    from minrisk.files.reader import open_table
    from minrisk.files.refusals import offering
    from minrisk.files.writing.writer import refuse_overwriting, refuse_table_name
    from minrisk.models.explaining.description import Description
    from minrisk.models.explaining.findings import announce
    from minrisk.models.fitting.fit import fit as fit_model
    from minrisk.models.fitting.from_files import for_features, for_training, labelled_rows
    from minrisk.storage.lock import held
    from minrisk.storage.model_file import write_model

    recipe = training.recipe_of(model, columns, priors, estimate, alpha, covariance, seed)
    refuse_overwriting(output, [*data, *filter(None, [loss])])
    refuse_table_name(output, ".model")
    costs = read_loss(loss, reading)
    file = for_training(open_table(data, reading), recipe, target)
    target = file.find(target)
    recipe = for_features(recipe, file, target)
    with progress("Fitting") as reached, offering("--columns", "{}=categorical"):
        source = labelled_rows(file, target, weight, groups, training.counting_rows(reached))
        classifier = fit_model(recipe, source, costs, jobs, remember=True)
    if costs:
        costs.check(classifier.classes)
    classifier = replace(classifier, target=target)
    with held(output):
        write_model(classifier, output)
    description = Description.of(classifier)
    announce(description.findings)
    if as_json:
        print_json(description.to_json())
    say(f"{description.headline()}\nSaved {output}")
