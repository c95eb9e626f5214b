"""Class densities over the regions in which each action is best."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from minrisk.compute.jit import Array
from minrisk.decision.densities import KnownDensities
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import decide
from minrisk.errors import InputError, listed
from minrisk.models.classifier import Classifier
from minrisk.models.working import log_likelihoods
from minrisk.report.style import MOST_POINTS, axes_or_new, colour, finished, legend
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher
from minrisk.terms.independent.gaussian import GaussianTerm
from minrisk.terms.joint.multivariate import MultivariateTerm

_SHADE = 0.16


def plot_densities(model: Any, loss: Loss | None = None, X: Any = None, ax: Axes | None = None) -> Axes:
    """Each class's prior * density, over the decision regions, in one dimension or two.

    `model` is a `KnownDensities`, or a classifier fitted on one or two numeric columns. `X` sets the range,
    and if it holds the target its rows are drawn. A Gaussian model shows its own densities. Any other's are
    its posterior times a smoothed histogram of X.
    """
    core = getattr(model, "classifier_", model)
    classes = core.classes if isinstance(core, Classifier) else model.classes_
    loss = as_loss(model.loss if loss is None and isinstance(core, Classifier) else loss, classes)
    axes, joint, posterior, names = (
        _of_known(model) if isinstance(model, KnownDensities) else _of_fitted(core, X)
    )
    ax = axes_or_new(ax)
    curves = [_density(ax, axes, joint[..., k], colour(k), str(name)) for k, name in enumerate(loss.truths)]
    span = axes[1][[0, -1]] if len(axes) == 2 else (0, 1.3 * joint.max() or 1)
    choice = decide(posterior, loss, loss.truths).choice.reshape(joint.shape[:-1])
    regions = _regions(ax, choice, loss, (axes[0][0], axes[0][-1], span[0], span[1]))
    if isinstance(core, Classifier) and X is not None:
        _points(ax, core, as_table(X))
    ax.set(xlabel=names[0], ylabel=names[1] if len(axes) == 2 else "Prior × density")
    legend(ax, [*curves, *regions], ncols=2, fontsize="small", frameon=len(axes) == 2, framealpha=0.9)
    return finished(ax)


def _density(ax: Axes, axes: list[Array], density: Array, shade: str, label: str) -> Line2D:
    """A curve or contours, and its entry for the legend."""
    if len(axes) == 1:
        return ax.plot(axes[0], density, color=shade, label=label)[0]
    if density.any():
        ax.contour(*axes, density.T, density.max() * np.array([0.1, 0.4, 0.8]), colors=shade)
    return Line2D([], [], color=shade, label=label)


def _regions(ax: Axes, choice: Array, loss: Loss, extent: tuple[float, float, float, float]) -> list[Patch]:
    """Shade the grid by action, in its class's colour if it is one. Returns the entries for the legend."""
    palette = list(dict.fromkeys([*loss.truths, *loss.actions]))
    shades = [colour(palette.index(action)) for action in loss.actions]
    ax.imshow(
        np.atleast_2d(choice.T),
        ListedColormap(shades),
        vmin=-0.5,
        vmax=len(shades) - 0.5,
        alpha=_SHADE,
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    ax.set(xlim=extent[:2], ylim=extent[2:])
    return [
        Patch(color=shades[i], alpha=2 * _SHADE, label=f"action: {loss.actions[i]}")
        for i in np.unique(choice)
    ]


def _of_known(model: KnownDensities) -> tuple[list[Array], Array, Array, list[str]]:
    """(Grid axes, joint density on the grid x classes, points x classes of posterior, axis names)."""
    axes, points = _grid(model.typical_points())
    posterior, joint = (
        model.posterior_or_prior(points),
        np.exp(model.log_joint(model.rounded(points)).clip(max=50)),
    )
    return axes, joint.reshape(*map(len, axes), -1), posterior, ["x"] if len(axes) == 1 else ["x1", "x2"]


def _points(ax: Axes, classifier: Classifier, table: Table) -> None:
    """The labelled rows in their classes' colours: as dots, or in one dimension as ticks along the axis."""
    if (position := Matcher(table.names)(classifier.target) if classifier.target else -1) < 0:
        return
    table = table.rows(np.arange(0, table.n_rows, 1 + table.n_rows // MOST_POINTS))
    codes = np.array(list(map(Matcher(classifier.classes), table.column(table.names[position]))))
    values = classifier.schema.aligned(table).numbers(_columns(classifier))[codes >= 0]
    x, y, marker = (*values.T, ".") if values.shape[1] == 2 else (values, 0 * values, "|")
    shades = list(map(colour, codes[codes >= 0]))
    ax.scatter(
        x, y, c=shades, marker=marker, alpha=0.6, s=25 if marker == "." else 200, linewidths=marker == "|"
    )


def _columns(classifier: Classifier) -> Names:
    names = tuple(name for name in classifier.schema.names if name in classifier.schema.used)
    if not 0 < len(names) <= 2 or set(names) & set(classifier.schema.of_kind("categorical", "text")):
        raise InputError(
            f"Regions are drawn for one or two numeric columns, but the model reads {listed(names)}. "
            "Fit it on one or two, by giving the others the kind 'ignore'."
        )
    return names


def _of_fitted(model: Any, X: Any) -> tuple[list[Array], Array, Array, list[str]]:
    if not isinstance(model, Classifier):
        return _of_foreign(model, X)
    names = _columns(model)
    if X is None:
        scales = {name: scale for term in model.terms for name, scale in term.scales()}
        means, sds = np.transpose([scales.get(name, (0, 1)) for name in names])
        values = np.stack([means - 3 * sds, means + 3 * sds])
    else:
        values = model.schema.aligned(as_table(X)).numbers(names)
    axes, points = _grid(values)
    grid = as_table(dict(zip(names, points.T, strict=True)))
    posterior = model.posterior(grid)
    if model.weights is None and all(
        isinstance(term, GaussianTerm | MultivariateTerm) for term in model.terms
    ):
        joint = model.priors * np.exp(sum(log_likelihoods(model, grid).values()))
    else:
        joint = posterior * (0 if X is None else _smoothed(values, axes))
    return axes, joint.reshape(*map(len, axes), -1), posterior, list(names)


def _of_foreign(model: Any, X: Any) -> tuple[list[Array], Array, Array, list[str]]:
    """A scikit-learn classifier."""
    if X is None:
        raise InputError("To plot this classifier, pass rows of its one or two numeric columns as X.")
    table = as_table(X)
    names = tuple(getattr(model, "feature_names_in_", table.names))
    axes, points = _grid(values := table.numbers(names))
    is_frame = hasattr(X, "iloc") or hasattr(X, "with_columns")
    posterior = model.predict_proba(type(X)(dict(zip(names, points.T, strict=True))) if is_frame else points)
    return axes, (posterior * _smoothed(values, axes)).reshape(*map(len, axes), -1), posterior, list(names)


def _smoothed(values: Array, axes: list[Array]) -> Array:
    """The density of the rows at each point of the grid, as a column."""
    from scipy.ndimage import gaussian_filter

    values, steps = values[~np.isnan(values).any(axis=1)], np.array([axis[1] - axis[0] for axis in axes])
    edges = [np.append(axis - step / 2, axis[-1] + step / 2) for axis, step in zip(axes, steps, strict=True)]
    widths = values.std(axis=0) * len(values) ** (-1 / (len(axes) + 4))  # Scott's rule
    density = gaussian_filter(np.histogramdd(values, edges, density=True)[0], widths / steps, mode="constant")
    return np.asarray(density).reshape(-1, 1)


def _grid(values: Array) -> tuple[list[Array], Array]:
    """Evenly spaced axes that span the rows, and every point of their grid."""
    values = values[~np.isnan(values).any(axis=1)]
    if values.shape[1] > 2 or not values.size:
        raise InputError(
            f"Densities can be drawn for rows of one or two numbers, not of shape {values.shape}."
        )
    margins = np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0) / 10, 1)
    ends = zip(values.min(axis=0) - margins, values.max(axis=0) + margins, strict=True)
    axes = [np.linspace(low, high, 1001 if values.shape[1] == 1 else 301) for low, high in ends]
    return axes, np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
