"""What the commands that learn from labelled files share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from minrisk.cli.options.settings import numbers_by_name, texts_by_name
from minrisk.errors import InputError, require_one_of

if TYPE_CHECKING:
    from minrisk.models.recipe import Recipe
    from minrisk.tables.table import Table

DataArgument = Annotated[
    list[Path], Argument(metavar="DATA...", help="Labelled rows: files, a folder, or - for standard input.")
]
TargetOption = Annotated[str, Option(metavar="COL", help="The column that holds the true class or amount.")]
ModelOption = Annotated[
    str,
    Option(metavar="auto|additive|naive|tan|aode|gaussian", help="The classifier. additive is a scorecard."),
]
ColumnsOption = Annotated[
    list[str] | None,
    Option(metavar="COL=KIND", help="A column's kind: numeric, categorical, text, ignore, ... Repeatable."),
]
PriorsOption = Annotated[
    list[str] | None, Option(metavar="CLASS=SHARE,...", help="Class priors, in place of the data's shares.")
]
EstimateOption = Annotated[
    str,
    Option(
        metavar="ml|unbiased|map|bayes", help="How a textbook model estimates. unbiased divides by N - 1."
    ),
]
AlphaOption = Annotated[float, Option(metavar="A", help="A textbook model's Dirichlet concentration.")]
CovarianceOption = Annotated[str, Option(metavar="full|shared", help="For --model gaussian: QDA or LDA.")]
WeightOption = Annotated[
    str | None, Option(metavar="COL", help="A column that says how many times a row counts.")
]
GroupsOption = Annotated[
    str | None, Option(metavar="COL", help="A column, such as a customer's ID, shared by rows of one unit.")
]
SeedOption = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
MonotoneOption = Annotated[
    list[str] | None,
    Option(metavar="COL=CLASS", help="A higher value never makes this class less probable. Repeatable."),
]
HalfLifeOption = Annotated[
    float | None, Option(metavar="ROWS", help="Forget: a row counts half once so many more have arrived.")
]


def recipe_of(
    model: str,
    columns: list[str] | None,
    priors: list[str] | None,
    estimate: str,
    alpha: float,
    covariance: str,
    seed: int,
    monotone: list[str] | None = None,
    half_life: float | None = None,
) -> Recipe:
    """The flags as a recipe."""
    from minrisk.models.recipe import MODELS, Recipe

    require_one_of("model", model, (*MODELS, "additive"))
    model, interactions = ("auto", False) if model == "additive" else (model, True)
    if model == "auto" and (estimate, alpha) != ("bayes", 1.0):
        raise InputError("--estimate and --alpha are for the textbook models. Add, say, --model naive.")
    if model != "gaussian" and covariance != "full":
        raise InputError("--covariance is for the Gaussian model. Add --model gaussian.")
    return Recipe(
        model,
        _kinds(columns),
        numbers_by_name(priors, "--priors"),
        estimate,
        alpha,
        covariance,
        seed=seed,
        monotone=_favoured_classes(monotone),
        interactions=interactions,
        half_life=half_life,
    )


def counting_rows(reached: Callable[[str], None]) -> Callable[[Table], None]:
    """What shows progress through a file's batches."""
    return lambda table: reached(f"{table.positions[-1] + 1 if table.n_rows else 0:,} rows")


def _favoured_classes(settings: list[str] | None) -> dict[str, str] | None:
    return texts_by_name(settings, "--monotone", "COL=CLASS, such as late_payments=bad")


def _kinds(settings: list[str] | None) -> dict[str, str] | None:
    """From COL=KIND, repeated or joined by commas."""
    from minrisk.tables.schema import KINDS

    kinds = {}
    for name, kind in re.findall(r"\s*(.+?)\s*(?:=([^,=]*)(?:,|$)|$)", ",".join(settings or ())):
        require_one_of(f"The kind of column '{name}'", kind.strip().lower(), KINDS)
        kinds[name] = kind.strip().lower()
    return kinds or None
