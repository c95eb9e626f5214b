"""Estimated bounds on the Bayes risk: how much room any better model has."""

from dataclasses import dataclass, replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.losses.amounts import figure
from minrisk.display import Printable
from minrisk.errors import InputError
from minrisk.evaluation.evaluation import Evaluation
from minrisk.tables.kinds import inferred_kinds
from minrisk.tables.table import Names, Table

_MOST_ROWS = 3000
_MOST_COLUMNS = 1000


@dataclass(frozen=True, repr=False)
class BayesRiskBounds(Printable):
    """The least loss that any model of these columns could have is estimated to lie from `low` to `high`."""

    low: float
    high: float
    ignores_caps: bool = False

    def __str__(self) -> str:
        return (
            f"The best possible model of these columns would lose from {figure(self.low, 3)} to "
            f"{figure(self.high, 3)} per case{' without the caps' * self.ignores_caps}. "
            "These are estimates, not guarantees."
        )


def bayes_risk_bounds(evaluation: Evaluation) -> BayesRiskBounds:
    """The upper bound is the least loss reached. The lower follows from how impure the true posteriors are.

    Their impurity, E[1 - sum of squared posteriors], is the limit of both the nearest neighbour's error and
    the best Brier score. Each overstates it in a finite sample, so the smaller is used. Caps are ignored.
    """
    costs = evaluation.loss_table.matrix
    if costs is None:
        raise InputError("Bounds on the Bayes risk need costs that are the same for every row.")
    misses = evaluation.posterior - np.eye(len(evaluation.classes))[evaluation.truth]
    impurity = min(evaluation.mean((misses**2).sum(axis=1)), _neighbour_error(evaluation))
    shares = np.bincount(evaluation.truth, evaluation.weights, costs.shape[1]) / evaluation.weights.sum()
    uncapped = replace(evaluation, capacity=None)
    high = min(uncapped.loss, uncapped.constant_loss)
    low = least_risk(costs, shares, min(impurity, 1 - shares @ shares))
    return BayesRiskBounds(min(low, high), high, bool(evaluation.capacity))


def least_risk(costs: Array, shares: Array, impurity: float) -> float:
    """The least Bayes risk of posteriors with this mean and impurity: Cover and Hart's bound, for any loss.

    By duality, for every m and every w > 0 it is at least m.shares + w * impurity plus the least, over
    actions a and posteriors p, of (costs[a] - m).p - w * (1 - p.p). The best m and w are searched for.
    """
    from scipy.optimize import minimize

    scale = np.ptp(costs) or 1.0

    def by_action(multipliers: Array) -> tuple[Array, Array]:
        m, w = multipliers[:-1], max(multipliers[-1], 1e-6)
        p = _onto_simplex((m - costs / scale) / (2 * w))
        slopes = np.column_stack([shares - p, impurity - 1 + (p**2).sum(axis=1)])
        return (costs / scale * p).sum(axis=1) + slopes @ np.append(m, w), slopes

    # The last variable is the bound itself, which must lie below that of every action.
    start = np.append(costs.min(axis=0) / scale, 0.5)
    below_each = {
        "type": "ineq",
        "fun": lambda v: by_action(v[:-1])[0] - v[-1],
        "jac": lambda v: np.column_stack([by_action(v[:-1])[1], -np.ones(len(costs))]),
    }
    found = minimize(
        lambda v: (-v[-1], -np.eye(len(v))[-1]),
        np.append(start, by_action(start)[0].min()),
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * len(shares) + [(1e-6, 1e4), (None, None)],
        constraints=below_each,
        options={"ftol": 1e-10, "maxiter": 300},
    )
    return float(max(costs.min(axis=0) @ shares, scale * by_action(found.x[:-1])[0].min()))


def _onto_simplex(points: Array) -> Array:
    """The nearest probabilities to each row."""
    ranked = -np.sort(-points, axis=1)
    shift = ((ranked.cumsum(axis=1) - 1) / np.arange(1, points.shape[1] + 1)).max(axis=1, keepdims=True)
    return np.maximum(points - shift, 0)


def _neighbour_error(evaluation: Evaluation) -> float:
    """How often a row's nearest neighbour in another cluster is of another class, in a bounded sample."""
    table = evaluation.table
    if table.is_sparse or np.ptp(evaluation.weights) > 0:
        return 1.0
    sample = np.random.default_rng(0).permutation(len(evaluation.rows))[:_MOST_ROWS]
    sample = sample[np.argsort(evaluation.rows[sample])]
    distances = _distances(table.rows(evaluation.rows[sample]), evaluation.columns[:_MOST_COLUMNS])
    if not distances.any():
        return 1.0
    clusters, truth = evaluation.clusters[sample], evaluation.truth[sample]
    distances[clusters[:, None] == clusters] = np.inf
    nearest = distances <= distances.min(axis=1, keepdims=True) + 1e-9
    return float(np.mean((nearest & (truth[:, None] != truth)).sum(axis=1) / nearest.sum(axis=1)))


def _distances(table: Table, names: Names) -> Array:
    """Rows x rows: squared differences of standardised numbers, plus 2 for each category that differs."""
    kinds = inferred_kinds(table, names, sorted_by_class=False)
    values = table.numbers((*kinds.get("numeric", ()), *kinds.get("time", ())))
    values = np.ma.masked_invalid(values.astype(np.float64))
    values = ((values - values.mean(axis=0)) / values.std(axis=0)).filled(0)
    squares = (values**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * values @ values.T
    for codes in table.categories(tuple(kinds.get("categorical", ()))).codes:
        distances += 2 * (codes[:, None] != codes)
    return distances
