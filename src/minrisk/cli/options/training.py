"""What the commands that learn from labelled files share."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from minrisk.cli.options.reading import types_for
from minrisk.cli.options.settings import numbers_by_name
from minrisk.errors import InputError, require_one_of
from minrisk.files.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from minrisk.files.reader import TableFile
    from minrisk.models.fitting.examples import Batches, Examples
    from minrisk.models.recipe import Recipe

DataArgument = Annotated[
    list[Path], Argument(metavar="DATA...", help="Labelled rows: files, a folder, or - for standard input.")
]
TargetOption = Annotated[str, Option(metavar="COL", help="The column that holds the true class.")]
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
GroupsOption = Annotated[
    str | None, Option(metavar="COL", help="A column, such as a customer's ID, shared by rows of one unit.")
]
SeedOption = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]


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


def open_labelled(data: list[Path], recipe: "Recipe", reading: ReadOptions) -> "TableFile":
    """Open labelled files. A column whose kind the recipe gives is read as that kind."""
    from minrisk.files.reader import open_table

    file = open_table(data, reading)
    return file.having(types=types_for(_kinds_in(file, recipe)))


def for_features(recipe: "Recipe", file: "TableFile", target: str, ignored: Iterable[str] = ()) -> "Recipe":
    """Without the target's kind, which only says how to read it. The `ignored` are so unless given a kind."""
    kinds = dict.fromkeys(ignored, "ignore") | _kinds_in(file, recipe)
    kinds.pop(target, None)
    return replace(recipe, columns=kinds or None)


def examples_of(
    values: "pl.DataFrame", target: str, weight: str | None, groups: str | None = None
) -> "Examples":
    """Parsed rows as examples. The names are spelled as in the rows."""
    from minrisk.models.fitting.examples import Examples

    if target == weight:
        raise InputError(f"'{target}' cannot be both the target and the weight. Give each its own column.")
    features = values.drop({target, weight or target, groups or target})
    if not features.width:
        raise InputError(f"There is no column to learn from beside '{target}'. Check the file's delimiter.")
    return Examples.of(
        features, values[target], *(values[name] if name else None for name in (weight, groups))
    )


def batches_of(
    file: "TableFile", examples: Callable[["pl.DataFrame"], "Examples"], reached: Callable[[str], None]
) -> "Batches":
    """A file as a source of examples."""
    from minrisk.models.fitting.examples import Batches

    def read() -> Iterator["Examples"]:
        start = 0
        for values, _ in file.batches():
            reached(f"{start + values.height:,} rows")
            yield examples(values).starting_at(start)
            start += values.height

    return Batches(read)


def _kinds_in(file: "TableFile", recipe: "Recipe") -> dict[str, str]:
    kinds = recipe.columns if isinstance(recipe.columns, dict) else {}
    return {file.find(name): kind for name, kind in kinds.items()}


def _kinds(settings: list[str] | None) -> dict[str, str] | None:
    """From COL=KIND, repeated or joined by commas."""
    from minrisk.tables.schema import KINDS

    kinds = {}
    for name, kind in re.findall(r"\s*(.+?)\s*(?:=([^,=]*)(?:,|$)|$)", ",".join(settings or ())):
        require_one_of(f"The kind of column '{name}'", kind.strip().lower(), KINDS)
        kinds[name] = kind.strip().lower()
    return kinds or None
