"""A fitted model of a quantity for people to read."""

from dataclasses import asdict, dataclass
from typing import Any

from minrisk.decision.loss import Loss
from minrisk.display import Printable
from minrisk.models.explaining.description import dates, headline, ranking
from minrisk.models.explaining.findings import Finding, findings_text
from minrisk.models.history import History
from minrisk.models.quantities.model import Card, QuantityModel


@dataclass(frozen=True, repr=False)
class QuantityDescription(Printable):
    """A model card: the kinds of the columns, the findings, the loss, and the model's own `card`."""

    card: Card
    target: str | None
    kinds: dict[str, str]
    loss: Loss | None
    findings: list[Finding]
    history: History

    @classmethod
    def of(cls, model: QuantityModel) -> QuantityDescription:
        """Describe a model."""
        return cls(model.card(), model.target, model.kinds, model.loss, model.findings(), model.history)

    def to_json(self) -> dict[str, Any]:
        """Plain data."""
        plain = self.card._asdict() | {"target": self.target, "kinds": self.kinds}
        findings, loss = list(map(vars, self.findings)), self.loss and self.loss.to_json()
        return plain | {"loss": loss, "findings": findings, "history": asdict(self.history)}

    def headline(self) -> str:
        """The model, its rows and the kinds of its columns."""
        return headline(self.card.model, self.target, self.card.rows, self.kinds)

    def terms_text(self) -> str:
        """The model's own terms, with their weights."""
        return ranking(["weight", "term"], [(weight, name) for name, weight in self.card.terms.items()])

    def __str__(self) -> str:
        columns = [(round(100 * share, 1), name) for name, share in self.card.columns.items()]
        sections = [
            self.headline(),
            "\n".join([*dates(self.history), *self.card.facts]),
            findings_text(self.findings),
            columns and ranking(["influence %", "column"], columns),
            self.loss and f"{self.loss.measure.capitalize()}\n{self.loss}",
        ]
        return "\n\n".join(map(str, filter(None, sections)))
