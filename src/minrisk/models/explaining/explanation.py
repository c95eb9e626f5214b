"""Why a row got its posterior: an exact split of the scores among the columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.display import Printable, text_table
from minrisk.models.classifier import Classifier
from minrisk.models.unknown.conditioning import WANTED
from minrisk.models.unknown.summing import N_COMPLETIONS, Summing
from minrisk.tables.table import Names, Table

_TINY = float(np.finfo(float).tiny)


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Printable):
    """The posterior is the softmax of `baseline` (classes) plus `contributions` (rows x columns x classes)
    summed over the columns. Only differences between classes matter. Sparse input gives a sparse array.

    An unknown column contributes 0. If some row has no known value, `baseline` has a line for each row.
    """

    columns: Names
    classes: tuple[Any, ...]
    baseline: Array
    contributions: Any

    def __str__(self) -> str:
        n_rows = self.contributions.shape[0]
        if n_rows == 0:
            return "No rows."
        first = self.contributions[0]
        first = first if isinstance(first, np.ndarray) else first.toarray()
        strongest = np.argsort(-np.abs(first).max(axis=1), kind="stable")[:20]
        rows = [
            ["(baseline)", *np.atleast_2d(self.baseline)[0].tolist()],
            *([self.columns[j], *first[j].tolist()] for j in strongest),
        ]
        title = f"Log scores of the first of {n_rows:,} rows, strongest columns first"
        return f"{title}\n{text_table(['column', *map(str, self.classes)], rows, digits=3)}"


def explain(classifier: Classifier, table: Table) -> Explanation:
    """Split each row's scores among the columns of the training table."""
    table, columns = classifier.aligned(table), classifier.schema.names
    index = {column: j for j, column in enumerate(columns)}
    contributions = _sparse(classifier, table, index) if table.is_sparse else None
    if contributions is None:
        contributions = _dense(classifier, table, index)
    baseline = classifier.baseline.copy()
    if (summing := classifier.summing) is None or not table.n_rows:
        return Explanation(columns, classifier.classes, baseline, contributions)
    for block in table.blocks():
        for rows, shares, is_blank in _summed(classifier, summing, table.rows(block), index):
            contributions[block][rows] = shares
            if is_blank.any():
                baseline = np.tile(baseline, (table.n_rows, 1)) if baseline.ndim == 1 else baseline
                baseline[block][rows[is_blank]] = np.log(classifier.priors.clip(_TINY))
    return Explanation(columns, classifier.classes, baseline, contributions)


def _summed(
    classifier: Classifier, summing: Summing, table: Table, index: dict[str, int]
) -> Iterator[tuple[Array, Array, Array]]:
    """(Rows with unknown values, their contributions, which of them have no known value at all).

    A known column has its mean contribution over the completions. The rest of the score is what the known
    columns say through the unknown ones, and they share it by the strength of their evidence.
    """
    term, is_used = summing.term, np.isin(classifier.schema.names, classifier.schema.used)
    places, alone = [index[name] for name in term.columns], term.dependence.log_shares
    for rows, block, cells in summing.blocks(table, N_COMPLETIONS * len(classifier.classes)):
        completions = summing.completions(block, cells)
        shares = completions.mean(_dense(classifier, completions.table, index))
        is_known = np.tile(is_used, (len(rows), 1))
        is_known[:, places] = cells.T != WANTED
        shares[~is_known] = 0
        logs = np.log(completions.mean(classifier.as_given(completions.table)).clip(_TINY))
        rest = logs - classifier.baseline.clip(np.log(_TINY)) - shares.sum(axis=1)
        rest -= rest.mean(axis=1, keepdims=True)
        strengths = shares.std(axis=2) + 1e-9
        strengths[:, places] += alone.std(axis=0)[cells.T.clip(0) + term.starts[:-1]] * (cells.T >= 0)
        strengths *= is_known
        strengths /= strengths.sum(axis=1, keepdims=True).clip(_TINY)
        yield rows, shares + strengths[:, :, None] * rest[:, None], ~is_known.any(axis=1)


def _dense(classifier: Classifier, table: Table, index: dict[str, int]) -> Array:
    n_classes = len(classifier.classes)
    contributions = np.zeros((table.n_rows, len(index), n_classes))
    for block in table.blocks() if table.n_rows else ():
        rows, own = table.rows(block), contributions[block]
        for term, weights in classifier.weighted_terms:
            for column, scores in term.contributions(rows, weights, n_classes):
                own[:, index[column]] += scores
        # Centred, a contribution's sign says whether the column speaks for the class or against it.
        own -= np.where(np.isfinite(own), own, 0).mean(axis=2, keepdims=True)
    return contributions


def _sparse(classifier: Classifier, table: Table, index: dict[str, int]) -> Any:
    """None unless every term has a sparse form."""
    from scipy.sparse import coo_array

    shape = table.n_rows, len(index), len(classifier.classes)
    values, places = [np.zeros(0)], [np.zeros((3, 0), np.int64)]
    for term, weights in classifier.weighted_terms:
        columns = np.array([index[column] for column in term.columns])
        if (matrices := term.sparse_contributions(table, weights)) is None:
            return None
        for k, matrix in enumerate(matrices):
            entries = matrix.tocoo()
            values.append(entries.data)
            places.append(np.stack([entries.row, columns[entries.col], np.full(entries.nnz, k)]))
    contributions = coo_array((np.concatenate(values), tuple(np.concatenate(places, axis=1))), shape)
    contributions.sum_duplicates()
    return contributions
