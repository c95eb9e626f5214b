"""The points of one column of an additive model."""

from matplotlib.axes import Axes

from minrisk.language.catalogue import Words
from minrisk.models.explaining.scorecard import PointsTable
from minrisk.report.style import GREY, axes_or_new, colour, finished, short

MOST_BARS = 20


def plot_points(table: PointsTable, ax: Axes | None = None, language: str = "en", reach: float = 0) -> Axes:
    """A bar for each range or category. Of very many, those with the most points either way.

    The axis goes at least `reach` each way, so that several columns can share a scale.
    """
    ax, t = axes_or_new(ax), Words(language)
    shown = sorted(sorted(range(len(table.points)), key=lambda i: -abs(table.points[i]))[:MOST_BARS])
    points = [table.points[i] for i in shown]
    bars = ax.barh(range(len(shown)), points, color=[colour(int(own > 0)) for own in points], height=0.7)
    ax.bar_label(bars, [f"{own:+.2f}" for own in points], padding=3, size="small")
    ax.set_yticks(range(len(shown)), [short(t.said(table.labels[i])) for i in shown])
    ax.axvline(0, color=GREY, linewidth=0.6)
    ax.yaxis.set_inverted(True)
    reach = 1.15 * max(reach, *map(abs, points)) or 1
    ax.set(
        xlim=(-reach, reach),
        title=short(table.column),
        xlabel=t("report.points", truth=short(table.favoured)),
    )
    return finished(ax)
