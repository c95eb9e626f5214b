"""What acting on the best cases saves, against doing nothing."""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.rule import incurred
from minrisk.decision.thresholds import idle_action, limited_actions
from minrisk.evaluation.evaluation import Evaluation


class Savings(NamedTuple):
    """After each row of the list: the `cases` acted on, and what they really `saved` against action `idle`.

    The decisions act on the first `n_chosen` rows.
    """

    idle: int
    cases: Array
    saved: Array
    n_chosen: int


def savings(evaluation: Evaluation) -> Savings:
    """Rows in order of expected saving. Past the chosen ones the list goes on only with unlimited actions."""
    e, decisions = evaluation, evaluation.decisions
    limited = limited_actions(decisions, e.budget)
    idle = idle_action(e.costs, np.bincount(e.truth, e.weights), limited)
    others = decisions.risks.copy()
    others[:, [idle, *limited]] = np.inf
    is_chosen = decisions.choice != idle
    action = np.where(is_chosen, decisions.choice, others.argmin(axis=1))
    expected = decisions.risks[:, idle] - np.where(is_chosen, decisions.risk, others.min(axis=1))
    order = np.lexsort((-expected, ~is_chosen))[: np.isfinite(expected).sum()]
    saved = e.weights * (incurred(e.costs, idle, e.truth) - incurred(e.costs, action, e.truth))
    cases, saved = (np.append(0, values[order].cumsum()) for values in (e.weights, saved))
    return Savings(idle, cases, saved, int(is_chosen.sum()))


def regrets(evaluation: Evaluation) -> Array:
    """How much more each decision cost than the best action for its truth. A right call has 0."""
    e = evaluation
    return incurred(e.costs - e.costs.min(axis=0), e.decisions.choice, e.truth)
