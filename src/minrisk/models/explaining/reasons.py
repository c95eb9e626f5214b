"""Why an action beat the next best, in plain words, and which columns matter overall."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.decision.decisions import Decisions
from minrisk.decision.rule import TIE
from minrisk.language.catalogue import ENGLISH, Words
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.explanation import explain
from minrisk.models.explaining.phrases import because, cells_of, contest, fact
from minrisk.models.fitted import Fitted
from minrisk.probability.checks import whole
from minrisk.tables.table import Table

_BLOCK_CELLS = 1 << 21
_CERTAIN = 1e6  # stands in for the infinite log score of a class that a value rules out
_WORTH_SAYING = math.log(1.05)
_DECISIVE = 20.0  # in log odds; beyond it, one extreme row would set a column's average
_WORDS = 3


def reasons_for(
    classifier: Classifier,
    table: Table,
    posterior: Array,
    costs: Array,
    decisions: Decisions,
    n_reasons: int,
    is_gain: bool = False,
    t: Words = ENGLISH,
) -> list[str]:
    """One text per row: the action against its rival, the columns that spoke most for it, and odd values.

    A column's strength is how far it moves the log odds between the classes under which the action is the
    cheaper of the two and those under which the rival is, each weighted by posterior times the difference.
    """
    whole("The number of reasons", n_reasons, 1, 10**6)
    table, everyone = classifier.aligned(table), np.arange(table.n_rows)
    rival, directions = rivals(decisions), directions_of(posterior, costs, decisions)
    texts, is_displaced = [], displaced(decisions)
    # A row that only lacked room is explained by what spoke for the action that it missed.
    directions[is_displaced & (rival == decisions.risks.argmin(axis=1))] *= -1
    for block, rows, contributions in explained(classifier, table):
        evidence = _evidence(classifier, rows, contributions, directions[block], n_reasons, t)
        for row, found, odd in zip(everyone[block], evidence, oddities(classifier, rows, t), strict=True):
            choice = contest(decisions, row, rival[row], is_displaced[row], is_gain, t)
            grounds = [found or t("reasons.no_cause")] if found or not is_displaced[row] else []
            texts.append(t.joined("common.space", [choice, *grounds, *odd]))
    return texts


def directions_of(posterior: Array, costs: Array, decisions: Decisions) -> Array:
    """Rows x classes: the weights of the log scores that favour each row's action over its rival."""
    rival, everyone = rivals(decisions), np.arange(len(decisions))
    costs = np.broadcast_to(costs, (*costs.shape[:2], len(everyone)))
    stakes = (costs[rival, :, everyone] - costs[decisions.choice, :, everyone]) * (posterior + 1e-300)
    directions = _shares(stakes.clip(min=0)) - _shares((-stakes).clip(min=0))
    directions[~((stakes > 0).any(axis=1) & (stakes < 0).any(axis=1))] = 0
    return directions


def displaced(decisions: Decisions) -> Array:
    """Which rows have a better action that a limit denied them."""
    is_worse = decisions.risks.min(axis=1) < decisions.risk - TIE * np.abs(decisions.risk)
    return np.asarray(is_worse & bool(decisions.prices))


def column_strengths(classifier: Classifier, table: Table) -> dict[str, float]:
    """How far each column moves the log odds between a row's two likeliest classes, on average."""
    table, means = classifier.aligned(table), np.zeros(len(classifier.schema.names))
    for _, rows, contributions in explained(classifier, table):
        likeliest = np.argsort(classifier.posterior(rows, as_logs=True), axis=1)[:, None, -2:]
        shifts = np.ptp(np.take_along_axis(contributions, likeliest, axis=2), axis=2)
        means += shifts.clip(max=_DECISIVE).sum(axis=0) / table.n_rows
    return {
        classifier.schema.names[j]: float(means[j]) for j in np.argsort(-means, kind="stable") if means[j] > 0
    }


def explained(classifier: Classifier, table: Table) -> Iterator[tuple[slice, Table, Array]]:
    """(Block, its rows, their dense and finite contributions)."""
    size = max(1, _BLOCK_CELLS // (len(classifier.schema.names) * len(classifier.classes)))
    for block in blocks(table.n_rows, size) if table.n_rows else ():
        rows = table.rows(block)
        parts = explain(classifier, rows).contributions
        dense = parts if isinstance(parts, np.ndarray) else parts.toarray()
        yield block, rows, np.nan_to_num(dense, posinf=_CERTAIN, neginf=-_CERTAIN)


def rivals(decisions: Decisions) -> Array:
    """The next best action. One that is better but was full is the rival only if there is no other."""
    risks, risk = decisions.risks, decisions.risk[:, None]
    behind = np.where(risks >= risk - TIE * np.abs(risk), risks, np.inf)
    behind[np.arange(len(risks)), decisions.choice] = np.inf
    return np.where(np.isfinite(behind).any(axis=1), behind.argmin(axis=1), risks.argmin(axis=1))


def _shares(amounts: Array) -> Array:
    totals = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(totals > 0, totals, 1)


def _evidence(
    classifier: Classifier, table: Table, contributions: Array, directions: Array, n_reasons: int, t: Words
) -> Iterator[str]:
    """Per row, a sentence on the columns that spoke most for its action."""
    strengths = np.einsum("njk,nk->nj", contributions, directions)
    strongest = np.argsort(-strengths, axis=1, kind="stable")[:, :n_reasons]
    documents = list(classifier.words(table))
    cells = cache(lambda name: cells_of(table, name, classifier.kinds[name]))

    def subject(name: str, row: int) -> str:
        telling: dict[str, float] = {}
        for words, shares in (rows[row] for column, rows in documents if column == name):
            for word, strength in zip(words, np.nan_to_num(shares) @ directions[row], strict=True):
                telling[word] = telling.get(word, 0.0) + strength
        if named := sorted((word for word in telling if telling[word] > 0), key=lambda w: -telling[w])[
            :_WORDS
        ]:
            return t("reasons.has", column=name, words=t.joined("common.comma", map(repr, named)))
        return fact(name, cells(name)[row], t)

    for row, columns in enumerate(strongest):
        telling = (j for j in columns if strengths[row, j] > _WORTH_SAYING)
        causes = [(subject(classifier.schema.names[j], row), strengths[row, j]) for j in telling]
        yield because(classifier.classes[directions[row].argmax()], causes, t)


def oddities(classifier: Fitted, table: Table, t: Words) -> list[list[str]]:
    """Per row, a sentence on its missing values and one on those that training never saw."""
    missing: list[list[str]] = [[] for _ in range(table.n_rows)]
    unseen: list[dict[str, str]] = [{} for _ in range(table.n_rows)]
    for name in () if table.is_sparse else classifier.schema.used:
        is_label = classifier.kinds[name] in ("categorical", "text", "bernoulli")
        absent = (
            table.column(name).is_null().to_numpy() if is_label else np.isnan(table.numbers((name,))[:, 0])
        )
        for row in np.flatnonzero(absent).tolist():
            missing[row].append(name)
    for name, mask in classifier.unseen(table):
        values = table.column(name)
        for row in np.flatnonzero(mask).tolist():
            if name not in missing[row]:
                unseen[row][name] = fact(name, values[row], t)
    return [
        [
            t(key, names=t.joined("common.comma", names))
            for key, names in (("reasons.missing", lacks), ("reasons.unseen", new.values()))
            if names
        ]
        for lacks, new in zip(missing, unseen, strict=True)
    ]
