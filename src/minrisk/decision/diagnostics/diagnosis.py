"""Belief in a condition after each of a series of tests, and what to do about it."""

from dataclasses import dataclass, replace
from math import ceil, log10
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp

from minrisk.compute.jit import Array
from minrisk.decision.diagnostics.information import value_of_outcomes
from minrisk.decision.diagnostics.sensitivity import Rate, Record, as_prevalence, as_rates, draws
from minrisk.decision.loss import Loss, as_loss
from minrisk.decision.rule import decide
from minrisk.display import Printable, text_table
from minrisk.errors import InputError, listed, note
from minrisk.probability.checks import tail_names, tails
from minrisk.probability.wording import read_probability
from minrisk.tables.values.equality import Matcher, folded

_PRESENT = {"ill", "sick", "disease", "diseased", "infected", "present", "positive", "yes", "true", "1", "+"}
_PRESENT |= {"患病", "有病", "阳性", "是"}
_ABSENT = {"well", "healthy", "absent", "negative", "no", "false", "0", "-", "健康", "无病", "阴性", "否"}
_SIGNS = {"+": True, "-": False, "−": False, "1": True, "0": False, "true": True, "false": False}

Test = tuple[Rate, Rate]


@dataclass(frozen=True, repr=False)
class Diagnosis(Printable):
    """Lists have an entry per result. `evidences` are the chances of all the results up to there.

    `intervals` is None unless a rate came from counts; the last three are None without a loss.
    """

    prevalence: float
    results: str
    posteriors: list[float]
    evidences: list[float]
    intervals: list[tuple[float, float]] | None
    level: float
    action: Any = None
    risks: dict[Any, float] | None = None
    value_of_test: float | None = None

    @property
    def posterior(self) -> float:
        """The probability of the condition after every result."""
        return [self.prevalence, *self.posteriors][-1]

    @property
    def evidence(self) -> float:
        """The chance of the whole series of results."""
        return [1.0, *self.evidences][-1]

    @property
    def risk(self) -> float | None:
        """The expected loss of the best action."""
        return self.risks[self.action] if self.risks else None

    def natural_frequencies(self) -> str:
        """The same reasoning in head counts, among enough people to leave some with these results."""
        people = 10 ** min(max(4, ceil(1 - log10(max(self.evidence, 1e-9)))), 9)
        lines = [f"Of {people:,} people, {_heads(people * self.prevalence)} have the condition."]
        for i, (posterior, evidence) in enumerate(zip(self.posteriors, self.evidences, strict=True)):
            ill, well = people * evidence * posterior, people * evidence * (1 - posterior)
            so_far = self.results[: i + 1]
            lines.append(f"Of those who test {so_far}, {_heads(ill)} have it and {_heads(well)} do not.")
        return "\n".join(lines)

    def __str__(self) -> str:
        header = ["results", "probability", "evidence", *tail_names(self.level)]
        rows: list[list[Any]] = [["before", self.prevalence, None, None, None]]
        for i, (posterior, evidence) in enumerate(zip(self.posteriors, self.evidences, strict=True)):
            rows.append(
                [self.results[: i + 1], posterior, evidence, *(self.intervals[i] if self.intervals else ())]
            )
        width = 5 if self.intervals else 3
        parts = [
            text_table(header[:width], (row[:width] for row in rows), digits=6),
            self.natural_frequencies(),
        ]
        if self.risks:
            risks = text_table(
                ["action", "risk"], ((str(action), risk) for action, risk in self.risks.items())
            )
            parts.append(
                f"{risks}\nBest action: {self.action}. One more test is worth {self.value_of_test:.4g}."
            )
        return "\n\n".join(parts)


@dataclass(frozen=True)
class _Belief:
    """Draws of the prevalence, and each test's record if the person is ill and if well."""

    prevalence: Array
    records: dict[Test, tuple[Record, Record]]

    def after(self, test: Test, positive: bool) -> _Belief:
        ill, well = self.records[test]
        return _Belief(self.prevalence, self.records | {test: (ill.after(positive), well.after(positive))})

    def log_joint(self, averaged: bool = True) -> Array:
        """log P(state, results) for ill and well: per draw, or averaged over each independent rate."""
        with np.errstate(divide="ignore"):
            factors = [(np.log(self.prevalence), np.log1p(-self.prevalence))]
        factors += [(ill.log_likelihood, well.log_likelihood) for ill, well in self.records.values()]
        if averaged:
            return np.array(
                [[logsumexp(each) - np.log(np.size(each)) for each in pair] for pair in factors]
            ).sum(0)
        return np.array(np.broadcast_arrays(*(sum(state) for state in zip(*factors, strict=True))))


def diagnose(
    prevalence: Any,
    sensitivity: Any,
    specificity: Any,
    results: Any = "+",
    correlation: Any = 0.0,
    loss: Loss | None = None,
    *,
    condition: Any = None,
    level: float = 0.95,
) -> Diagnosis:
    """Apply Bayes' rule to each of `results`, such as "++-".

    A test's rate is a probability, or counts such as "90/100"; a prevalence of "1/1000" is exact. For
    different tests give lists, one entry per result; equal entries are retests. `correlation` is between
    retests, given the truth. `loss` has two truths, of which `condition` is the one tested for; it can be
    left out where one is plain, such as "ill" or "well".
    """
    signs, ends = _signs(results), tails(level)
    tests = _tests(as_rates("sensitivity", sensitivity), as_rates("specificity", specificity), len(signs))
    r = read_probability("correlation", correlation)
    if r > 0 and len(set(tests)) == len(tests) > 1:
        note("The correlation has no effect: it is between retests, and these tests all differ.")
    generator = np.random.default_rng(0)
    records = {
        test: (Record(draws(test[0], generator), r), Record(1 - draws(test[1], generator), r))
        for test in dict.fromkeys(tests)
    }
    belief = _Belief(draws(as_prevalence(prevalence), generator), records)
    uncertain = len(belief.prevalence) > 1 or not all(
        isinstance(rate, float) for test in tests for rate in test
    )

    shown, posteriors, evidences, intervals = "".join("-+"[sign] for sign in signs), [], [], []
    for i, sign in enumerate(signs):
        belief = belief.after(tests[i], sign)
        joint = belief.log_joint()
        if joint.max() == -np.inf:
            raise InputError(
                f"The results {shown[: i + 1]} are impossible, whether or not the condition is present. "
                "Check them, or allow for error: a rate or correlation of 0 or 1 leaves no room for it."
            )
        posteriors.append(float(_posterior(joint)))
        evidences.append(float(np.exp(joint).sum()))
        if uncertain:
            intervals.append(
                tuple(np.nanquantile(_posterior(belief.log_joint(averaged=False)), ends).tolist())
            )
    found = Diagnosis(float(belief.prevalence.mean()), shown, posteriors, evidences, intervals or None, level)
    return found if loss is None else _decided(found, belief, tests[-1], _ordered(loss, condition))


def _posterior(log_joint: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return expit(log_joint[0] - log_joint[1])


def _decided(found: Diagnosis, belief: _Belief, retest: Test, loss: Loss) -> Diagnosis:
    """Add the best action, and how far its risk is expected to fall if the last test is taken again."""
    now = decide([[found.posterior, 1 - found.posterior]], loss, loss.truths)
    total = logsumexp(belief.log_joint())
    outcomes = np.exp([belief.after(retest, sign).log_joint() - total for sign in (True, False)])
    saving = value_of_outcomes(np.ones((1, 2)), outcomes[None], loss.values(1))[0]
    risks = dict(zip(now.actions, now.risks[0].tolist(), strict=True))
    return replace(found, action=now.actions[now.choice[0]], risks=risks, value_of_test=float(saving))


def _ordered(loss: Loss, condition: Any) -> Loss:
    """The loss with the condition as its first truth."""
    truths = as_loss(loss, getattr(loss, "truths", ())).truths
    if len(truths) != 2:
        raise InputError(
            f"A diagnosis takes a loss with two truths, such as ill and well, not: {listed(truths)}."
        )
    first, second = map(folded, truths)
    plain = [first in _PRESENT or second in _ABSENT, second in _PRESENT or first in _ABSENT]
    position = plain.index(True) if condition is None and sum(plain) == 1 else Matcher(truths)(condition)
    if position < 0:
        raise InputError(
            f"Is the test for {truths[0]!r} or {truths[1]!r}? Say which with condition= or --condition."
        )
    return loss.for_classes([truths[position], truths[1 - position]])


def _signs(results: Any) -> list[bool]:
    marks = [folded(mark) for mark in results] if np.iterable(results) else [folded(results)]
    marks = [mark for mark in marks if mark not in ("", ",")]
    if not all(mark in _SIGNS for mark in marks):
        raise InputError(
            f"Write the results as + for positive and - for negative, such as '++-', not {results!r}."
        )
    return [_SIGNS[mark] for mark in marks]


def _tests(sensitivities: list[Rate], specificities: list[Rate], n_results: int) -> list[Test]:
    """The test behind each result. With no result yet, the one test that could be taken."""
    count = max(n_results, 1)
    if not {len(sensitivities), len(specificities)} <= {1, count}:
        raise InputError(
            f"There are {n_results} results, {len(sensitivities)} sensitivities and {len(specificities)} "
            "specificities. Give one of each for the same test throughout, or one for each result."
        )
    return list(
        zip(*(rates * (count // len(rates)) for rates in (sensitivities, specificities)), strict=True)
    )


def _heads(count: float) -> str:
    """Whole people, unless rounding would hide the ratio."""
    return f"{count:,.0f}" if count >= 20 else f"{count:.2g}"
