"""Scoring saved models on a file, which each reads in its own way."""

from collections.abc import Mapping
from typing import Any

from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss
from minrisk.errors import InputError, note
from minrisk.evaluation.saved.scoring import Predicted, Trial
from minrisk.files.reader import TableFile
from minrisk.models.cases import Cases
from minrisk.models.classifier import Classifier
from minrisk.models.observations.examples import Examples, taken_out
from minrisk.tables.adapters.frames import stacked
from minrisk.tables.values.equality import Matcher


def scored_file(
    file: TableFile,
    models: list[Classifier],
    loss: Loss | None,
    capacity: Mapping[Any, float] | None,
    budget: Budget | None,
    target: str | None,
    by: str | None,
    weight: str | None,
    groups: str | None,
    n_jobs: int | None,
) -> list[Any]:
    """A `Score` for each model, or one `Outlook` without labels. `loss` replaces the models' own."""
    loss = loss or next((model.loss for model in models if model.loss), None)
    if not target and (own := models[0].target) and Matcher(file.names)(own) >= 0:
        target = own
    target, by, weight, groups = (name and file.find(name) for name in (target, by, weight, groups))
    priced = [each for each in (loss, budget) if each]
    others = [file.find(name) for each in priced for name in each.columns]
    others += filter(None, [by, weight, groups])
    texts = {name for each in priced for name in each.text_columns}
    tables = [stacked([t for t, _ in Cases(file, model, others, texts, target)]) for model in models]
    table = tables[0]
    position = Matcher(table.names)  # the model's own columns have its spelling
    target, by, weight, groups = (
        name and table.names[position(name)] for name in (target, by, weight, groups)
    )
    trial = Trial(
        table=table, loss=loss, by=table.select((by,)) if by else None, capacity=capacity, budget=budget
    )
    predicted = [Predicted.by(model, own, n_jobs) for model, own in zip(models, tables, strict=True)]
    if target and table.column(target).null_count() < table.n_rows:
        labelled = Examples.of(*taken_out(table, target, weight, groups), known=models[0].classes)
        return trial.scores(labelled, *predicted)
    if len(models) > 1:
        raise InputError(
            f"{file.label} has no labels to compare the models on. Name their column with --target."
        )
    note(
        f"{file.label} has no labels, so the realised loss is not known. If it has, name them with --target."
    )
    return [trial.outlook(predicted[0])]
