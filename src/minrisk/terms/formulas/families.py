"""A term's formulas."""

from typing import Any


def term_scores(term: Any, weights: Any, row: Any) -> Any:
    return term.formulas(weights, row) if weights.any() else iter(())
