"""Cutting a graph of formulas into stages, each a SELECT over the one before.

A formula that is kept, or used twice, is a column. It is handed on from stage to stage until its last use.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from minrisk.errors import InputError
from minrisk.sql.dialects.base import Dialect
from minrisk.terms.formula.language import Formula, Value

# PostgreSQL allows 1,664 columns in a SELECT, and SQLite 2,000.
_MOST_COLUMNS, _MOST_STAGES, _MOST_FORMULAS = 1600, 400, 1_000_000
# How many columns may be computed out of turn. More makes fewer, wider stages.
_LEADS = (1000, 500, 200, 50, 10)

Needs = dict[Formula, set[Formula]]


def staged(
    milestones: list[Formula], outputs: list[Formula], writer: Dialect
) -> tuple[list[list[str]], list[str]]:
    """Each stage's select list, and the outputs' names in the last. The milestones are computed in order."""
    needs = _columns([*milestones, *outputs], writer.operands)
    for lead in _LEADS:
        spans = _spans(needs, outputs, lead)
        widths = Counter(stage for span in spans.values() for stage in span)
        if len(widths) <= _MOST_STAGES and max(widths.values()) <= _MOST_COLUMNS:
            break
    else:
        raise too_large(f"{_MOST_COLUMNS:,} columns or {_MOST_STAGES} stages")
    names = {column: f"v{number}" for number, column in enumerate(needs)}

    def written(value: Value) -> str:
        if not isinstance(value, Formula):
            return writer.constant(value)
        if value in names:
            return names[value]
        return f"({spelled(value)})" if writer.needs_brackets(value) else spelled(value)

    def spelled(formula: Formula) -> str:
        return writer.write(formula, list(map(written, writer.operands(formula))))

    stages: list[list[str]] = [[] for _ in widths]
    for column, span in spans.items():
        stages[span[0]].append(f"\n  {spelled(column)} AS {names[column]}")
        for stage in span[1:]:
            stages[stage].append(names[column])
    return [sorted(stage, key=lambda item: item[0] == "\n") for stage in stages], [names[o] for o in outputs]


def _columns(roots: list[Formula], operands: Callable[[Formula], tuple[Value, ...]]) -> Needs:
    """The formulas that are columns, each with the columns that it reads, and after them."""
    uses: Counter[Formula] = Counter()
    order = list(_operands_first(roots, operands, uses))
    if len(order) > _MOST_FORMULAS:
        raise too_large(f"{_MOST_FORMULAS:,} operations")
    columns: Needs = {}
    inner: Needs = {}
    for formula in order:
        read: set[Formula] = set()
        for operand in operands(formula):
            if isinstance(operand, Formula):
                read |= {operand} if operand in columns else inner.pop(operand)
        (columns if formula.is_kept or uses[formula] > 1 else inner)[formula] = read
    return columns


def _operands_first(
    roots: list[Formula], operands: Callable[[Formula], tuple[Value, ...]], uses: Counter[Formula]
) -> Iterator[Formula]:
    """Depth first, counting `uses`. Chains of formulas can be too long for recursion."""
    stack: list[tuple[Formula | None, Iterator[Value]]] = [(None, iter(roots))]
    while stack:
        formula, waiting = stack[-1]
        for operand in waiting:
            if isinstance(operand, Formula):
                uses[operand] += 1
                if uses[operand] == 1:
                    stack.append((operand, iter(operands(operand))))
                    break
        else:
            stack.pop()
            if formula is not None:
                yield formula


def _spans(needs: Needs, outputs: list[Formula], lead: int) -> dict[Formula, range]:
    """Each column's stages. It comes after those it reads, and not before one `lead` places earlier."""
    order, floor = list(needs), 0
    first: dict[Formula, int] = {}
    for place, column in enumerate(order):
        floor = max(floor, first[order[place - lead]]) if place >= lead else 0
        first[column] = max([floor, *(first[other] + 1 for other in needs[column])])
    end = dict.fromkeys(outputs, max(first.values()) + 1)
    for column in reversed(order):
        end.setdefault(column, first[column] + 1)
        for other in needs[column]:
            end[other] = max(end.get(other, 0), first[column])
    return {column: range(first[column], end[column]) for column in order}


def too_large(limit: str) -> InputError:
    """The error for a query that would pass a limit."""
    return InputError(
        f"The model is too large for one query, which would need more than {limit}. "
        "Fit an additive model (interactions=False, or --model additive) or naive Bayes (--model naive), "
        "or use fewer columns or classes. Otherwise decide in Python."
    )
