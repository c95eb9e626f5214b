"""A user's cost expression as a formula, so that it means in every database what it means to Polars."""

from collections.abc import Callable
from functools import reduce
from typing import Any

from minrisk.decision.costs import Cost, parsed
from minrisk.errors import InputError, import_extra
from minrisk.tables.table import Names
from minrisk.tables.values.equality import Matcher
from minrisk.terms.formula.language import Formula, Value, call, choice, kept, string, total
from minrisk.terms.formula.row import Row

_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}
_COMPARISONS = {"eq": "=", "neq": "<>", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_CONDITIONS = (*_COMPARISONS, "and", "or", "not", "is", "in", "between", "like", "ilike")
_OF_ONE_OPERAND = ("abs", "ceil", "exp", "floor", "length", "lower", "trim", "upper")


def cost_formula(cost: Cost, row: Row, names: Names) -> Value:
    """Missing where the cost has no value. Its columns are spelled as in `names`, if they are among them."""
    if isinstance(cost, float):
        return cost
    if not isinstance(cost, str):
        raise InputError(
            "A loss with an array of costs fits one table only, so it cannot be exported. "
            "Put the costs in a column and name it in the loss."
        )
    expression, find = parsed(cost), Matcher(names)

    def read(name: str) -> Formula:
        column = names[find(name)] if find(name) >= 0 else name
        return row.text(column) if name in expression.text_columns else row.number(column)

    if expression.polars.meta.is_column():
        return read(expression.columns[0])
    sqlglot = import_extra("sqlglot", "sql")

    class AsPolars(sqlglot.Dialect):  # type: ignore[name-defined]
        class Tokenizer(sqlglot.Tokenizer):  # type: ignore[name-defined]
            IDENTIFIERS = ['"', "`"]  # noqa: RUF012

    try:
        return kept(_Translation(read).value(sqlglot.parse_one(cost, read=AsPolars)))
    except (sqlglot.errors.SqlglotError, NotImplementedError) as error:
        raise InputError(
            f"The cost {cost!r} cannot be exported, because of: {str(error).splitlines()[0]}. "
            "Compute it as a column of a view, and name that column in the loss."
        ) from None


class _Translation:
    """From SQLGlot's syntax tree. All numbers are floats, and a condition used as a number is 0 or 1."""

    def __init__(self, read: Callable[[str], Formula]) -> None:
        self._read = read

    def value(self, node: Any) -> Formula:
        node = node.unnest()
        if node.key in _CONDITIONS:
            holds = self.condition(node)
            return choice((holds, 1.0), (Formula("not", (holds,)), 0.0), otherwise=None)
        return (
            self._atom(node) if node.key in ("column", "literal", "boolean", "null") else self._computed(node)
        )

    def condition(self, node: Any) -> Formula:
        node = node.unnest()
        if node.args.get("negate"):
            plain = node.copy()
            plain.set("negate", False)
            return Formula("not", (self.condition(plain),))
        match node.key:
            case "and" | "or":
                return Formula(node.key.upper(), (self.condition(node.this), self.condition(node.expression)))
            case "not":
                return Formula("not", (self.condition(node.this),))
            case "is" if node.expression.key == "null":
                return self.value(node.this).is_missing()
            case "in":
                return Formula("in", tuple(map(self.value, node.iter_expressions())))
            case "between":
                x, low, high = (self.value(node.args[part]) for part in ("this", "low", "high"))
                return Formula("AND", (Formula(">=", (x, low)), Formula("<=", (x, high))))
            case "like" if node.expression.is_string:
                return Formula("like", (self.value(node.this),), node.expression.name)
            case "ilike" if node.expression.is_string:
                return Formula("like", (call("lower", self.value(node.this)),), node.expression.name.lower())
            case key if key in _COMPARISONS:
                return Formula(_COMPARISONS[key], (self.value(node.this), self.value(node.expression)))
            case key if key in _CONDITIONS:
                raise NotImplementedError(node.sql())
        return Formula("<>", (self.value(node), 0.0))

    def _atom(self, node: Any) -> Formula:
        if node.key == "column":
            return self._read(node.name)
        return (
            string(node.name) if node.is_string else total([None if node.key == "null" else float(node.this)])
        )

    def _computed(self, node: Any) -> Formula:
        if node.key in ("case", "if"):
            return self._choice(node)
        if node.key == "cast":
            return self._cast(node)
        match node.key, [self.value(operand) for operand in node.iter_expressions()]:
            case key, [a, b] if key in _ARITHMETIC:
                return Formula(_ARITHMETIC[key], (a, b))
            case key, [x] if key in _OF_ONE_OPERAND:
                return call(key, x)
            case "coalesce" | "nullif" as key, [a, *others] if others:
                return call(key, a, *others)
            case "greatest" | "least" as key, operands:
                return reduce(lambda a, b: call("coalesce", call(key, a, b), a, b), operands)
            case "neg", [x]:
                return x * -1.0
            case "div", [a, b]:
                return _quotient(a, b)
            case "mod", [a, b]:
                return a - b * _truncated(_quotient(a, b))
            case "pow", [a, b]:
                return call("power", a, b)
            case "sqrt", [x]:
                return choice((x < 0.0, None), otherwise=call("sqrt", x))
            case "ln", [x]:
                return _log(x)
            case "log", [a, b]:
                # Polars reads LOG(x, base). SQLGlot makes LOG10(x) LOG(10, x), whose 10 has no source line.
                is_base_first = node.this.key == "literal" and "line" not in node.this.meta
                return _quotient(_log(b), _log(a)) if is_base_first else _quotient(_log(a), _log(b))
            case "round", [x]:
                return _nearest(x)
            case "round", [x, places]:
                scale = call("power", 10.0, places)
                return _nearest(x * scale) / scale
        raise NotImplementedError(node.sql())

    def _choice(self, node: Any) -> Formula:
        def test(branch: Any) -> Formula:
            is_switch = node.key == "case" and node.this
            return (
                self.value(node.this).equals(self.value(branch.this))
                if is_switch
                else self.condition(branch.this)
            )

        branches = [
            (test(branch), self.value(branch.args["true"])) for branch in node.args.get("ifs", [node])
        ]
        rest = node.args.get("default") or node.args.get("false")
        return choice(*branches, otherwise=self.value(rest) if rest else None)

    def _cast(self, node: Any) -> Formula:
        if node.to.is_type(*node.to.INTEGER_TYPES):
            return _truncated(self.value(node.this))
        if node.to.is_type(*node.to.FLOAT_TYPES):
            return self.value(node.this)
        raise NotImplementedError(node.sql())


def _quotient(a: Formula, b: Formula) -> Formula:
    return a / call("nullif", b, 0.0)


def _log(x: Formula) -> Formula:
    return choice((x > 0.0, call("ln", x)), otherwise=None)


def _truncated(x: Formula) -> Formula:
    return choice((x < 0.0, call("ceil", x)), otherwise=call("floor", x))


def _nearest(x: Formula) -> Formula:
    """A half goes to the even neighbour."""
    is_half = (x - call("floor", x)).equals(0.5)
    return choice((is_half, call("floor", x / 2.0 + 0.5) * 2.0), otherwise=call("floor", x + 0.5))
