"""What it is worth to learn a row's unknown values."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.compute.threads import blocks, in_threads
from minrisk.decision.diagnostics.information import value_of_outcomes
from minrisk.decision.loss import Loss, as_loss
from minrisk.models.classifier import Classifier
from minrisk.models.information.textbook import likelihoods, untestable
from minrisk.models.unknown.naming import panels_of
from minrisk.models.unknown.summing import N_OUTCOMES, Summing
from minrisk.models.unknown.tables import gaps_of
from minrisk.tables.table import Names, Table
from minrisk.tables.values.equality import Matcher

_ROWS_OF_A_BLOCK = 8192


def values_of_information(
    classifier: Classifier, table: Table, tests: Sequence[Names], costs: Array, n_jobs: int | None = None
) -> Array:
    """Rows x tests: the expected fall in the least risk, under the loss's `values` for these rows.

    The tests' columns must be among the classifier's `unknown`. One that it does not read is worth nothing.
    """
    table, values = classifier.aligned(table), np.zeros((table.n_rows, len(tests)))
    read = [tuple(name for name in test if name in classifier.schema.used) for test in tests]

    def fill(block: slice) -> None:
        rows, own = table.rows(block), of_rows(costs, block)
        for t, test in enumerate(read):
            if test and classifier.summing:
                values[block, t] = _by_completions(classifier, classifier.summing, rows, test, own)
            elif test:
                values[block, t] = _by_likelihoods(classifier, rows, test, own)

    deque(in_threads(fill, blocks(table.n_rows, _ROWS_OF_A_BLOCK) if table.n_rows else [], n_jobs), 0)
    return values


def worth(classifier: Classifier, tests: Any, loss: Loss | None, table: Table, n_jobs: int | None) -> Array:
    """`values_of_information`, of a caller's tests and loss."""
    panels, loss = panels_of(tests, classifier.schema.names), as_loss(loss, classifier.classes)
    classifier = classifier.awaiting([name for panel in panels for name in panel])
    aligned = classifier.aligned(table)
    costs = loss.values(table.n_rows, table_for_costs(loss.columns, table, aligned))
    return values_of_information(classifier, aligned, panels, costs, n_jobs)


def table_for_costs(columns: Names, table: Table, aligned: Table) -> Table:
    """Costs read their columns as the model does, unless the model renames one."""
    return table if columns and min(map(Matcher(aligned.names), columns)) < 0 else aligned


def of_rows(costs: Array, rows: slice | Array) -> Array:
    """Some rows of a loss's `values`."""
    return costs if costs.shape[2] == 1 else costs[:, :, rows]


def _by_completions(
    classifier: Classifier, summing: Summing, table: Table, test: Names, costs: Array
) -> Array:
    if strange := [name for name in test if name not in summing.term.columns]:
        raise untestable(strange[0])
    values = np.zeros(table.n_rows)
    for rows, block, cells in summing.blocks(table, 2 * N_OUTCOMES):
        joint = summing.outcomes(classifier.as_given, block, cells, test)
        values[rows] = value_of_outcomes(np.ones(joint.shape[::2]), joint, of_rows(costs, rows))
    return values


def _by_likelihoods(classifier: Classifier, table: Table, test: Names, costs: Array) -> Array:
    values, posterior = np.zeros(table.n_rows), classifier.posterior(table, n_jobs=1)
    gaps = np.array([gaps_of(table, name, classifier.kinds[name]) for name in test])
    waiting = gaps.any(axis=0)
    while waiting.any():
        pattern = gaps[:, waiting.argmax()]
        rows = np.flatnonzero((pattern == gaps.T).all(axis=1))
        lacking = tuple(name for name, is_gap in zip(test, pattern, strict=True) if is_gap)
        for block, chances in likelihoods(
            classifier, table if len(rows) == table.n_rows else table.rows(rows), lacking
        ):
            values[rows[block]] = value_of_outcomes(
                posterior[rows[block]], chances, of_rows(costs, rows[block])
            )
        waiting[rows] = False
    return values
