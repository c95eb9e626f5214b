"""How a saved model is doing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from minrisk.decision.decisions import Decisions
from minrisk.decision.loss import Loss
from minrisk.decision.losses.amounts import figure
from minrisk.display import Printable, text_table
from minrisk.errors import listed
from minrisk.evaluation import curves
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.saved.segments import segment_table
from minrisk.evaluation.wording import interval_text
from minrisk.tables.table import Table

_MOST_PRINTED = 30


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Score(Evaluation):
    """The evaluation of a model that was not refitted, with its `drift` on the same rows."""

    drift: pl.DataFrame | None
    by: Table | None

    @cached_property
    def segments(self) -> pl.DataFrame | None:
        """For each value of `by`: rows, the loss and its interval, the claimed loss, each action's share."""
        return segment_table(self.by, self.decisions, self.weights, self.losses) if self.by else None

    @cached_property
    def calibration(self) -> pl.DataFrame:
        """For bins of rows: the event, its mean stated probability, its observed share, and the rows."""
        event, stated, observed, n_rows = curves.calibration(self)
        return pl.DataFrame({"event": event, "stated": stated, "observed": observed, "rows": n_rows})

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        return super().to_dict() | _plain(
            calibration=self.calibration, segments=self.segments, drift=self.drift
        )

    def __str__(self) -> str:
        loss, (low, high) = self.loss_table, self.excess_interval
        verdict = "worse than" if low > 0 else "better than" if high < 0 else "as"
        claim = (
            f"Realised less claimed {loss.measure}: {figure(loss.as_stated(self.loss - self.claimed_loss))}, "
            f"{interval_text(map(loss.as_stated, (low, high)))}. The model does {verdict} it claims."
        )
        bins = self.calibration
        calibration = f"Probability of {bins['event'][0]}\n{_text(bins.drop('event'))}"
        return "\n\n".join(
            [super().__str__(), claim, calibration, *_sections(loss, self.segments, self.drift)]
        )


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Printable):
    """What can be said before the labels are in: the decisions, the loss that they claim, and the drift."""

    loss_table: Loss
    decisions: Decisions
    drift: pl.DataFrame | None
    segments: pl.DataFrame | None

    @property
    def claimed_loss(self) -> float:
        """The loss per case that the model expects."""
        return float(self.decisions.risk.mean())

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        decisions = self.decisions
        figures = {"n_rows": len(decisions), "claimed_loss": self.claimed_loss, "counts": decisions.counts}
        return figures | {"prices": decisions.prices} | _plain(segments=self.segments, drift=self.drift)

    def __str__(self) -> str:
        loss, n_rows = self.loss_table, len(self.decisions)
        actions = [(str(action), n, f"{n / n_rows:6.1%}") for action, n in self.decisions.counts.items()]
        claim = f"Claimed {loss.measure} per case: {figure(loss.as_stated(self.claimed_loss))}"
        parts = [f"{n_rows:,} rows without labels\n{claim}", text_table(["action", "rows", "share"], actions)]
        return "\n\n".join([*parts, *_sections(loss, self.segments, self.drift)])


def _plain(**tables: pl.DataFrame | None) -> dict[str, Any]:
    return {name: None if table is None else table.to_dicts() for name, table in tables.items()}


def _sections(loss: Loss, segments: pl.DataFrame | None, drift: pl.DataFrame | None) -> list[str]:
    sections = []
    if segments is not None:
        segments = segments.with_columns(pl.col("segment").cast(str).fill_null("(missing)"))
        if loss.is_gain:
            names = {"loss": "gain", "claimed_loss": "claimed_gain", "low": "high", "high": "low"}
            names = {old: new for old, new in names.items() if old in segments.columns}
            segments = segments.with_columns(0 - pl.col(*names)).rename(names)
        sections.append(_text(segments))
    if drift is not None:
        alarms = drift.filter("alarm")["column"]
        ranked = drift.sort("alarm", "shift", descending=True, nulls_last=True, maintain_order=True)
        ranked = ranked.with_columns(pl.col(pl.Float64).round(3), alarm=pl.when("alarm").then(pl.lit("yes")))
        title = f"Drift: {listed(alarms)} moved since training" if len(alarms) else "Drift: no alarm"
        sections.append(f"{title}\n{_text(ranked)}")
    return sections


def _text(table: pl.DataFrame) -> str:
    hidden = f"\nand {len(table) - _MOST_PRINTED:,} more" * (len(table) > _MOST_PRINTED)
    return text_table(table.columns, table.head(_MOST_PRINTED).rows(), digits=3) + hidden
