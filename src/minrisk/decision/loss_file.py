"""Loss files: a row for each pair of action and truth, or a grid."""

import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

import polars as pl

from minrisk.errors import InputError, listed
from minrisk.files.options import ReadOptions
from minrisk.files.reader import TableFile, open_table
from minrisk.files.refusals import without_flags
from minrisk.tables.values.equality import Matcher, folded
from minrisk.tables.values.reading import MISSING, NO_VALUE

_ROLES = {
    **dict.fromkeys(["action", "actions", "decision", "行动", "动作", "决策"], "action"),
    **dict.fromkeys(["truth", "truths", "actual", "真实", "实际", "真实类别"], "truth"),
    **dict.fromkeys(["loss", "cost", "损失", "代价", "成本"], "loss"),
}
_MOST_PAIRS = 2_000_000

Entry = tuple[Any, Any, Any, str]  # action, truth, the cost's text, and the column that holds it


def read_pairs(path: str | PathLike[str], **options: Any) -> dict[tuple[str, str], float | str]:
    """{(action, truth): a number or an expression's text}."""
    with without_flags():
        file = open_table(path, ReadOptions(**options))
        entries = _entries(file.cells(), file.label)
    if not 0 < len(entries) <= _MOST_PAIRS:
        raise InputError(
            f"Loss file {file.label} has {len(entries):,} costs. It needs from 1 to {_MOST_PAIRS:,}."
        )
    for action, truth, text, _ in entries:
        if action is None or truth is None or text is None or text in MISSING or text.lower() in NO_VALUE:
            raise InputError(
                f"Loss file {file.label} has a gap: action {action or '(empty)'}, "
                f"truth {truth or '(empty)'}, loss {text or '(empty)'}. "
                "Fill it in; write 0 where an action costs nothing."
            )
    costs = {cell: _cost(file, *cell) for cell in dict.fromkeys(entry[2:] for entry in entries)}
    pairs: dict[tuple[str, str], float | str] = {}
    for pair, entry in zip(_spelled_alike([entry[:2] for entry in entries]), entries, strict=True):
        if pairs.setdefault(pair, costs[entry[2:]]) != costs[entry[2:]]:
            raise InputError(
                f"Loss file {file.label} gives action {pair[0]!r}, when the truth is {pair[1]!r}, "
                f"two losses: {pairs[pair]} and {entry[2]}. Keep one."
            )
    return pairs


def _entries(cells: pl.DataFrame, label: str) -> list[Entry]:
    column_of = {_ROLES.get(folded(name)): name for name in reversed(cells.columns)}
    if {"action", "truth", "loss"} <= set(column_of):
        action, truth, loss = column_of["action"], column_of["truth"], column_of["loss"]
        rows = zip(cells[action], cells[truth], cells[loss], strict=True)
        return [(*row, loss) for row in rows if any(row)]
    corner, *others = cells.columns
    side = _ROLES.get(folded(re.split(r"[\\/]", corner)[0]))  # as in "action \ truth"
    if (
        side not in ("action", "truth")
        or {"action", "truth"} <= set(column_of)
        or others == [column_of.get("loss")]
    ):
        raise InputError(
            f"Loss file {label} has the header {listed(cells.columns)}. It needs action,truth,loss, "
            "or to be a grid whose first header cell, action or truth, says what its rows are."
        )
    grid = (
        (row[0], name, text) for row in cells.iter_rows() for name, text in zip(others, row[1:], strict=True)
    )
    return [
        (row, name, text, name) if side == "action" else (name, row, text, name) for row, name, text in grid
    ]


def _cost(file: TableFile, text: str, column: str) -> float | str:
    number = file.number(text, column)
    return text if number is None else number


def _spelled_alike(pairs: list[tuple[str, str]]) -> Iterable[tuple[str, str]]:
    """Good and good are one name, unless the file has a cost for every pair of the names as spelled."""
    actions, truths = zip(*pairs, strict=True)
    if len(set(pairs)) == len(set(actions)) * len(set(truths)):
        return pairs
    return zip(_first_spellings(actions), _first_spellings(truths), strict=True)


def _first_spellings(names: tuple[str, ...]) -> list[str]:
    first: dict[str, str] = {}
    for name in dict.fromkeys(names):
        earlier = list(dict.fromkeys(first.values()))
        position = Matcher(earlier)(name)
        first[name] = name if position < 0 else earlier[position]
    return [first[name] for name in names]
