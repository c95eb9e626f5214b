"""Options for a target that is a quantity."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from minrisk.cli.options.settings import read_loss, stated_loss, with_point
from minrisk.errors import InputError, note
from minrisk.files.options import ReadOptions

if TYPE_CHECKING:
    from minrisk.decision.loss import Loss
    from minrisk.models.engine import Model

UnderOption = Annotated[
    str | None, Option(metavar="COST", help="For a quantity: what each unit too little costs. Needs --over.")
]
OverOption = Annotated[
    str | None, Option(metavar="COST", help="What each unit too much costs. Either may read columns.")
]
TargetKindOption = Annotated[
    str | None, Option(metavar="class|quantity", help="Settle a target of numbers that could be either.")
]


def given_loss(path: Path | None, under: str | None, over: str | None, reading: ReadOptions) -> Loss | None:
    """From --loss, or from --under and --over."""
    if under is None and over is None:
        return read_loss(path, reading)
    if under is None or over is None or path:
        raise InputError("--under and --over go together, as in --under 4 --over 1, and replace --loss.")
    from minrisk.decision.loss import Loss

    return Loss.linear(with_point(under, "--under"), with_point(over, "--over"))


def loss_for(
    model: Model,
    path: Path | None,
    under: str | None,
    over: str | None,
    reject: str | None,
    reading: ReadOptions,
) -> Loss:
    """What the flags make of a model's own loss."""
    from minrisk.decision.losses.outcome import OF_A_QUANTITY
    from minrisk.decision.quantities import about_quantity
    from minrisk.models.classifier import Classifier

    if isinstance(model, Classifier):
        if under is not None or over is not None:
            raise InputError(OF_A_QUANTITY)
        return stated_loss(model, path, reject, reading)
    if (stated := given_loss(path, under, over, reading) or model.loss) is None:
        note("There is no loss, so each action is the mean. State costs with --under and --over, or --loss.")
    loss = about_quantity(stated, model.target)
    return loss if reject is None else loss.with_reject(reject)
