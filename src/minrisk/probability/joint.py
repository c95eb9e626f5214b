"""The joint distribution of a few discrete variables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed
from minrisk.probability.checks import finite
from minrisk.probability.columns import complete, numbers
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.values.equality import Matcher, in_order

Quantity = str | Callable[[dict[str, Any]], float] | None


class Joint(Printable, Mapping[Any, float]):
    """A mapping from outcomes to probabilities. An outcome is a tuple, or a value if there is one variable.

    A quantity is a variable's name or a function of a row's dict; with one variable it may be left out.
    """

    def __init__(self, names: Sequence[str], cells: Iterable[tuple[tuple[Any, ...], float]]) -> None:
        """From pairs of an outcome and its weight. Repeats add, and the weights are scaled to sum to 1."""
        weights: dict[tuple[Any, ...], float] = defaultdict(float)
        for outcome, weight in cells:
            weights[outcome] += weight
        total = math.fsum(weights.values())
        if not total > 0 or min(weights.values()) < 0:
            raise InputError("The weights must be counts or probabilities: none negative, and some above 0.")
        self.names = tuple(names)
        self._cells = {outcome: weight / total for outcome, weight in weights.items()}

    @classmethod
    def from_table(cls, table: Any, weight: Any = None) -> Joint:
        """From a table of observations. `weight` is a column of counts or probabilities, or its name."""
        rows = as_table(table)
        names = tuple(name for name in rows.names if not (isinstance(weight, str) and name == weight))
        if isinstance(weight, str):
            if weight not in rows.names:
                raise InputError(
                    f"The table has no column {weight!r}. Its columns are: {listed(rows.names)}."
                )
            weight = rows.numbers((weight,))[:, 0]
        weights = np.ones(rows.n_rows) if weight is None else numbers(weight, "weight")
        if weights.shape != (rows.n_rows,) or not (weights >= 0).all():
            raise InputError("Give each row one weight, a count or a probability: none negative or missing.")
        codes, levels = rows.categories(names)
        keep = complete(codes.T == 0)
        columns = (
            [values[code] for code in column[keep]] for column, values in zip(codes, levels, strict=True)
        )
        return cls(names, zip(zip(*columns, strict=True), weights[keep].tolist(), strict=True))

    def marginal(self, *names: str) -> Joint:
        """The distribution of these variables alone: the sum rule."""
        kept = self._positions(names)
        cells = ((tuple(outcome[j] for j in kept), p) for outcome, p in self._cells.items())
        return Joint([self.names[j] for j in kept], cells)

    def given(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> Joint:
        """The distribution of the other variables, once these are known: the product rule."""
        values = {**(values or {}), **named}
        cells = self._matching(values)
        if not any(cells.values()):
            raise InputError(
                f"{values} has probability 0, so nothing can be conditioned on it. Check the values."
            )
        if not (rest := [name for name in self.names if name not in values]):
            raise InputError("Every variable is given. For the chance of that outcome, use probability().")
        return Joint(self.names, cells.items()).marginal(*rest)

    def probability(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> float:
        """The probability that these variables take these values."""
        return math.fsum(self._matching({**(values or {}), **named}).values())

    def cdf(self, limits: Any = None, limit: Any = None, /, **named: Any) -> float:
        """P(each variable <= its limit): cdf(x=2, y=1), cdf("x", 2), or cdf(2) if there is one variable."""
        if limits is not None and not isinstance(limits, Mapping):
            limits = {self._only_name: limits} if limit is None else {limits: limit}
        limits = {**(limits or {}), **named}
        bounds = list(zip(self._positions(limits), limits.values(), strict=True))
        try:
            return math.fsum(
                p for outcome, p in self._cells.items() if all(outcome[j] <= b for j, b in bounds)
            )
        except TypeError:
            raise InputError(f"The limits {limits} cannot be compared with the variables' values.") from None

    def expectation(self, quantity: Quantity = None) -> float:
        """The sum of value x probability."""
        return float(self._values(quantity) @ list(self._cells.values()))

    def variance(self, quantity: Quantity = None) -> float:
        """The expected squared distance from the expectation."""
        return self.covariance(quantity, quantity)

    def covariance(self, first: Quantity, second: Quantity) -> float:
        """The expected product of two quantities' deviations."""
        a, b = (self._values(quantity) - self.expectation(quantity) for quantity in (first, second))
        return float(a * b @ list(self._cells.values()))

    def independent(self, first: Any, second: Any, given: Any = (), tolerance: float = 1e-9) -> bool:
        """Whether P(a, b | c) = P(a | c) P(b | c) throughout. Each part is a name or a list of names.

        `given` may instead be a dict of values. This is a fact about the table, not a test on a sample.
        """
        if isinstance(given, Mapping):
            return self.given(given).independent(first, second, tolerance=tolerance)
        a, b, c = ([part] if isinstance(part, str) else list(part or ()) for part in (first, second, given))
        whole, with_a, with_b = (self.marginal(*names)._cells for names in (a + b + c, a + c, b + c))
        base = self.marginal(*c)._cells if c else {(): 1.0}
        # Absent outcomes need no check: both sides sum to 1, so they are 0 where all the rest agree.
        for outcome, p in whole.items():
            of_a, of_b, of_c = outcome[: len(a)], outcome[len(a) : len(a + b)], outcome[len(a + b) :]
            if not math.isclose(p * base[of_c], with_a[of_a + of_c] * with_b[of_b + of_c], rel_tol=tolerance):
                return False
        return True

    def __getitem__(self, outcome: Any) -> float:
        return self._cells[outcome if isinstance(outcome, tuple) else (outcome,)]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cells if len(self.names) > 1 else in_order(value for (value,) in self._cells))

    def __len__(self) -> int:
        return len(self._cells)

    def __str__(self) -> str:
        rows = ([*map(str, key if len(self.names) > 1 else [key]), p] for key, p in self.items())
        return text_table([*self.names, "probability"], rows)

    @property
    def _only_name(self) -> str:
        if len(self.names) > 1:
            raise InputError(f"Say which variable is meant: {listed(self.names)}.")
        return self.names[0]

    def _positions(self, names: Iterable[Any]) -> list[int]:
        flat = [name for part in names for name in (part if isinstance(part, list | tuple) else [part])]
        if not flat or any(name not in self.names for name in flat):
            raise InputError(
                f"Name one or more of the variables {listed(map(repr, self.names))}, not {flat}."
            )
        return [self.names.index(name) for name in flat]

    def _matching(self, values: Mapping[str, Any]) -> dict[tuple[Any, ...], float]:
        cells = self._cells
        for j, value in zip(self._positions(values), values.values(), strict=True):
            levels = list(dict.fromkeys(outcome[j] for outcome in self._cells))
            wanted = Matcher(levels)(value)
            cells = {
                outcome: p for outcome, p in cells.items() if wanted >= 0 and outcome[j] == levels[wanted]
            }
        return cells

    def _values(self, quantity: Quantity) -> Any:
        if callable(quantity):
            values = [quantity(dict(zip(self.names, outcome, strict=True))) for outcome in self._cells]
        else:
            (j,) = self._positions([self._only_name if quantity is None else quantity])
            values = [outcome[j] for outcome in self._cells]
        return np.array([finite("For an expectation, each value", value) for value in values])
