"""The curves of an evaluation: calibration, risk against coverage, and sensitivity to the costs."""

from typing import Any, NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.rule import incurred, least
from minrisk.evaluation.evaluation import Evaluation

FACTORS = 2.0 ** np.linspace(-2, 2, 9)


class Calibration(NamedTuple):
    """For bins of rows: the mean probability `stated` for `event`, the share `observed`, and the rows."""

    event: str
    stated: Array
    observed: Array
    n_rows: Array


class Sensitivity(NamedTuple):
    """The loss if one cost is really FACTORS times as much: with the decisions `kept`, and made `anew`.

    `truth` is None for a cost that does not depend on it.
    """

    action: Any
    truth: Any
    kept: Array
    anew: Array


def calibration(evaluation: Evaluation, n_bins: int = 10) -> Calibration:
    """Of two classes, for the rarer; of more, for the most probable. Thin bins join their neighbours."""
    if len(evaluation.classes) == 2:
        rarer = int(evaluation.mean(evaluation.truth) <= 0.5)
        named, event = np.full(len(evaluation.truth), rarer), str(evaluation.classes[rarer])
    else:
        named, event = evaluation.posterior.argmax(axis=1), "the most probable class"
    stated = evaluation.posterior[np.arange(len(named)), named]
    bins = np.minimum((stated * n_bins).astype(np.intp), n_bins - 1)
    joined, current, filled = np.zeros(n_bins, np.intp), 0, 0
    for position, count in enumerate(np.bincount(bins, minlength=n_bins).tolist()):
        current, filled = (current + 1, count) if filled >= 20 else (current, filled + count)
        joined[position] = current
    bins = np.unique(joined[bins], return_inverse=True)[1]
    weights = evaluation.weights
    means = (
        np.bincount(bins, weights * v) / np.bincount(bins, weights)
        for v in (stated, named == evaluation.truth)
    )
    return Calibration(event, next(means), next(means), np.bincount(bins))


def risk_coverage(evaluation: Evaluation) -> tuple[Array, Array]:
    """(Share of cases decided, their loss per case) as the riskiest are set aside. None is rejected."""
    loss, decisions = evaluation.loss_table, evaluation.decisions
    choice, risks = decisions.choice, decisions.risks.T.copy()
    if loss.reject is not None and len(loss.actions) > 1:  # a rejected row gets its best action that has room
        full = [i for i, action in enumerate(loss.actions) if action in decisions.prices and i != loss.reject]
        risks[[loss.reject, *(full if len(full) + 1 < len(risks) else ())]] = np.inf
        choice = np.where(choice == loss.reject, least(risks, loss.tie_order), choice)
    losses = incurred(evaluation.costs, choice, evaluation.truth)
    risk = decisions.risks[np.arange(len(choice)), choice]
    order = np.argsort(risk)
    ends = np.flatnonzero(np.diff(risk[order], append=np.inf))  # no threshold parts rows of equal risk
    ends = np.unique(ends[np.searchsorted(ends, np.linspace(0.05, 1, 96) * (len(risk) - 1))])
    weight = np.cumsum(evaluation.weights[order])
    return weight[ends] / weight[-1], np.cumsum((evaluation.weights * losses)[order])[ends] / weight[ends]


def cost_sensitivity(evaluation: Evaluation, n_costs: int = 3) -> list[Sensitivity]:
    """For the costs that add most to the loss, one at a time. The fee for reject is one cost."""
    loss, paid = evaluation.loss_table, evaluation.by_action_and_truth(evaluation.weights * evaluation.losses)
    cells: dict[tuple[int, Any], tuple[float, float]] = {}
    for action, truth in np.argwhere(evaluation.costs.any(axis=2)).tolist():
        cell = action, None if action == loss.reject and loss.has_flat_reject else truth
        cells[cell] = abs(paid[cell].sum()), np.abs(evaluation.costs[cell]).mean()
    largest = sorted(cells, key=cells.__getitem__, reverse=True)
    return [_sensitivity(evaluation, *cell) for cell in largest[:n_costs]]


def _sensitivity(evaluation: Evaluation, action: int, truth: int | None) -> Sensitivity:
    kept, anew = [], []
    for factor in FACTORS:
        costs = evaluation.costs.copy()
        costs[action, slice(None) if truth is None else truth] *= factor
        kept.append(evaluation.mean(incurred(costs, evaluation.decisions.choice, evaluation.truth)))
        choice = evaluation.decided(evaluation.posterior, costs).choice
        anew.append(evaluation.mean(incurred(costs, choice, evaluation.truth)))
    name = None if truth is None else evaluation.classes[truth]
    return Sensitivity(evaluation.loss_table.actions[action], name, np.array(kept), np.array(anew))
