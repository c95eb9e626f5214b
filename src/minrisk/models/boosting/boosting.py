"""Adding trees while they lower a loss on rows that they are not fitted to."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.boosting.growth import Grower, Grown, Shape
from minrisk.terms.binned.trees import Trees

# (scores, rows, slopes) -> those rows' loss. It fills their gradients and then curvatures into `slopes`.
Objective = Callable[[Array, Array, Array], float]


class Pace(NamedTuple):
    """The share of each step to take, and of the rows and columns that a tree sees; when to give up.

    Trees that have already saved twenty times the least gain get three times the patience.
    """

    rate: float = 0.1
    rows: float = 0.6
    columns: float = 0.7
    patience: int = 10
    most_trees: int = 500
    least_gain: float = 2e-4  # a share of the loss, for so many trees as the patience


class Boosted(NamedTuple):
    """The trees, leaves x outputs of steps, what they add to the scores, and the fall in tested loss."""

    trees: Trees
    steps: Array
    added: Array
    gain: float


def boosted(
    codes: Array,
    n_numeric: int,
    offsets: Array,
    objective: Objective,
    is_tested: Array,
    seed: int,
    pace: Pace,
    shape: Shape,
    signs: Array | None = None,
) -> Boosted | None:
    """On columns x rows of a grid's codes, from rows x outputs of `offsets`. None if no tree helps."""
    random, signs = np.random.default_rng(seed), np.zeros(len(codes)) if signs is None else signs
    grower = Grower(np.ascontiguousarray(codes.T), n_numeric, offsets.shape[1], shape, signs)
    scores, slopes = offsets.copy(), np.zeros((len(offsets), grower.width))
    fitted, tested = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
    draws = [fitted[random.random(len(fitted)) < pace.rows] for _ in range(7)]
    losses, grown = [objective(scores, tested, slopes)], list[Grown]()
    while len(grown) < pace.most_trees:
        rows = draws[len(grown) % len(draws)]
        objective(scores, rows, slopes)
        columns = np.sort(random.permutation(len(codes))[: int(np.ceil(pace.columns * len(codes)))])
        grown.append(tree := grower.grown(slopes, rows, columns))
        tree.steps[:] *= pace.rate
        _add(tree, codes, 1, scores)
        losses.append(objective(scores, tested, slopes))
        patience = pace.patience * (
            1 if losses[0] - min(losses) < 20 * pace.least_gain * abs(losses[0]) else 3
        )
        earlier, recent = losses[:-patience], losses[-patience:]
        if earlier and min(earlier) - min(recent) <= pace.least_gain * abs(losses[-1]):
            break
    if not (best := int(np.argmin(losses))):
        return None
    for tree in grown[best:]:
        _add(tree, codes, -1, scores)
    trees = Trees.joined([tree[:3] for tree in grown[:best]])
    steps = np.concatenate([tree.steps for tree in grown[:best]])[trees.is_leaf]
    return Boosted(trees, steps, scores - offsets, losses[0] - losses[best])


def _add(tree: Grown, codes: Array, sign: int, scores: Array) -> None:
    scores += (sign * tree.steps).take(Trees.joined([tree[:3]]).leaves(codes)[0], axis=0)
