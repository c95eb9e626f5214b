"""What a user should know about the table that a model was fitted on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill

import numpy as np

from minrisk.display import Printable
from minrisk.errors import listed, note
from minrisk.language.catalogue import sentence
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.leaks import leaks
from minrisk.models.fitted import Fitted
from minrisk.statistics.counts import mutual_information
from minrisk.tables.kinds import EMPTY, IDENTIFIER
from minrisk.tables.values.equality import Matcher
from minrisk.terms.term import Contingency

_MOST_COLUMNS = 5000


@dataclass(frozen=True, repr=False)
class Finding(Printable):
    """`kind` is "leak", "repeats", "no_signal" or "left_out", or of a score "seen"."""

    kind: str
    columns: tuple[str, ...]
    message: str

    def __str__(self) -> str:
        return self.message


def announce(findings: Iterable[Finding]) -> None:
    """Say each as a note."""
    for finding in findings:
        note(finding.message)


def findings_text(findings: Sequence[Finding]) -> str:
    """A section for a terminal, or nothing."""
    lines = [fill(f"- {finding}", 100, subsequent_indent="  ") for finding in findings]
    return "\n".join(["Findings", *lines]) if lines else ""


def findings_of(classifier: Classifier) -> list[Finding]:
    """The gravest first. They follow from what the model holds, so they keep up with its updates."""
    terms = [term for term in classifier.terms if len(term.columns) <= _MOST_COLUMNS]
    tables = [table for term in terms for table in term.contingencies(classifier.observed)]
    leaking = [leak(*found) for found in dict(leaks(tables)).items()]
    return [*leaking, *_no_signal(classifier, tables), *_repeats(classifier), *left_out(classifier)]


def left_out(classifier: Fitted) -> Iterator[Finding]:
    """One for each reason that columns were left out for."""
    schema, stated = classifier.schema, classifier.recipe.columns
    is_cost = Matcher(classifier.loss.cost_columns if classifier.loss and schema.of_kind("ignore") else ())
    is_stated = Matcher(stated if isinstance(stated, Mapping) else ())
    costs = (name for name in schema.of_kind("ignore") if is_cost(name) >= 0 and is_stated(name) < 0)
    reasons = dict.fromkeys(costs, sentence("findings.cost"))
    reasons |= {
        name: sentence(f"findings.{kind}") for kind in (IDENTIFIER, EMPTY) for name in schema.of_kind(kind)
    }
    for reason in dict.fromkeys(reasons.values()):
        names = tuple(name for name in reasons if reasons[name] == reason)
        message = sentence("findings.left_out", columns=listed(map(repr, names)), reason=reason)
        yield Finding("left_out", names, message)


def repeats(copies: float, n_observations: float, are_uneven: bool = False) -> Finding:
    """`are_uneven` if some classes were repeated more than others."""
    message = sentence("findings.repeats", copies=copies, observations=n_observations)
    if are_uneven:
        message = sentence("common.both", first=message, second=sentence("findings.uneven"))
    return Finding("repeats", (), message)


def leak(column: str, is_by_gaps: bool) -> Finding:
    """Of a column whose values, or else whose gaps, give the outcome away."""
    subject = sentence("findings.by_gaps" if is_by_gaps else "findings.by_values", column=column)
    return Finding("leak", (column,), sentence("findings.leak", subject=subject))


def _no_signal(classifier: Classifier, tables: list[Contingency]) -> Iterator[Finding]:
    if len(present := np.flatnonzero(classifier.totals)) == 1:
        yield Finding("no_signal", (), sentence("findings.one_class", name=classifier.classes[present[0]]))
    elif _is_silent(classifier, tables):
        yield Finding("no_signal", (), sentence("findings.no_signal"))


def _is_silent(classifier: Classifier, tables: list[Contingency]) -> bool:
    """A textbook model has no held-out scores, so each column is tested, at 5% for all of them together."""
    if classifier.weights is not None:
        return classifier.weights.evidence < 0 or not classifier.weights.values.any()
    if len(tables) < len(classifier.schema.used) or classifier.recipe.model not in ("auto", "naive"):
        return False
    from scipy.special import chdtrc

    for _, counts, _ in tables:
        dof = (np.count_nonzero(counts.sum(axis=1) > 1e-6) - 1) * (np.count_nonzero(classifier.totals) - 1)
        if dof and chdtrc(dof, 2 * counts.sum() * mutual_information(counts)) < 0.05 / len(tables):
            return False
    return True


def _repeats(classifier: Classifier) -> Iterator[Finding]:
    if copies := sum(classifier.census.copies.values()):
        observed = classifier.census.observations
        rates = [1 + classifier.census.copies.get(name, 0) / count for name, count in observed.items()]
        are_uneven = max(rates) > 1.5 * min(rates) and classifier.recipe.priors is None
        yield repeats(copies, sum(observed.values()), are_uneven)
