"""What moved each row's forecast, in the outcome's own units."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks
from minrisk.decision.losses.amounts import figure
from minrisk.language.catalogue import ENGLISH, Words
from minrisk.models.explaining.phrases import contest, fact
from minrisk.models.explaining.reasons import displaced, oddities, rivals
from minrisk.models.quantities.forecast import QuantityDecisions
from minrisk.models.quantities.model import QuantityModel
from minrisk.tables.table import Table

_ROWS_OF_A_BLOCK = 512
_WORTH_SAYING = 0.02  # of the width of the row's interval


def quantity_reasons(
    model: QuantityModel, table: Table, decisions: QuantityDecisions, n_reasons: int, t: Words = ENGLISH
) -> list[str]:
    """One text per row: the action, the columns that moved its forecast most, and odd values."""
    table, rival, is_displaced = model.schema.aligned(table), rivals(decisions), displaced(decisions)
    least, texts = _WORTH_SAYING * (decisions.high - decisions.low), []

    def choice(row: int) -> str:
        if not decisions.are_amounts:
            return contest(decisions, row, rival[row], is_displaced[row], decisions.is_gain, t)
        action, risk = figure(decisions.action[row]), figure(decisions.risk[row], 3)
        chosen = t("reasons.amount", action=action, measure=t("common.loss"), amount=risk)
        return t("reasons.only", chosen=chosen)

    for block in blocks(table.n_rows, _ROWS_OF_A_BLOCK) if table.n_rows else ():
        rows = table.rows(block)
        found = zip(_causes(model, rows, least[block], n_reasons, t), oddities(model, rows, t), strict=True)
        for row, (causes, odd) in enumerate(found, block.start):
            forecast = t("quantities.forecast", mean=figure(decisions.mean[row]))
            moved = t(
                "quantities.moved" if causes else "quantities.unmoved", forecast=forecast, causes=causes
            )
            texts.append(t.joined("common.space", [choice(row), moved, *odd]))
    return texts


def _causes(model: QuantityModel, table: Table, least: Array, n_reasons: int, t: Words) -> Iterator[str]:
    by_column, cells = model.effects(table), cache(lambda name: table.column(name).to_list())
    names, effects = list(by_column), np.array([*by_column.values()]).reshape(-1, table.n_rows).T
    for row, own in enumerate(effects):
        causes = (
            t(
                "quantities.higher" if own[j] > 0 else "quantities.lower",
                amount=figure(abs(own[j]), 3),
                fact=fact(names[j], cells(names[j])[row], t),
            )
            for j in np.argsort(-np.abs(own), kind="stable")[:n_reasons]
            if abs(own[j]) > least[row]
        )
        yield t.joined("reasons.between", causes)
