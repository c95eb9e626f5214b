"""The figures on a model's card, from the rows that the fit scored as if unseen."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import as_loss
from minrisk.decision.rule import DecisionRule, incurred
from minrisk.errors import InputError
from minrisk.models.classifier import Classifier
from minrisk.models.history import HeldOut
from minrisk.models.posterior import softmax
from minrisk.statistics.labels import Labels
from minrisk.tables.table import Table


def with_held_out(classifier: Classifier, labels: Labels, scores: Array, table: Table | None) -> Classifier:
    """`scores` are rows x classes under the observed class shares. The means are under the priors.

    The loss is left out if its costs vary by row and `table` does not hold them.
    """
    shares = labels.weights * classifier.priors[labels.codes] / labels.totals[labels.codes]
    if not shares.any():
        return classifier
    with np.errstate(divide="ignore"):
        posterior = softmax(scores + np.log(classifier.priors / classifier.observed))

    def mean(values: Array) -> float:
        return float(np.average(values, weights=shares))

    log_loss = mean(-np.log(posterior[np.arange(len(labels)), labels.codes] + 1e-300))
    held_out = HeldOut(len(labels), log_loss, None, None, str(classifier.loss))
    loss = as_loss(classifier.loss, classifier.classes)
    if not loss.has_arrays:
        with suppress(InputError):
            costs = loss.values(len(labels), table)
            own = mean(incurred(costs, DecisionRule.of(loss).decide(posterior, costs).choice, labels.codes))
            constant = min(mean(incurred(costs, action, labels.codes)) for action in range(len(costs)))
            held_out = replace(held_out, loss=own, constant_loss=constant)
    return replace(classifier, history=replace(classifier.history, held_out=held_out))
