"""How much each of a model's parts and columns matters, from what the model holds."""

from collections import defaultdict
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from minrisk.models.classifier import Classifier
from minrisk.models.fitted import Fitted
from minrisk.statistics.counts import mutual_information

_FEW_COLUMNS, _MOST_COLUMNS = 2, 5000
_SHARED_EVENLY = 0.08  # of a larger part, since a column may tell only together with others
_RELIED_ON: WeakKeyDictionary[Fitted, set[str]] = WeakKeyDictionary()


class RankedTerm(NamedTuple):
    """A part of a model, its weight, and its share of all the parts' influence."""

    family: str
    columns: tuple[str, ...]
    weight: float
    share: float | None


def ranked_terms(classifier: Classifier) -> list[RankedTerm]:
    """Influence is weight * spread for the default, and mutual information with the class otherwise."""
    if (weights := classifier.weights) is None:
        found = [(part, 1.0, nats) for term in classifier.terms for part, nats in term.information()]
    else:
        parts = [part for term in classifier.terms for part in term.parts]
        found = list(
            zip(parts, weights.values.tolist(), (weights.values * weights.spreads).tolist(), strict=True)
        )
    total = sum(influence for _, _, influence in found if influence > 0) or 1
    ranked = [
        RankedTerm(*part, w, None if size != size else size / total) for part, w, size in found if w > 0
    ]
    return sorted(ranked, key=lambda term: -(1 if term.share is None else term.share))


def column_shares(classifier: Classifier) -> dict[str, float]:
    """Each column's share of the influence, the largest first.

    A pair's part is shared evenly. A larger one is shared mostly by what each column is otherwise seen to
    tell: in those small parts, and alone.
    """
    terms, shares = ranked_terms(classifier), dict.fromkeys(classifier.schema.used, 0.0)
    parts = [(term.columns, 1 / len(terms) if term.share is None else term.share) for term in terms]
    for columns, share in parts:
        for name in columns if len(columns) <= _FEW_COLUMNS else ():
            shares[name] += max(share, 0) / len(columns)
    alone = _information_shares(classifier)
    telling = {name: share + alone[name] + 1e-9 for name, share in shares.items()}
    for columns, share in parts:
        if len(columns) > _FEW_COLUMNS:
            total = sum(map(telling.__getitem__, columns))
            for name in columns:
                own = (1 - _SHARED_EVENLY) * telling[name] / total + _SHARED_EVENLY / len(columns)
                shares[name] += max(share, 0) * own
    total = sum(shares.values()) or 1
    return {name: shares[name] / total for name in sorted(shares, key=lambda name: -shares[name])}


def relied_on(model: Fitted) -> set[str]:
    """The columns that have 1% of the influence, or among very many a third of an even share.

    A model without classes gives its shares as `influence`, or else relies on every column.
    """
    if model not in _RELIED_ON:
        even = dict.fromkeys(model.schema.used, 1.0)
        shares = column_shares(model) if isinstance(model, Classifier) else getattr(model, "influence", even)
        least = min(0.01, 1 / (3 * len(shares) or 1))
        _RELIED_ON[model] = {name for name, share in shares.items() if share >= least}
    return _RELIED_ON[model]


def _information_shares(classifier: Classifier) -> dict[str, float]:
    """Of each column's mutual information with the class, less what chance gives so many cells."""
    nats = defaultdict[str, float](float)
    for term in (term for term in classifier.terms if len(term.columns) <= _MOST_COLUMNS):
        for name, counts, _ in term.contingencies(classifier.observed):
            dof = (np.count_nonzero(counts.any(axis=1)) - 1) * (counts.shape[1] - 1)
            nats[name] = max(nats[name], mutual_information(counts) - dof / (2 * counts.sum() or 1))
    total = sum(nats.values()) or 1
    return defaultdict(float, {name: own / total for name, own in nats.items()})
