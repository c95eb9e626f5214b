"""Linear regression on several columns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.errors import InputError, note
from minrisk.models.regression.inference import Inference, Settings
from minrisk.models.regression.predictive import LinearFit, Predictive
from minrisk.models.regression.rows import require_finite, usable_rows
from minrisk.models.regression.triangle import Triangle

MOST_COLUMNS = 10_000


@dataclass(frozen=True)
class Regression:
    """y = intercept + x . weights + noise. It is solved on first use, so rows may arrive one at a time.

    A given prior precision applies to the raw weights, and leaves the intercept free as in ridge.
    """

    settings: Settings
    fit_intercept: bool
    names: tuple[str, ...]
    statistics: Triangle | None = None

    def updated(self, x: Array, y: Any, weights: Any = None) -> Regression:
        """The regression that has also seen these rows."""
        if x.shape[1] > MOST_COLUMNS:
            raise InputError(f"A regression takes at most {MOST_COLUMNS:,} columns, not {x.shape[1]:,}.")
        features, target, weights = usable_rows(x, y, weights)
        seen = Triangle.of(features.__getitem__, target, weights)
        if not np.isfinite(seen.root).all():  # cheaper than looking at every cell first
            require_finite(x, self.names)
            raise InputError("The values are too large to add up. Give them in larger units.")
        return replace(self, statistics=self.statistics.merged(seen) if self.statistics else seen)

    @cached_property
    def fit(self) -> LinearFit:
        """The solution for the rows so far."""
        assert self.statistics is not None
        prior = None if self.settings.prior_precision is None else np.ones(len(self.names))
        inference = Inference(
            self.statistics, self.settings, "flat" if self.fit_intercept else "absent", prior
        )
        if self.settings.estimate == "ml" and not inference.least_squares.determined.all():
            if self.statistics.count < (wanted := len(self.names) + self.fit_intercept):
                raise InputError(
                    f"Maximum likelihood cannot find {wanted} coefficients from {self.statistics.count:g} "
                    "sample(s). Give more rows or fewer columns, or use estimate='bayes'."
                )
            note("Some columns are constant or follow from others, so these are the smallest best weights.")
        return inference.fit()

    def predictive(self, x: Array) -> Predictive:
        """The distribution of a new y at each row."""
        require_finite(x, self.names)
        return Predictive([self.fit], np.ones(1), x)
