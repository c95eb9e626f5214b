"""Labelled files as sources of examples, read a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

from minrisk.errors import InputError, listed, note
from minrisk.files.reader import TableFile
from minrisk.models.cases import Cases, target_of
from minrisk.models.fitted import Fitted
from minrisk.models.observations.examples import Batches, Examples, taken_out
from minrisk.models.recipe import Recipe
from minrisk.models.watching.feed import FeedCheck
from minrisk.statistics.amounts import OneClass
from minrisk.tables.kinds import EMPTY
from minrisk.tables.schema import TYPE_OF_KIND
from minrisk.tables.table import Table
from minrisk.tables.values.equality import Matcher
from minrisk.tables.values.reading import Reading


def for_training(file: TableFile, recipe: Recipe, target: str, is_number: bool = False) -> TableFile:
    """The file, with each column whose kind the recipe gives read as that kind."""
    kinds = ({file.find(target): "numeric"} if is_number else {}) | _kinds_in(file, recipe)
    return file.labelled(target).reading(
        {name: Reading(TYPE_OF_KIND.get(kind)) for name, kind in kinds.items()}
    )


def for_features(recipe: Recipe, file: TableFile, target: str, ignored: Iterable[str] = ()) -> Recipe:
    """Without the target's kind, which only says how to read it. The `ignored` are so unless given a kind."""
    kinds = dict.fromkeys(ignored, "ignore") | _kinds_in(file, recipe)
    kinds.pop(target, None)
    return replace(recipe, columns=kinds or None)


def examples_of(
    rows: Table, target: str, weight: str | None, groups: str | None = None, known: tuple[object, ...] = ()
) -> Examples:
    """A file's rows as examples. The names are spelled as in the rows."""
    if target == weight:
        raise InputError(f"'{target}' cannot be both the target and the weight. Give each its own column.")
    features, *parts = taken_out(rows, target, weight, groups)
    if not features.names:
        raise InputError(f"There is no column to learn from beside '{target}'. Check the file's delimiter.")
    return Examples.of(features, *parts, known=known)


def labelled_rows(
    file: TableFile,
    target: str,
    weight: str | None = None,
    groups: str | None = None,
    on_batch: Callable[[Table], None] | None = None,
    known: tuple[object, ...] = (),
) -> Batches:
    """The rows of a file that is ready `for_training`. `on_batch` sees each batch's features."""
    names = [name and file.find(name) for name in (target, weight, groups)]
    return _batches(file.tables, names, known, on_batch)


def further_rows(
    file: TableFile,
    model: Fitted,
    target: str | None = None,
    weight: str | None = None,
    groups: str | None = None,
    on_batch: Callable[[Table], None] | None = None,
) -> Batches:
    """Rows to add to a model: its own columns, with those that were empty until now."""
    schema = model.schema
    names = [name and file.find(name) for name in (target_of(model, target), weight, groups)]
    in_file, in_model = Matcher(file.names), Matcher([*schema.names, *names])
    waiting = [name for name in schema.of_kind(EMPTY) if in_file(name) >= 0]
    cases = Cases(file, model, [*waiting, *filter(None, names[1:])], target=names[0])
    if schema.is_named and (extra := [repr(name) for name in file.names if in_model(name) < 0]):
        note(
            f"Left out {listed(extra)}, which the model lacks. If one counts the rows, give it as the weight."
        )
    feed = feed_of_updates(model)

    def checked() -> Iterator[Table]:
        for table, _ in cases:
            feed.check(table)
            yield table

    return _batches(checked, names, model.classes, on_batch)


def feed_of_updates(model: Fitted) -> FeedCheck:
    """What remarks on the values of rows that are added to a model."""
    is_fixed = isinstance(model.classes, OneClass)
    return FeedCheck(model, "Only a new fit learns them." if is_fixed else "They count as new categories.")


def _batches(
    tables: Callable[[], Iterable[Table]],
    names: list[Any],
    known: tuple[object, ...],
    on_batch: Callable[[Table], None] | None,
) -> Batches:
    def read() -> Iterator[Examples]:
        for table in tables():
            examples = examples_of(table, *names, known=known)  # type: ignore[misc]
            if on_batch:
                on_batch(examples.table)
            yield examples

    return Batches(read)


def _kinds_in(file: TableFile, recipe: Recipe) -> dict[str, str]:
    if isinstance(recipe.columns, str):
        return dict.fromkeys(file.names, recipe.columns)
    return {file.find(name): kind for name, kind in (recipe.columns or {}).items()}
