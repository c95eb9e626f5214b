"""Non-negative weights and class intercepts by penalised conditional likelihood, with Newton's method."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from minrisk.compute.jit import Array, kernel
from minrisk.statistics.labels import Labels

MOST_SCORES = 40_000_000  # rows x classes x parts
_MOST_STEPS = 30
_PAIRS_FOR_CURVATURE = 6000


@dataclass(frozen=True)
class Margins:
    """For each row and each rival of its class, the rival's scores minus its class's.

    `by_part` is parts x (rivals * rows) and `offsets`, the same for the log prior, is rivals x rows.
    """

    by_part: Array
    offsets: Array
    rivals: Array
    labels: Labels

    @classmethod
    def of(cls, scores: Iterable[Array], n_parts: int, shares: Array, labels: Labels) -> Margins:
        """From blocks of parts x rows x classes, and the classes' shares or totals."""
        others = np.arange(labels.n_classes - 1)[:, None]
        rivals = others + (others >= labels.codes)
        by_part, start = np.empty((n_parts, *rivals.shape), np.float32), 0
        for block in scores:
            own = np.ascontiguousarray(block, np.float32)
            _subtract_own(own, labels.codes, by_part[start : start + len(block)])
            start += len(block)
        logs = np.log(np.maximum(shares / shares.sum(), 1e-30))
        return cls(by_part.reshape(n_parts, rivals.size), logs[rivals] - logs[labels.codes], rivals, labels)

    def spreads(self) -> Array:
        """Each part's typical margin."""
        some = self.by_part[:, :: 1 + self.by_part.shape[1] // 4000].astype(float)
        return np.sqrt((some**2).mean(axis=1))

    def linear(self, theta: Array) -> Array:
        """Rivals x rows: what weights and then intercepts add to the margins."""
        values, intercepts = np.split(theta, [len(self.by_part)])
        weighted = (values.astype(np.float32) @ self.by_part).reshape(self.rivals.shape)
        return weighted + intercepts[self.rivals] - intercepts[self.labels.codes]

    def scores(self, theta: Array) -> Array:
        """Rows x classes of log posteriors, up to a constant for each row."""
        scores = np.zeros((len(self.labels), self.labels.n_classes))
        scores[np.arange(len(scores)), self.rivals] = self.offsets + self.linear(theta)
        return scores

    def loss(self, margins: Array) -> tuple[float, Array]:
        """The weighted log loss, and each rival's probability."""
        top = np.maximum(margins.max(axis=0), 0)
        odds = np.exp(np.maximum(margins - top, -60))
        total = odds.sum(axis=0) + np.exp(-top)
        return float(self.labels.weights @ (top + np.log(total))), odds / total

    def gradient(self, chances: Array) -> Array:
        """Of the log loss."""
        pulls, n_classes = chances * self.labels.weights, self.labels.n_classes
        by_class = np.bincount(self.rivals.ravel(), pulls.ravel(), n_classes)
        by_class -= np.bincount(self.labels.codes, pulls.sum(axis=0), n_classes)
        return np.concatenate([self.by_part @ pulls.astype(np.float32).ravel(), by_class])

    def curvature(self, chances: Array) -> Array:
        """The Hessian of the log loss, from a systematic sample of the rows in proportion to their doubt."""
        wrong = chances.sum(axis=0)
        doubt = self.labels.weights * np.maximum(1 - (1 - wrong) ** 2 - (chances**2).sum(axis=0), 0) + 1e-12
        wanted = max(500, _PAIRS_FOR_CURVATURE // len(chances)) * 2
        rate = np.minimum(1, doubt * wanted / doubt.sum()) if len(doubt) > wanted else np.ones(len(doubt))
        rows = np.flatnonzero(np.diff(np.floor(np.cumsum(rate) + 0.5), prepend=0))
        return self._curvature_of(rows, chances[:, rows], self.labels.weights[rows] / rate[rows])

    def _curvature_of(self, rows: Array, chances: Array, weights: Array) -> Array:
        """The covariance, under each row's posterior, of the parts' scores and of the classes' indicators."""
        rivals, own, places = self.rivals[:, rows], self.labels.codes[rows], np.arange(len(rows))
        posterior = np.zeros((self.labels.n_classes, len(rows)), np.float32)
        posterior[rivals, places], posterior[own, places] = chances, np.maximum(1 - chances.sum(axis=0), 0)
        scores = np.zeros((len(self.by_part), *posterior.shape), np.float32)
        scores[:, rivals, places] = self.by_part.reshape(-1, *self.rivals.shape).take(rows, axis=2)
        scores -= np.einsum("tkn,kn->tn", scores, posterior)[:, None]
        roots = np.sqrt(posterior * weights).astype(np.float32)
        scores *= roots
        flat, mixed = scores.reshape(len(scores), -1), np.einsum("tkn,kn->tk", scores, roots)
        weighted = posterior * np.sqrt(weights)
        by_class = np.diag(posterior @ weights) - weighted @ weighted.T
        return np.block([[flat @ flat.T, mixed], [mixed.T, by_class]])


def most_probable(
    margins: Margins, penalty: Array, start: Array, centre: Array | float = 0.0, is_open: Array | None = None
) -> tuple[Array, Array, float]:
    """Minimise log loss + (theta - centre)' penalty (theta - centre) / 2 over theta: the weights, then the
    intercepts. Weights that are not open stay at 0. Returns theta, the curvature there, and the log loss."""
    is_open = np.ones(len(start), bool) if is_open is None else is_open

    def at(theta: Array, scores: Array) -> _Point:
        loss, chances = margins.loss(scores)
        charge = float((theta - centre) @ penalty @ (theta - centre)) / 2
        return _Point(theta, scores, chances, loss, loss + charge)

    here = at(start, margins.offsets + margins.linear(start))
    for _ in range(_MOST_STEPS):
        gradient = margins.gradient(here.chances) + penalty @ (here.theta - centre)
        curvature = margins.curvature(here.chances) + penalty
        step = _bounded_step(curvature, gradient, here.theta, len(margins.by_part), is_open)
        if -gradient @ step < 0.05 + 1e-4 * here.objective:
            break
        change = margins.linear(step)
        trials = (at(here.theta + size * step, here.scores + size * change) for size in 0.5 ** np.arange(20))
        if (better := next((trial for trial in trials if trial.objective < here.objective), None)) is None:
            break
        here = better
    return here.theta, curvature, here.loss


class _Point(NamedTuple):
    theta: Array
    scores: Array
    chances: Array
    loss: float
    objective: float


def _bounded_step(curvature: Array, gradient: Array, theta: Array, n_bounded: int, is_open: Array) -> Array:
    """The least of the quadratic model at which the first `n_bounded` of theta are not negative.

    Block principal pivoting: solve for the free ones, then swap those that break or would leave a bound.
    """
    is_bounded = np.arange(len(theta)) < n_bounded
    curvature = curvature + np.diag(1e-6 * np.diag(curvature) + 1e-9)
    is_free, target = ~is_bounded | (theta > 0), curvature @ theta - gradient
    for turn in range(60):
        best = np.zeros(len(theta))
        best[is_free] = np.linalg.solve(curvature[np.ix_(is_free, is_free)], target[is_free])
        leaving = is_free & is_bounded & (best < 0)
        # Late turns only drop weights, which ends any cycle.
        entering = is_open & ~is_free & (curvature @ best - target < -1e-9) & (turn < 15)
        if not (leaving | entering).any():
            break
        is_free ^= leaving | entering
    return np.where(is_bounded, np.maximum(best, 0), best) - theta


@kernel
def _subtract_own(scores: Array, codes: Array, margins: Array) -> None:
    for t in range(len(scores)):
        for i in range(len(codes)):
            for r in range(margins.shape[1]):
                margins[t, r, i] = scores[t, i, r + (r >= codes[i])] - scores[t, i, codes[i]]
