"""From the syntax tree of a cost to its steps."""

from itertools import chain
from typing import Any

from minrisk.decision.expressions import functions, syntax
from minrisk.decision.expressions.functions import FUNCTIONS, like, milliseconds
from minrisk.decision.expressions.steps import (
    TEXT_VIEWS,
    Step,
    case,
    cell,
    constant,
    guarded,
    step,
    without_repeats,
)
from minrisk.decision.expressions.syntax import name_of, outcomes, type_of

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_COMPARISONS = {"eq": "=", "neq": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_OPERATORS = {
    "mod": "mod",
    "intdiv": "div",
    "regexplike": "regexp_like",
    "substring": "substring",
    "strposition": "strpos",
}
_EXACT_BELOW = 2.0**53


def meaning(text: str) -> Step:
    """The steps of a cost. A ValueError says why it has none."""
    return without_repeats(guarded(without_repeats(_Translation(syntax.syntax_tree(text)).cost)))


class _Translation:
    def __init__(self, tree: Any) -> None:
        # `x IS NULL` must agree with the other uses of x, which a first pass finds.
        self._numeric: set[str] = set()
        self._numeric = {name for view, name in self._number(tree).cells() if view == "number"}
        self.cost = self._value(tree, "number")

    def _value(self, node: Any, view: str) -> Step:
        """As a view of a `cell`."""
        node, wants_text = node.unnest(), view in TEXT_VIEWS
        if node.key == "column" and not node.table:
            return _cell(view, node.name)
        if node.key == "null":
            return constant(None, wants_text)
        if node.is_string and (view != "own" or type_of(node) != "text"):
            if not wants_text and syntax.number_in(node.name) is None:
                raise ValueError(f"{node.sql()} is neither a number nor a date such as '2024-01-31'")
            return constant(node.name if wants_text else syntax.number_in(node.name))
        if view == "own" and type_of(node) == "text":
            return constant(None)
        value = self._choice(node, view) if outcomes(node) else self._computed(node)
        if value.is_text == wants_text:
            return value
        if wants_text and type_of(node) == "time":
            raise ValueError(f"{node.sql()} is a time, but is used as a text")
        return step("digits" if wants_text else "parse", value, is_text=wants_text)

    def _choice(self, node: Any, view: str) -> Step:
        name, is_text = name_of(node), view in TEXT_VIEWS
        if name in ("greatest", "least"):
            view = "text" if type_of(node) == "text" else "number"
            return step(name, *(self._value(part, view) for part in outcomes(node)), is_text=view == "text")
        if name == "nullif":
            value, other = node.expressions
            return case(self._compared("=", value, other), constant(None, is_text), self._value(value, view))
        values = [self._value(part, view) for part in outcomes(node)]
        if name in syntax.CHOOSERS:
            if view != "own":
                return step("coalesce", *values, is_text=is_text)
            # A cell that is stored as text has no number of its own, yet is not missing.
            present = (~self._is_missing(part) for part in outcomes(node))
            return case(*chain(*zip(present, values, strict=True)), constant(None))
        parts, subject = [], node.this if name == "case" else None
        for branch in node.args.get("ifs", [node]):
            test = self._compared("=", subject, branch.this) if subject else self._number(branch.this)
            parts += [test, values.pop(0)]
        return case(*parts, *(values or [constant(None, is_text)]))

    def _number(self, node: Any) -> Step:
        return self._value(node, "number")

    def _computed(self, node: Any) -> Step:
        value = self._positive(node, name_of(node))
        return ~value if node.args.get("negate") else value

    def _positive(self, node: Any, name: str) -> Step:
        parts = node.expressions if node.key == "anonymous" else list(node.iter_expressions())
        if name in _ARITHMETIC or name in ("and", "or", "not"):
            return step(_ARITHMETIC.get(name, name), *map(self._number, parts))
        if name in _COMPARISONS:
            return self._compared(_COMPARISONS[name], *parts)
        if name in _OPERATORS or (node.key == "anonymous" and name in FUNCTIONS):
            return self._call(_OPERATORS.get(name, name), parts)
        match name:
            case "literal" | "boolean":
                return constant(float(node.this))
            case "neg" if node.is_number:
                return constant(float(node.to_py()))
            case "interval":
                return constant(syntax.days_in(node))
            case "neg":
                return self._number(node.this) * -1
            case "dpipe":
                return step("||", *(self._value(part, "text") for part in parts), is_text=True)
            case "trim":
                sides = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position"), "trim")
                return self._call(sides, parts)
            case "extract":
                return functions.time_part(node.name.lower(), self._number(node.expression))
            case "date" if parts:
                return milliseconds(self._number(node.this)) // functions.MILLISECONDS_A_DAY
            case "cast" | "trycast":
                return self._cast(node)
            case "is" if node.expression.key == "null":
                return self._is_missing(node.this)
            case "is" if node.expression.key == "boolean":
                holds = step("=", ~self._number(node.this), float(not node.expression.this))
                return step("coalesce", holds, 0)
            case "nullsafeeq" | "nullsafeneq":
                both_missing = self._is_missing(parts[0]) & self._is_missing(parts[1])
                same = step("coalesce", self._compared("=", *parts), both_missing)
                return same if name == "nullsafeeq" else ~same
            case "in" if node.expressions and all(each.is_string or each.is_number for each in parts[1:]):
                return self._compared("in", *parts)
            case "in" if node.expressions:
                return step("or", *(self._compared("=", node.this, other) for other in node.expressions))
            case "between":
                return self._compared(">=", node.this, node.args["low"]) & self._compared(
                    "<=", node.this, node.args["high"]
                )
            case "like" if node.expression.is_string:
                return like(self._value(node.this, "text"), node.expression.name)
            case "ilike" if node.expression.is_string:
                return like(self._call("lower", [node.this]), node.expression.name.lower())
        raise ValueError(f"{node.sql()} is not among the operators and functions of a cost")

    def _call(self, name: str, arguments: list[Any]) -> Step:
        letters, function = FUNCTIONS[name]
        values: list[Any] = []
        for letter, node in zip(letters.ljust(len(arguments), letters[-1]), arguments, strict=False):
            if letter in "nt":
                values.append(self._value(node, "number" if letter == "n" else "text"))
            elif node.is_string if letter == "s" else node.is_int:
                values.append(node.to_py())
            else:
                wanted = "a string" if letter == "s" else "a whole number"
                raise ValueError(f"{name.upper()} needs {wanted} in place of {node.sql()}")
        try:
            return function(*values)
        except TypeError:
            raise ValueError(f"{name.upper()} has the wrong number of arguments") from None

    def _cast(self, node: Any) -> Step:
        to = node.to
        if syntax.cast_type(node) == "text":
            return self._value(node.this, "text")
        if node.key == "trycast" and not to.is_type(*to.TEMPORAL_TYPES):
            parsed = step("try parse", self._value(node.this, "spelling"))
            value = step("coalesce", self._value(node.this, "own"), parsed)
        else:
            value = self._number(node.this)
        if to.is_type(*to.INTEGER_TYPES):
            return functions.truncated(value)
        if to.is_type("date", "time"):
            day = milliseconds(value) // functions.MILLISECONDS_A_DAY
            return day if to.is_type("date") else value - day
        if to.is_type("boolean"):
            return step("<>", value, 0)
        if to.is_type("decimal") and to.expressions:
            return functions.to_places(
                functions.nearest, value, int([*(e.name for e in to.expressions), 0][1])
            )
        if to.is_type(*to.REAL_TYPES, *to.TEMPORAL_TYPES):
            return value
        raise ValueError(f"a cost has no type {to.sql()}")

    def _is_missing(self, node: Any) -> Step:
        is_numeric = type_of(node) in ("number", "time") or node.unnest().name in self._numeric
        return step("missing", self._value(node, "number" if is_numeric else "spelling"))

    def _compared(self, operator: str, *sides: Any) -> Step:
        def both(view: str) -> list[Step]:
            return [self._value(side, view) for side in sides]

        kind, is_equality = type_of(*sides), operator in ("=", "<>", "in")
        if kind == "time":
            return step(operator, *map(milliseconds, both("number")))
        if not is_equality or kind == "number":
            return step(operator, *both("text" if kind == "text" else "number"))
        texts = both("text" if kind else "spelling")
        if any(side.is_string and side.name.isdecimal() for side in sides) and not any(
            "." in side.name for side in sides if side.is_string
        ):
            # A file may have 3.0 for 3, as pandas writes a column with gaps.
            texts = [
                text if text.operation == "constant" else step("without point", text, is_text=True)
                for text in texts
            ]
        if kind == "text":
            return step(operator, *texts)
        # Long codes differ in digits that a double does not hold.
        own = both("own")
        are_numbers = step("and", *(abs(x) < _EXACT_BELOW for x in own if x.operation != "constant"), 1)
        return case(are_numbers, step(operator, *own), step(operator, *texts))


def _cell(view: str, name: str) -> Step:
    """A long fraction or an extreme number has no text, since databases spell it differently."""
    if view != "text":
        return cell(view, name)
    text, own = cell(view, name), cell("own", name)
    is_short = step("=", step("floor", own * 1e6 + 0.5) / 1e6, own) & (abs(own) < 1e9) & ~(abs(own) < 1e-4)
    is_fraction = (like(text, "%.%") | like(text, "%e-%") | like(text, "%e+%")) & ~like(text, "%:%")
    return step("only if", text, step("missing", own) | ~is_fraction | is_short, is_text=True)
