"""A loss file for someone to fill in."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import polars as pl

from minrisk.decision.losses.loss_table import plain_labels
from minrisk.errors import InputError

_MOST_CLASSES = 200


def loss_template(
    classes: Iterable[Any], actions: Iterable[Any] | None = None, *, gain: bool = False
) -> pl.DataFrame:
    """A row for each action and class. The amounts are empty, so that it cannot be used unfilled."""
    truths = list(dict.fromkeys(map(str, plain_labels(classes))))
    if not 0 < len(truths) <= _MOST_CLASSES:
        raise InputError(
            f"The target has {len(truths):,} different values, and a template is for 1 to {_MOST_CLASSES} "
            "classes. Name the column that says what happened."
        )
    rows = [(*pair, None) for pair in product(dict.fromkeys(map(str, actions or truths)), truths)]
    return pl.DataFrame(
        rows, dict.fromkeys(["action", "truth", "gain" if gain else "loss"], pl.String), orient="row"
    )
