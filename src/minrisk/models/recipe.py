"""The user's choices, checked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from minrisk.errors import InputError, require_one_of
from minrisk.probability.conjugate import METHODS
from minrisk.tables.schema import Overrides

MODELS = ("auto", "naive", "tan", "aode", "gaussian")


@dataclass(frozen=True)
class Recipe:
    """Which classifier to fit, and how. `covariance` is for "gaussian"; "auto" reads only `columns`,
    `priors` and `seed`."""

    model: str = "auto"
    columns: Overrides = None
    priors: Any = None
    estimate: str = "bayes"
    alpha: float = 1.0
    covariance: str = "full"
    parameter_priors: Mapping[Any, Mapping[Any, Any]] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_one_of("model", self.model, MODELS)
        require_one_of("estimate", self.estimate, METHODS)
        require_one_of("covariance", self.covariance, ("full", "shared"))
        if not isinstance(self.alpha, Real) or not 0 <= self.alpha < float("inf"):
            raise InputError(f"alpha must be a number of 0 or more, not {self.alpha!r}.")
        if self.estimate == "map" and self.alpha < 1:
            raise InputError(
                f"With alpha={self.alpha} the prior has no mode. Use alpha >= 1, or estimate='bayes'."
            )
        if self.parameter_priors and self.estimate == "ml":
            raise InputError("Maximum likelihood uses no parameter_priors. Use estimate='map' or 'bayes'.")

    def ignoring(self, ignored: tuple[str, ...], names: tuple[str, ...]) -> "Recipe":
        """The recipe that leaves out some of the columns `names`."""
        if not ignored:
            return self
        kinds = (
            dict.fromkeys(names, self.columns) if isinstance(self.columns, str) else dict(self.columns or {})
        )
        beliefs = {key: own for key, own in (self.parameter_priors or {}).items() if key not in ignored}
        return replace(
            self, columns=kinds | dict.fromkeys(ignored, "ignore"), parameter_priors=beliefs or None
        )
