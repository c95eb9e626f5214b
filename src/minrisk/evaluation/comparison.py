"""Two models on the same rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from minrisk.decision.losses.amounts import figure
from minrisk.display import Printable, text_table
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.wording import interval_text


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """The evaluations `a` and `b` tested the same rows in the same order, under the same loss."""

    a: Evaluation
    b: Evaluation
    names: tuple[str, str] = ("a", "b")

    @property
    def difference(self) -> float:
        """The loss per case of `a` less that of `b`: negative if `a` is better."""
        return self.a.loss - self.b.loss

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% interval on the difference. It is paired, so the luck that both models share cancels."""
        return self.a.interval_of(self.a.losses - self.b.losses)

    @property
    def better(self) -> str | None:
        """The name of the better model, or None if chance could explain the difference."""
        low, high = self.interval
        return self.names[0] if high < 0 else self.names[1] if low > 0 else None

    @property
    def disagreement(self) -> float:
        """The share of cases that the two decide differently."""
        return self.a.mean(self.a.decisions.choice != self.b.decisions.choice)

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        figures = {name: getattr(self, name) for name in ("difference", "interval", "better", "disagreement")}
        return figures | {"names": self.names, "a": self.a.to_dict(), "b": self.b.to_dict()}

    def __str__(self) -> str:
        stated, measure = self.a.loss_table.as_stated, self.a.loss_table.measure
        rows = [
            (name, stated(e.loss), stated(e.claimed_loss), e.log_loss)
            for name, e in zip(self.names, (self.a, self.b), strict=True)
        ]
        verdict = f"{self.better} is better." if self.better else "Chance could explain the difference."
        return (
            f"{(self.a if self.b.is_held_out else self.b).heading}\n\n"
            f"{text_table(['', f'{measure} per case', 'claimed', 'log loss'], rows)}\n\n"
            f"{' less '.join(self.names)}: {figure(stated(self.difference))}, "
            f"paired {interval_text(map(stated, self.interval))}\n"
            f"They decide {self.disagreement:.1%} of cases differently. {verdict}"
        )
