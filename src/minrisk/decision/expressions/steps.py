"""What a cost means: a graph of steps on doubles and texts, any of which may be missing.

A time is a number of days since 1970, and a condition is 1, 0 or missing. A step without a result, such as
1 / 0, is missing too, but unlike a missing cell it is a fault of the row, which no later step may hide.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Union

COMPARISONS = ("=", "<>", "<", "<=", ">", ">=")
TEXT_VIEWS = ("text", "spelling")
TRIGONOMETRY = ("sin", "cos", "tan", "asin", "acos", "atan")
# These may have no result, though no operand is missing.
_PARTIAL = ("+", "-", "*", "/", "power", "sqrt", "ln", "parse", "digits", "only if", *TRIGONOMETRY)
# These may have a result, though an operand is missing.
_FORGIVING = ("case", "coalesce", "and", "or", "missing", "greatest", "least")

Operand = Union["Step", float]


@dataclass(frozen=True, eq=False)
class Step:
    """An `operation` on `operands`, with constant `data`. It gives a number unless it `is_text`."""

    operation: str
    operands: tuple[Step, ...] = ()
    data: Any = None
    is_text: bool = False

    def __add__(self, other: Operand) -> Step:
        return step("+", self, other)

    def __sub__(self, other: Operand) -> Step:
        return step("-", self, other)

    def __mul__(self, other: Operand) -> Step:
        return step("*", self, other)

    def __truediv__(self, other: Operand) -> Step:
        return step("/", self, other)

    def __floordiv__(self, other: Operand) -> Step:
        return step("floor", self / other)

    def __lt__(self, other: Operand) -> Step:
        return step("<", self, other)

    def __and__(self, other: Step) -> Step:
        return step("and", self, other)

    def __or__(self, other: Step) -> Step:
        return step("or", self, other)

    def __invert__(self) -> Step:
        return step("not", self)

    def __abs__(self) -> Step:
        return step("abs", self)

    def cells(self) -> list[tuple[str, str]]:
        """The views and columns that it reads."""
        return [each.data for each in self.walk() if each.operation == "cell"]

    def walk(self) -> Iterator[Step]:
        """Each step that this one needs, once and after its operands, and then itself."""
        seen, stack = {self}, [(self, iter(self.operands))]
        while stack:
            if operand := next((each for each in stack[-1][1] if each not in seen), None):
                seen.add(operand)
                stack.append((operand, iter(operand.operands)))
            else:
                yield stack.pop()[0]


def cell(view: str, column: str) -> Step:
    """A query is written before the types of its table are known, so each use of a column asks for a view.

    A "number" may be written as text, and the "own" number is missing if it is. A "text" is any cell as it
    is spelled, and so is a "spelling", which is wanted only where there is no own number.
    """
    return Step("cell", (), (view, column), view in TEXT_VIEWS)


def constant(value: float | str | None, is_text: bool = False) -> Step:
    """A number, a text, or None for missing."""
    return Step("constant", (), value, is_text or isinstance(value, str))


def step(operation: str, *operands: Operand, data: Any = None, is_text: bool = False) -> Step:
    """A step whose operands may be plain numbers."""
    steps = tuple(each if isinstance(each, Step) else constant(float(each)) for each in operands)
    return Step(operation, steps, data, is_text)


def case(*parts: Operand) -> Step:
    """From condition, value, condition, value, ..., and the value if none holds."""
    return step("case", *parts, is_text=isinstance(parts[-1], Step) and parts[-1].is_text)


def guarded(value: Step) -> Step:
    """The same, but missing if a step that the row reaches has no result.

    CASE, COALESCE, AND and OR reach their operands from the left, and stop once the answer is known.
    """
    faults: dict[Step, Step | None] = {}
    hidden: dict[Step, Step | None] = {}
    for each in value.walk():
        faults[each] = _fault(each, [faults[operand] for operand in each.operands])
        is_forgiving = each.operation in _FORGIVING
        hidden[each] = faults[each] if is_forgiving else _any([hidden[operand] for operand in each.operands])
    return case(fault, constant(None), value) if (fault := hidden[value]) else value


def without_repeats(value: Step) -> Step:
    """The same, with steps that are alike made one, which is computed once."""
    first: dict[Hashable, Step] = {}
    same: dict[Step, Step] = {}
    for each in value.walk():
        fields = each.operation, tuple(same[operand] for operand in each.operands), each.data, each.is_text
        same[each] = first.setdefault(fields, Step(*fields))
    return same[value]


def _fault(of: Step, faults: list[Step | None]) -> Step | None:
    """The condition that a step has a fault, given those of its operands. None if it cannot have one."""
    if of.operation in _PARTIAL:
        present = (~step("missing", operand) for operand in of.operands)
        return _any([*faults, step("and", step("missing", of), *present)])
    if not any(faults) or of.operation not in ("case", "coalesce", "and", "or"):
        return _any(faults)
    *earlier, last = (fault or 0.0 for fault in faults)
    parts: list[Operand] = []
    if of.operation == "case":
        for holds, fault, then in zip(of.operands[::2], earlier[::2], earlier[1::2], strict=False):
            parts += [fault, 1.0, holds, then]
    else:
        for operand, fault in zip(of.operands, earlier, strict=False):
            settles = {"coalesce": ~step("missing", operand), "and": ~operand, "or": operand}
            parts += [fault, 1.0, settles[of.operation], 0.0]
    return case(*parts, last)


def _any(conditions: list[Step | None]) -> Step | None:
    found = list(dict.fromkeys(filter(None, conditions)))
    return step("or", *found) if found[1:] else next(iter(found), None)


@cache
def letter_cases(operation: str) -> tuple[str, str]:
    """The letters that "lower" or "upper" changes, and what each becomes. One letter stays one."""
    letters = map(chr, range(0x1F000))
    pairs = [(a, b) for a in letters if (b := getattr(a, operation)()) != a and len(b) == 1]
    return "".join(a for a, _ in pairs), "".join(b for _, b in pairs)
