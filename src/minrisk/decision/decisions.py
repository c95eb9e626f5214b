"""What was decided: row by row, and in total."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.limits.budget import BUDGET
from minrisk.display import Printable, text_table
from minrisk.errors import listed, note

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Decisions(Printable):
    """Per row the `action`, its position `choice` in `actions`, and its `risk`; `risks` is rows x actions.

    `prices` has, for each capped action, what `decide(..., prices=)` adds to its risk to follow this policy.
    `posterior` is rows x `classes`. `reasons` has a text for each row, if they were asked for. `spend` is
    what each action uses of a budget. With `is_gain`, the user stated gains: the negatives of the risks.
    """

    action: Array
    risk: Array
    choice: Array
    risks: Array
    actions: tuple[Any, ...]
    prices: dict[Any, float]
    posterior: Array = field(default_factory=lambda: np.empty((0, 0)))
    classes: tuple[Any, ...] = ()
    reasons: list[str] | None = None
    spend: Array | None = None
    is_gain: bool = False

    @classmethod
    def of(
        cls, choice: Array, risks: Array, actions: tuple[Any, ...], prices: dict[Any, float], *grounds: Any
    ) -> Decisions:
        """From each row's choice, the risks as actions x rows, and perhaps the posterior and its classes."""
        names = np.array(actions, dtype=None if len(set(map(type, actions))) == 1 else object)
        risk = risks.ravel().take(choice * len(choice) + np.arange(len(choice)))
        return cls(names.take(choice, axis=0), risk, choice, risks.T, actions, prices, *grounds)

    @property
    def counts(self) -> dict[Any, int]:
        """How many rows get each action."""
        return dict(
            zip(self.actions, np.bincount(self.choice, minlength=len(self.actions)).tolist(), strict=True)
        )

    def columns(self) -> Iterator[tuple[str, Any]]:
        """(Name, a value for each row): action, risk, any gain or spend, p_<class> and any reasons."""
        yield "action", self.action
        yield "risk", self.risk
        if self.is_gain:
            yield "expected_gain", 0 - self.risk
        if self.spend is not None:
            yield "spend", self.spend
        yield from zip((f"p_{name}" for name in self.classes), self.posterior.T, strict=True)
        if self.reasons is not None:
            yield "reasons", self.reasons

    def to_frame(self, beside: pl.DataFrame | None = None) -> pl.DataFrame:
        """The `columns` as a Polars table, after those of `beside`. Its namesakes become input_<name>."""
        import polars as pl

        # Gathering the few names is far quicker than converting an array of strings.
        names = [str(action) if self.action.dtype == object else action for action in self.actions]
        added = [
            pl.Series(name, names).gather(self.choice)
            if name == "action"
            else pl.Series(name, values, pl.String if isinstance(values, list) else None)
            for name, values in self.columns()
        ]
        if beside is None:
            return pl.DataFrame(added)
        return making_way(beside, [column.name for column in added]).hstack(added)

    def __len__(self) -> int:
        return len(self.choice)

    def __str__(self) -> str:
        if len(self) == 1:
            risks = zip(map(str, self.actions), self.risks[0].tolist(), strict=True)
            return f"Action: {self.action[0]}\n{text_table(['action', 'risk'], risks)}"
        return str(Totals().add(self))


@dataclass(repr=False)
class Totals(Printable):
    """Over any number of batches: the rows that get each action, their risk, and the price of each cap."""

    counts: Counter[Any] = field(default_factory=Counter)
    risk: float = 0.0
    prices: dict[Any, float] = field(default_factory=dict)
    spent: float | None = None
    is_gain: bool = False

    def add(self, batch: Decisions) -> Totals:
        """Count one more batch, in place."""
        self.counts.update(batch.counts)
        self.risk, self.prices = self.risk + float(batch.risk.sum()), batch.prices
        self.is_gain = batch.is_gain
        if batch.spend is not None:
            self.spent = (self.spent or 0.0) + float(batch.spend.sum())
        return self

    @property
    def n_rows(self) -> int:
        """How many rows were decided."""
        return self.counts.total()

    @property
    def expected_loss(self) -> float:
        """The mean risk, or 0 without rows."""
        return self.risk / max(self.n_rows, 1)

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        figures = {name: getattr(self, name) for name in ("n_rows", "counts", "expected_loss", "prices")}
        gain = {"expected_gain": 0 - self.expected_loss} if self.is_gain else {}
        return figures | gain | ({} if self.spent is None else {"spent": self.spent})

    def __str__(self) -> str:
        header = ["action", "rows", "share", "price"][: 4 if self.prices.keys() & self.counts.keys() else 3]
        rows = (
            [str(action), count, f"{count / max(self.n_rows, 1):6.1%}", self.prices.get(action)]
            for action, count in self.counts.items()
        )
        lines = [text_table(header, (row[: len(header)] for row in rows), digits=8)]
        if self.spent is not None:
            lines.append(f"Spent {self.spent:,.10g}; price of the budget {self.prices[BUDGET]:.8g}")
        measure, mean = ("gain", 0 - self.expected_loss) if self.is_gain else ("loss", self.expected_loss)
        return "\n".join([*lines, f"Expected {measure} per case: {mean:.6g}"])


def making_way(frame: pl.DataFrame, added: list[str]) -> pl.DataFrame:
    """With input_ before the name of each column that has the name of one to be `added`."""
    renamed = {}
    for name in (name for name in added if name in frame.columns):
        renamed[name] = f"input_{name}"
        while renamed[name] in frame.columns:
            renamed[name] = f"input_{renamed[name]}"
    if renamed:
        note(f"The input already has {listed(renamed)}, kept as {listed(renamed.values())}.")
    return frame.rename(renamed) if renamed else frame
