"""A reject rule whose error rate among accepted cases is bounded, with a finite-sample guarantee."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.posteriors import as_posterior, truth_codes
from minrisk.decision.rule import TIE, decide
from minrisk.display import Printable
from minrisk.errors import InputError, note
from minrisk.probability.checks import probability
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_column
from minrisk.tables.values.equality import in_order

_MOST_CANDIDATES = 200
# Where among the candidates a run of tests may start. More starts would each have less power.
_STARTS = np.array([1 / 32, 1 / 16, 1 / 8, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1])


@dataclass(frozen=True, repr=False)
class Promise(Printable):
    """Name the most probable class where the chance that it is wrong is below `reject_cost`; else reject.

    `coverage` and `error` are as seen on the `n_rows` held-out rows. Where no rule could be certified,
    the cost and the coverage are 0: every case is rejected.
    """

    classes: tuple[Any, ...]
    reject_cost: float
    coverage: float
    error: float
    max_error: float
    confidence: float
    n_rows: int

    @property
    def loss(self) -> Loss:
        """The loss under which `decide` follows this rule."""
        return Loss.zero_one(self.classes).with_reject(self.reject_cost)

    @property
    def threshold(self) -> float:
        """The posterior that a class must exceed."""
        return 1 - self.reject_cost

    def __str__(self) -> str:
        aim = (
            f"With {100 * self.confidence:g}% confidence, "
            f"at most {100 * self.max_error:g}% of accepted cases are wrong"
        )
        if not self.coverage:
            return (
                f"These {self.n_rows:,} held-out rows support no rule for the promise: {aim}.\n"
                "Hold out more rows, or allow more errors."
            )
        return (
            f"{aim}.\nAccept the most probable class where its posterior exceeds {self.threshold:.10g}.\n"
            f"Of {self.n_rows:,} held-out rows, that accepts {self.coverage:.1%}, {self.error:.2%} wrongly."
        )


def promise_errors(
    posterior: Any,
    y: Any,
    max_error: float,
    confidence: float = 0.95,
    classes: Iterable[Any] | None = None,
    random_state: int = 0,
) -> Promise:
    """The widest rule that held-out rows certify: P(its error rate > max_error) <= 1 - confidence.

    A few rows only supply candidate thresholds. The others test them, strictest first, by an exact binomial
    test. Eight candidates share 1 - confidence, and one that passes hands its level on to the next
    (the fallback procedure). The model need not be calibrated; the rows must be drawn as new cases are.
    """
    for name, value in ("max_error", max_error), ("confidence", confidence):
        if probability(name, value) in (0, 1):
            raise InputError(f"{name} must lie between 0 and 1, not {value}: no sample can show that.")
    require_same_order(posterior, y, "y")
    column = as_column(y, "y")
    (codes,), (levels,) = column.categories(column.names)
    labels = [levels[code] for code in codes.tolist() if code]
    probabilities, names = as_posterior(posterior, classes, in_order(set(labels)))
    if len(labels) < len(codes) == len(probabilities):
        note(f"Left out {len(codes) - len(labels):,} held-out rows without a label.")
        probabilities = probabilities[codes > 0]
    named = decide(probabilities, None, names)
    wrong = named.choice != truth_codes(labels, names, len(named))
    doubt = named.risk * (1 + TIE)

    shuffled = np.random.default_rng(random_state).permutation(len(doubt))
    aside, rest = np.split(shuffled, [min(_MOST_CANDIDATES, len(doubt) // 10)])
    rest = rest[np.argsort(doubt[rest])]
    # Just above a doubt that was seen, so that rows which tie with it are accepted together.
    candidates = np.unique(np.append(np.maximum(doubt[aside] * (1 + 1e-9), 1e-300), 1.0))
    errors = np.append(0, np.cumsum(wrong[rest]))
    counts = np.searchsorted(doubt[rest], candidates)
    parts = np.bincount((_STARTS * (len(candidates) - 1)).astype(np.intp)) * (1 - confidence) / len(_STARTS)
    cost, level = 0.0, 0.0
    for candidate, accepted, part in zip(candidates, counts, parts, strict=True):
        level += part
        if _binomial_cdf(errors[accepted], accepted, max_error) <= level:
            cost = float(candidate)
        else:
            level = 0.0
    kept = wrong[doubt < cost]
    coverage, error = len(kept) / max(1, len(doubt)), float(kept.sum() / max(1, len(kept)))
    return Promise(names, cost, coverage, error, max_error, confidence, len(doubt))


def _binomial_cdf(count: int, trials: int, chance: float) -> float:
    """P(at most `count` successes). SciPy has this, but importing it would double a command's time."""
    below = np.arange(count)
    log_ratios = np.log((trials - below) / (below + 1) * chance / (1 - chance))
    return float(np.exp(trials * math.log1p(-chance) + np.append(0, np.cumsum(log_ratios))).sum())
