"""Plots of an evaluation. Each draws on the given Matplotlib axes, or on new ones, and returns them."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from minrisk.decision.amounts import figure
from minrisk.errors import InputError
from minrisk.evaluation.curves import FACTORS, calibration, cost_sensitivity, risk_coverage
from minrisk.evaluation.evaluation import Evaluation
from minrisk.models.explaining.reasons import column_strengths
from minrisk.report.style import GREY, axes_or_new, colour, finished, legend

_ROWS_TO_EXPLAIN = 2000


def plot_losses(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The loss per case, with its interval, beside the baselines."""
    ax, (low, high) = axes_or_new(ax), evaluation.interval
    names = ["Minimum-risk decisions", "Most probable class", f"Always {evaluation.constant_action}"]
    losses = [evaluation.loss, evaluation.most_probable_loss, evaluation.constant_loss]
    _bars(
        ax, [f"{_short(name)}: {figure(loss, 3)}" for name, loss in zip(names, losses, strict=True)], losses
    )
    for bar in ax.patches[-2:]:
        bar.set_facecolor("#b6bcc6")
    ax.plot([low, high], [0, 0], color="black", marker="|", markersize=10)
    ax.set_xlabel("Loss per case (lower is better)")
    return finished(ax)


def plot_confusion(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The rows by action and truth, shaded by the loss that they add."""
    ax, counts = axes_or_new(ax), evaluation.by_action_and_truth(None)
    paid = evaluation.by_action_and_truth(evaluation.weights * evaluation.losses).clip(min=0)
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
    ax.set_xticks(range(counts.shape[1]), map(_short, evaluation.classes))
    ax.set_yticks(range(counts.shape[0]), map(_short, evaluation.loss_table.actions))
    ax.set(xlabel="Truth", ylabel="Action")
    return finished(ax)


def plot_calibration(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """How often something was true against the probability stated for it, with 95% Wilson intervals."""
    ax, (event, stated, observed, n_rows) = axes_or_new(ax), calibration(evaluation)
    pull = 1.96**2 / n_rows
    centre, half = (
        (observed + pull / 2) / (1 + pull),
        np.sqrt(pull * observed * (1 - observed) + pull**2 / 4) / (1 + pull),
    )
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="Perfect")
    ax.vlines(stated, centre - half, centre + half, color=colour(0), alpha=0.4)
    ax.plot(stated, observed, color=colour(0), marker="o", label="This model")
    ax.set(xlabel=f"Stated probability of {_short(event)}", ylabel="How often it was true")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend(ax)
    return finished(ax)


def plot_risk_coverage(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The loss among the cases decided, as the riskiest are set aside."""
    ax, (coverage, loss) = axes_or_new(ax), risk_coverage(evaluation)
    ax.plot(coverage, loss, color=colour(0), marker="o" if len(coverage) < 20 else "")
    if (reject := evaluation.loss_table.reject) is not None:
        decided = evaluation.mean(evaluation.decisions.choice != reject)
        legend(ax, [ax.axvline(decided, color=GREY, linestyle=":", label=f"Now: {decided:.0%} not rejected")])
    ax.set(xlabel="Share of cases decided, safest first", ylabel="Loss per decided case", xlim=(0, 1.02))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return finished(ax)


def plot_cost_sensitivity(evaluation: Evaluation, ax: Axes | None = None) -> Axes:
    """The loss if one cost is misjudged: solid with today's decisions, dashed had the true cost been used."""
    ax, handles = axes_or_new(ax), []
    for position, (action, truth, kept, anew) in enumerate(cost_sensitivity(evaluation)):
        label = _short(action) + ("" if truth is None else f" when the truth is {_short(truth)}")
        handles += ax.plot(np.log2(FACTORS), kept, color=colour(position), label=label)
        ax.plot(np.log2(FACTORS), anew, color=colour(position), linestyle="--")
    handles += ax.plot([], [], color=GREY, linestyle="--", label="had the true cost been used")
    ax.set_xticks([-2, -1, 0, 1, 2], ["a quarter", "half", "as stated", "double", "4 times"])
    ax.set(xlabel="What the cost really is", ylabel="Loss per case")
    legend(ax, handles)
    return finished(ax)


def plot_columns(evaluation: Evaluation, ax: Axes | None = None, most: int = 12) -> Axes:
    """The columns that move the odds most, on the held-out rows of the last fold."""
    if evaluation.last_model is None:
        raise InputError("The columns that matter are known only for minrisk's own classifiers.")
    rows = evaluation.rows[evaluation.last_fold]
    table = evaluation.table.rows(rows[:: 1 + len(rows) // _ROWS_TO_EXPLAIN])
    ax, strengths = axes_or_new(ax), column_strengths(evaluation.last_model, table)
    _bars(ax, [_short(name) for name in strengths][:most], list(strengths.values())[:most])
    ax.set_xlabel("Average shift in the log odds")
    return finished(ax)


def _bars(ax: Axes, names: Sequence[str], lengths: Sequence[float]) -> None:
    ax.barh(range(len(names)), lengths, color=colour(0), height=0.65)
    ax.set_yticks(range(len(names)), names)
    ax.yaxis.set_inverted(True)


def _short(label: object) -> str:
    text = str(label)
    return text if len(text) <= 32 else text[:29] + "..."
