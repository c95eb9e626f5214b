"""The apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

import polars as pl

from minrisk.tables.values.numbers import parse_numbers

# Matches every formula, but neither a lone sign nor a plain signed number, so that most columns need no more.
_MAYBE_FORMULA = r"(?:\s*(?:[=@＝＠]|[-+＋－](?:[0-9]*\.?[0-9]*[^0-9.]|[0-9]*\.[0-9]*\.))|[\t\r])"


def guarded(frame: pl.DataFrame) -> pl.DataFrame:
    """With an apostrophe before each text that would be run."""
    return _with_prefix(frame, "", "'")


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Without the apostrophes that `guarded` adds."""
    return _with_prefix(frame, "'", "")


def _with_prefix(frame: pl.DataFrame, old: str, new: str) -> pl.DataFrame:
    changed = []
    for found in frame.select(pl.col(pl.String).str.contains(f"^{old}{_MAYBE_FORMULA}")):
        if found.any():
            cells, rows = frame.get_column(found.name).clone(), found.arg_true()
            suspects = cells.gather(rows).str.slice(len(old))
            bare = suspects.str.strip_chars()
            formula = parse_numbers(bare, None).is_null() & (bare.str.len_chars() > 1) | (bare == "=")
            changed.append(cells.scatter(rows.filter(formula), new + suspects.filter(formula)))
    return frame.with_columns(changed)
