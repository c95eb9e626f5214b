"""The multivariate Gaussian and Student's t over named columns, with their marginals and conditionals."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import inf, isinf, sqrt
from typing import Any

import numpy as np
from scipy import stats

from minrisk.compute.jit import Array
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed
from minrisk.probability.checks import finite


@dataclass(frozen=True, repr=False, eq=False)
class Elliptical(Printable):
    """Student's t with this location and shape matrix; the Gaussian where `dof` is infinite.

    The work is done on standardised columns, since SciPy takes very different units for a singular matrix.
    """

    names: list[Any]
    location: Array
    shape: Array
    dof: float = inf

    def mean(self) -> Array:
        """The centre."""
        return self.location

    def cov(self) -> Array:
        """The covariance matrix."""
        return self.shape / (1 - 2 / self.dof) if self.dof > 2 else np.full_like(self.shape, inf)

    def logpdf(self, rows: Any) -> Any:
        """The log density of one row, or of each."""
        rows = np.asarray(rows[self.names] if hasattr(rows, "columns") else rows, dtype=float)
        if rows.shape[-1:] != self.location.shape:
            raise InputError(f"A row takes one value for each of: {listed(self.names)}.")
        return self._standard().logpdf((rows - self.location) / self._scales) - np.log(self._scales).sum()

    def pdf(self, rows: Any) -> Any:
        """The density of one row, or of each."""
        return np.exp(self.logpdf(rows))

    def rvs(self, size: int = 1, random_state: Any = None) -> Array:
        """Random rows."""
        return self.location + self._scales * self._standard().rvs(size, random_state)

    def marginal(self, *names: Any) -> Any:
        """Some columns alone. A single column gives a SciPy distribution."""
        kept = self._positions(names)
        return self._over(kept, self.location[kept], self.shape[np.ix_(kept, kept)], self.dof)

    def given(self, values: Mapping[Any, float] | None = None, /, **named: float) -> Any:
        """The other columns, once these are known. A single column gives a SciPy distribution."""
        values = {**(values or {}), **named}
        known = self._positions(values)
        rest = [j for j in range(len(self.names)) if j not in known]
        if not rest:
            raise InputError("Every column is given. Leave out the one to predict.")
        seen = np.array([finite(f"The value of {name!r}", value) for name, value in values.items()])
        gap, scales = (seen - self.location[known]) / self._scales[known], self._scales[rest]
        inverse = np.linalg.pinv(self._correlations[np.ix_(known, known)], hermitian=True)
        cross = self._correlations[np.ix_(rest, known)]
        shape = (self._correlations[np.ix_(rest, rest)] - cross @ inverse @ cross.T) * np.outer(
            scales, scales
        )
        widening = 1 if isinf(self.dof) else (self.dof + gap @ inverse @ gap) / (self.dof + len(known))
        location = self.location[rest] + scales * (cross @ inverse @ gap)
        return self._over(rest, location, widening * shape, self.dof + len(known))

    def __str__(self) -> str:
        title = "Gaussian" if isinf(self.dof) else f"Student's t, {self.dof:g} degrees of freedom"
        rows = zip(map(str, self.names), self.location, *self.cov(), strict=True)
        return f"{title}\n{text_table(['', 'mean', *(f'cov {name}' for name in self.names)], rows, digits=6)}"

    def _over(self, columns: list[int], location: Array, shape: Array, dof: float) -> Any:
        if len(columns) > 1:
            return Elliptical([self.names[j] for j in columns], location, shape, dof)
        scale = sqrt(max(shape.item(), np.finfo(float).tiny))  # SciPy has no distribution of scale 0
        return stats.norm(location.item(), scale) if isinf(dof) else stats.t(dof, location.item(), scale)

    def _positions(self, names: Any) -> list[int]:
        if not names or any(name not in self.names for name in names):
            raise InputError(
                f"Name one or more of the columns {listed(map(repr, self.names))}, not {[*names]}."
            )
        return [self.names.index(name) for name in names]

    def _standard(self) -> Any:
        if isinf(self.dof):
            return stats.multivariate_normal(cov=self._correlations, allow_singular=True)
        return stats.multivariate_t(shape=self._correlations, df=self.dof)

    @property
    def _scales(self) -> Array:
        return np.sqrt(np.where(np.diag(self.shape) > 0, np.diag(self.shape), 1))

    @property
    def _correlations(self) -> Array:
        return self.shape / np.outer(self._scales, self._scales)
