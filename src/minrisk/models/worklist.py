"""Decisions as a list to work down."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from minrisk.decision.decisions import Decisions, making_way
from minrisk.decision.thresholds import idle_action, limited_actions
from minrisk.language.catalogue import ENGLISH
from minrisk.models.explaining.reasons import displaced
from minrisk.models.policy import Policy
from minrisk.tables.table import Table


def worklist(policy: Policy, batches: Iterable[tuple[Table, Decisions, pl.DataFrame]]) -> pl.DataFrame:
    """From each batch's cases, decisions and columns to keep. The whole list is held in memory.

    `expected_saving` is the risk of doing nothing (`idle_action`) less that of the action. The rows acted on
    come first, by that saving; then the rest, nearest miss first. Under limits, `note` says what had no room.
    """
    frames, keys, idle, loss = [], [], None, policy.rule.loss
    for table, decisions, beside in batches:
        risks, actions = decisions.risks, decisions.actions
        if idle is None:
            tests = range(policy.tests.first, len(actions)) if policy.tests else ()
            limited = [*limited_actions(decisions, policy.rule.budget), *tests]
            idle = idle_action(loss.values(table.n_rows, table), policy.classifier.priors, limited)
        saving, is_idle = risks[:, idle] - decisions.risk, decisions.choice == idle
        missed = risks[:, idle] - np.delete(risks, idle, axis=1).min(axis=1, initial=np.inf)
        keys.append((-np.where(is_idle, missed, saving), is_idle))
        added = [pl.Series("expected_saving", saving)]
        if decisions.prices:
            notes = pl.Series("note", [ENGLISH("reasons.no_room", action=action) for action in actions])
            added.append(notes.gather(risks.argmin(axis=1)).set(pl.Series(~displaced(decisions)), None))
        beside = making_way(beside, ["rank", *(column.name for column in added)])
        frame = decisions.to_frame(beside if beside.width else None)
        for offset, column in enumerate(added, frame.get_column_index("action") + 1):
            frame.insert_column(offset, column)
        frames.append(frame)
    return pl.concat(frames)[np.lexsort(np.hstack(keys))].with_row_index("rank", 1)
