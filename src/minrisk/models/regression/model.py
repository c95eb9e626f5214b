"""A line or a curve with its columns, as a model of a quantity."""

from dataclasses import dataclass

import numpy as np

from minrisk.compute.jit import Array
from minrisk.models.quantities.model import Card, QuantityModel, shares_of
from minrisk.models.regression.curve import MOST_DEGREE, Curve
from minrisk.models.regression.linear import Regression
from minrisk.models.regression.predictive import Predictive
from minrisk.models.regression.rows import require_finite
from minrisk.models.regression.triangle import Triangle
from minrisk.statistics import checks
from minrisk.tables.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearModel(QuantityModel):
    """Linear in its weights. It holds only statistics, and is solved on first use."""

    fitted: Regression | Curve

    def distribution(self, table: Table) -> Predictive:
        x = table.unchecked_numbers(self.schema.names)
        require_finite(x, self.schema.names, table.positions)
        return self.fitted.predictive(x[:, 0].astype(float) if isinstance(self.fitted, Curve) else x)

    def effects(self, table: Table) -> dict[str, Array]:
        """Against a row at the training means."""
        names, means = self.schema.names, self._statistics.mean
        if isinstance(self.fitted, Curve):
            return {names[0]: self.distribution(table).mean() - means[-1]}
        return dict(
            zip(names, ((table.numbers(names) - means[:-1]) * self.fitted.fit.weights).T, strict=True)
        )

    def card(self) -> Card:
        names, count = self.schema.names, self._statistics.count
        if isinstance(curve := self.fitted, Curve):
            terms = {f"{names[0]}^{power}": own for power, own in enumerate(curve.coefficients.tolist())}
            facts = [f"Degree {curve.best_degree}, noise sd {curve.noise_sd:.4g}"]
            return Card("Bayesian curve", count, facts, {}, terms)
        fit = curve.fit
        sizes = np.abs(fit.weights) * np.hypot.reduce(self._statistics.root[:, :-1])
        terms = {"(intercept)": fit.intercept} | dict(zip(names, fit.weights.tolist(), strict=True))
        columns = shares_of(dict(zip(names, sizes.tolist(), strict=True)))
        return Card("Bayesian linear regression", count, [f"Noise sd {fit.noise_sd:.4g}"], columns, terms)

    def check(self) -> None:
        size, statistics = len(self.schema.names) + 1, self._statistics
        if isinstance(self.fitted, Curve):
            basis, degree = self.fitted.points.basis, self.fitted.degree
            checks.require(size == 2 and basis.low <= basis.high and basis.degree <= MOST_DEGREE, "curve")
            checks.require(degree == "auto" or 0 <= int(degree) <= basis.degree, "degree")
            size = basis.degree + 1
        else:
            checks.require(self.fitted.names == self.schema.names, "columns")
        checks.require(statistics.count > 0, "totals")
        checks.floats(statistics.mean, size)
        checks.floats(statistics.root, size, size)

    @property
    def _statistics(self) -> Triangle:
        statistics = (
            self.fitted.points.statistics if isinstance(self.fitted, Curve) else self.fitted.statistics
        )
        checks.require(statistics, "statistics")
        assert statistics is not None
        return statistics
