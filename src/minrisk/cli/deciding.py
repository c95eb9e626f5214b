"""The passes that `minrisk decide` makes over a file."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from minrisk.cli.cases import Cases
from minrisk.cli.remarks import Remarks
from minrisk.compute.jit import Array
from minrisk.decision.allocation import Allocation
from minrisk.decision.loss import Loss
from minrisk.decision.promise import Promise, promise_errors
from minrisk.decision.rule import Decisions, decide_with_costs
from minrisk.decision.shift import estimate_priors
from minrisk.errors import InputError, listed, note
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.reasons import reasons_for
from minrisk.tables.table import Table


@dataclass(frozen=True)
class Policy:
    """All that turns a case into an action. The loss is over the classifier's classes."""

    classifier: Classifier
    loss: Loss
    capacity: Mapping[Any, float] | None
    prices: Mapping[Any, float] | None
    n_jobs: int | None

    def posterior(self, cases: Cases) -> Array:
        """Rows x classes of a whole file."""
        return np.vstack([self.classifier.posterior(table, self.n_jobs) for table, _ in cases])

    def with_priors_of(self, cases: Cases) -> "Policy":
        """Under the class shares that the cases themselves suggest."""
        shares = estimate_priors(self.posterior(cases), self.classifier.priors)
        return replace(self, classifier=self.classifier.with_priors(shares))

    def promise(self, held_out: Cases, target: str, max_error: float, confidence: float) -> Promise:
        """The widest reject rule that labelled cases certify."""
        classes, labels = self.classifier.classes, held_out.file.read()[target]
        posterior = self.posterior(held_out)[labels.is_not_null().to_numpy()]
        if labels.null_count():
            note(f"Left out {labels.null_count():,} held-out rows without a label.")
        promise = promise_errors(posterior, labels.drop_nulls().to_list(), max_error, confidence, classes)
        if not promise.coverage:
            raise InputError(str(promise))
        return promise

    def uncapped(self, table: Table) -> tuple[Array, Array, Decisions]:
        """A batch's posteriors, costs, and decisions before any capacity."""
        posterior, costs = (
            self.classifier.posterior(table, self.n_jobs),
            self.loss.values(table.n_rows, table),
        )
        return posterior, costs, decide_with_costs(posterior, self.loss, costs, prices=self.prices)


@dataclass
class Totals:
    """What was decided so far."""

    counts: Counter[Any] = field(default_factory=Counter)
    risk: float = 0.0
    prices: dict[Any, float] = field(default_factory=dict)


def write_decisions(
    policy: Policy,
    cases: Cases,
    n_reasons: int,
    write: Callable[[pl.DataFrame], None],
    reached: Callable[[str], None],
) -> Totals:
    """Write each row as it was typed, then its action, risk, posteriors and reasons."""
    allocation, totals, remarks = None, Totals(), Remarks(policy.classifier, "--reasons marks each.")
    if policy.capacity:
        reached("sharing out the capacity")
        allocation = Allocation(
            (policy.uncapped(table)[2] for table, _ in cases), policy.loss, policy.capacity
        )
    for table, raw in cases:
        posterior, costs, decisions = policy.uncapped(table)
        decisions = allocation.capped(decisions) if allocation else decisions
        remarks.on(table)
        added = list(_columns(policy.classifier.classes, posterior, decisions))
        if n_reasons:
            reasons = reasons_for(policy.classifier, table, posterior, costs, decisions, n_reasons)
            added.append(pl.Series("reasons", reasons, pl.String))
        write(_making_way(raw, [column.name for column in added]).hstack(added))
        totals.counts.update(decisions.counts)
        totals.risk, totals.prices = totals.risk + float(decisions.risk.sum()), decisions.prices
        reached(f"{totals.counts.total():,} rows")
    return totals


def _columns(classes: tuple[Any, ...], posterior: Array, decisions: Decisions) -> Iterator[pl.Series]:
    is_mixed = len(set(map(type, decisions.actions))) > 1
    yield pl.Series("action", [str(a) if is_mixed else a for a in decisions.actions]).gather(decisions.choice)
    yield pl.Series("risk", decisions.risk)
    yield from (pl.Series(f"p_{name}", column) for name, column in zip(classes, posterior.T, strict=True))


def _making_way(raw: pl.DataFrame, added: list[str]) -> pl.DataFrame:
    """Rename the input's columns that have the name of one to be added."""
    renamed = {}
    for name in (name for name in added if name in raw.columns):
        renamed[name] = f"input_{name}"
        while renamed[name] in raw.columns:
            renamed[name] = f"input_{renamed[name]}"
    if renamed:
        note(f"The input already has {listed(renamed)}, kept as {listed(renamed.values())}.")
    return raw.rename(renamed) if renamed else raw
