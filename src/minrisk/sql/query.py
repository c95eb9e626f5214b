"""A classifier and its loss as one SELECT, for SQLite, DuckDB or PostgreSQL."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from minrisk.decision.loss import as_loss
from minrisk.errors import InputError, listed, note, require_one_of
from minrisk.models.classifier import Classifier
from minrisk.sql.decision import decision_formulas
from minrisk.sql.dialects.base import Dialect
from minrisk.sql.dialects.duckdb import DuckDB
from minrisk.sql.dialects.postgres import PostgreSQL
from minrisk.sql.dialects.sqlite import SQLite
from minrisk.sql.stages import staged, too_large
from minrisk.terms.binned.partitions import PartitionsTerm
from minrisk.terms.text.words import unsplittable

DIALECTS: dict[str, type[Dialect]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgres": PostgreSQL,
    "postgresql": PostgreSQL,
}
_MOST_BYTES = 10_000_000
_LEAST_BYTES_OF_A_RATIO = 13  # of one leaf for one class: nine digits, and what stands around them


def to_sql(
    classifier: Classifier,
    table: str | Sequence[str] = "cases",
    dialect: str = "sqlite",
    keep: Sequence[str] | None = None,
) -> str:
    """The table's columns, or those to `keep`, then action, risk and p_<class>: one row for each row.

    `table` is a name, "schema.name", or the parts of a name. A row gets NULLs if Python would
    refuse it, or would sum out one of its gaps.
    """
    dialect = dialect.lower() if isinstance(dialect, str) else dialect
    require_one_of("dialect", dialect, DIALECTS)
    if texts := classifier.schema.of_kind("text"):
        raise unsplittable(texts[0])
    _require_room(_LEAST_BYTES_OF_A_RATIO * _n_ratios(classifier))
    writer, loss = DIALECTS[dialect](), as_loss(classifier.loss, classifier.classes)
    milestones, outputs = decision_formulas(classifier, loss)
    stages, names = staged(milestones, outputs, writer)
    choice, *figures = writer.results(names)
    added = ["action", "risk", *_posterior_names(classifier.classes, writer)]
    values = zip([_action(choice, loss.actions, writer), *figures], added, strict=True)
    selected = [
        *_own_columns(classifier, keep, added, writer),
        *(f"{v} AS {writer.name(n)}" for v, n in values),
    ]
    query = writer.statement(".".join(map(writer.name, _parts(table))), stages, names, ",\n  ".join(selected))
    _require_room(len(query.encode()))
    return query


def _n_ratios(classifier: Classifier) -> int:
    """The trees' tables make most of any long query, and their size is known without writing them."""
    terms = (term for term, weights in classifier.weighted_terms if weights.any())
    return sum(term.statistic.counts.size for term in terms if isinstance(term, PartitionsTerm))


def _require_room(n_bytes: int) -> None:
    if n_bytes > _MOST_BYTES:
        raise too_large(f"{_MOST_BYTES // 10**6} MB")


def _posterior_names(classes: tuple[Any, ...], writer: Dialect) -> list[str]:
    """p_<class>, or p<place>_<class> for one that the database would take for an earlier one."""
    names: dict[bytes, str] = {}
    for place, label in enumerate(classes, start=1):
        name = f"p_{label}"
        if other := names.get(writer.identity(name)):
            name = f"p{place}_{label}"
            note(f"The database cannot tell p_{label} from {other}, so the query names it {name}.")
        names[writer.identity(name)] = name
    return list(names.values())


def _parts(table: str | Sequence[str]) -> Sequence[str]:
    if isinstance(table, str):
        return table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]
    if not (isinstance(table, Sequence) and table and all(isinstance(part, str) for part in table)):
        raise InputError(
            f"table must be the name of a table or view, such as 'cases', not a {type(table).__name__}."
        )
    return table


def _action(choice: str, actions: tuple[Any, ...], writer: Dialect) -> str:
    """Actions keep their type, unless they have several."""
    is_typed = len(set(map(type, actions))) == 1 and isinstance(actions[0], int | float)
    values = (writer.constant(action) if is_typed else writer.string(str(action)) for action in actions)
    return f"CASE {choice} {' '.join(f'WHEN {i} THEN {value}' for i, value in enumerate(values))} END"


def _own_columns(
    classifier: Classifier, keep: Sequence[str] | None, added: list[str], writer: Dialect
) -> Iterator[str]:
    """All the table's columns. To rename one that has the name of a result, SQL must list them."""
    taken = {name.lower() for name in added}
    if keep is None:
        keep = classifier.schema.names
        if not (clashes := [name for name in keep if name.lower() in taken]):
            yield f"{writer.returned_row}.*"
            return
        note(
            f"The query renames {listed(clashes)} to begin with input_, so it returns just the columns of "
            "the training table. Choose others with keep=, or --keep."
        )
    keep = [keep] if isinstance(keep, str) else keep
    others = taken | {name.lower() for name in keep}
    for name in keep:
        alias = name
        while alias.lower() in (taken if alias == name else others):
            alias = f"input_{alias}"
        yield f"{writer.returned_row}.{writer.name(name)} AS {writer.name(alias)}"
