"""Numbers and priors as people write them."""

import re
from typing import Any

from minrisk.errors import InputError
from minrisk.probability.checks import probability
from minrisk.probability.priors import Beta, Dirichlet, Gamma, Normal

_GUESS = re.compile(r"(?:about\s+)?(.+?),?\s*(?:give or take|\+/?-|±)\s*(.+)", re.IGNORECASE)
_NAMED = re.compile(r"(normal|beta|gamma)\s*\((.+),(.+)\)", re.IGNORECASE)
_BY_NAME: dict[str, Any] = {"normal": Normal, "beta": Beta, "gamma": Gamma}


def read_number(name: str, text: str) -> float:
    """0.25, 25% or 1/4."""
    top, slash, bottom = text.strip().replace("％", "%").partition("/")
    try:
        return (
            float(top[:-1]) / 100
            if top.endswith("%") and not slash
            else float(top) / float(bottom if slash else 1)
        )
    except ValueError, ZeroDivisionError:
        raise InputError(f"{name} must be a number such as 0.25, 25% or 1/4, not {text!r}.") from None


def read_probability(name: str, given: Any) -> float:
    """A number from 0 to 1, which may be written as text."""
    return probability(name, read_number(name, given) if isinstance(given, str) else given)


def read_prior(text: str, kind: Any) -> Any:
    """A `kind` of prior from "about 160, give or take 5", "160+-5", "beta(2, 2)" or "red=2, green=1"."""
    if kind is Dirichlet:
        pairs = [part.rpartition("=") for part in text.split(",")]
        if all(value for value, _, _ in pairs):
            return Dirichlet(
                {value.strip(): read_number(f"The prior for {value}", n) for value, _, n in pairs}
            )
        raise InputError(f"Write this prior as a count for each category, 'red=2, green=1', not {text!r}.")
    if named := _NAMED.fullmatch(text.strip()):
        return _BY_NAME[named[1].lower()](
            *(read_number("A prior's parameter", n) for n in named.groups()[1:])
        )
    if guess := _GUESS.fullmatch(text.strip()):
        return kind.about(*(read_number("Each part of the prior", part) for part in guess.groups()))
    raise InputError(
        f"Cannot read the prior {text!r}. Write 'about X, give or take Y' or '{kind.__name__}(A, B)'."
    )
