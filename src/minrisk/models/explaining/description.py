"""A fitted classifier for people to read."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from minrisk.display import Printable, text_table
from minrisk.errors import listed
from minrisk.models.classifier import Classifier
from minrisk.models.explaining.findings import Finding, findings_of, findings_text
from minrisk.models.explaining.influence import RankedTerm, ranked_terms

_NAMES = {
    "auto": "Default classifier",
    "naive": "Naive Bayes",
    "tan": "Tree-augmented naive Bayes",
    "aode": "Averaged one-dependence classifier",
    "gaussian": "Gaussian classifier",
}
_MOST_TERMS_PRINTED = 25


@dataclass(frozen=True, repr=False)
class Description(Printable):
    """The classes, the kinds of the columns, the terms by how much they matter, and the loss."""

    model: str
    target: str | None
    rows: dict[Any, float]
    priors: dict[Any, float]
    kinds: dict[str, str]
    terms: list[RankedTerm]
    loss: Any
    findings: list[Finding]

    @classmethod
    def of(cls, classifier: Classifier) -> "Description":
        """Describe a classifier."""
        rows, priors = (
            dict(zip(classifier.classes, a.tolist(), strict=True))
            for a in (classifier.totals, classifier.priors)
        )
        model, terms = classifier.recipe.model, ranked_terms(classifier)
        return cls(
            model,
            classifier.target,
            rows,
            priors,
            classifier.kinds,
            terms,
            classifier.loss,
            findings_of(classifier),
        )

    def to_json(self) -> dict[str, Any]:
        """Plain data."""
        terms, loss = [term._asdict() for term in self.terms], self.loss and self.loss.to_json()
        return vars(self) | {
            "classes": list(self.rows),
            "terms": terms,
            "loss": loss,
            "findings": list(map(vars, self.findings)),
        }

    def headline(self) -> str:
        """The model, its rows and the kinds of its columns."""
        by_kind: dict[str, list[str]] = {}
        for name, kind in self.kinds.items():
            by_kind.setdefault(kind, []).append(name)
        target = "" if self.target is None else f" of '{self.target}'"
        lines = [f"{_NAMES[self.model]}{target}, fitted on {sum(self.rows.values()):,.0f} rows"]
        return "\n".join(lines + [f"  {kind}: {listed(names, 30)}" for kind, names in by_kind.items()])

    def __str__(self) -> str:
        classes = [(str(name), self.rows[name], self.priors[name]) for name in self.rows]
        terms = [
            (None if t.share is None else round(100 * t.share, 1), t.weight, t.family, listed(t.columns, 4))
            for t in self.terms[:_MOST_TERMS_PRINTED]
        ]
        hidden = f"\nand {len(self.terms) - len(terms):,} smaller terms" * (len(self.terms) > len(terms))
        sections = [
            self.headline(),
            *filter(None, [findings_text(self.findings)]),
            text_table(["class", "rows", "prior"], classes),
            text_table(["influence %", "weight", "term", "columns"], terms, digits=3) + hidden,
        ]
        return "\n\n".join(sections + ([] if self.loss is None else [f"Loss\n{self.loss}"]))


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
