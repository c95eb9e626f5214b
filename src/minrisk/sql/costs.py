"""A cost's steps as a formula, which gives in every database what Python computes."""

from functools import reduce
from typing import Any

from minrisk.decision.expressions.functions import LARGEST_DIGITS
from minrisk.decision.expressions.steps import COMPARISONS, Step, letter_cases
from minrisk.decision.losses.costs import Cost, parsed
from minrisk.errors import InputError
from minrisk.sql import arithmetic
from minrisk.sql.arithmetic import both, is_infinite
from minrisk.sql.reading.cells import TableRow
from minrisk.sql.reading.texts import fits, plain_number, replaced, translated, trimmed, without_point
from minrisk.tables.values.equality import Matcher
from minrisk.terms.formula.language import Formula, Value, call, choice, kept, string, total

_CONDITIONS = (*COMPARISONS, "in", "and", "or", "not", "missing", "like")
_AS_PATTERN = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_OF_TWO = {"+": arithmetic.plus, "*": arithmetic.times, "/": arithmetic.over, "power": arithmetic.power}


def cost_formula(cost: Cost, row: TableRow) -> Value:
    """Missing where Python would refuse the row. A column that the model knows is spelled as it has it."""
    if isinstance(cost, float):
        return cost
    if not isinstance(cost, str):
        raise InputError(
            "A loss with an array of costs fits one table only, so it cannot be exported. "
            "Put the costs in a column and name it in the loss."
        )
    steps, names, find = list(parsed(cost).value.walk()), row.schema.names, Matcher(row.schema.names)
    if any(each.operation == "regexp_like" for each in steps):
        raise InputError(
            f"The cost {cost!r} cannot be exported, since databases differ on regular expressions. "
            "Use LIKE, or compute it as a column of a view, and name that column in the loss."
        )
    rendering = _Rendering()
    for each in steps:
        if each.operation != "cell":
            rendering.add(each)
            continue
        view, name = each.data
        cell = row.cell(names[find(name)] if find(name) >= 0 else name)
        rendering.values[each] = cell.text if each.is_text else cell.number if view == "number" else cell.own
    numbers = (each for each in steps if each.operation == "cell" and not each.is_text)
    unreadable = ((is_infinite(rendering.value(each)), None) for each in dict.fromkeys([*numbers, steps[-1]]))
    return kept(choice(*unreadable, otherwise=rendering.value(steps[-1])))


class _Rendering:
    """Most steps get a column, so that however long a cost is, no part is deep or is written twice."""

    def __init__(self) -> None:
        self.values: dict[Step, Formula] = {}
        self._conditions: dict[Step, Formula] = {}

    def add(self, step: Step) -> None:
        """After its operands."""
        if step.operation in _CONDITIONS:
            holds = self._tested(step)
            holds = self._conditions[step] = kept(holds) if step.operation in ("and", "or") else holds
            self.values[step] = choice((holds, 1.0), (Formula("not", (holds,)), 0.0), otherwise=None)
        elif step.operation != "constant":
            self.values[step] = kept(self._computed(step))

    def value(self, step: Step) -> Value:
        """A number or a text."""
        if step.operation != "constant":
            return self.values[step]
        if step.data is None:
            # A bare NULL would have no type.
            return call("nullif", string(""), string("")) if step.is_text else call("nullif", 0.0, 0.0)
        return Formula("bytewise", (string(step.data),)) if step.is_text else step.data

    def _condition(self, step: Step) -> Formula:
        return self._conditions.get(step) or Formula("<>", (self.value(step), 0.0))

    def _tested(self, step: Step) -> Formula:
        if step.operation in ("and", "or", "not"):
            operation = step.operation if step.operation == "not" else step.operation.upper()
            return Formula(operation, tuple(map(self._condition, step.operands)))
        values = tuple(map(self.value, step.operands))
        if step.operation == "like":
            return fits(total(values), step.data.translate(_AS_PATTERN))
        return total(values).is_missing() if step.operation == "missing" else Formula(step.operation, values)

    def _computed(self, step: Step) -> Formula:
        name, values = step.operation, list(map(self.value, step.operands))
        x = total(values[:1])
        match name:
            case "case":
                tests = map(self._condition, step.operands[:-1:2])
                return choice(*zip(tests, values[1::2], strict=True), otherwise=values[-1])
            case "only if":
                return choice((self._condition(step.operands[1]), x), otherwise=None)
            case "coalesce":
                return call(name, *values, None)
            case "greatest" | "least":
                return reduce(lambda a, b: kept(call("coalesce", call(name, a, b), a, b)), values[1:], x)
            case "-":
                a, b = values
                return arithmetic.plus(a, -b if isinstance(b, float) else kept(total([b]) * -1.0))
            case "||":
                return Formula(name, tuple(values))
            case "digits":
                is_whole = both(x.equals(call("floor", x)), call("abs", x) < LARGEST_DIGITS)
                return choice((is_whole, Formula(name, (x,))), otherwise=None)
        if name in _OF_TWO:
            return _OF_TWO[name](*values)
        return (
            _of_text(name, kept(x), step.data)
            if step.operands[0].is_text
            else arithmetic.of_one(name, values[0])
        )


def _of_text(operation: str, text: Formula, data: Any) -> Formula:
    match operation:
        case "parse" | "try parse":
            return choice((fits(text, "*[^-+0-9.]*"), None), otherwise=plain_number(text))
        case "without point":
            return without_point(text)
        case "length":
            return call("length", text) * 1.0
        case "position":
            return call("strpos", text, string(data)) * 1.0
        case "lower" | "upper":
            beyond_ascii = translated(text, *letter_cases(operation))
            return choice((fits(text, "*[^ -~]*"), beyond_ascii), otherwise=call(operation, text))
        case "trim":
            return trimmed(text, data)
        case "slice":
            return call("substr", text, data[0] + 1, data[1])
        case "last":
            return call("substr", text, call("greatest", call("length", text) - (data - 1), 1))
        case "replace":
            return replaced(text, data)
    return call(operation, text, string(data))
