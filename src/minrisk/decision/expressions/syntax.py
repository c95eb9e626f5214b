"""The text of a cost as SQLGlot's syntax tree, and what the tree shows about types."""

import datetime
import re
from contextlib import suppress
from itertools import pairwise
from typing import Any

import sqlglot
from sqlglot import TokenType

from minrisk.decision.expressions.functions import DAYS_IN, FUNCTIONS, PLAIN_NUMBER, TEXT_FUNCTIONS

# Each of these gives one of its arguments, so it has their type.
CHOOSERS = ("coalesce", "ifnull", "nullif", "greatest", "least")


class _CostDialect(sqlglot.Dialect):
    class Tokenizer(sqlglot.Tokenizer):
        IDENTIFIERS = ['"', "`"]  # noqa: RUF012
        KEYWORDS = {**sqlglot.Tokenizer.KEYWORDS, "//": TokenType.DIV, "~": TokenType.RLIKE}  # noqa: RUF012
        COMMANDS = set()  # noqa: RUF012


# Any other word of SQL, such as load or release, may name a column.
_OUR_WORDS = re.compile(
    r"(?i)\W+|and|as|between|case|distinct|div|else|end|escape|false|for|from|i?like|in|interval|is|not|null"
    r"|or|over|regexp|rlike|select|then|true|when"
)
_RESERVED = {
    kind for word, kind in sqlglot.Tokenizer.KEYWORDS.items() if word.isalpha()
} - sqlglot.Parser.TYPE_TOKENS


def syntax_tree(text: str) -> Any:
    """Calls of our functions stay as they were written: SQLGlot would rename some and swap arguments."""
    dialect = _CostDialect()
    try:
        tokens = dialect.tokenize(text)
        for token in tokens:
            if token.token_type in _RESERVED and not _OUR_WORDS.fullmatch(token.text):
                token.token_type = TokenType.VAR
        has_clauses = any(token.token_type == TokenType.FROM for token in tokens)
        for token, following in pairwise(tokens):
            name = token.text.lower()
            is_ours = name in (*FUNCTIONS, *CHOOSERS) and not (has_clauses and name in ("substring", "trim"))
            if is_ours and following.token_type == TokenType.L_PAREN and token.token_type != TokenType.STRING:
                token.token_type, token.text = TokenType.VAR, f"{name} "
        tree, *others = dialect.parser().parse(tokens, text)
    except sqlglot.errors.SqlglotError as error:
        near = [each["highlight"] for each in getattr(error, "errors", [])]
        raise ValueError(f"it breaks off near {near[0]!r}" if near else "a quote is not closed") from None
    if tree is None or others:
        raise ValueError("it must give one value")
    if tree.find(sqlglot.exp.Query):
        raise ValueError("it holds a query")
    if tree.find(sqlglot.exp.AggFunc, sqlglot.exp.Window):
        raise ValueError("it must give one value from each row alone")
    if tree.find(sqlglot.exp.Alias):
        raise ValueError("an operator is missing")
    return tree


def name_of(node: Any) -> str:
    """The operator or function."""
    return node.name.strip().lower() if node.key == "anonymous" else node.key


def outcomes(node: Any) -> list[Any]:
    """The parts of which one is the node's value, if it is such a choice."""
    if node.key in ("case", "if"):
        rest = node.args.get("default") or node.args.get("false")
        return [branch.args["true"] for branch in node.args.get("ifs", [node])] + [rest] * bool(rest)
    return node.expressions if name_of(node) in CHOOSERS else [node.this] * (node.key == "paren")


def type_of(*nodes: Any) -> str | None:
    """What the nodes must be read as, to be compared: "time", "number" or "text".

    A column can be any, which is None. A "numeral" such as '3' is a text or a number, as the column is.
    """
    found = {_type_of(node) for node in nodes}
    return next((kind for kind in ("text", "time", "number", "numeral") if kind in found), None)


def _type_of(node: Any) -> str | None:
    if parts := outcomes(node):
        return type_of(*parts)
    if node.key in ("column", "null"):
        return None
    if node.is_string:
        return (
            "text"
            if number_in(node.name) is None
            else "time"
            if ":" in node.name or "-" in node.name[1:]
            else "numeral"
        )
    if node.key in ("cast", "trycast"):
        return cast_type(node)
    if name_of(node) in (*TEXT_FUNCTIONS, "dpipe"):
        return "text"
    is_sum = node.key in ("add", "sub") and "time" in map(_type_of, node.iter_expressions())
    return "time" if is_sum or node.key in ("interval", "date") else "number"


def cast_type(node: Any) -> str:
    """As `type_of`."""
    if node.to.is_type(*node.to.TEXT_TYPES):
        return "text"
    return "time" if node.to.is_type(*node.to.TEMPORAL_TYPES) else "number"


def number_in(text: str) -> float | None:
    """What a string in a cost stands for beside a number or a time, if anything."""
    if re.match(PLAIN_NUMBER, text):
        return float(text)
    with suppress(ValueError):
        if re.match(r"\d{4}-\d\d-\d\d", text):
            time = datetime.datetime.fromisoformat(text)
            return time.replace(tzinfo=time.tzinfo or datetime.UTC).timestamp() / 86400
        if re.fullmatch(r"\d\d:\d\d(:\d\d)?", text):
            return number_in(f"1970-01-01 {text}")
    return {"true": 1.0, "false": 0.0}.get(text.lower())


def days_in(interval: Any) -> float:
    """The length of an INTERVAL."""
    text = f"{interval.this.name} {interval.text('unit')}".lower().strip()
    part = rf"(-?[0-9]+\.?[0-9]*) *({'|'.join(DAYS_IN)})s? *"
    if not re.fullmatch(f"({part})+", text):
        raise ValueError(f"an interval is a number of {'s, '.join(DAYS_IN)}s, such as INTERVAL '30 days'")
    return sum(float(count) * DAYS_IN[unit] for count, unit in re.findall(part, text))
