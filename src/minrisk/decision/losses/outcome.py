"""A number as the truth of a loss, in place of a list of classes."""

from dataclasses import dataclass
from typing import Any

LINEAR, SQUARED, NAMED = "linear", "squared", "named"
OF_A_QUANTITY = (
    "This loss is about a quantity, but the model predicts classes. Fit a BayesRegressor "
    "(--target-kind quantity), or give each action a cost for each class."
)


@dataclass(frozen=True)
class Outcome:
    """The one truth of a loss about a quantity. Its `form` says what the loss's rows are.

    NAMED: actions, whose costs may read the outcome as the column `name`, by default the model's target.
    LINEAR: "under" and "over", the costs of a unit too little and too much. SQUARED: the square's factor.
    """

    form: str
    name: str | None = None

    def __post_init__(self) -> None:
        if self.form not in (LINEAR, SQUARED, NAMED) or not isinstance(self.name, str | None):
            raise ValueError("an unknown form of loss")

    def __str__(self) -> str:
        return {LINEAR: "each unit", SQUARED: "each squared unit"}.get(self.form, self.name or "the outcome")


def outcome_among(truths: tuple[Any, ...]) -> Outcome | None:
    """None if the truths are classes."""
    return truths[0] if truths and isinstance(truths[0], Outcome) else None
