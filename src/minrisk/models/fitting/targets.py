"""Whether a file's target holds classes or a quantity."""

from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.errors import note, require_one_of
from minrisk.files.reader import TableFile
from minrisk.files.refusals import offering
from minrisk.models.fitting.from_files import for_training
from minrisk.models.observations.labelling import MOST_CODES
from minrisk.models.recipe import Recipe
from minrisk.statistics.amounts import QUANTITY

_FEW_VALUES, _ROWS_OF_A_CLASS = 20, 10


def with_target(
    file: TableFile, recipe: Recipe, target: str, kind: str | None, loss: Loss | None
) -> tuple[TableFile, tuple[Any, ...]]:
    """The file ready `for_training`, and its known classes: `QUANTITY`, or none yet.

    The stated `kind` settles it, or else the loss, a textbook model or priors, or the values.
    """
    require_one_of("--target-kind", kind or "class", ("class", "quantity"))
    labelled = for_training(file, recipe, target)
    if kind or loss:
        is_quantity = kind == "quantity" if kind else bool(loss and loss.outcome)
    else:
        with offering("--columns", "{}=categorical"):  # the first look at the file's values
            may_be_quantity = recipe.model == "auto" and recipe.priors is None
            is_quantity = may_be_quantity and _holds_amounts(labelled, file.find(target))
    return (for_training(file, recipe, target, is_number=True), QUANTITY) if is_quantity else (labelled, ())


def _holds_amounts(file: TableFile, target: str) -> bool:
    """The first batch tells, unless the file may be sorted by its target."""
    distinct, n_rows = np.zeros(0), 0
    for table in file.tables():
        if table.readings[target].type != "number":
            return False
        values = table.numbers((target,))[:, 0]
        values = values[~np.isnan(values)]
        distinct, n_rows, steps = np.union1d(distinct, values), n_rows + len(values), np.diff(values)
        if len(distinct) > MOST_CODES or ((steps > 0).any() and (steps < 0).any()):
            break
    if len(distinct) <= _FEW_VALUES:
        return False
    if (distinct % 1).any() or len(distinct) > min(MOST_CODES, n_rows / _ROWS_OF_A_CLASS):
        note(f"'{target}' is taken as a quantity. If its values are codes, give --target-kind class.")
        return True
    note(f"'{target}' is taken as classes. If its values are amounts, give --target-kind quantity.")
    return False
