"""The averages in which a model's classes differ most, to hold new rows against."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.prevalence.mixture import Mixture, Sums
from minrisk.models.classifier import Classifier
from minrisk.statistics.moments import Moments
from minrisk.tables.table import Table
from minrisk.terms.averages import Averages

_MOST_QUANTITIES = 64
_BORROWED_ROWS = 4  # of the overall variance, since a small class's own may be 0 by chance


@dataclass(frozen=True, eq=False)
class ClassAverages:
    """The `chosen` quantities of some terms, each measured from its `centre` in its `unit`."""

    classifier: Classifier
    chosen: list[tuple[Averages, Array]]
    centre: Array
    unit: Array
    training: tuple[tuple[str, ...], Array, Array, Array, Array, Array]  # the first fields of a Mixture

    @classmethod
    def of(cls, classifier: Classifier) -> ClassAverages | None:
        """None if no quantity differs among the classes beyond chance. A date moves on, so none is used."""
        found = [each for term in classifier.terms for each in term.averages() if each.columns]
        if not found:
            return None
        has_rows, columns = classifier.observed > 0, [name for each in found for name in each.columns]
        fields = zip(*(vars(each.moments).values() for each in found), strict=True)
        moments = Moments(*(np.hstack(field)[has_rows] for field in fields))
        pooled, rows = moments.pooled(), classifier.observed[has_rows, None]
        centre, unit = pooled.mean[0], np.sqrt(pooled.variance()[0])
        unit = np.where(unit > 0, unit, np.inf)
        # A gap counts as the centre, so that a class's mean is over all its rows.
        filled, offsets = moments.count / rows, (moments.mean - centre) / unit
        means = filled * offsets
        variances = filled * (moments.variance() / unit**2 + offsets**2) - means**2
        variances = (rows * variances + _BORROWED_ROWS) / (rows + _BORROWED_ROWS)
        chance = np.sqrt((2 + 2 * np.log(means.size)) * variances / rows)
        separation = np.ptp(np.sign(means) * np.maximum(np.abs(means) - chance, 0), axis=0)
        separation *= [classifier.kinds[name] != "time" for name in columns]
        distinct = np.unique(means.round(9), axis=1, return_index=True)[1]
        best = distinct[np.argsort(-separation[distinct], kind="stable")][:_MOST_QUANTITIES]
        kept = np.sort(best[separation[best] > 0])
        if not len(kept):
            return None
        starts = np.cumsum([0, *(len(each.columns) for each in found)])
        parts = zip(found, np.split(kept, np.searchsorted(kept, starts[1:-1])), starts, strict=False)
        chosen = [(each, own - start) for each, own, start in parts if len(own)]
        names, gaps = tuple(columns[j] for j in kept), 1 - filled.min(axis=0)
        training = names, rows[:, 0], means[:, kept], variances[:, kept], gaps[kept], separation[kept]
        return cls(classifier, chosen, centre[kept], unit[kept], training)

    def sums(self, batch: Table) -> Sums:
        """Of one batch of new rows."""
        batch = self.classifier.schema.aligned(batch)
        return reduce(Sums.merged, (Sums.of(self._values(batch.rows(block))) for block in batch.blocks()))

    def mixture(self, batches: Iterable[Sums]) -> Mixture:
        """The classes' averages beside those of all the new rows."""
        return Mixture(*self.training, reduce(Sums.merged, batches))

    def _values(self, rows: Table) -> Array:
        if not rows.n_rows:
            return np.empty((0, len(self.unit)))
        return (
            np.hstack([each.values(rows, which) for each, which in self.chosen]) - self.centre
        ) / self.unit
