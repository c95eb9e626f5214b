"""`minrisk show`: what a model file holds."""

from typing import Annotated

from typer import Option

from minrisk.cli.console import JsonFlag, print_json
from minrisk.cli.options.settings import ModelArgument


def show(
    model: ModelArgument,
    terms: Annotated[bool, Option("--terms", help="Also rank the model's own terms.")] = False,
    parameters: Annotated[bool, Option("--parameters", help="Print every fitted parameter, as CSV.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show a model's card: its history, findings and columns.

    Example: minrisk show loans.model
    """
    from minrisk.files.writing.writer import table_writer
    from minrisk.models.engine import described, parameters_of
    from minrisk.storage.model_file import read_any_model

    fitted = read_any_model(model)
    if as_json:
        print_json(parameters_of(fitted).to_dicts() if parameters else described(fitted).to_json())
    elif parameters:
        with table_writer(None) as writer:
            writer.write(parameters_of(fitted))
    else:
        description = described(fitted)
        print(f"{description}\n\n{description.terms_text()}" if terms else description)
