"""An expert's prior on a class's mean, as a flag."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from minrisk.errors import InputError

if TYPE_CHECKING:
    from minrisk.models.recipe import Recipe

MeanPriorOption = Annotated[
    list[str] | None,
    Option(
        metavar="COL:CLASS=PRIOR",
        help="For --model naive: an expert's prior on a class's mean, as height:girl=160+-5. Repeatable.",
    ),
]


def with_mean_priors(recipe: Recipe, settings: list[str] | None) -> Recipe:
    """The recipe with these as its `parameter_priors`."""
    if not settings:
        return recipe
    from minrisk.probability.priors import Normal
    from minrisk.probability.wording import read_prior

    if recipe.model != "naive":
        raise InputError("--mean-prior is for naive Bayes. Add --model naive.")
    priors: dict[str, dict[str, Any]] = {}
    for setting in settings:
        subject, _, belief = setting.replace("：", ":").rpartition("=")
        column, _, name = subject.rpartition(":")
        if not column:
            raise InputError(f"--mean-prior takes COL:CLASS=PRIOR, as height:girl=160+-5, not {setting!r}.")
        priors.setdefault(column.strip(), {})[name.strip()] = read_prior(belief, Normal)
    return replace(recipe, parameter_priors=priors)
