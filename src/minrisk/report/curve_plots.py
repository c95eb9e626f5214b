"""Pictures of a fitted curve."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from minrisk.errors import InputError
from minrisk.probability.columns import numbers
from minrisk.report.style import MOST_POINTS, axes_or_new, colour, finished, legend

if TYPE_CHECKING:
    from minrisk.models.regression.curve import Curve

_STYLES = {"bayes": ("Bayes", "-", 0), "map": ("MAP", "--", 2), "ml": ("ML", ":", 1)}
_BEYOND = 0.15  # of the data's range, on each side


def plot_curve(model: Any, x: Any, y: Any, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """The ML, MAP and Bayes curves of a `BayesianCurve`'s points, and its own band, to beyond the data."""
    ax, curve = axes_or_new(ax), _curve_of(model)
    x, y = numbers(x, "x").ravel(), numbers(y, "y").ravel()
    low, high, step = np.nanmin(x), np.nanmax(x), 1 + len(x) // MOST_POINTS
    grid = np.linspace(low - _BEYOND * (high - low), high + _BEYOND * (high - low), 400)
    name, _, shade = _STYLES[curve.settings.estimate]
    band, label = (
        np.array(curve.predictive(grid).interval(level)),
        f"{100 * level:g}% band for a new point, by {name}",
    )
    ax.fill_between(grid, *band, color=colour(shade), alpha=0.15, lw=0, label=label)
    ax.plot(x[::step], y[::step], "o", color="#374151", ms=5 if len(x) < 100 else 2, label="data")
    for estimate, (name, dashes, shade) in _STYLES.items():
        with suppress(InputError):  # too few points may leave an estimate undefined
            alpha = None if estimate == "ml" else curve.settings.prior_precision
            other = replace(curve, settings=replace(curve.settings, estimate=estimate, prior_precision=alpha))
            ax.plot(grid, other.predictive(grid).mean(), dashes, color=colour(shade), label=name)
    # A polynomial soon runs away beyond the data, which would flatten everything else.
    seen = np.append(y, band[:, (low <= grid) & (grid <= high)])
    bottom, top = np.nanmin(seen), np.nanmax(seen[np.isfinite(seen)])
    if bottom < top and np.isfinite(bottom):
        ax.set_ylim(bottom - (top - bottom) / 2, top + (top - bottom) / 2)
    ax.set(
        xlabel="x",
        ylabel="y",
        title=f"{'Most probable degree' if len(curve.fits) > 1 else 'Degree'} {curve.best_degree}",
    )
    legend(ax, fontsize="small", ncols=2)
    return finished(ax)


def plot_evidence(model: Any, ax: Axes | None = None) -> Axes:
    """The log evidence of each degree that a `BayesianCurve` weighed, marked with its probability."""
    ax, curve = axes_or_new(ax), _curve_of(model)
    evidences = curve.log_evidences
    ax.plot(list(evidences), list(evidences.values()), "o-", color=colour(0))
    for degree, share in curve.degree_probabilities.items():
        if share >= 0.01 and len(evidences) > 1:
            ax.annotate(
                f"{share:.0%}", (degree, evidences[degree]), (0, 7), textcoords="offset points", ha="center"
            )
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.margins(y=0.12)
    ax.set(xlabel="degree", ylabel="log evidence", title="Evidence by degree")
    return finished(ax)


def _curve_of(model: Any) -> Curve:
    curve = getattr(model, "model_", model)
    if not hasattr(curve, "log_evidences"):
        raise InputError(f"This plot takes a fitted BayesianCurve, not {model!r}.")
    return curve
