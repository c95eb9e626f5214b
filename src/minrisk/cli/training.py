"""What the commands that learn from labelled files share."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from minrisk.cli.settings import numbers_by_name
from minrisk.errors import InputError
from minrisk.tables.files.options import ColumnType, ReadOptions

if TYPE_CHECKING:
    from minrisk.models.examples import Batches, Examples
    from minrisk.models.recipe import Recipe
    from minrisk.tables.files.reader import TableFile

DataArgument = Annotated[
    list[Path], Argument(metavar="DATA...", help="Labelled rows: files, a folder, or - for standard input.")
]
TargetOption = Annotated[str, Option(metavar="COL", help="The column that holds the true class.")]
LossOption = Annotated[Path | None, Option(metavar="FILE", help="What each action costs for each truth.")]
ModelOption = Annotated[str, Option(metavar="auto|naive|tan|aode|gaussian", help="The classifier.")]
ColumnsOption = Annotated[
    list[str] | None,
    Option(metavar="COL=KIND", help="A column's kind: numeric, categorical, text, ignore, ... Repeatable."),
]
PriorsOption = Annotated[
    list[str] | None, Option(metavar="CLASS=SHARE,...", help="Class priors, in place of the data's shares.")
]
EstimateOption = Annotated[str, Option(metavar="ml|map|bayes", help="How a textbook model estimates.")]
AlphaOption = Annotated[float, Option(metavar="A", help="A textbook model's Dirichlet concentration.")]
CovarianceOption = Annotated[str, Option(metavar="full|shared", help="For --model gaussian: QDA or LDA.")]
WeightOption = Annotated[
    str | None, Option(metavar="COL", help="A column that says how many times a row counts.")
]
SeedOption = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
JobsOption = Annotated[int | None, Option(metavar="N", help="Threads. By default, all cores.")]

_TYPES: dict[str, ColumnType] = {
    "categorical": "string",
    "text": "string",
    "ignore": "string",
    "time": "time",
}


def recipe_of(
    model: str,
    columns: list[str] | None,
    priors: list[str] | None,
    estimate: str,
    alpha: float,
    covariance: str,
    seed: int,
) -> "Recipe":
    """The flags as a recipe."""
    from minrisk.models.recipe import Recipe

    if model == "auto" and (estimate, alpha) != ("bayes", 1.0):
        raise InputError("--estimate and --alpha are for the textbook models. Add, say, --model naive.")
    if model != "gaussian" and covariance != "full":
        raise InputError("--covariance is for the Gaussian model. Add --model gaussian.")
    return Recipe(
        model, _kinds(columns), numbers_by_name(priors, "--priors"), estimate, alpha, covariance, seed=seed
    )


def open_labelled(data: list[Path], recipe: "Recipe | dict[str, str]", reading: ReadOptions) -> "TableFile":
    """Open labelled files. A column whose kind is given, by a recipe or by name, is read as that kind."""
    from minrisk.tables.files.reader import open_table

    file, kinds = open_table(data, reading), recipe if isinstance(recipe, dict) else recipe.columns
    if not isinstance(kinds, dict):
        return file
    return file.having(
        types={file.find(n): _TYPES.get(k, "number") for n, k in kinds.items() if k != "bernoulli"}
    )


def batches_of(
    file: "TableFile", target: str, weight: str | None, reached: Callable[[str], None]
) -> "Batches":
    """A file as a source of examples. `target` and `weight` are spelled as in its values."""
    from minrisk.models.examples import Batches, Examples

    def read() -> Iterator["Examples"]:
        start = 0
        for values, _ in file.batches():
            reached(f"{start + values.height:,} rows")
            features = values.drop(target, *([weight] if weight else []))
            if not features.width:
                raise InputError(f"{file.label} has no column to learn from beside '{target}'.")
            yield Examples.of(features, values[target], values[weight] if weight else None).starting_at(start)
            start += values.height

    return Batches(read)


def _kinds(settings: list[str] | None) -> dict[str, str] | None:
    """From COL=KIND, repeated or joined by commas."""
    from minrisk.errors import require_one_of
    from minrisk.tables.schema import KINDS

    kinds = {}
    for name, kind in re.findall(r"\s*(.+?)\s*(?:=([^,=]*)(?:,|$)|$)", ",".join(settings or ())):
        require_one_of(f"The kind of column '{name}'", kind.strip().lower(), KINDS)
        kinds[name] = kind.strip().lower()
    return kinds or None
