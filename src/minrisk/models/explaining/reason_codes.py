"""The columns that spoke most for each row's action, as a table."""

import math
from typing import Any

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.errors import InputError, listed
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.reasons import directions_of, explained
from minrisk.probability.checks import whole
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.stored import as_text

_LEAST_ODDS = 1.1
_LARGEST_LOG = 700.0
_SCHEMA = {"row": pl.Int64, "rank": pl.Int64, "column": pl.String, "value": pl.String, "odds": pl.Float64}


def reason_code_table(
    classifier: Classifier, batch: Table, decisions: Decisions, costs: Array, n_codes: int, toward: Any = None
) -> pl.DataFrame:
    """Up to `n_codes` rows for each case of a batch, numbered by its place in the whole table from 0.

    `odds` is the factor by which a column raises the odds for the action against its rival, or those of the
    class `toward` against the others. A factor under 1.1 is no reason.
    """
    whole("The number of reasons", n_codes, 1, 10**6)
    if toward is None:
        directions = directions_of(decisions.posterior, costs, decisions)
    elif (k := Matcher(classifier.classes)(toward)) < 0:
        raise InputError(f"{toward!r} is not among the classes: {listed(classifier.classes)}.")
    else:
        others = np.where(np.arange(len(classifier.classes)) == k, 0, decisions.posterior + 1e-300)
        others /= others.sum(axis=1, keepdims=True).clip(1e-300)
        directions = np.eye(len(classifier.classes))[k] - others
    names, pieces = classifier.schema.names, [pl.DataFrame(schema=_SCHEMA)]
    for block, rows, contributions in explained(classifier, classifier.aligned(batch)):
        strengths = np.einsum("njk,nk->nj", contributions, directions[block])
        strongest = np.argsort(-strengths, axis=1, kind="stable")[:, :n_codes]
        cases, ranks = np.nonzero(np.take_along_axis(strengths, strongest, axis=1) >= math.log(_LEAST_ODDS))
        columns = strongest[cases, ranks]
        found = [
            batch.positions[0] + block.start + cases,
            ranks + 1,
            pl.Series(names).gather(columns),
            _values(rows, names, cases, columns),
            np.exp(strengths[cases, columns].clip(max=_LARGEST_LOG)),
        ]
        pieces.append(pl.DataFrame(dict(zip(_SCHEMA, found, strict=True)), _SCHEMA))
    return pl.concat(pieces)


def _values(table: Table, names: tuple[str, ...], cases: Array, columns: Array) -> pl.Series:
    """The cells as text, and null for a gap."""
    values = pl.repeat(None, len(cases), dtype=pl.String, eager=True)
    for j in np.unique(columns):
        places = np.flatnonzero(columns == j)
        values = values.scatter(places, as_text(table.column(names[j]).gather(cases[places])))
    return values
