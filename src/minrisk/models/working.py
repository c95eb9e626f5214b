"""One case, laid out as a textbook does: prior, likelihoods, product, evidence, posterior and risks."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import exp, inf, log
from typing import Any

import numpy as np

from minrisk.compute.jit import Array
from minrisk.decision.loss import Loss
from minrisk.display import Printable, text_table
from minrisk.errors import InputError
from minrisk.language.catalogue import ENGLISH
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.explanation import explain
from minrisk.models.explaining.phrases import fact
from minrisk.models.policy import Policy
from minrisk.tables.adapters.inputs import as_table
from minrisk.tables.table import Table

_MOST_LINES = 40
_WEIGHTED = (
    "The default model weighs its evidence, so each column gives a factor in place of a likelihood.\n"
    "A factor above 1 speaks for its class.\n\n"
)


@dataclass(frozen=True, repr=False, eq=False)
class Working(Printable):
    """posterior = prior x the likelihoods / evidence. Each is a dict by class, and `risks` by action.

    For the default model the likelihoods are weighted evidence: factors whose product over the classes is 1.
    It also has a factor `intercept` that is the same for every case. `logs` are columns x classes.
    """

    case: dict[str, Any]
    prior: dict[Any, float]
    intercept: dict[Any, float] | None
    logs: Array
    posterior: dict[Any, float]
    risks: dict[Any, float]
    action: Any
    is_gain: bool

    @property
    def likelihoods(self) -> dict[str, dict[Any, float]]:
        """{column: {class: P(value | class), or its density}}. A column that gives no evidence has 1."""
        return dict(zip(self.case, map(self._by_class, self.logs), strict=True))

    @property
    def joint(self) -> dict[Any, float]:
        """The product of the prior and the likelihoods."""
        return self._by_class(self._log_joint)

    @property
    def evidence(self) -> float:
        """The sum of the products."""
        return sum(self.joint.values())

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data."""
        names = "case prior intercept likelihoods joint evidence posterior risks action"
        return {name: getattr(self, name) for name in names.split()}

    def _by_class(self, logs: Array) -> dict[Any, float]:
        with np.errstate(over="ignore"):
            return dict(zip(self.prior, np.exp(logs).tolist(), strict=True))

    @property
    def _log_joint(self) -> Array:
        factors = [list(each.values()) for each in (self.prior, self.intercept) if each]
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(factors).sum(axis=0) + self.logs.sum(axis=0))

    def __str__(self) -> str:
        facts = [fact(name, value, ENGLISH) for name, value in self.case.items()]
        factors = list(zip(facts, self.logs, strict=True))
        if len(factors) > _MOST_LINES:
            factors.sort(key=lambda factor: -np.ptp(factor[1].clip(-1e6)))
            rest = np.sum([logs for _, logs in factors[_MOST_LINES:]], axis=0)
            factors[_MOST_LINES:] = [(f"{len(factors) - _MOST_LINES:,} more columns", rest)]
        rows: list[list[Any]] = [
            ["prior", *self.prior.values()],
            *([["x intercept", *self.intercept.values()]] if self.intercept else []),
            *([f"x {name}", *map(_from_log, logs)] for name, logs in factors),
            ["= product", *map(_from_log, self._log_joint)],
            ["posterior", *self.posterior.values()],
        ]
        evidence = _from_log(np.logaddexp.reduce(self._log_joint))
        return (
            f"{_WEIGHTED * bool(self.intercept)}{text_table(['', *map(str, self.prior)], rows, digits=5)}\n"
            f"The posterior is the product over the evidence, which is the sum of the products: "
            f"{evidence if isinstance(evidence, str) else format(evidence, '.5g')}.\n\n"
            + risks_text(self.risks, self.action, self.is_gain)
        )


def risks_text(risks: Mapping[Any, float], action: Any, is_gain: bool) -> str:
    """Each action's risk or expected gain, and the choice."""
    rows = ([str(name), 0 - risk if is_gain else risk] for name, risk in risks.items())
    return f"{text_table(['action', 'expected gain' if is_gain else 'risk'], rows, 5)}\nChoose {action}."


def working(classifier: Classifier, row: Any, loss: Loss | None = None) -> Working:
    """`row` is a dict of values, a list of them in the columns' order, a lone value or a one-row table."""
    row = [row] if np.isscalar(row) else row
    row = row.to_dict() if getattr(row, "ndim", 2) == 1 and hasattr(row, "iloc") else row
    values = list(row.values() if isinstance(row, Mapping) else row if isinstance(row, list | tuple) else [])
    is_flat = getattr(row, "ndim", 2) == 1 or (
        values and all(np.ndim(v) == 0 and not isinstance(v, Mapping) for v in values)
    )
    table = as_table([row if isinstance(row, Mapping) else list(row)] if is_flat else row)
    if table.n_rows != 1:
        raise InputError(f"The working is of one case, not {table.n_rows:,}. Pass one row, such as a dict.")
    policy = Policy.of(classifier, loss, check_feed=False)
    decided, table, used = (
        policy.decide_all(table),
        classifier.schema.aligned(table),
        set(classifier.schema.used),
    )
    names = [name for name in classifier.schema.names if name in used]
    logs = log_likelihoods(classifier, table)

    def by_class(values: Array) -> dict[Any, float]:
        return dict(zip(classifier.classes, values.tolist(), strict=True))

    return Working(
        case={name: table.column(name)[0] for name in names},
        prior=by_class(classifier.priors),
        intercept=by_class(np.exp(classifier.weights.intercepts)) if classifier.weights else None,
        logs=np.array([logs[name][0] for name in names]).reshape(len(names), len(classifier.classes)),
        posterior=by_class(decided.posterior[0]),
        risks=dict(zip(decided.actions, decided.risks[0].tolist(), strict=True)),
        action=decided.actions[decided.choice[0]],
        is_gain=policy.rule.loss.is_gain,
    )


def log_likelihoods(classifier: Classifier, table: Table) -> dict[str, Array]:
    """Rows x classes for each column. A textbook model's are whole, with what is common to all classes."""
    table, n_classes = classifier.schema.aligned(table), len(classifier.classes)
    if classifier.weights is not None:
        parts = explain(classifier, table).contributions
        dense = parts if isinstance(parts, np.ndarray) else parts.toarray()
        return dict(zip(classifier.schema.names, dense.swapaxes(0, 1), strict=True))
    logs = {name: np.zeros((table.n_rows, n_classes)) for name in classifier.schema.used}
    for term, weights in classifier.weighted_terms:
        for column, scores in term.contributions(table, weights, n_classes):
            logs[column] += scores
        for column, constants in term.log_constants(table) if hasattr(term, "log_constants") else ():
            logs[column] += constants[:, None]
    return logs


def _from_log(value: float) -> float | str:
    """As text where a float would underflow or overflow."""
    if abs(value) < 700 or value == -inf:
        return exp(value)
    power, fraction = divmod(value / log(10), 1)
    return f"{10**fraction:.4g}e{power:+.0f}"
