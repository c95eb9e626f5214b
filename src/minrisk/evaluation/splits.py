"""Which rows train a model and which test it."""

from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError
from minrisk.language.catalogue import sentence
from minrisk.probability.checks import whole


class Splits(NamedTuple):
    """(Training rows, test rows) of each fold, and how they were made, in words."""

    folds: list[tuple[Array, Array]]
    description: str


def make_splits(
    truth: Array, cv: int, groups: Array | None, time: Array | None, random_state: int | None, kept: str
) -> Splits:
    """Stratified folds. A group is never on both sides of one; with `time` the past predicts the future.

    `kept` is what to call the groups.
    """
    n_folds = whole("The number of folds", cv, 2, 10**6)
    if time is not None:
        folds = _forward(time, n_folds)
        if groups is not None:
            folds = [(train, test[~np.isin(groups[test], groups[train])]) for train, test in folds]
            if not (folds := [fold for fold in folds if len(fold[1])]):
                raise InputError(
                    "Every later row is of a group seen earlier. Split by groups or by time alone."
                )
        method = sentence("findings.periods", n=len(folds))
        return Splits(folds, method if groups is None else sentence("findings.new_groups", method=method))
    units = np.arange(len(truth)) if groups is None else groups
    if (n_units := units.max(initial=-1) + 1) < n_folds:
        what = "labelled rows" if groups is None else "groups" if kept == "groups" else "distinct rows"
        raise InputError(f"There are {n_units} {what}, too few for {n_folds} folds. Ask for fewer folds.")
    seed = None if random_state is None else whole("The seed", random_state, 0, 2**63)
    fold_of = _dealt(truth, units, n_folds, np.random.default_rng(seed))
    folds = [(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)) for fold in range(n_folds)]
    method = sentence("findings.folds", n=n_folds)
    return Splits(folds, method if groups is None else sentence(f"findings.{kept}_whole", method=method))


def _dealt(truth: Array, units: Array, n_folds: int, rng: np.random.Generator) -> Array:
    """Deal the units like cards, by their rarest class and then their size, so that folds are alike."""
    sizes = np.bincount(units)
    rarity = np.argsort(np.argsort(np.bincount(truth), kind="stable"))
    rarest = np.full(len(sizes), len(rarity))
    np.minimum.at(rarest, units, rarity[truth])
    fold_of = np.empty(len(sizes), np.intp)
    fold_of[np.lexsort((rng.permutation(len(sizes)), sizes, rarest))] = np.arange(len(sizes)) % n_folds
    return fold_of[units]


def _forward(time: Array, n_folds: int) -> list[tuple[Array, Array]]:
    """Cut time into n_folds + 1 periods of about equal rows. Rows of one moment stay together."""
    ordered = np.sort(time)
    if ordered[0] == ordered[-1]:
        raise InputError(
            "Every row has the same time, so none comes before another. Give a column that varies."
        )
    later = ordered[ordered > ordered[0]]
    starts = np.unique(np.maximum(ordered[np.arange(1, n_folds + 1) * len(time) // (n_folds + 1)], later[0]))
    period = np.searchsorted(starts, time, side="right")
    order = np.argsort(time, kind="stable")  # oldest first, as a half-life needs
    return [(order[period[order] < p], np.flatnonzero(period == p)) for p in range(1, len(starts) + 1)]
