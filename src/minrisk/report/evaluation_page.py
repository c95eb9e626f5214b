"""The report on an evaluation: first what a manager needs, then what an analyst does."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from minrisk.decision.decisions import Decisions
from minrisk.decision.limits.budget import BUDGET
from minrisk.decision.thresholds import bands
from minrisk.evaluation.bounds import bayes_risk_bounds
from minrisk.evaluation.comparison import Comparison
from minrisk.evaluation.evaluation import Evaluation
from minrisk.evaluation.quantities import QuantityEvaluation
from minrisk.evaluation.saved.monitoring import Outlook
from minrisk.evaluation.savings import regrets, savings
from minrisk.evaluation.with_tests import EvaluationWithTests
from minrisk.language.catalogue import Words
from minrisk.models.explaining.reasons import reasons_for
from minrisk.models.explaining.scorecard import scorecard
from minrisk.report import evaluation_plots as plots
from minrisk.report.page import Sections, write_page
from minrisk.report.quantity_page import quantity_sections
from minrisk.report.scorecard_plot import MOST_BARS, plot_points
from minrisk.tables.values.equality import Matcher

_MOST_EXAMPLES = 8
_MOST_TABLES = 24


def write_report(
    evaluation: Evaluation | QuantityEvaluation | Outlook | Comparison,
    path: str | PathLike[str],
    title: str | None = None,
    language: str = "en",
    row_numbers: Sequence[Any] | None = None,
) -> None:
    """Write what `evaluate`, `score` or `compare` gave as a page, in English ("en") or Chinese ("zh").

    Its examples quote values from a few rows. `row_numbers` are what to call those; by default, from 1 up.
    """
    t = Words(language)
    if isinstance(evaluation, QuantityEvaluation):
        sections = quantity_sections(evaluation, language, row_numbers)
    else:
        sections = _sections(evaluation, t, row_numbers)
    write_page(path, title or t("report.title"), language, sections)


def _sections(
    result: Evaluation | Outlook | Comparison, t: Words, row_numbers: Sequence[Any] | None
) -> Sections:
    """The facts of each section, in the order of the page."""
    e = result.a if isinstance(result, Comparison) else result
    loss = e.loss_table
    facts = {"e": e, "plots": plots, "stated": loss.as_stated, "measure": t(f"common.{loss.measure}")}
    watched: Sections = {
        name: None if getattr(e, name, None) is None else facts | {"most": _MOST_TABLES}
        for name in ("drift", "segments")
    }
    if isinstance(e, Outlook):
        return {"outlook": facts, **watched}
    saved = savings(e)
    idle = e.decisions.actions[saved.idle]
    has_tests = isinstance(e, EvaluationWithTests)
    has_bounds = not e.decisions.prices and loss.matrix is not None and not has_tests
    return {
        "summary": facts | {"rule": _rule(e, t), "idle": idle, "acted": saved.cases[saved.n_chosen]},
        "claim": facts,
        "findings": facts if e.findings_ else None,
        "comparison": facts | {"c": result} if isinstance(result, Comparison) else None,
        **watched,
        "tests": facts if has_tests else None,
        "savings": facts | {"idle": idle} if len(saved.cases) > 1 else None,
        "outcomes": facts | {"regrets": e.by_action_and_truth(e.weights * regrets(e))},
        "examples": facts | {"examples": _examples(e, t, row_numbers)},
        "costs": facts,
        "details": facts | {"bounds": bayes_risk_bounds(e) if has_bounds else None},
        "scorecard": _scorecard(e),
    }


def _scorecard(e: Evaluation) -> dict[str, Any] | None:
    if e.last_model is None or e.last_model.recipe.interactions:
        return None
    card = scorecard(e.last_model)
    reach = max((abs(points) for table in card.tables for points in table.points), default=0)
    return {"card": card, "plot": partial(plot_points, reach=reach), "most": _MOST_TABLES, "bars": MOST_BARS}


def _rule(e: Evaluation, t: Words) -> list[str]:
    """The sentences of a rule on the rarer class's probability, if the decisions follow one."""
    loss, decisions = e.loss_table, e.decisions
    if len(e.classes) != 2 or loss.matrix is None:
        return []
    rarer = int(e.mean(e.truth) <= 0.5)
    prices = np.array([decisions.prices.get(action, 0.0) for action in loss.actions])
    for action, spend in e.budget.costs.items() if e.budget else ():
        if isinstance(spend, float):
            prices[Matcher(loss.actions)(action)] += spend * decisions.prices.get(BUDGET, 0.0)
    found, chance = bands(loss.matrix[:, [1 - rarer, rarer]] + prices[:, None]), e.posterior[:, rarer]
    follows = [
        (decisions.choice == action) & (low - 1e-9 <= chance) & (chance <= high + 1e-9)
        for action, low, high in found
    ]
    if not np.any(follows, axis=0).all():
        return []
    keys = ["otherwise", *["between"] * (len(found) - 2), "above"] if len(found) > 1 else ["always"]
    return [
        t(f"report.{key}", action=loss.actions[i], truth=e.classes[rarer], low=_share(a), high=_share(b))
        for key, (i, a, b) in zip(keys, found, strict=True)
    ][::-1] + [t("report.capped")] * bool(prices.any())


def _share(probability: float) -> str:
    return f"{100 * probability:.{3 if probability < 0.999 else 6}g}%"


def _examples(e: Evaluation, t: Words, row_numbers: Sequence[Any] | None) -> list[dict[str, Any]]:
    """From the last fold, a case of middling risk for each of the commonest pairs of action and truth."""
    decisions, candidates = e.decisions, np.arange(len(e.rows))[e.last_fold]
    candidates = candidates[np.argsort(decisions.risk[candidates], kind="stable")]
    cells = decisions.choice[candidates] * len(e.classes) + e.truth[candidates]
    kinds, counts = np.unique(cells, return_counts=True)
    common = np.argsort(-counts, kind="stable")
    # With many classes the common pairs are all right answers, so half of the places go to rare ones.
    half = _MOST_EXAMPLES // 2
    shown = np.union1d(common[:half], common[-half:])
    chosen = np.array([candidates[cells == kinds[i]][counts[i] // 2] for i in shown])
    rows, reasons = e.rows[chosen].tolist(), [""] * len(chosen)
    if e.last_model is not None:
        few = Decisions.of(
            decisions.choice[chosen], decisions.risks[chosen].T, decisions.actions, decisions.prices
        )
        table, costs = (
            e.table.rows(e.rows[chosen]),
            e.costs if e.costs.shape[2] == 1 else e.costs[..., chosen],
        )
        reasons = reasons_for(
            e.last_model, table, e.posterior[chosen], costs, few, 3, e.loss_table.is_gain, t
        )
    return [
        {
            "row": row + 1 if row_numbers is None else row_numbers[row],
            "action": decisions.action[i],
            "truth": e.classes[e.truth[i]],
            "loss": e.losses[i],
            "is_mistake": regret > 0,
            "reason": reason,
        }
        for i, row, regret, reason in zip(chosen, rows, regrets(e)[chosen], reasons, strict=True)
    ]
