"""Plots of an evaluation. Each draws on the given Matplotlib axes, or on new ones, and returns them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, PercentFormatter

from minrisk.decision.losses.amounts import figure
from minrisk.errors import InputError
from minrisk.evaluation.curves import FACTORS, calibration, cost_sensitivity, risk_coverage
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.savings import regrets, savings
from minrisk.language.catalogue import Words
from minrisk.models.explaining.reasons import column_strengths
from minrisk.report.style import GREY, MOST_POINTS, axes_or_new, colour, finished, legend, short

_ROWS_TO_EXPLAIN = 2000


def plot_savings(evaluation: Evaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The total saving against the number of cases acted on, best first, as far as the caps allow."""
    ax, t, (_, cases, saved, n_chosen) = axes_or_new(ax), Words(language), savings(evaluation)
    shown = np.union1d(np.linspace(0, len(cases) - 1, MOST_POINTS).astype(int), n_chosen)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.plot(cases[shown], saved[shown], color=colour(0))
    label = t("report.savings_now", n=f"{cases[n_chosen]:,.0f}")
    ax.plot(cases[n_chosen], saved[n_chosen], "o", color=colour(1))
    ax.axvline(cases[n_chosen], color=colour(1), linestyle=":", label=label)
    ax.set(xlabel=t("report.savings_x"), ylabel=t("report.savings_y"))
    if saved.max() > 0:  # acting on everyone may lose so much that the peak would look flat
        ax.set_ylim(max(ax.get_ylim()[0], -saved.max()), 1.15 * saved.max())
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_formatter(FuncFormatter(lambda value, _: figure(value)))
    legend(ax)
    return finished(ax)


def plot_losses(evaluation: Evaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The loss or gain per case, with its interval, beside the baselines."""
    ax, t, stated = axes_or_new(ax), Words(language), evaluation.loss_table.as_stated
    keys = "least_risk", "most_probable", "constant"
    names = [t(f"report.{key}", action=evaluation.constant_action) for key in keys]
    losses = list(map(stated, [evaluation.loss, evaluation.most_probable_loss, evaluation.constant_loss]))
    low, high = map(stated, evaluation.interval)
    _bars(ax, [f"{short(name)}: {figure(loss, 3)}" for name, loss in zip(names, losses, strict=True)], losses)
    for bar in ax.patches[-2:]:
        bar.set_facecolor("#b6bcc6")
    ax.plot([low, high], [0, 0], color="black", marker="|", markersize=10)
    ax.set_xlabel(_per_case(evaluation, t))
    return finished(ax)


def plot_confusion(evaluation: Evaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The rows by action and truth. Mistakes are shaded by how much worse they did than the right action."""
    ax, t, counts = axes_or_new(ax), Words(language), evaluation.by_action_and_truth(None)
    paid = evaluation.by_action_and_truth(evaluation.weights * regrets(evaluation))
    ax.imshow(paid, cmap="Oranges", vmin=0, vmax=2 * paid.max() or 1, aspect="auto")
    for action, truth in np.argwhere(counts) if counts.size <= 900 else ():
        ax.text(
            truth,
            action,
            f"{counts[action, truth]:,}",
            ha="center",
            va="center",
            size=min(10, 130 / max(counts.shape)),
        )
    ax.set_xticks(range(counts.shape[1]), map(short, evaluation.classes))
    ax.set_yticks(range(counts.shape[0]), map(short, evaluation.loss_table.actions))
    ax.set(xlabel=t("common.truth"), ylabel=t("common.action"))
    return finished(ax)


def plot_calibration(evaluation: Evaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """How often something was true against the probability stated for it, with 95% Wilson intervals."""
    ax, (event, stated, observed, n_rows) = axes_or_new(ax), calibration(evaluation)
    t, pull = Words(language), 1.96**2 / n_rows
    event = short(event) if len(evaluation.classes) == 2 else t("report.likeliest")
    centre, half = (
        (observed + pull / 2) / (1 + pull),
        np.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull),
    )
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label=t("report.perfect"))
    ax.vlines(stated, centre - half, centre + half, color=colour(0), alpha=0.4)
    ax.plot(stated, observed, color=colour(0), marker="o", label=t("report.model"))
    ax.set(xlabel=t("report.calibration_x", event=event), ylabel=t("report.calibration_y"))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax)
    return finished(ax)


def plot_risk_coverage(evaluation: Evaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The loss among the cases decided, as the riskiest are set aside. What a cap rules out is shaded."""
    ax, t, (coverage, losses) = axes_or_new(ax), Words(language), risk_coverage(evaluation)
    loss = evaluation.loss_table
    ax.plot(coverage, loss.as_stated(losses), color=colour(0), marker="o" if len(coverage) < 20 else "")
    if (reject := loss.reject) is not None:
        decided = evaluation.mean(evaluation.decisions.choice != reject)
        ax.axvline(decided, color=GREY, linestyle=":", label=t("report.coverage_now", share=decided))
        if evaluation.decisions.prices.get(loss.actions[reject]):
            label = t("report.coverage_capped", action=loss.actions[reject])
            ax.axvspan(0, decided, color=GREY, alpha=0.12, linewidth=0, label=label)
        legend(ax)
    ax.set(xlabel=t("report.coverage_x"), ylabel=_per_case(evaluation, t), xlim=(0, 1.02))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return finished(ax)


def plot_cost_sensitivity(evaluation: Evaluation, ax: Axes | None = None, language: str = "en") -> Axes:
    """The loss if one cost is misjudged: solid with today's decisions, dashed had the true cost been used."""
    ax, t, stated, handles = axes_or_new(ax), Words(language), evaluation.loss_table.as_stated, []
    for position, (action, truth, kept, anew) in enumerate(cost_sensitivity(evaluation)):
        label = short(action)
        if truth is not None:
            label = t("report.sensitivity_cell", action=label, truth=short(truth))
        handles += ax.plot(np.log2(FACTORS), stated(kept), color=colour(position), label=label)
        ax.plot(np.log2(FACTORS), stated(anew), color=colour(position), linestyle="--")
    handles += ax.plot([], [], color=GREY, linestyle="--", label=t("report.sensitivity_anew"))
    ax.set_xticks([-2, -1, 0, 1, 2], t("report.factors").split(","))
    ax.set(xlabel=t("report.sensitivity_x"), ylabel=_per_case(evaluation, t))
    legend(ax, handles)
    return finished(ax)


def plot_columns(
    evaluation: Evaluation, ax: Axes | None = None, most: int = 12, language: str = "en"
) -> Axes:
    """The columns that move the odds most, on the held-out rows of the last fold."""
    if evaluation.last_model is None:
        raise InputError("The columns that matter are known only for minrisk's own classifiers.")
    rows = evaluation.rows[evaluation.last_fold]
    table = evaluation.table.rows(rows[:: 1 + len(rows) // _ROWS_TO_EXPLAIN])
    ax, strengths = axes_or_new(ax), column_strengths(evaluation.last_model, table)
    _bars(ax, [short(name) for name in strengths][:most], list(strengths.values())[:most])
    ax.set_xlabel(Words(language)("report.columns_x"))
    return finished(ax)


def _per_case(evaluation: Evaluation, t: Words) -> str:
    return t(f"report.{evaluation.loss_table.measure}_axis")


def _bars(ax: Axes, names: Sequence[str], lengths: Sequence[float]) -> None:
    ax.barh(range(len(names)), lengths, color=colour(0), height=0.65)
    ax.set_yticks(range(len(names)), names)
    ax.yaxis.set_inverted(True)
