"""`minrisk fit`: learn a model from labelled rows."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from minrisk.cli import training
from minrisk.cli.console import JsonFlag, print_json, progress, say
from minrisk.cli.reading import with_read_options
from minrisk.tables.files.options import ReadOptions


@with_read_options
def fit(
    data: training.DataArgument,
    target: training.TargetOption,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    reading: ReadOptions,
    loss: training.LossOption = None,
    model: training.ModelOption = "auto",
    columns: training.ColumnsOption = None,
    priors: training.PriorsOption = None,
    weight: training.WeightOption = None,
    estimate: training.EstimateOption = "bayes",
    alpha: training.AlphaOption = 1.0,
    covariance: training.CovarianceOption = "full",
    seed: training.SeedOption = 0,
    jobs: training.JobsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Learn a model from labelled rows, and save it with the loss.

    Example: minrisk fit loans.csv --target outcome --loss loss.csv -o loans.model
    """
    from minrisk.decision.loss import Loss
    from minrisk.export.model_file import held, write_model
    from minrisk.models import fitting
    from minrisk.models.description import Description
    from minrisk.tables.files.writer import refuse_overwriting

    recipe = training.recipe_of(model, columns, priors, estimate, alpha, covariance, seed)
    refuse_overwriting(output, [*data, *filter(None, [loss])])
    costs = Loss.read(loss) if loss else None
    file = training.open_labelled(data, recipe, reading)
    target, weight = file.find(target), weight and file.find(weight)
    with progress("Fitting") as reached:
        classifier = fitting.fit(recipe, training.batches_of(file, target, weight, reached), costs, jobs)
    if costs:
        costs.check(classifier.classes)
    classifier = replace(classifier, target=target)
    with held(output):
        write_model(classifier, output)
    description = Description.of(classifier)
    if as_json:
        print_json(description.to_json())
    say(f"{description.headline()}\nSaved {output}")
