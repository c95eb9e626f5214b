"""A loss as a scikit-learn scorer."""

from typing import Any, Self

import numpy as np
from sklearn.metrics import make_scorer

from minrisk.decision.losses.loss_table import LossTable
from minrisk.decision.posteriors import truth_codes
from minrisk.decision.rule import decide, incurred, least
from minrisk.errors import InputError
from minrisk.tables.adapters.alignment import require_same_order


class Scorer:
    """Minus the mean loss of a classifier's minimum-risk decisions, so that greater is better.

    A scorer from `make_scorer` never sees X, which costs may read, so this is not one. It holds one that
    scores predicted classes, and leaves to it the routing of weights and the tuning of a threshold.
    """

    def __init__(self, loss: LossTable) -> None:
        self.loss = loss
        self._of_classes = make_scorer(_loss_of_classes, greater_is_better=False, loss=loss)

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        require_same_order(X, y, "y")
        choice = decide(estimator.predict_proba(X), self.loss, estimator.classes_, data=X).choice
        # The loss's own truths, since a held-out row may be of a class that its training fold lacked.
        truth = truth_codes(y, self.loss.truths, len(choice))
        losses = incurred(self.loss.values(len(choice), X), choice, truth)
        return -float(np.average(losses, weights=sample_weight))

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing, say whether to take weights, or under which name."""
        self._of_classes.set_score_request(sample_weight=sample_weight)
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_of_classes":  # copying asks before there is one
            raise AttributeError(name)
        return getattr(self._of_classes, name)

    def __repr__(self) -> str:
        return "loss.scorer()"


def _loss_of_classes(y_true: Any, y_pred: Any, *, loss: LossTable, sample_weight: Any = None) -> float:
    """The mean loss when each predicted class stands for the action that is best under it."""
    if loss.matrix is None or len(loss.actions) > len(loss.truths):
        raise InputError(
            "One threshold cannot follow costs that vary by row, or more actions than classes. "
            "Calibrate the model with CalibratedClassifierCV, and pass its posteriors to minrisk.decide."
        )
    truth, predicted = (truth_codes(labels, loss.truths, len(y_true)) for labels in (y_true, y_pred))
    choice = least(loss.matrix, loss.tie_order)[predicted]
    return float(np.average(loss.matrix[choice, truth], weights=sample_weight))
