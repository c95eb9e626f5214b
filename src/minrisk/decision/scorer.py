"""A loss as a scikit-learn scorer."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.posteriors import as_posterior, truth_codes
from minrisk.decision.rule import decide, incurred


@dataclass(frozen=True)
class Scorer:
    """Minus the mean loss of a classifier's minimum-risk decisions, so that greater is better."""

    loss: Loss

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        posterior, classes = as_posterior(estimator.predict_proba(X), estimator.classes_)
        choice = decide(posterior, self.loss, classes, data=X).choice
        # The loss's own truths, since a held-out row may be of a class that its training fold lacked.
        truth = truth_codes(y, self.loss.truths, len(choice))
        losses = incurred(self.loss.values(len(choice), X), choice, truth)
        return -float(np.average(losses, weights=sample_weight))
