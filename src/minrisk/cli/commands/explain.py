"""`minrisk explain`: the working for one case."""

from typing import Annotated

from typer import Argument

from minrisk.cli.console import JsonFlag, print_json
from minrisk.cli.options.pictures import RegionsOption, draw_regions
from minrisk.cli.options.settings import LossOption, ModelArgument, RejectOption, stated_loss
from minrisk.errors import InputError, listed
from minrisk.files.options import DETECT


def explain(
    model: ModelArgument,
    values: Annotated[
        list[str], Argument(metavar="COL=VALUE...", help="The case. Write COL= for a missing value.")
    ],
    loss: LossOption = None,
    reject: RejectOption = None,
    plot: RegionsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the working for one case, from the prior to the risks.

    Example: minrisk explain heights.model height=168
    """
    from minrisk.models.working import working
    from minrisk.storage.model_file import read_model
    from minrisk.tables.values.equality import Matcher

    classifier = read_model(model)
    costs = stated_loss(classifier, loss, reject, DETECT)
    names = list(dict.fromkeys([*classifier.schema.names, *costs.columns]))
    case: dict[str, str | None] = {}
    for setting in values:
        name, sign, value = setting.replace("＝", "=", 1).partition("=")
        if not sign or (position := Matcher(names)(name.strip())) < 0 or names[position] in case:
            raise InputError(
                f"{setting!r} does not fit. Write COL=VALUE once for: {listed(classifier.schema.used)}."
            )
        case[names[position]] = value.strip() or None
    if absent := [f"{name}=" for name in classifier.schema.used if name not in case]:
        raise InputError(
            f"The case lacks some columns. Add {listed(absent)} with a value, or none if missing."
        )
    result = working(classifier, case, costs)
    if plot:
        draw_regions(classifier, costs, plot)
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
