"""When and how a model came to be, for its card."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from minrisk import __version__


@dataclass(frozen=True)
class HeldOut:
    """Means over `n_rows` training rows, each scored as if it had not been seen.

    `loss` is that of the decisions, and `constant_loss` that of the best constant action, both under the
    loss that prints as `costs`. They are None if those rows could not be priced.
    """

    n_rows: int
    log_loss: float
    loss: float | None
    constant_loss: float | None
    costs: str


@dataclass(frozen=True)
class History:
    """Times are ISO 8601, in UTC. `n_rows` were given in all, however many have since been forgotten.

    A file of format 1 recorded none of this.
    """

    fitted_at: str | None = None
    updated_at: str | None = None
    version: str | None = None
    n_rows: float | None = None
    held_out: HeldOut | None = None

    def begun(self, n_rows: float) -> History:
        """Of a model that was fitted just now."""
        return replace(self, fitted_at=_now(), updated_at=None, version=__version__, n_rows=float(n_rows))

    def continued(self, n_rows: float) -> History:
        """After an update, which brought the rows to so many."""
        return replace(self, updated_at=_now(), n_rows=float(n_rows))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
