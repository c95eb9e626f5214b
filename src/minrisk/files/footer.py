"""The rows under a table: those that the user counts off, and totals or means that must not pass as data."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from minrisk.files.options import ReadOptions
from minrisk.files.refusals import LayoutError
from minrisk.files.source import CellBlock
from minrisk.tables.values.numbers import parse_numbers
from minrisk.tables.values.stored import as_text

Blocks = Callable[[], Iterable[CellBlock]]

_MOST_SUMMARIES, _ROWS_COMPARED = 3, 30
# Matched without spaces, since Chinese tables pad 合计 to 合 计.
_TOTAL = re.compile(
    r"(grand|sub|eind)?tot(als?|aal|ale|aux)(g[eé]n[eé]ral|geral|complessivo)?|sum(me|m?a)?|somme"
    r"|(ins)?gesamt(ergebnis|summe|betrag)?|(end|zwischen)summe|[合总總総小共][计計]|[总總]和",
    re.IGNORECASE,
)
_SUMMARY_WORD = re.compile(
    rf"\b({_TOTAL.pattern}|all|overall|count|averages?|avg|means?|mittel(wert)?|durchschnitt|moyenne|m[eé]dia"
    r"|promedio|gemiddelde?)\b|[合共小][计計]|[总總]|平均|均值",
    re.IGNORECASE,
)


def without_footer(blocks: Blocks, options: ReadOptions) -> Iterator[CellBlock]:
    """Drop the rows that `footer_rows` counts. Unless it is given, last rows of totals are an error."""
    footer = options.footer_rows or 0
    waiting: list[CellBlock] = []
    for block in blocks():
        waiting += [block] if block.cells.height else []
        while sum(later.cells.height for later in waiting[1:]) > footer + _ROWS_COMPARED:
            yield waiting.pop(0)
    if waiting and options.footer_rows is None:
        ends = [block.rows(slice(-_ROWS_COMPARED, None)) for block in waiting]
        cells, lines = pl.concat(end.cells for end in ends), pl.concat(end.lines for end in ends)
        _refuse_summaries(CellBlock(cells, lines, block.origin), blocks)
    remaining = sum(block.cells.height for block in waiting) - footer
    for block in waiting:
        if remaining > 0:
            yield block.rows(slice(remaining))
        remaining -= block.cells.height


def _refuse_summaries(end: CellBlock, blocks: Blocks) -> None:
    """Refuse the highest of the last rows that sums up those above, if only such rows and notes follow."""
    words = _words(end.cells)
    texts = words.fill_null("").to_numpy().reshape(end.cells.width, -1).T
    numbers = _numbers(words, None, end.cells.width)
    found = None
    for row in range(len(texts) - 1, max(len(texts) - 1 - _MOST_SUMMARIES, 1), -1):
        filled = texts[row] != ""
        label = next(iter(texts[row, filled & np.isnan(numbers[row])]), "")
        is_named = bool(_SUMMARY_WORD.search(label)) and label not in texts[:row]
        has_gap = bool((~filled & (texts[: max(row - 2, 2)] != "").all(axis=0)).any())
        size, above = np.abs(numbers[row]), np.nan_to_num(numbers[:row])
        large = (size > np.abs(above).max(axis=0)) & (size > 0.99 * np.abs(above[: row - 2].sum(axis=0)))
        stands_out = is_named or has_gap or 2 * large.sum() > np.isfinite(size).sum()
        if (_TOTAL.fullmatch(re.sub(r"[\s:：]", "", label)) and label not in texts[:row]) or (
            stands_out and _sums_up(texts[row], end.lines[row], blocks, is_named, has_gap)
        ):
            found = row
        elif not (is_named or has_gap):
            break
    if found is not None:
        count, start = len(texts) - found, ", ".join(filter(None, texts[found]))[:60]
        raise LayoutError(
            f"{end.origin} {end.lines[found]}: {start!r} looks like a row of totals or means. Delete it.",
            f"Or pass --footer-rows {count} to leave it out, or --footer-rows 0 if it is data.",
        )


def _sums_up(texts: NDArray[np.object_], line: int, blocks: Blocks, is_named: bool, has_gap: bool) -> bool:
    """Whether a row's numbers are the sums or means of the rows above, beyond what chance would give.

    This reads the file again, so it is asked only of a row that stands out.
    """
    words = pl.Series(texts.tolist(), dtype=pl.String)
    columns = parse_numbers(words, None).is_not_null().arg_true().to_list()
    if not columns:
        return is_named and has_gap and (texts != "").sum() == 1 and bool(re.search(r"\d", "".join(texts)))
    words = words.gather(columns)
    for mark in ".,":
        stated = _numbers(words, mark, len(columns))[0]
        # A figure is as precise as its last digit.
        digit = _numbers(
            words.str.replace_all("[1-9]", "0").str.replace(r"0(\D*)$", "1$1"), mark, len(columns)
        )
        slack = np.maximum(np.fmin(np.abs(digit[0]), 1) / 2, 1e-9 * np.abs(stated))
        rows, (count, total, copies) = 0, np.zeros((3, len(columns)))
        for block in blocks():
            above = _numbers(_words(block.cells[:, columns].filter(block.lines < line)), mark, len(columns))
            rows, count = rows + len(above), count + np.isfinite(above).sum(axis=0)
            total, copies = total + np.nansum(above, axis=0), copies + (above == stated).sum(axis=0)
        off_mean = np.abs(stated - total / np.maximum(count, 1))
        is_sum = (np.abs(stated - total) <= slack) & (count > 0)
        is_mean, is_count = (off_mean <= slack) & (count > 0), stated == rows
        if is_named and ((is_sum | is_mean | is_count) & (copies < rows)).any():
            return True
        telling = (
            (is_sum | (is_mean & has_gap & (off_mean <= 0.005 * np.abs(stated)))) & (copies == 0)
        ).sum()
        if (is_sum | is_mean | is_count).all() and telling and rows >= (3 if has_gap or telling > 1 else 8):
            return True
    return False


def _words(cells: pl.DataFrame) -> pl.Series:
    """All the cells as text, column after column, so that a wide table is parsed in one call."""
    return pl.concat([as_text(column) for column in cells], rechunk=True).str.strip_chars()


def _numbers(words: pl.Series, mark: str | None, width: int) -> NDArray[np.float64]:
    """Rows x columns, with NaN for what is not a number."""
    return parse_numbers(words, mark).to_numpy().reshape(width, -1).T
