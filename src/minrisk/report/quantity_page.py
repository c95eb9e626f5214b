"""The report on decisions about a quantity, with its plots of the intervals and their calibration."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter

from minrisk.decision.losses.amounts import figure
from minrisk.evaluation.quantities import QuantityEvaluation
from minrisk.language.catalogue import Words
from minrisk.models.quantities.forecast import COVERAGE
from minrisk.models.quantities.reasons import quantity_reasons
from minrisk.report.page import Sections
from minrisk.report.style import GREY, axes_or_new, colour, finished, legend

_MOST_INTERVALS, _EXAMPLES = 150, 5
_LEVEL = f"{COVERAGE:.0%}"


def plot_intervals(evaluation: QuantityEvaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The 90% intervals and outcomes of some held-out rows, evenly spaced in the order of their means."""
    ax, t, forecast = axes_or_new(ax), Words(language), evaluation.forecast
    shown = _evenly(forecast.mean, _MOST_INTERVALS)
    places, low, high = np.arange(len(shown)), forecast.low[shown], forecast.high[shown]
    outcomes, label = evaluation.outcomes[shown], t("quantities.band", level=_LEVEL)
    ax.vlines(places, low, high, color=colour(5), linewidth=1.8, label=label)
    is_within = (low <= outcomes) & (outcomes <= high)
    for which, key, shade in (is_within, "inside", colour(6)), (~is_within, "outside", colour(1)):
        ax.plot(places[which], outcomes[which], "o", markersize=3, color=shade, label=t(f"quantities.{key}"))
    ax.set(xlabel=t("quantities.intervals_x"), ylabel=t("quantities.outcome"), xticks=[])
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: figure(value)))
    legend(ax, loc="upper left")
    return finished(ax)


def plot_coverage(evaluation: QuantityEvaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The share of held-out outcomes within their central intervals, against the share that those claim."""
    ax, t, levels = axes_or_new(ax), Words(language), [*np.arange(1, 10) / 10, 0.95, 0.99]
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":")
    ax.plot(levels, list(map(evaluation.coverage_at, levels)), "o-", color=colour(0))
    ax.set(xlabel=t("quantities.calibration_x"), ylabel=t("quantities.calibration_y"))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    return finished(ax)


def quantity_sections(e: QuantityEvaluation, language: str, row_numbers: Sequence[Any] | None) -> Sections:
    """The facts of each section, in the order of the page."""
    t, loss = Words(language), e.loss_table
    facts = {"e": e, "stated": loss.as_stated, "measure": t(f"common.{loss.measure}"), "level": _LEVEL}
    plots = {"intervals": plot_intervals, "calibration": plot_coverage}
    return {
        "quantity_summary": facts,
        "findings": facts if e.findings_ else None,
        "intervals": facts | {"plots": plots, "examples": _examples(e, t, row_numbers)},
    }


def _examples(e: QuantityEvaluation, t: Words, row_numbers: Sequence[Any] | None) -> list[tuple[Any, ...]]:
    """From the last fold, cases from a low forecast to a high one: (row, outcome, reason)."""
    chosen, decisions = e.last_fold.start + _evenly(e.forecast.mean[e.last_fold], _EXAMPLES), e.decisions
    by_row = ("action", "risk", "choice", "risks", "mean", "low", "high")
    few = replace(decisions, **{name: getattr(decisions, name)[chosen] for name in by_row})
    reasons = quantity_reasons(e.last_model, e.data.rows(chosen), few, 3, t)
    names = [row + 1 if row_numbers is None else row_numbers[row] for row in e.rows[chosen].tolist()]
    return list(zip(names, map(figure, e.outcomes[chosen]), reasons, strict=True))


def _evenly(values: Any, most: int) -> Any:
    """The middle row of each of so many equal stretches of the values, in rising order."""
    size = min(most, len(values))
    return np.argsort(values, kind="stable")[(2 * np.arange(size) + 1) * len(values) // (2 * size)]
