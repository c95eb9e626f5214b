"""The user's choices, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import inf
from numbers import Real
from typing import Any

from minrisk.errors import InputError, require_one_of
from minrisk.probability.conjugate import CLASSIFIER_METHODS, WITHOUT_PRIOR
from minrisk.tables.schema import Overrides

MODELS = ("auto", "naive", "tan", "aode", "gaussian")


@dataclass(frozen=True)
class Recipe:
    """Which classifier to fit, and how. `covariance` is for "gaussian"; "auto" has no use for that,
    `estimate`, `alpha` or `parameter_priors`, and alone reads `monotone` and `interactions`.

    `monotone` gives, by column, the class that a higher value never makes less probable. A row counts half
    once `half_life` more have arrived.
    """

    model: str = "auto"
    columns: Overrides = None
    priors: Any = None
    estimate: str = "bayes"
    alpha: float = 1.0
    covariance: str = "full"
    parameter_priors: Mapping[Any, Mapping[Any, Any]] | None = None
    seed: int = 0
    monotone: Mapping[Any, Any] | None = None
    interactions: bool = True
    half_life: float | None = None

    def __post_init__(self) -> None:
        require_one_of("model", self.model, MODELS)
        require_one_of("estimate", self.estimate, CLASSIFIER_METHODS)
        require_one_of("covariance", self.covariance, ("full", "shared"))
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < inf:
            raise InputError(f"alpha must be a number of 0 or more, not {self.alpha!r}.")
        if self.estimate == "map" and self.alpha < 1:
            raise InputError(
                f"With alpha={self.alpha} the prior has no mode. Use alpha >= 1, or estimate='bayes'."
            )
        if self.parameter_priors and self.estimate in WITHOUT_PRIOR:
            raise InputError("Maximum likelihood uses no parameter_priors. Use estimate='map' or 'bayes'.")
        require_one_of("interactions", self.interactions, (True, False))
        if not isinstance(self.monotone, Mapping | None):
            raise InputError(
                "monotone must be a dict from a column to the class that its higher values favour, "
                f"such as {{'late_payments': 'bad'}}, not {self.monotone!r}."
            )
        if self.model != "auto" and (self.monotone or not self.interactions):
            raise InputError(
                f"The model {self.model!r} can be neither monotone nor a scorecard. "
                "Use BayesClassifier, which is --model auto or --model additive."
            )
        if (rows := self.half_life) is not None and not (isinstance(rows, Real) and 1 <= float(rows) < inf):
            raise InputError(f"The half-life must be a number of rows from 1 up, such as 5000, not {rows!r}.")

    def ignoring(self, ignored: tuple[str, ...], names: tuple[str, ...]) -> Recipe:
        """The recipe that leaves out some of the columns `names`."""
        if not ignored:
            return self
        kinds = (
            dict.fromkeys(names, self.columns) if isinstance(self.columns, str) else dict(self.columns or {})
        )
        beliefs = {key: own for key, own in (self.parameter_priors or {}).items() if key not in ignored}
        monotone = {key: own for key, own in (self.monotone or {}).items() if key not in ignored}
        kinds |= dict.fromkeys(ignored, "ignore")
        return replace(self, columns=kinds, parameter_priors=beliefs or None, monotone=monotone or None)
