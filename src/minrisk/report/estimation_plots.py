"""Pictures of belief, estimates and curves. Each draws on `ax`, or a new figure, and returns the axes."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from minrisk.errors import InputError
from minrisk.probability.checks import tails
from minrisk.probability.columns import numbers
from minrisk.report.style import GREY, axes_or_new, colour, finished, legend

if TYPE_CHECKING:
    from minrisk.decision.diagnostics.diagnosis import Diagnosis
    from minrisk.models.regression.curve import Curve
    from minrisk.probability.families.base import Estimate

_MOST_LINES = 8
_MOST_POINTS = 5000


def plot_belief(diagnosis: "Diagnosis", ax: Axes | None = None) -> Axes:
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


def plot_posterior(
    estimate: "Estimate", parameter: Any = None, level: float = 0.95, ax: Axes | None = None
) -> Axes:
    """Prior against posterior for one parameter: the first, or for categories the most common ones."""
    ax, priors, posteriors = axes_or_new(ax), estimate.priors, estimate.posteriors
    if parameter is not None and parameter not in posteriors:
        raise InputError(f"The parameter must be one of {list(posteriors)}, not {parameter!r}.")
    names = [next(iter(posteriors)) if parameter is None else parameter]
    if categories := (parameter is None and estimate.family == "categorical"):
        common = sorted(posteriors, key=estimate.parameters.__getitem__, reverse=True)[:_MOST_LINES]
        names = [name for name in posteriors if name in common]  # so that groups share their colours
    handles: list[Any] = []
    for i, name in enumerate(names):
        prior, posterior = priors.get(name), posteriors[name]
        if not hasattr(posterior, "pdf"):
            handles.append(ax.axvline(posterior.mean(), color=colour(i), label="certain"))
            continue
        # A vague prior in full would squeeze the posterior into a line.
        grid = _grid(posterior, prior if estimate.stated else None)
        handles += ax.plot(
            grid, posterior.pdf(grid), color=colour(i), label=str(name) if categories else "posterior"
        )
        inside = _between(posterior.ppf(tails(level)))
        band = ax.fill_between(inside, posterior.pdf(inside), color=colour(i), alpha=0.2, lw=0)
        line = ax.plot(grid, prior.pdf(grid), "--", color=GREY, label="prior") if prior is not None else []
        if i == len(names) - 1:
            band.set_label(f"{100 * level:g}% credible interval")
            handles += [band, *line]
    ax.set(xlabel="probability" if categories else str(names[0]), ylabel="density", ylim=(0, None))
    ax.set_title("Prior and posterior")
    legend(ax, handles)
    return finished(ax)


def plot_density(estimate: "Estimate", data: Any, ax: Axes | None = None) -> Axes:
    """A Gaussian or kernel estimate's predictive density, over a histogram of the data."""
    ax, values = axes_or_new(ax), numbers(data).ravel()
    values = values[~np.isnan(values)]
    ax.hist(values, min(60, int(len(values) ** 0.5) + 1), density=True, color=GREY, alpha=0.3, label="data")
    predictive = estimate.predictive
    margin = max(np.ptp(values) / 5, predictive.ppf(0.9) - predictive.ppf(0.5))
    grid = np.linspace(values.min() - margin, values.max() + margin, 300)
    ax.plot(grid, predictive.pdf(grid), color=colour(0), label="predictive")
    ax.set(ylabel="density", title="Distribution of a new value")
    legend(ax)
    return finished(ax)


def plot_curve(model: Any, x: Any, y: Any, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """A fitted `BayesianCurve` with its predictive band, over the points (x, y)."""
    ax, curve = axes_or_new(ax), _curve_of(model)
    x, y = numbers(x, "x").ravel(), numbers(y, "y").ravel()
    grid = _between(x)
    predictive, step = curve.predictive(grid), 1 + len(x) // _MOST_POINTS
    label = f"{100 * level:g}% band for a new point"
    ax.fill_between(grid, *predictive.interval(level), color=colour(0), alpha=0.2, lw=0, label=label)
    ax.plot(x[::step], y[::step], "o", color=colour(1), ms=5 if len(x) < 100 else 2, label="data")
    ax.plot(grid, predictive.mean(), color=colour(0), label="curve")
    degree = f"{'most probable ' * (len(curve.fits) > 1)}degree {curve.best_degree}"
    method = {"ml": "Maximum likelihood", "map": "MAP", "bayes": "Bayesian"}[curve.settings.estimate]
    ax.set(xlabel="x", ylabel="y", title=f"{method} curve, {degree}")
    legend(ax)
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


def _curve_of(model: Any) -> "Curve":
    curve = getattr(model, "model_", model)
    if not hasattr(curve, "log_evidences"):
        raise InputError(f"This plot takes a fitted BayesianCurve, not {model!r}.")
    return curve


def _grid(posterior: Any, prior: Any) -> Any:
    """Points that cover the posterior finely, and the bulk of the prior."""
    ends = posterior.ppf([0.001, 0.999])
    if prior is None:
        return _between(ends)
    reach = 2 * np.ptp(prior.ppf([0.25, 0.75]))  # a heavy tail would reach much further
    bulk = np.clip(prior.ppf([0.002, 0.998]), prior.median() - reach, prior.median() + reach)
    return np.union1d(_between(ends), _between(np.append(ends, bulk)))


def _between(values: Any) -> Any:
    return np.linspace(values.min(), values.max(), 300)
