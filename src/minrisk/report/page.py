"""An evaluation as one self-contained HTML page."""

import io
from base64 import b64encode
from collections.abc import Callable
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from minrisk.decision.amounts import figure
from minrisk.decision.decisions import Decisions
from minrisk.evaluation.bounds import bayes_risk_bounds
from minrisk.evaluation.evaluation import Evaluation
from minrisk.files.writing.atomic import replacing
from minrisk.models.explaining.reasons import reasons_for
from minrisk.report import evaluation_plots as plots
from minrisk.report.style import new_figure

_MOST_EXAMPLES = 8


def write_report(evaluation: Evaluation, path: str | PathLike[str], title: str = "Decision report") -> None:
    """Write the page, replacing any old one atomically. Its examples quote values from a few rows."""

    def picture(plot: Callable[..., Any], height: float = 3.6) -> str:
        canvas, content = new_figure(7.6, height), io.BytesIO()
        plot(evaluation, ax=canvas.add_subplot())
        canvas.savefig(content, format="png", dpi=170)
        return "data:image/png;base64," + b64encode(content.getvalue()).decode()

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"figure": lambda value: figure(value, 3), "count": "{:,}".format}
    template = environment.from_string(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    paid = evaluation.by_action_and_truth(evaluation.weights * evaluation.losses) / evaluation.weights.sum()
    page = template.render(
        title=title,
        e=evaluation,
        paid=paid,
        most_paid=paid.max(),
        bounds=None
        if evaluation.capacity or evaluation.loss_table.matrix is None
        else bayes_risk_bounds(evaluation),
        examples=_examples(evaluation),
        picture=picture,
        plots=plots,
    )
    with replacing(path) as temporary:
        Path(temporary).write_text(page, encoding="utf-8")


def _examples(evaluation: Evaluation) -> list[dict[str, Any]]:
    """From the last fold, a case of middling risk for each of the commonest pairs of action and truth."""
    decisions, candidates = evaluation.decisions, np.arange(len(evaluation.rows))[evaluation.last_fold]
    candidates = candidates[np.argsort(decisions.risk[candidates], kind="stable")]
    cells = decisions.choice[candidates] * len(evaluation.classes) + evaluation.truth[candidates]
    kinds, counts = np.unique(cells, return_counts=True)
    common = np.argsort(-counts, kind="stable")
    # With many classes the common pairs are all right answers, so half of the places go to rare ones.
    half = _MOST_EXAMPLES // 2
    shown = np.union1d(common[:half], common[-half:])
    chosen = np.array([candidates[cells == kinds[i]][counts[i] // 2] for i in shown])
    table, reasons = evaluation.table.rows(evaluation.rows[chosen]), [""] * len(chosen)
    if evaluation.last_model is not None:
        few = Decisions.of(
            decisions.choice[chosen], decisions.risks[chosen].T, decisions.actions, decisions.prices
        )
        costs = evaluation.costs if evaluation.costs.shape[2] == 1 else evaluation.costs[:, :, chosen]
        reasons = reasons_for(evaluation.last_model, table, evaluation.posterior[chosen], costs, few, 3)
    return [
        {
            "row": int(evaluation.rows[i]) + 1,
            "action": decisions.action[i],
            "truth": evaluation.classes[evaluation.truth[i]],
            "loss": evaluation.losses[i],
            "reason": reason,
        }
        for i, reason in zip(chosen, reasons, strict=True)
    ]
