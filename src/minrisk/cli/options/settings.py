"""Options that several commands share, and values such as reject=10%."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from minrisk.errors import InputError, note
from minrisk.files.options import ReadOptions

if TYPE_CHECKING:
    from minrisk.decision.limits.budget import Budget
    from minrisk.decision.loss import Loss
    from minrisk.models.classifier import Classifier


def with_point(cost: str | None, flag: str) -> str | None:
    """0,4 is 0.4, but 1,500 has two readings."""
    if cost and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cost):
        raise InputError(f"{flag} {cost} has two readings. Write it with a decimal point and no separators.")
    return cost and re.sub(r"^(\d+),(\d+)$", r"\1.\2", cost)


ModelArgument = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file from `minrisk fit`.")]
LossOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="What each action costs for each truth: see `minrisk loss --help`. Replaces a model's own.",
    ),
]
JobsOption = Annotated[int | None, typer.Option(metavar="N", help="Threads. By default, all cores.")]
LabelsOption = Annotated[
    str | None, typer.Option(metavar="COL", help="The column of labels, if not named as in training.")
]
RejectOption = Annotated[
    str | None,
    typer.Option(
        metavar="COST",
        callback=lambda cost: with_point(cost, "--reject"),
        help="Add the action reject (pass to a person) at this cost.",
    ),
]
CapacityOption = Annotated[
    list[str] | None,
    typer.Option(
        "--capacity",
        metavar="ACTION=CAP",
        help="At most a share (10%, 0.1) or a number (50) of rows. Repeatable.",
    ),
]
BudgetOption = Annotated[
    str | None, typer.Option(metavar="TOTAL", help="The most that all the rows may spend. Needs --spend.")
]
SpendOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="ACTION=COST", help="What an action uses of the budget: 5, or 0.1*bill. Repeatable."
    ),
]
NoFeedCheckFlag = Annotated[
    bool, typer.Option("--no-feed-check", help="Go on even if a column is empty, unseen or on another scale.")
]


def budget_of(total: str | None, spends: list[str] | None, is_priced: bool = False) -> Budget | None:
    """From --budget and --spend. A budget that `is_priced` by an earlier run needs no total."""
    if total is None and not spends:
        return None
    if not spends or (total is None and not is_priced):
        raise InputError("--budget and --spend go together, as in --budget 20000 --spend call=5.")
    from minrisk.decision.limits.budget import Budget

    spend: dict[str, str | None] = {}
    for setting in spends:
        is_list = re.fullmatch(r"([^=,]+=\s*[\d.]+\s*,)+[^=,]+=[^=,]+", setting)
        for piece in setting.split(",") if is_list else [setting]:
            action, _, cost = map(str.strip, piece.replace("＝", "=").partition("="))
            if not cost or action in spend:
                raise InputError(f"--spend takes ACTION=COST, once for each action, not {setting!r}.")
            spend[action] = with_point(cost, "--spend")
    if total and "%" in total:
        raise InputError("--budget is an amount, such as 20000. For a share of the rows, use --capacity.")
    return Budget(number(with_point(total, "--budget") or "", "--budget") if total else float("inf"), spend)


def read_loss(path: Path | None, reading: ReadOptions) -> Loss | None:
    """Of the reading flags, only the decimal mark is the user's habit and not the data file's own layout."""
    from minrisk.decision.loss import Loss

    return Loss.read(path, decimal=reading.decimal) if path else None


def stated_loss(classifier: Classifier, path: Path | None, reject: str | None, reading: ReadOptions) -> Loss:
    """What --loss and --reject make of a model's own loss, over its classes."""
    from minrisk.decision.loss import as_loss

    stated = read_loss(path, reading) or classifier.loss
    if stated is None:
        note("There is no loss, so every mistake costs 1. State the costs with --loss.")
    elif path:
        stated.check(classifier.classes)
    loss = as_loss(stated, classifier.classes)
    return loss if reject is None else loss.with_reject(reject)


def number(text: str, flag: str) -> int | float:
    """50 is an int; 0.5 and 50% are floats."""
    word = text.strip().replace("％", "%")
    try:
        return int(word) if word.isdigit() else float(word[:-1]) / 100 if word.endswith("%") else float(word)
    except ValueError:
        raise InputError(f"{flag} has {text!r} where it needs a number, such as 0.1 or 10%.") from None


def numbers_by_name(settings: list[str] | None, flag: str) -> dict[str, int | float] | None:
    """From NAME=NUMBER, repeated or joined by commas."""
    texts = texts_by_name(settings, flag, "NAME=NUMBER, with a decimal point and no separators")
    return {name: number(text, flag) for name, text in texts.items()} if texts else None


def texts_by_name(settings: list[str] | None, flag: str, form: str) -> dict[str, str] | None:
    """From NAME=TEXT, repeated or joined by commas. A name may itself hold a comma or an equals sign."""
    found: dict[str, str] = {}
    for setting in settings or ():
        pending: list[str] = []
        for piece in setting.replace("，", ",").replace("＝", "=").split(","):
            pending.append(piece)
            if "=" in piece:
                name, _, value = ",".join(pending).rpartition("=")
                if name.strip() in found:
                    raise InputError(f"{flag} names {name.strip()!r} twice. Give it one value.")
                found[name.strip()], pending = value.strip(), []
        if pending:
            raise InputError(f"{flag} takes {form}, not {setting!r}.")
    return found or None
