"""From the terms' formulas to those of the posterior, the action and its risk."""

from collections.abc import Iterable, Iterator
from itertools import batched, chain, filterfalse
from typing import Any

import numpy as np

from minrisk.decision.loss import Loss
from minrisk.decision.rule import TIE
from minrisk.models.classifier import Classifier
from minrisk.sql.arithmetic import plus, times
from minrisk.sql.costs import cost_formula
from minrisk.sql.reading.cells import TableRow
from minrisk.terms.formula.functions import LEAST_EXPONENT
from minrisk.terms.formula.language import (
    IMPOSSIBLE,
    Formula,
    Value,
    call,
    choice,
    extreme,
    kept,
    looked_up,
    total,
)
from minrisk.terms.formula.row import Row

_ADDED_AT_ONCE = 40


def decision_formulas(classifier: Classifier, loss: Loss) -> tuple[list[Formula], list[Formula]]:
    """The running totals in the order to compute them, then the action's position, risk and posteriors."""
    row = TableRow(classifier.schema)
    distinct = {id(cost): cost for costs in loss.costs for cost in costs}
    formulas = {key: cost_formula(cost, row) for key, cost in distinct.items()}
    costs = [[formulas[id(cost)] for cost in own] for own in loss.costs]
    milestones, scores, faults = _scores(classifier, row)
    posterior = _softmax(scores, faults)
    return milestones, [*_least_risk(posterior, costs, loss), *posterior]


def _scores(classifier: Classifier, row: TableRow) -> tuple[list[Formula], list[Formula], Formula]:
    """A few pieces are added at a time, so that what they were computed from need not be kept."""
    scores: list[Value] = [max(log, IMPOSSIBLE) for log in classifier.baseline.tolist()]
    faults: Value = 0
    milestones: list[Formula] = []
    by_term = (term.formulas(weights, row) for term, weights in classifier.weighted_terms if weights.any())
    for pieces in by_term if classifier.recipe.interactions else [_tables_added(chain(*by_term))]:
        for some in batched(pieces, _ADDED_AT_ONCE, strict=False):
            scores = [kept(total(filterfalse(_is_zero, own))) for own in zip(scores, *some, strict=True)]
            faults = _with_faults(faults, row)
            milestones += [kept(faults), *map(kept, scores)]
    if classifier.summing:
        # Summing a gap out scores several completions of the row, which no query of a usable size can.
        row.faults += map(row.is_missing, classifier.summing.watch.columns)
    return milestones, list(map(kept, scores)), _with_faults(faults, row)


def _tables_added(pieces: Iterable[list[Formula]]) -> Iterator[list[Formula]]:
    """Look-ups of one code become one look-up for each class, as in the printed scorecard."""
    tables: dict[Any, list[Any]] = {}
    for piece in pieces:
        codes = {
            own.operands[0] if own.operation == "look up" else None for own in piece if not _is_zero(own)
        }
        if len(codes) != 1 or None in codes:
            yield piece
            continue
        sums = tables.setdefault(codes.pop(), [0] * len(piece))
        sums[:] = (old if _is_zero(new) else old + new.data for old, new in zip(sums, piece, strict=True))
    for code, sums in tables.items():
        yield [looked_up(code, own.round(10)) if np.ndim(own) else kept(0.0) for own in sums]


def _is_zero(value: Value) -> bool:
    return isinstance(value, Formula) and value.operation == "+" and value.operands == (0.0,)


def _with_faults(so_far: Value, row: Row) -> Formula:
    """1 if the row has any fault, which takes the new ones from `row`."""
    found, row.faults = [(fault, 1) for fault in row.faults], []
    return kept(choice(*found, otherwise=so_far) if found else so_far)


def _softmax(scores: list[Formula], faults: Formula) -> list[Formula]:
    """Missing for a row with a fault, or that is impossible in every class."""
    largest = extreme("greatest", scores)
    top = choice((faults > 0, None), (largest > IMPOSSIBLE / 2, largest), otherwise=None)
    masses = [
        choice((score - top < LEAST_EXPONENT, 0.0), otherwise=call("exp", score - top)) for score in scores
    ]
    everything = total(masses)
    return [kept(mass / everything) for mass in masses]


def _least_risk(posterior: list[Formula], costs: list[list[Value]], loss: Loss) -> list[Formula]:
    """As `rule.least`. The decision is missing where a posterior or a cost is."""
    risks = [
        kept(own[0] if i == loss.reject and loss.has_flat_reject else _expected(own, posterior))
        for i, own in enumerate(costs)
    ]
    every_cost = list(chain(*costs))
    varying = list(dict.fromkeys(cost for cost in every_cost if isinstance(cost, Formula)))
    lowest = min([0.0, *(cost for cost in every_cost if isinstance(cost, float))])
    least = kept(extreme("least", risks))
    gain = kept(extreme("least", [lowest, *varying]))
    bound = kept(plus(least, kept(times(kept(call("abs", least)), TIE) + times(gain, -TIE))))
    unknown = [(value.is_missing(), None) for value in (posterior[0], *varying)]
    *first, last = loss.tie_order
    action = kept(choice(*unknown, *((Formula("<=", (risks[i], bound)), i) for i in first), otherwise=last))
    return [action, kept(choice(*((action.equals(i), risk) for i, risk in enumerate(risks)), otherwise=None))]


def _expected(costs: list[Value], posterior: list[Formula]) -> Formula:
    """No posterior is so small that its product with an ordinary cost could underflow."""
    return total(
        p * cost if isinstance(cost, float) and abs(cost) > 1e-80 else times(p, cost)
        for p, cost in zip(posterior, costs, strict=True)
        if cost != 0
    )
