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
from minrisk.errors import InputError
from minrisk.report.style import axes_or_new, colour, finished, legend
from minrisk.tables.adapters.inputs import as_table

_SHADE = 0.16


def plot_densities(model: Any, loss: Loss | None = None, X: Any = None, ax: Axes | None = None) -> Axes:
    """Each class's prior * density, over the decision regions, in one dimension or two.

    `model` is a `KnownDensities`, or any fitted classifier with rows `X` of its one or two numeric columns.
    A classifier's densities are its posterior times a smoothed histogram of X.
    """
    loss = as_loss(
        getattr(model, "loss", None) if loss is None and hasattr(model, "decide") else loss, model.classes_
    )
    is_known = isinstance(model, KnownDensities)
    axes, joint, posterior, names = _of_known(model) if is_known else _of_fitted(model, X)
    ax = axes_or_new(ax)
    curves = [_density(ax, axes, joint[..., k], colour(k), str(name)) for k, name in enumerate(loss.truths)]
    span = axes[1][[0, -1]] if len(axes) == 2 else (0, 1.3 * joint.max())
    choice = decide(posterior, loss, loss.truths).choice.reshape(joint.shape[:-1])
    regions = _regions(ax, choice, loss, (axes[0][0], axes[0][-1], span[0], span[1]))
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


def _of_fitted(model: Any, X: Any) -> tuple[list[Array], Array, Array, list[str]]:
    from scipy.ndimage import gaussian_filter

    if X is None:
        raise InputError("To plot a fitted classifier, pass rows of its one or two numeric columns as X.")
    table = as_table(X)
    values = table.numbers(table.names)
    values = values[~np.isnan(values).any(axis=1)]
    axes, points = _grid(values)
    steps = np.array([axis[1] - axis[0] for axis in axes])
    edges = [np.append(axis - step / 2, axis[-1] + step / 2) for axis, step in zip(axes, steps, strict=True)]
    widths = values.std(axis=0) * len(values) ** (-1 / (len(axes) + 4))  # Scott's rule
    density = gaussian_filter(np.histogramdd(values, edges, density=True)[0], widths / steps, mode="constant")
    columns = dict(zip(table.names, points.T, strict=True))
    is_frame = hasattr(X, "iloc") or hasattr(X, "with_columns")
    posterior = model.predict_proba(type(X)(columns) if is_frame else points)
    return axes, density[..., None] * posterior.reshape(*density.shape, -1), posterior, list(table.names)


def _grid(values: Array) -> tuple[list[Array], Array]:
    """Evenly spaced axes that span the rows, and every point of their grid."""
    if values.shape[1] > 2 or not values.size:
        raise InputError(
            f"Densities can be drawn for rows of one or two numbers, not of shape {values.shape}."
        )
    margins = np.where(np.ptp(values, axis=0) > 0, np.ptp(values, axis=0) / 20, 1)
    ends = zip(values.min(axis=0) - margins, values.max(axis=0) + margins, strict=True)
    axes = [np.linspace(low, high, 1001 if values.shape[1] == 1 else 301) for low, high in ends]
    return axes, np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
