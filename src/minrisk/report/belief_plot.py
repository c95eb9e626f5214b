"""Belief after each of a series of tests."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from minrisk.report.style import axes_or_new, colour, finished, legend

if TYPE_CHECKING:
    from minrisk.decision.diagnostics.diagnosis import Diagnosis


def plot_belief(diagnosis: Diagnosis, ax: Axes | None = None) -> Axes:
    """The probability of the condition before any test and after each, with intervals if there are any."""
    ax = axes_or_new(ax)
    beliefs = [diagnosis.prevalence, *diagnosis.posteriors]
    steps = range(len(beliefs))
    ax.plot(steps, beliefs, "o-", color=colour(0))
    if diagnosis.intervals:
        label = f"{100 * diagnosis.level:g}% credible interval"
        ax.vlines(
            steps[1:], *np.transpose(diagnosis.intervals), color=colour(0), lw=7, alpha=0.25, label=label
        )
        legend(ax)
    if len(beliefs) <= 12:
        ax.set_xticks(steps, ["before", *(f"{i + 1}: {sign}" for i, sign in enumerate(diagnosis.results))])
        for step, belief in enumerate(beliefs):
            rise = -12 if step and beliefs[step - 1] > belief > 0.05 else 7  # clear of the line that arrives
            ax.annotate(
                f"{100 * belief:.4g}%", (step, belief), (-6, rise), textcoords="offset points", ha="right"
            )
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlim=(-0.15 * len(beliefs), 1.05 * len(beliefs) - 1),
        ylim=(-0.03, 1.08),
        title="Belief after each test",
    )
    ax.set(xlabel="test and result", ylabel="probability of the condition")
    return finished(ax)
