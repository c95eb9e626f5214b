"""Loss files: a row for each pair of action and truth, or a grid."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from minrisk.decision.losses.outcome import NAMED, Outcome
from minrisk.errors import InputError, listed
from minrisk.files.options import ReadOptions
from minrisk.files.paths import sheet_names, with_sheet
from minrisk.files.reader import TableFile, open_table
from minrisk.files.refusals import without_flags
from minrisk.tables.values.equality import Matcher, folded
from minrisk.tables.values.reading import MISSING, NO_VALUE

_GAINS = ("gain", "profit", "utility", "收益", "利润", "效用")
_ROLES = {
    **dict.fromkeys(["action", "actions", "decision", "行动", "动作", "决策"], "action"),
    **dict.fromkeys(["truth", "truths", "actual", "真实", "实际", "真实类别"], "truth"),
    **dict.fromkeys(["loss", "cost", "损失", "代价", "成本", *_GAINS], "loss"),
}
_MOST_PAIRS = 2_000_000

Entry = tuple[Any, Any, Any, str]  # action, truth, the cost's text, and the column that holds it


def read_pairs(path: str | PathLike[str], **options: Any) -> tuple[dict[tuple[str, Any], float | str], bool]:
    """{(action, truth): a number or an expression's text}, and whether the amounts are gains."""
    with without_flags():
        file = open_loss(path, ReadOptions(**options))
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
    return pairs, _is_gain(file)


def open_loss(path: str | PathLike[str], options: ReadOptions) -> TableFile:
    """Of a workbook, the sheet named as in book.xlsx#Costs, or else the one that is headed like a loss."""
    path, sheet = with_sheet(path)
    if (sheet := sheet or options.sheet) is None and len(sheets := sheet_names(path)) > 1:
        found = [name for name in sheets if _is_loss(path, replace(options, sheet=name))]
        if len(found) != 1:
            raise InputError(
                f"{path} has {len(found) or 'no'} sheets headed action,truth,loss or as a grid of them. "
                f"Name one of its sheets ({listed(sheets)}), as in {path}#{(found or sheets)[-1]}"
            )
        [sheet] = found
    return open_table(path, replace(options, sheet=sheet))


def _is_loss(path: Path, options: ReadOptions) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            names = open_table(path, options).names
    except InputError:
        return False
    roles = {_ROLES.get(folded(name)) for name in names}
    return {"action", "loss"} <= roles or _side(names[0]) is not None


def _side(corner: str) -> str | None:
    """What a grid's rows are, from a first cell such as "action", "action \\ truth" or "gain: action"."""
    roles = (_ROLES.get(word) for word in _corner_words(corner)[:2])
    return next((role for role in roles if role != "loss"), None)


def _corner_words(corner: str) -> list[str]:
    return [folded(word.strip()) for word in re.split(r"[\\/:：()（）]", corner)]


def _is_gain(file: TableFile) -> bool:
    """By the header of the amounts, or by a grid's first cell."""
    amounts = [name for name in file.names if _ROLES.get(folded(name)) == "loss"]
    if not amounts:
        return any(word in _GAINS for word in _corner_words(file.names[0]))
    if len({folded(name) in _GAINS for name in amounts}) > 1:
        raise InputError(f"Loss file {file.label} has both {listed(amounts)}. Keep one, with the net amount.")
    return folded(amounts[0]) in _GAINS


def _entries(cells: pl.DataFrame, label: str) -> list[Entry]:
    column_of = {_ROLES.get(folded(name)): name for name in reversed(cells.columns)}
    if {"action", "truth", "loss"} <= set(column_of):
        action, truth, loss = column_of["action"], column_of["truth"], column_of["loss"]
        rows = zip(cells[action], cells[truth], cells[loss], strict=True)
        return [(*row, loss) for row in rows if any(row)]
    if {"action", "loss"} <= set(column_of):  # the truth is a quantity, which the costs read
        named = zip(cells[column_of["action"]], cells[column_of["loss"]], strict=True)
        return [(name, Outcome(NAMED), text, column_of["loss"]) for name, text in named if name or text]
    corner, *others = cells.columns
    side = _side(corner)
    if side is None or {"action", "truth"} <= set(column_of) or others == [column_of.get("loss")]:
        raise InputError(
            f"Loss file {label} has the header {listed(cells.columns)}. It needs action,truth,loss, "
            "or action,loss for a quantity, or to be a grid whose first header cell, action or truth, says "
            "what its rows are. `minrisk loss` writes a template."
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
