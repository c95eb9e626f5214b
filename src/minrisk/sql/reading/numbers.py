"""Numbers as people write them: 1,234.5  1.234,5  12%  $5  (15.25)  3.5万."""

from minrisk.sql.arithmetic import both
from minrisk.sql.reading.texts import fits, joined, plain_number, replaced, shared, trimmed
from minrisk.tables.values.reading import Reading
from minrisk.terms.formula.language import Formula, call, choice, kept, string

_EXPONENTS = {"%": -2, "千": 3, "万": 4, "百万": 6, "千万": 7, "亿": 8}
_OTHER_SIGNS = {"$": ("usd", "us$"), "€": ("eur",), "£": ("gbp",), "¥": ("￥", "元", "rmb", "cny")}
# In a number whose thousands are set off by commas and that is followed by a point.
_MISPLACED = (
    "*,[^0-9]*",
    "*,?[^0-9]*",
    "*,??[^0-9]*",
    "*,???[0-9]*",
    "*[.e]*,*",
    "[^,][^,][^,][^,]*,*",
    "[0,]*,*",
    ",*",
)
_LAKHS = [f"[1-9]{tens}{',[0-9][0-9]' * pairs}[0-9].*" for tens in ("", "[0-9]") for pairs in (2, 3, 4)]


def written_number(text: Formula, reading: Reading) -> Formula:
    """From trimmed lower case. Missing unless it is a number under the reading's mark and currency."""
    signs = [reading.currency.lower(), *_OTHER_SIGNS.get(reading.currency, ())] if reading.currency else []
    if signs or reading.decimal:
        text = kept(replaced(text, ("\xa0", " "), ("\u202f", " "), ("−", "-")))
    bare = kept(_without_currency(text, signs)) if signs else text
    digits = kept(trimmed(bare, "+-() " + "".join(_EXPONENTS)))
    frame = kept(replaced(call("replace", bare, digits, string("#")), (" %", "%")))
    sign, unit = _frames(frame)
    return plain_number(joined(_with_point(digits, reading.decimal), unit)) * sign


def brief_number(text: Formula) -> Formula:
    """The same for a plain number or a percentage only."""
    return plain_number(choice((fits(text, "*%"), replaced(text, ("%", "e-2"))), otherwise=text))


def _frames(frame: Formula) -> tuple[Formula, Formula]:
    """The sign and the exponent that stand around the digits, which are marked #, if they are known."""
    frames = [f"{sign}#{unit}" for unit in ("", *_EXPONENTS) for sign in ("", "-")] + ["+#", "+#%", "(#)"]
    exponents = {unit: f"e{power}" for unit, power in _EXPONENTS.items()}
    listing = shared("".join(f"{exponents.get(each.strip('+-(#)'), ''):3}<{each}>" for each in frames))
    place = call("nullif", call("strpos", listing, joined("<", frame, ">")), 0)
    return choice((fits(frame, "[-(]*"), -1), otherwise=1), call(
        "trim", call("substr", listing, place - 3, 3)
    )


def _without_currency(text: Formula, signs: list[str]) -> Formula:
    """One sign goes, with its space, if it is at an end or just within a minus or brackets."""
    branches = []
    for sign in sorted(signs, key=len, reverse=True):
        is_first, is_last = fits(text, f"{sign}*", f"[-+(]{sign}*"), fits(text, f"*{sign}", f"*{sign})")
        branches += [
            (fits(text, f"*{sign}*{sign}*"), text),
            (is_first, replaced(text, (f"{sign} ", ""), (sign, ""))),
            (is_last, replaced(text, (f" {sign}", ""), (sign, ""))),
        ]
    return choice(*branches, otherwise=text)


def _with_point(digits: Formula, mark: str | None) -> Formula:
    """Without separators. Those that do not set off thousands stay, so that 2.5 is 2.5 whatever the mark."""
    swap = [(".", " "), (",", ".")] if mark == "," else []
    commas = kept(replaced(digits, *swap, (" ", ","), ("'", ",")))
    branches = [(fits(kept(joined(commas, ".")), *_MISPLACED), digits)]
    if mark is None:
        branches.append((fits(digits, "?,???", "??,???", "???,???", "*[ ']*,*", "*,*e*"), digits))
    if mark == ".":
        is_lakhs = both(fits(joined(digits, "."), *_LAKHS), Formula("not", (fits(digits, "*.*,*"),)))
        branches.insert(0, (is_lakhs, replaced(digits, (",", ""))))
    return choice(*branches, otherwise=replaced(commas, (",", "")))
