"""From cases to actions: the one route that Python, the commands and Dask all take.

A policy is stated, checked against the feed, and settled over a source of tables if anything depends on all
their rows. It then decides a batch at a time. What concerns one row belongs in `decide`, and what concerns
all in `settled`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import polars as pl

from minrisk.compute.jit import Array
from minrisk.decision.decisions import Decisions
from minrisk.decision.limits.allocation import Contenders
from minrisk.decision.limits.budget import Budget
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.prevalence.estimate import PriorEstimate, estimated
from minrisk.decision.prevalence.mixture import Sums
from minrisk.decision.promise import Promise, promise_errors
from minrisk.decision.rule import DecisionRule
from minrisk.errors import InputError, note
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.class_averages import ClassAverages
from minrisk.models.explaining.reason_codes import reason_code_table
from minrisk.models.explaining.reasons import reasons_for
from minrisk.models.information.offers import Offer, Tests
from minrisk.models.information.values import table_for_costs
from minrisk.models.watching.feed import FeedCheck
from minrisk.probability.checks import whole
from minrisk.tables.table import Table

ESTIMATE = "estimate"


class TableSource(Protocol):
    """Cases that can be gone through more than once, a batch at a time."""

    def gather[Piece, Whole](
        self, work: Callable[[Table], Piece], join: Callable[[list[Piece]], Whole]
    ) -> Whole:
        """Apply `work` to each batch, and `join` to the results in order."""
        ...


@dataclass(frozen=True)
class Tables:
    """A `TableSource` in this process. `read` gives the batches anew at each call, at least one."""

    read: Callable[[], Iterable[Table]]

    def gather[Piece, Whole](
        self, work: Callable[[Table], Piece], join: Callable[[list[Piece]], Whole]
    ) -> Whole:
        """Apply `work` to each batch, and `join` to the results in order."""
        return join(list(map(work, self.read())))


class Stakes(NamedTuple):
    """A batch as the rule needs it: the loss's `values`, the table that they read, and any tests' worth."""

    posterior: Array
    costs: Array
    data: Table
    offer: Offer | None


@dataclass(frozen=True, eq=False)
class Policy:
    """All that turns a case into an action. The rule's loss is over the classifier's classes.

    With `tests`, its last actions are those tests.
    """

    classifier: Classifier
    rule: DecisionRule
    feed: FeedCheck
    estimates_priors: bool = False
    n_reasons: int = 0
    n_jobs: int | None = None
    estimate: PriorEstimate | None = None
    tests: Tests | None = None

    @classmethod
    def of(
        cls,
        classifier: Classifier,
        loss: Loss | None,
        *,
        capacity: Mapping[Any, float] | None = None,
        prices: Mapping[Any, float] | None = None,
        budget: Budget | None = None,
        priors: Any = None,
        unknown: Any = None,
        tests: Any = None,
        check_feed: bool = True,
        n_reasons: int = 0,
        n_jobs: int | None = None,
        say: Callable[[str], None] = note,
    ) -> Policy:
        """Check a caller's settings, before any row is read. `priors` are class shares, or "estimate"."""
        loss = as_loss(loss, classifier.classes)
        offered = None if tests is None else Tests.of(tests, loss, classifier.schema.names)
        fitted, classifier = classifier, classifier.awaiting(unknown).awaiting(offered and offered.columns)
        rule = DecisionRule.of(offered.loss if offered else loss, capacity, prices, budget)
        feed = FeedCheck(fitted, "Ask for reasons to see the rows.", classifier.unknown, check_feed, say)
        estimates_priors = isinstance(priors, str) and priors == ESTIMATE
        if priors is not None and not estimates_priors:
            classifier = classifier.with_priors(priors)
        n_reasons = whole("The number of reasons", n_reasons, 0, 10**6)
        return cls(classifier, rule, feed, estimates_priors, n_reasons, n_jobs, tests=offered)

    def checked(self, batches: Iterable[Table]) -> Policy:
        """The same policy, unless the feed is broken. It seldom reads a second batch."""
        self.feed.check_all(batches)
        return self

    def settled(self, source: TableSource) -> Policy:
        """Ready for each of the source's batches. Estimated priors take a pass over it, and so do limits."""
        policy = self._with_priors_of(source)
        if not self.rule.limits:
            return policy
        allocation = source.gather(policy._contenders, self.rule.limits.allocate)
        return replace(policy, rule=replace(self.rule, allocation=allocation))

    def decide(self, batch: Table) -> Decisions:
        """One batch of the settled source, whose `positions` say where it stands there."""
        self.feed.check(self.classifier.aligned(batch))
        return self._decided(batch)

    def reason_codes(self, batch: Table, n_codes: int, toward: Any = None) -> pl.DataFrame:
        """The columns that spoke most for each action that `decide` gives, or for the class `toward`."""
        self.feed.check(self.classifier.aligned(batch))
        decisions = self._chosen(batch, stakes := self._stakes(batch))
        acting = self.tests.without(decisions) if self.tests else decisions
        return reason_code_table(self.classifier, batch, acting, stakes.costs, n_codes, toward)

    def _decided(self, batch: Table) -> Decisions:
        decisions = self._chosen(batch, stakes := self._stakes(batch))
        if not self.n_reasons:
            return decisions
        acting = self.tests.without(decisions) if self.tests else decisions
        grounds = stakes.posterior, stakes.costs, acting, self.n_reasons, self.rule.loss.is_gain
        reasons = reasons_for(self.classifier, batch, *grounds)
        if self.tests and stakes.offer:
            reasons = self.tests.reasons(decisions, stakes.offer, reasons)
        return replace(decisions, reasons=reasons)

    @property
    def has_arrays(self) -> bool:
        """Whether a cost, a price or a spend is an array, which ties the policy to the rows of one table."""
        return self.rule.loss.has_arrays or bool(self.rule.budget and self.rule.budget.has_arrays)

    def decide_all(self, table: Table) -> Decisions:
        """A whole table in memory, whose limits need no pass of their own."""
        return self.checked([table])._with_priors_of(Tables(lambda: [table]))._decided(table)

    def estimate_priors(self, source: TableSource, level: float = 0.95) -> PriorEstimate:
        """The class shares among the source's rows. Refuses rows that no mixture of the classes fits."""
        model, averages = self.classifier, ClassAverages.of(self.classifier)

        def of_batch(batch: Table) -> tuple[Array, Sums | None]:
            return self._posterior(batch), averages.sums(model.aligned(batch)) if averages else None

        def of_all(batches: list[Any]) -> PriorEstimate:
            posteriors, sums = zip(*batches, strict=True)
            mixture = averages.mixture(sums) if averages else None
            checks = model.observed, mixture, model.weights is not None
            return estimated(np.vstack(posteriors), model.priors, model.classes, level, *checks)

        return source.gather(of_batch, of_all)

    def promising(
        self, held_out: TableSource, labels: Any, max_error: float, confidence: float
    ) -> tuple[Policy, Promise]:
        """Under the widest reject rule that labelled cases certify."""
        posterior = held_out.gather(self._posterior, np.vstack)
        promise = promise_errors(posterior, labels, max_error, confidence, self.classifier.classes)
        if not promise.coverage:
            raise InputError(str(promise))
        return replace(self, rule=DecisionRule.of(promise.loss)), promise

    def _with_priors_of(self, source: TableSource) -> Policy:
        if self.estimate or not self.estimates_priors:
            return self
        found = self.estimate_priors(source)
        return replace(self, classifier=self.classifier.with_priors(found), estimate=found)

    def _posterior(self, batch: Table) -> Array:
        return self.classifier.posterior(batch, self.n_jobs)

    def _chosen(self, batch: Table, stakes: Stakes) -> Decisions:
        first_row = batch.positions[0] if batch.n_rows else 0
        return self.rule.decide(stakes.posterior, stakes.costs, first_row, stakes.data)

    def _tables(self, batch: Table) -> tuple[Table, Table]:
        """The batch as the model reads it, and as the costs and spends do."""
        aligned, loss, budget = self.classifier.aligned(batch), self.rule.loss, self.rule.budget
        return aligned, table_for_costs((*loss.columns, *(budget.columns if budget else ())), batch, aligned)

    def _stakes(self, batch: Table) -> Stakes:
        aligned, data = self._tables(batch)
        posterior, costs = self._posterior(aligned), self.rule.loss.values(batch.n_rows, data)
        offer = (
            self.tests.offer(self.classifier, aligned, posterior, costs, self.n_jobs) if self.tests else None
        )
        return Stakes(posterior, offer.costs if offer else costs, data, offer)

    def _contenders(self, batch: Table) -> Contenders:
        posterior, costs, data, _ = self._stakes(batch)
        return self.rule.contenders(posterior, costs, data)
