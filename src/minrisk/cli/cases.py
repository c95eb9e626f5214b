"""A file of cases, read as a fitted model needs it."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from minrisk.cli.reading import types_for
from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.errors import InputError, listed, note
from minrisk.models.classifier import Classifier
from minrisk.statistics.moments import Moments
from minrisk.statistics.scatter import Scatter
from minrisk.tables.files.options import ReadOptions
from minrisk.tables.files.reader import TableFile, open_table
from minrisk.tables.inputs import as_table
from minrisk.tables.kinds import EMPTY
from minrisk.tables.table import Table
from minrisk.tables.values import matcher
from minrisk.terms.categorical import CategoricalTerm
from minrisk.terms.embedding import Embedding
from minrisk.terms.grid import Grid
from minrisk.terms.multivariate import MultivariateTerm
from minrisk.terms.paired import PairedTerm
from minrisk.terms.term import Term
from minrisk.terms.tied import TiedTerm

_ROWS_CHECKED_PER_BATCH, _ROWS_TO_JUDGE_SCALE = 10_000, 1000
# A slip of unit is a factor of 100 or more, and drift is far less.
_SCALE_FACTOR = 20


class Cases:
    """Only the model's columns and the `others`, given with their kinds, are parsed.

    The model's kinds say how, and a category or class that it knows is read as that, even if it is NA.
    """

    def __init__(
        self,
        file: TableFile,
        classifier: Classifier,
        others: Mapping[str, str],
        target: str | None = None,
        weight: str | None = None,
    ) -> None:
        schema = classifier.schema
        in_file = dict(zip(schema.names, schema.names, strict=True))
        if not schema.is_named and not set(schema.used) <= set(file.names):
            in_file = _by_position(schema.names, file, [file.find(name) for name in (target, weight) if name])
        self._fitted_names = {in_file[name]: name for name in schema.used if in_file[name] != name}
        kinds = {in_file[name]: classifier.kinds[name] for name in schema.used}
        position_of = matcher(kinds)
        kinds |= {name: kind for name, kind in others.items() if position_of(name) < 0}
        known = {
            in_file[name]: values for name, values in _known_words(classifier).items() if name in schema.used
        }
        if weight:
            kinds[weight] = "numeric"
        if target:
            known[target] = {name for name in classifier.classes if isinstance(name, str)}
            kinds[target] = "categorical" if known[target] else EMPTY
        # With no column to parse there would be no rows either. A model matches variants in case by itself,
        # but labelled rows may bring it new values.
        self.file = file.having(
            types=types_for(kinds), only=list(kinds) or None, known=known, respell=bool(target)
        )

    @classmethod
    def to_decide(
        cls,
        paths: list[Path],
        classifier: Classifier,
        loss: Loss,
        reading: ReadOptions,
        target: str | None = None,
    ) -> "Cases":
        """With the columns that the loss reads."""
        kinds = {name: "text" if name in loss.text_columns else "numeric" for name in loss.columns}
        return cls(open_table(paths, reading), classifier, kinds, target)

    def __iter__(self) -> Iterator[tuple[Table, pl.DataFrame]]:
        """Each batch, parsed and as the file has it."""
        start = 0
        for values, raw in self.file.batches():
            yield as_table(self.with_fitted_names(values)).starting_at(start), raw
            start += raw.height

    def with_fitted_names(self, values: pl.DataFrame) -> pl.DataFrame:
        """Columns found by position are copied, not renamed, since a loss knows them by the file's names."""
        copies = [values[own].alias(fitted) for own, fitted in self._fitted_names.items()]
        return values.with_columns(copies) if copies else values


def target_of(classifier: Classifier, given: str | None) -> str:
    """The name of the column of labels."""
    if not (target := given or classifier.target):
        raise InputError("The model does not record its target's name. Give it with --target.")
    return target


class Remarks:
    """Once a column, what new rows have that training did not: other categories, or another scale."""

    def __init__(self, classifier: Classifier, advice_on_unseen: str) -> None:
        self._classifier, self._advice, self._remarked = classifier, advice_on_unseen, set[str]()
        scales = (found for part in _parts(classifier.terms) for found in _scales(part))
        self._scales = {name: scale for name, scale in scales if classifier.kinds[name] != "time"}

    def on(self, table: Table) -> None:
        """Look at a batch whose columns have the model's names."""
        if table.n_rows:
            self._on_unseen(table.rows(slice(0, min(table.n_rows, _ROWS_CHECKED_PER_BATCH))))
            self._on_scales(table.rows(np.arange(0, table.n_rows, 1 + table.n_rows // _ROWS_TO_JUDGE_SCALE)))

    def _on_unseen(self, table: Table) -> None:
        """A respelled category would otherwise lose its evidence unnoticed."""
        for name, is_unseen in self._classifier.unseen(table):
            if name not in self._remarked and is_unseen.any():
                self._remarked.add(name)
                values = listed(
                    map(repr, table.column(name).filter(is_unseen).unique(maintain_order=True)), 3
                )
                note(f"Column '{name}' has values that training never saw, such as {values}. {self._advice}")

    def _on_scales(self, table: Table) -> None:
        names = tuple(self._scales)
        for name, column in zip(names, table.numbers(names).T if names else (), strict=True):
            values, (mean, sd) = column[~np.isnan(column)], self._scales[name]
            if _is_off_scale(np.abs(values), mean, sd):
                del self._scales[name]
                note(
                    f"Column '{name}' is on another scale than in training: about {values.mean():.3g} here, "
                    f"{mean:.3g} there. Check its unit, such as 6 for 6% or cents for dollars."
                )


def _by_position(fitted: tuple[str, ...], file: TableFile, others: list[str]) -> dict[str, str]:
    """The file's name for each column of a model that was fitted on an array."""
    names = [name for name in file.names if name not in others]
    if len(names) != len(fitted):
        raise InputError(
            f"The model was fitted on {len(fitted)} unnamed columns, but {file.label} has {len(names)}. "
            f"Give exactly those columns in order, or name them {fitted[0]} to {fitted[-1]}."
        )
    return dict(zip(fitted, names, strict=True))


def _known_words(classifier: Classifier) -> dict[str, set[str]]:
    words = defaultdict[str, set[str]](set)
    for column, levels in (found for part in _parts(classifier.terms) for found in _levels(part)):
        words[column].update(level for level in levels if isinstance(level, str))
    return words


def _levels(part: object) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """(column, its categories), if the part keeps them."""
    match part:
        case CategoricalTerm():
            yield from zip(part.columns, part.statistic.levels, strict=True)
        case PairedTerm():
            yield from zip(part.columns, part.levels, strict=True)
        case Grid():
            yield from zip(part.categorical, part.levels, strict=True)


def _scales(part: object) -> Iterator[tuple[str, tuple[float, float]]]:
    """(column, its mean and sd in training), if the part keeps them. Edges stand for the rows."""
    match part:
        case Grid():
            for name, edges in zip(part.numeric, part.edges, strict=True):
                if len(edges) > 2:
                    yield name, (edges.mean(), edges.std())
        case Term(statistic=Moments()) | MultivariateTerm(statistic=Scatter()):
            own = part.statistic
            pooled = (own.moments() if isinstance(own, Scatter) else own).pooled()
            yield from zip(
                part.columns, zip(pooled.mean[0], pooled.variance()[0] ** 0.5, strict=True), strict=True
            )


def _parts(fields: Iterable[object]) -> Iterator[object]:
    """The terms among these, and whatever they hold."""
    for field in fields:
        yield field
        if isinstance(field, TiedTerm):
            yield from _parts([field.inner])
        elif isinstance(field, Term | Embedding):
            yield from _parts(vars(field).values())


def _is_off_scale(sizes: Array, mean: float, sd: float) -> bool:
    """Whether most sizes are far above training's root mean square, or nearly all are far below its mean.

    The more training varied, the more values it takes. Where its sd is twice its mean, as with a long tail
    or both signs, small values are ordinary. Zeros are the same in any unit.
    """
    positive, enough = sizes[sizes > 0], 8 * (sd / mean) ** 2 if sd < 2 * abs(mean) else math.inf
    if not len(positive) or not sd:
        return False
    if np.mean(sizes > _SCALE_FACTOR * math.hypot(mean, sd)) > 0.5:
        return len(sizes) >= min(enough, 5)
    return len(positive) >= enough and bool(np.mean(positive < abs(mean) / _SCALE_FACTOR) > 0.9)
