"""Whether the pieces of a stored model agree with each other."""

import numpy as np

from minrisk.models.classifier import Classifier
from minrisk.models.quantities.model import QuantityModel
from minrisk.statistics import checks
from minrisk.statistics.checks import require
from minrisk.tables.schema import KINDS, LEFT_OUT


def check_model(model: Classifier | QuantityModel) -> None:
    """Raise ValueError unless every shape, index and count is one that scoring and updating can use."""
    schema = model.schema
    require(set(schema.groups) <= {*KINDS, *LEFT_OUT}, "column kinds")
    require(len(schema.kinds) == len(schema.names) == sum(map(len, schema.groups.values())), "columns")
    for reading in (schema.usual_reading, *schema.readings.values()):
        reading.check()
    if isinstance(model, Classifier):
        _check_classifier(model)
    else:
        model.check()


def _check_classifier(classifier: Classifier) -> None:
    schema, classes, n_classes = classifier.schema, classifier.classes, len(classifier.classes)
    checks.scalars(classes)
    require(None not in classes and len(set(classes)) == n_classes, "classes")
    checks.counts(classifier.totals, n_classes)
    require(0 < classifier.totals.sum() < np.inf and classifier.planned_total > 0, "class totals")
    checks.counts(classifier.priors, n_classes)
    observations, copies = classifier.census.observations, classifier.census.copies
    require(copies.keys() <= observations.keys() <= set(classes), "observations")
    require(min(observations.values(), default=1) > 0 <= min(copies.values(), default=0), "observations")
    used = set(schema.used)
    for term in classifier.terms:
        require(used.issuperset(term.columns + term.columns_read), "columns")
        term.check(n_classes)
    if (weights := classifier.weights) is not None:
        n_parts = sum(len(term.parts) for term in classifier.terms)
        checks.counts(weights.values, n_parts, most=checks.LARGEST_FACTOR)
        checks.counts(weights.spreads, n_parts)
        checks.floats(weights.intercepts, n_classes)
        checks.floats(weights.precision, n_parts + n_classes, n_parts + n_classes)
