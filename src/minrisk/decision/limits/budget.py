"""Money or time that several actions share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.losses.costs import Cost, as_cost, parsed, per_row
from minrisk.display import Printable
from minrisk.errors import InputError, listed
from minrisk.tables.adapters.alignment import require_same_order
from minrisk.tables.adapters.inputs import as_table

BUDGET = "budget"  # the key of its price


@dataclass(frozen=True, eq=False, repr=False)
class Budget(Printable):
    """At most `total` over all the rows. `spend` says what each action uses of it; the others use nothing.

    A spend is a number, a column, an SQL expression or an array, as a cost is. It is no part of the loss.
    """

    total: float
    spend: Mapping[Any, Any]

    def __post_init__(self) -> None:
        if not isinstance(self.total, Real) or isinstance(self.total, bool) or not float(self.total) >= 0:
            raise InputError(f"A budget must be a number from 0 up, not {self.total!r}.")
        if not isinstance(self.spend, Mapping) or not self.spend:
            raise InputError(
                f"A budget needs what each action spends, such as {{'call': 5}}, not {self.spend!r}."
            )
        for action, cost in self.costs.items():
            if not isinstance(cost, str):
                _refuse_negative(action, cost)

    @property
    def costs(self) -> dict[Any, Cost]:
        """Each action's spend, checked."""
        return {action: as_cost(own, f"The spend of {action!r}") for action, own in self.spend.items()}

    @property
    def columns(self) -> tuple[str, ...]:
        """The table's columns that the spends read."""
        return tuple(dict.fromkeys(name for text in self._expressions for name in parsed(text).columns))

    @property
    def text_columns(self) -> set[str]:
        """Those of `columns` that are wanted as they are spelled."""
        return {name for text in self._expressions for name in parsed(text).text_columns}

    @property
    def has_arrays(self) -> bool:
        """Whether a spend is an array, which ties the budget to the rows of one table."""
        return any(isinstance(cost, np.ndarray) for cost in self.costs.values())

    def values(self, n_rows: int, data: Any = None) -> list[float | Array]:
        """For each action of `spend`, one number or one for each row."""
        table = as_table(data) if self.columns and data is not None else None
        values = []
        for action, cost in self.costs.items():
            require_same_order(data, self.spend[action], "spend")
            if isinstance(cost, np.ndarray) and len(cost) != n_rows:
                raise InputError(
                    f"The spend of {action!r} has {len(cost):,} values, but there are {n_rows:,} rows. "
                    "Give one for each row, or put them in a column and name it."
                )
            values.append(_refuse_negative(action, per_row(cost, n_rows, table)))
        return values

    def for_rows(self, rows: Array, data: Any) -> Budget:
        """The same total for some rows of a table, with their spends worked out."""
        table = as_table(data)
        arrays = {action: own for action, own in self.spend.items() if np.ndim(own)}
        whole = Budget(self.total, arrays).values(table.n_rows, data) if arrays else []
        cut = {action: np.take(own, rows) for action, own in zip(arrays, whole, strict=True)}
        values = replace(self, spend={**self.spend, **cut}).values(len(rows), table.rows(rows))
        return replace(self, spend=dict(zip(self.spend, values, strict=True)))

    @property
    def _expressions(self) -> list[str]:
        return [cost for cost in self.costs.values() if isinstance(cost, str)]

    def __str__(self) -> str:
        spends = (
            f"{action} spends {'by row' if isinstance(cost, np.ndarray) else cost}"
            for action, cost in self.costs.items()
        )
        total = "No limit" if self.total == math.inf else f"A budget of {self.total:,.10g}"
        return f"{total}: {listed(spends)}"


def _refuse_negative(action: Any, spend: float | Array) -> float | Array:
    if np.min(spend, initial=0) < 0:
        raise InputError(
            f"The spend of {action!r} is negative, as low as {np.min(spend):.6g}. "
            "A budget counts what goes out: put any income in the loss, or write GREATEST(..., 0)."
        )
    return spend
