"""`minrisk rule`: Bayes' rule, and the decision that follows, from numbers alone."""

import re
from typing import Annotated

from typer import Option

from minrisk.cli.console import JsonFlag, print_json
from minrisk.cli.options.settings import LossOption, RejectOption, numbers_by_name, read_loss
from minrisk.files.options import DETECT


def rule(
    prior: Annotated[
        list[str], Option(metavar="NAME=P,...", help="Each hypothesis's prior: 0.25, 25% or 1/4.")
    ],
    likelihood: Annotated[
        list[str], Option(metavar="NAME=P,...", help="The probability of what was seen, under each.")
    ],
    density: Annotated[
        bool, Option("--density", help="The likelihoods are densities, so may exceed 1.")
    ] = False,
    loss: LossOption = None,
    reject: RejectOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Apply Bayes' rule to a few hypotheses, and decide.

    \b
    Example:
      minrisk rule --prior ill=0.01,well=0.99 --likelihood ill=0.99,well=0.01
    """
    from minrisk.decision.loss import as_loss
    from minrisk.decision.rule import decide
    from minrisk.models.working import risks_text
    from minrisk.probability.rule import bayes_rule

    result = bayes_rule(_numbers(prior, "--prior"), _numbers(likelihood, "--likelihood"), density)
    figures, text = dict(vars(result)), str(result)
    if loss or reject:
        costs = as_loss(read_loss(loss, DETECT), result.posterior)
        costs = costs if reject is None else costs.with_reject(reject)
        decided = decide([list(result.posterior.values())], costs, costs.truths)
        risks, action = dict(zip(decided.actions, decided.risks[0].tolist(), strict=True)), decided.action[0]
        figures |= {"risks": risks, "action": action}
        text += f"\n\n{risks_text(risks, action, costs.is_gain)}"
    if as_json:
        print_json(figures)
    else:
        print(text)


def _numbers(settings: list[str], flag: str) -> dict[str, float]:
    from minrisk.probability.wording import read_number

    def divided(fraction: re.Match[str]) -> str:
        return repr(read_number(flag, fraction[0]))

    return (
        numbers_by_name([re.sub(r"(?<==)\s*[\d.]+/[\d.]+", divided, text) for text in settings], flag) or {}
    )
