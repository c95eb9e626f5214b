"""A fitted classifier for people to read."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import polars as pl

from minrisk.decision.losses.amounts import figure
from minrisk.display import Printable, text_table
from minrisk.errors import listed
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.findings import Finding, findings_of, findings_text
from minrisk.models.explaining.influence import RankedTerm, column_shares, ranked_terms
from minrisk.models.explaining.scorecard import Scorecard, scorecard
from minrisk.models.history import History

_NAMES = {
    "auto": "Default classifier",
    "additive": "Additive classifier",
    "naive": "Naive Bayes",
    "tan": "Tree-augmented naive Bayes",
    "aode": "Averaged one-dependence classifier",
    "gaussian": "Gaussian classifier",
}
_MOST_PRINTED = 25


@dataclass(frozen=True, repr=False)
class Description(Printable):
    """The classes, the kinds of the columns, what matters most, and the loss: a model card.

    `columns` has each one's share of the influence. An additive model has its tables of `points`.
    """

    model: str
    target: str | None
    rows: dict[Any, float]
    priors: dict[Any, float]
    kinds: dict[str, str]
    terms: list[RankedTerm]
    loss: Any
    findings: list[Finding]
    columns: dict[str, float]
    history: History
    settings: dict[str, Any]
    points: Scorecard | None

    @classmethod
    def of(cls, classifier: Classifier) -> Description:
        """Describe a classifier."""
        rows, priors = (
            dict(zip(classifier.classes, a.tolist(), strict=True))
            for a in (classifier.totals, classifier.priors)
        )
        model, terms = classifier.recipe.model, ranked_terms(classifier)
        recipe, history = classifier.recipe, classifier.history
        if history.held_out and history.held_out.costs != str(classifier.loss):
            history = replace(history, held_out=replace(history.held_out, loss=None, constant_loss=None))
        return cls(
            model,
            classifier.target,
            rows,
            priors,
            classifier.kinds,
            terms,
            classifier.loss,
            findings_of(classifier),
            column_shares(classifier),
            history,
            {name: getattr(recipe, name) for name in ("monotone", "interactions", "half_life")},
            None if recipe.interactions else scorecard(classifier),
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data."""
        terms, loss = [term._asdict() for term in self.terms], self.loss and self.loss.to_json()
        points = self.points and vars(self.points) | {"tables": [t._asdict() for t in self.points.tables]}
        return vars(self) | {
            "history": asdict(self.history),
            "points": points,
            "classes": list(self.rows),
            "terms": terms,
            "loss": loss,
            "findings": list(map(vars, self.findings)),
        }

    def headline(self) -> str:
        """The model, its rows and the kinds of its columns."""
        name, n_rows = _NAMES["additive" if self.points else self.model], self.history.n_rows
        return headline(name, self.target, n_rows or sum(self.rows.values()), self.kinds)

    def terms_text(self) -> str:
        """The model's own terms, by how much they matter."""
        terms = [
            (None if t.share is None else round(100 * t.share, 1), t.weight, t.family, listed(t.columns, 4))
            for t in self.terms
        ]
        return ranking(["influence %", "weight", "term", "columns"], terms)

    def __str__(self) -> str:
        classes = [(str(name), self.rows[name], self.priors[name]) for name in self.rows]
        columns = [(round(100 * share, 1), name) for name, share in self.columns.items()]
        sections = [
            self.headline(),
            "\n".join(self._record()),
            findings_text(self.findings),
            text_table(["class", "rows", "prior"], classes),
            ranking(["influence %", "column"], columns),
            self.loss and f"{self.loss.measure.capitalize()}\n{self.loss}",
            self.points,
        ]
        return "\n\n".join(map(str, filter(None, sections)))

    def _record(self) -> Iterator[str]:
        history, held_out = self.history, self.history.held_out
        yield from dates(history)
        for column, favoured in (self.settings["monotone"] or {}).items():
            yield f"A higher {column} never makes {favoured} less probable"
        if half_life := self.settings["half_life"]:
            yield f"Half-life {half_life:,.0f} rows, so the rows count as {sum(self.rows.values()):,.0f}"
        if held_out is None:
            yield "No held-out loss is recorded: measure it with evaluate or score"
            return
        yield f"Held-out log loss {held_out.log_loss:.4g}, on {held_out.n_rows:,} rows at the fit"
        if held_out.loss is not None and held_out.constant_loss is not None:
            sign, measure = (self.loss.as_stated(1), self.loss.measure) if self.loss else (1, "0-1 loss")
            own, constant = (figure(sign * each) for each in (held_out.loss, held_out.constant_loss))
            yield f"Held-out {measure} per case {own}, against {constant} for the best constant action"


def headline(name: str, target: str | None, n_rows: float, kinds: dict[str, str]) -> str:
    """A model, its rows and the kinds of its columns."""
    by_kind: dict[str, list[str]] = {}
    for column, kind in kinds.items():
        by_kind.setdefault(kind, []).append(column)
    subject = name if target is None else f"{name} of '{target}'"
    lines = [f"  {kind}: {listed(names, 30)}" for kind, names in by_kind.items()]
    return "\n".join([f"{subject}, fitted on {n_rows:,.0f} rows", *lines])


def dates(history: History) -> Iterator[str]:
    """When a model was fitted and updated."""
    if history.fitted_at:
        yield f"Fitted {_moment(history.fitted_at)} by minrisk {history.version}"
    else:
        yield "The file does not record when it was fitted"
    if history.updated_at:
        yield f"Last updated {_moment(history.updated_at)}"


def ranking(header: list[str], rows: Sequence[Sequence[object]]) -> str:
    """A table of the first few rows."""
    hidden = f"\nand {len(rows) - _MOST_PRINTED:,} smaller" * (len(rows) > _MOST_PRINTED)
    return text_table(header, rows[:_MOST_PRINTED], digits=3) + hidden


def _moment(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:16]} UTC"


def parameter_table(classifier: Classifier) -> pl.DataFrame:
    """A row per fitted number: column, parameter, value (a category, word or edge), class, estimate."""
    priors = ("", "prior", None, classifier.priors)
    found = [priors, *(parameter for term in classifier.terms for parameter in term.parameters())]
    if classifier.weights is not None:
        found.append(("", "intercept", None, classifier.weights.intercepts))
    rows = [
        (column or None, name, None if value is None else str(value), label, estimate)
        for column, name, value, by_class in found
        for label, estimate in zip(classifier.classes, by_class.tolist(), strict=True)
    ]
    if classifier.weights is not None:
        rows += [(", ".join(t.columns), "weight", t.family, None, t.weight) for t in ranked_terms(classifier)]
    columns = zip(("column", "parameter", "value", "class", "estimate"), zip(*rows, strict=True), strict=True)
    return pl.DataFrame([pl.Series(name, values, strict=False) for name, values in columns])
