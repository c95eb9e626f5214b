"""A weighted mixture of Gaussians, as a SciPy distribution."""

from typing import Any

import numpy as np
from scipy import special, stats

from minrisk.compute.jit import Array


def gaussian_mixture(shares: Array, means: Array, sds: Array) -> Any:
    """Frozen, and standardised inside so that quantiles keep their digits in any units."""
    centre, unit = float(shares @ means), float(np.exp(shares @ np.log(sds)))
    means, sds = (means - centre) / unit, sds / unit

    class GaussianMixture(stats.rv_continuous):
        def _logpdf(self, x: Array) -> Any:
            return special.logsumexp(stats.norm.logpdf(np.asarray(x)[..., None], means, sds), -1, shares)

        def _pdf(self, x: Array) -> Any:
            return np.exp(self._logpdf(x))

        def _cdf(self, x: Array) -> Any:
            return special.ndtr((np.asarray(x)[..., None] - means) / sds) @ shares

        def _stats(self) -> tuple[float, float, None, None]:
            return 0.0, shares @ (means**2 + sds**2), None, None

        def _rvs(self, size: Any, random_state: Any) -> Any:
            chosen = random_state.choice(len(shares), size, p=shares)
            return random_state.normal(means[chosen], sds[chosen])

    return GaussianMixture()(centre, unit)
