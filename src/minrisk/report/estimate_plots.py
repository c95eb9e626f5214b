"""Pictures of estimates. Each takes one estimate, or a dict of them by group, to draw on the same axes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.probability.checks import tails
from minrisk.probability.columns import by_name, numbers
from minrisk.report.style import GREY, MOST_POINTS, axes_or_new, colour, finished, legend

if TYPE_CHECKING:
    from minrisk.probability.families.base import Estimate

_MOST_LINES = 8
_MARKS = {"ml": ("ML", "v"), "map": ("MAP", "o")}


def plot_posterior(estimate: Any, parameter: Any = None, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """Prior, likelihood and posterior of one parameter, with its ML and MAP estimates marked.

    By default it is the first parameter, or of one categorical estimate the most common categories. The
    likelihood is posterior / prior, scaled to the posterior's height.
    """
    ax, groups = axes_or_new(ax), _groups(estimate)
    first = next(iter(groups.values()))
    known = list(dict.fromkeys(name for each in groups.values() for name in each.posteriors))
    if parameter is not None and parameter not in known:
        raise InputError(f"The parameter must be one of {known}, not {parameter!r}.")
    name = known[0] if parameter is None else parameter
    curves = [(group, each, name) for group, each in groups.items() if name in each.posteriors]
    if of_categories := parameter is None and first is estimate and first.family == "categorical":
        common = sorted(known, key=first.parameters.__getitem__, reverse=True)[:_MOST_LINES]
        curves = [(category, first, category) for category in known if category in common]
    span = np.concatenate([_span(each, own) for _, each, own in curves])
    handles, key = [], dict[str, Any]()
    for i, (label, each, own) in enumerate(curves):
        line, *parts = _belief(ax, each, own, span, level, colour(i))
        line.set_label("posterior" if label is None else str(label))
        handles.append(line)
        key = {part.get_label(): part for part in parts} | key
    ax.set(xlabel="probability" if of_categories else str(name), ylabel="density", ylim=(0, None))
    ax.set_title("Prior, likelihood and posterior")
    legend(ax, [*handles, *key.values()], fontsize="small")
    return finished(ax)


def plot_density(estimate: Any, data: Any, ax: Axes | None = None) -> Axes:
    """A Gaussian or kernel estimate's predictive density, over a histogram of the data."""
    ax, groups = axes_or_new(ax), _groups(estimate)
    samples = {group: numbers(data if group is None else data[group]).ravel() for group in groups}
    values = np.concatenate(list(samples.values()))
    values, predictives = values[~np.isnan(values)], [each.predictive for each in groups.values()]
    margin = max(np.ptp(values) / 5, *(3 * (each.ppf(0.75) - each.ppf(0.5)) for each in predictives))
    grid = np.linspace(values.min() - margin, values.max() + margin, 300)
    edges = np.histogram_bin_edges(values, min(60, int(len(values) ** 0.5) + 1))
    for i, ((group, sample), predictive) in enumerate(zip(samples.items(), predictives, strict=True)):
        ax.hist(sample[~np.isnan(sample)], edges.tolist(), density=True, color=colour(i), alpha=0.2)
        ax.plot(
            grid, predictive.pdf(grid), color=colour(i), label="predictive" if group is None else str(group)
        )
    ax.set(ylabel="density", title="Distribution of a new value")
    legend(ax, ax.lines[-len(groups) :])
    return finished(ax)


def plot_joint(estimate: Any, data: Any, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """The points of a joint Gaussian's first two columns, and the ellipse that holds `level` of new ones."""
    ax, groups, outside = axes_or_new(ax), _groups(estimate), 2 * tails(level)[0]
    angles, handles = np.linspace(0, 2 * np.pi, 200), []
    for i, (group, each) in enumerate(groups.items()):
        if len(getattr(each, "names", ())) < 2:
            raise InputError("This plot takes a Gaussian estimate of two or more columns.")
        points = numbers(by_name(data if group is None else data[group], each.names))
        points, pair = points[:: 1 + len(points) // MOST_POINTS, :2], each.marginal(*each.names[:2])
        # In two dimensions the squared distance has a closed-form quantile, for Student's t as well.
        squared = -2 * np.log(outside) if np.isinf(pair.dof) else pair.dof * (outside ** (-2 / pair.dof) - 1)
        sds = np.sqrt(np.diag(pair.shape))
        turn = np.arccos(np.clip(pair.shape[0, 1] / (sds.prod() or 1), -1, 1))
        ellipse = pair.location + np.sqrt(squared) * sds * np.cos(angles[:, None] + [0, turn])
        ax.plot(*points.T, "o", color=colour(i), ms=4 if len(points) < 200 else 2, alpha=0.5, mew=0)
        handles += ax.plot(*ellipse.T, color=colour(i), label="ellipse" if group is None else str(group))
        ax.plot(*pair.location, "+", color=colour(i), ms=12, mew=2)
        ax.set(xlabel=str(each.names[0]), ylabel=str(each.names[1]))
    ax.set_title(f"Where {100 * level:g}% of new points fall")
    legend(ax, handles)
    return finished(ax)


def _groups(estimate: Any) -> dict[Any, Any]:
    return dict(estimate) if isinstance(estimate, Mapping) else {None: estimate}


def _belief(ax: Axes, estimate: Estimate, name: Any, span: Array, level: float, shade: str) -> list[Any]:
    """The posterior's line, and then the other things drawn."""
    prior, posterior = estimate.priors.get(name), estimate.posteriors[name]
    if not hasattr(posterior, "pdf"):
        return [ax.axvline(posterior.mean(), color=shade)]
    grid, inside = (
        np.union1d(_between(posterior.ppf([0.001, 0.999])), _between(span)),
        _between(posterior.ppf(tails(level))),
    )
    density, label = posterior.pdf(grid), f"{100 * level:g}% credible interval"
    drawn: list[Any] = ax.plot(grid, density, color=shade)
    drawn.append(ax.fill_between(inside, posterior.pdf(inside), color=shade, alpha=0.2, lw=0, label=label))
    if prior is None:
        return drawn
    drawn += ax.plot(grid, prior.pdf(grid), "--", color=GREY, label="prior")
    with np.errstate(invalid="ignore"):
        logs = posterior.logpdf(grid) - prior.logpdf(grid)
    logs[~np.isfinite(logs)] = np.nan
    likelihood = np.exp(logs - np.nanmax(logs)) * density[np.isfinite(density)].max()
    drawn += ax.plot(grid, likelihood, ":", color=shade, label="likelihood, scaled")
    for method, value in _points(estimate, name).items():
        (label, marker), curve = _MARKS[method], likelihood if method == "ml" else density
        height = np.interp(value, grid[np.isfinite(curve)], curve[np.isfinite(curve)])
        size = 10 if method == "ml" else 5
        drawn += ax.plot(value, height, marker, color=shade, ms=size, mec="white", label=label, clip_on=False)
    return drawn


def _points(estimate: Estimate, name: Any) -> dict[str, float]:
    return {method: estimate.by(method).figures[name] for method in _MARKS if method in estimate.methods}


def _span(estimate: Estimate, name: Any) -> Array:
    """The posterior, the estimates, and the bulk of a stated prior: a vague one would squeeze the rest."""
    ends = [*estimate.posteriors[name].ppf([0.001, 0.999]), *_points(estimate, name).values()]
    if estimate.stated and (prior := estimate.priors.get(name)) is not None:
        reach = 2 * np.ptp(prior.ppf([0.25, 0.75]))  # a heavy tail would reach much further
        ends += [*np.clip(prior.ppf([0.01, 0.99]), prior.median() - reach, prior.median() + reach)]
    return np.array(ends)


def _between(values: Array) -> Array:
    return np.linspace(values.min(), values.max(), 300)
