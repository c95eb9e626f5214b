"""The default classifier's learnt weights."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.statistics.labels import among_classes


@dataclass(frozen=True, eq=False)
class Weights:
    """A non-negative weight for each part and an intercept for each class.

    `precision` is the curvature of the log loss over (values, intercepts): how sure the rows make them.
    `spreads` is how far each part's held-out score, unweighted, typically moved the classes apart.
    `evidence` is the log odds that the columns say anything about the class.
    """

    values: Array
    intercepts: Array
    precision: Array
    spreads: Array
    evidence: float

    def among_classes(self, known: tuple[Any, ...], classes: tuple[Any, ...]) -> Weights:
        """The same weights for a longer list of classes. A new class has an uncertain intercept of 0."""
        if known == classes:
            return self
        positions, n_parts = np.array([classes.index(value) for value in known]), len(self.values)
        kept, size = np.concatenate([np.arange(n_parts), n_parts + positions]), n_parts + len(classes)
        precision = np.eye(size)
        precision[np.ix_(kept, kept)] = self.precision
        return replace(
            self, intercepts=among_classes(self.intercepts, positions, len(classes)), precision=precision
        )

    def merged(self, other: Weights) -> Weights:
        """The average of two models' weights, each in proportion to how sure it is."""
        share = np.trace(other.precision) / np.trace(self.precision + other.precision)
        evidence = max(self.evidence, other.evidence)
        ours, theirs = ((w.values, w.intercepts, w.precision, w.spreads) for w in (self, other))
        values, intercepts, precision, spreads = (
            a + share * (b - a) for a, b in zip(ours, theirs, strict=True)
        )
        return Weights(values, intercepts, precision, spreads, evidence)

    def extended(self, values: Array, certainty: float = 1.0, spread: float = 1.0) -> Weights:
        """With more parts after the others, whose weights have this precision."""
        at = np.full(len(values), len(self.values))
        precision = np.insert(np.insert(self.precision, at, 0, axis=0), at, 0, axis=1)
        new = np.arange(len(values)) + len(self.values)
        precision[new, new] = certainty
        spreads = np.append(self.spreads, np.full(len(values), spread))
        return replace(self, values=np.append(self.values, values), precision=precision, spreads=spreads)
