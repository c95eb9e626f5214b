"""An evaluation for a terminal, in losses or in gains as the user stated them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from minrisk.decision.limits.budget import BUDGET
from minrisk.decision.losses.amounts import figure
from minrisk.display import text_table
from minrisk.errors import listed
from minrisk.models.explaining.findings import findings_text

if TYPE_CHECKING:
    from minrisk.evaluation.evaluation import Evaluation

LEVEL = 0.95


def interval_text(ends: Iterable[float]) -> str:
    """Such as "95% interval 0.31 to 0.35"."""
    return f"{LEVEL:.0%} interval {' to '.join(map(figure, sorted(ends)))}"


def evaluation_text(e: Evaluation) -> str:
    """The loss beside simpler policies, the actions against the truths, and the findings."""
    stated = e.loss_table.as_stated
    losses = [
        ("minimum-risk decisions", e.loss, interval_text(map(stated, e.interval))),
        ("as the model claims", e.claimed_loss, ""),
        ("most probable class", e.most_probable_loss, ""),
        (f"always {e.constant_action}", e.constant_loss, "the best constant action"),
    ]
    if honest := e.without_leaks:
        losses.insert(1, (f"without {listed(e.leaks, 3)}", honest.loss, "which may leak the outcome"))
    confusion = ([str(action), *row.values()] for action, row in e.confusion.items())
    prices = [
        f"Price of the {name if e.budget and name == BUDGET else f'cap on {name}'}: {price:.6g}"
        for name, price in e.decisions.prices.items()
    ]
    saving = f"Saving over always {e.constant_action}: {figure(e.saving)}, {interval_text(e.saving_interval)}"
    parts = [
        e.heading,
        text_table(["", f"{e.loss_table.measure} per case", ""], [(a, stated(b), c) for a, b, c in losses]),
        text_table(["action \\ truth", *map(str, e.classes)], confusion),
        "\n".join([saving, *prices, f"Log loss {e.log_loss:.4g}; accuracy {e.accuracy:.1%}"]),
        findings_text(e.findings_),
    ]
    return "\n\n".join(filter(None, parts))
