"""The sentences of a reason."""

import math
from datetime import date, datetime, time
from typing import Any

import polars as pl

from minrisk.decision.decisions import Decisions
from minrisk.decision.losses.amounts import figure
from minrisk.language.catalogue import Words
from minrisk.tables.table import Table

_LONGEST_VALUE = 40


def contest(decisions: Decisions, row: int, rival: int, is_displaced: bool, is_gain: bool, t: Words) -> str:
    """What was chosen over what, and whether a better action had no room."""
    risks, chosen = decisions.risks[row].tolist(), decisions.choice[row]
    best, measure = risks.index(min(risks)), t("common.gain" if is_gain else "common.loss")

    def named(action: int) -> str:
        amount = figure(0 - risks[action] if is_gain else risks[action], 3)
        return t("reasons.amount", action=decisions.actions[action], measure=measure, amount=amount)

    if is_displaced:
        key = "reasons.full" if rival == best else "reasons.full_over"
        return t(key, best=named(best), chosen=named(chosen), rival=named(rival))
    return t("reasons.only" if rival == chosen else "reasons.over", chosen=named(chosen), rival=named(rival))


def because(truth: Any, causes: list[tuple[str, float]], t: Words) -> str:
    """From facts, each with what it adds to the log odds of `truth`."""
    if not causes:
        return ""
    *others, last = (t("reasons.cause", fact=fact, times=_times(strength, t)) for fact, strength in causes)
    text = t("reasons.last", others=t.joined("reasons.between", others), last=last) if others else last
    return t("reasons.odds", truth=truth, causes=text)


def cells_of(table: Table, name: str, kind: str) -> list[Any]:
    """A column's values for `fact`. A time that was given as text is read as one."""
    values = table.column(name)
    if kind == "time" and not values.dtype.is_temporal():
        seconds = pl.Series(table.numbers((name,))[:, 0] * 86_400.0, nan_to_null=True).round()
        values = (1000 * seconds).cast(pl.Int64).cast(pl.Datetime("ms"))
    return values.to_list()


def fact(column: str, value: Any, t: Words) -> str:
    """Such as "age is 41"."""
    if value is None:
        return t("reasons.lacks", column=column)
    return t("reasons.is", column=column, value=shown(value, t))


def shown(value: Any, t: Words) -> str:
    """A cell for people: a fraction is rounded, and a date has its weekday and any time of day."""
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e15 else figure(value)
    if isinstance(value, date):
        clock = value.time() if isinstance(value, datetime) else time()
        key, weekday = "day" if clock == time() else "moment", t("reasons.weekdays").split()[value.weekday()]
        return t(f"reasons.{key}", weekday=weekday, date=value.isoformat()[:10], time=f"{clock:%H:%M}")
    text = " ".join(str(value).split())
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 3] + "..."


def _times(strength: float, t: Words) -> str:
    return figure(math.exp(strength), 2) if strength < math.log(1000) else t("reasons.huge")
