"""What a policy that may buy tests costs, beside testing nobody and testing everybody."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.losses.amounts import figure
from minrisk.decision.rule import incurred
from minrisk.display import text_table
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.wording import interval_text


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class EvaluationWithTests(Evaluation):
    """`posterior` and `decisions` are each row's last, once it has its results. Losses include what it paid.

    `bought` and `test_prices` are `tests` x rows. `claimed_savings` is, for each row, what its tests were
    expected to save beyond their prices. `untested` knows no result, and `informed` knows all for free.
    """

    tests: tuple[str, ...]
    bought: Array
    test_prices: Array
    claimed_savings: Array
    untested: Evaluation
    informed: Evaluation

    @cached_property
    def paid(self) -> Array:
        """What each row's tests cost."""
        return np.asarray((self.bought * self.test_prices).sum(axis=0))

    @cached_property
    def losses(self) -> Array:
        """What each row's decision and its tests really cost."""
        return np.asarray(incurred(self.costs, self.decisions.choice, self.truth) + self.paid)

    @property
    def claimed_loss(self) -> float:
        """The loss that the model itself expects, with the prices."""
        return super().claimed_loss + self.mean(self.paid)

    @cached_property
    def excess_interval(self) -> tuple[float, float]:
        """A 95% interval on `loss` less `claimed_loss`."""
        return self.interval_of(self.losses - self.paid - self.decisions.risk)

    @cached_property
    def most_probable_loss(self) -> float:
        """The loss of buying the same tests, and then acting as if the most probable class were certain."""
        return super().most_probable_loss + self.mean(self.paid)

    @property
    def shares_tested(self) -> dict[str, float]:
        """The share of the cases that buys each test."""
        return dict(zip(self.tests, map(self.mean, self.bought), strict=True))

    @property
    def loss_testing_nobody(self) -> float:
        """The loss of acting at once."""
        return self.untested.loss

    @property
    def loss_testing_everybody(self) -> float:
        """The loss of buying every test for every case, whatever the limits on tests."""
        return self.informed.loss + self.mean(self.test_prices.sum(axis=0))

    @property
    def test_saving(self) -> float:
        """What the tests save over testing nobody, after their prices."""
        return self.loss_testing_nobody - self.loss

    @cached_property
    def test_saving_interval(self) -> tuple[float, float]:
        """A 95% interval on `test_saving`, paired row by row."""
        return self.interval_of(self.untested.losses - self.losses)

    @property
    def claimed_test_saving(self) -> float:
        """The `test_saving` that the model expected as it bought."""
        return self.mean(self.claimed_savings)

    @property
    def policies(self) -> dict[str, tuple[float, float, float]]:
        """For testing "as advised", "nobody" and "everybody": (loss, prices paid, share tested)."""
        return {
            "as advised": (self.loss, self.mean(self.paid), self.mean(self.bought.any(axis=0))),
            "nobody": (self.loss_testing_nobody, 0.0, 0.0),
            "everybody": (self.loss_testing_everybody, self.mean(self.test_prices.sum(axis=0)), 1.0),
        }

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        names = (
            "loss_testing_nobody loss_testing_everybody test_saving test_saving_interval claimed_test_saving"
        )
        return super().to_dict() | {name: getattr(self, name) for name in [*names.split(), "shares_tested"]}

    def __str__(self) -> str:
        rows = [
            (f"test {whom}", self.loss_table.as_stated(loss), paid, f"{share:6.1%}")
            for whom, (loss, paid, share) in self.policies.items()
        ]
        saving = f"{figure(self.test_saving)}, {interval_text(self.test_saving_interval)}"
        lines = [
            f"Saving over testing nobody: {saving}; the model claims {figure(self.claimed_test_saving)}",
            *(f"{share:.1%} of cases buy {test}" for test, share in self.shares_tested.items()),
        ]
        table = text_table(["", f"{self.loss_table.measure} per case", "spent on tests", "tested"], rows)
        return "\n\n".join([super().__str__(), table, "\n".join(lines)])
