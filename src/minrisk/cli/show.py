"""`minrisk show`: what a model file holds."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from minrisk.cli.console import JsonFlag, print_json


def show(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model file from `minrisk fit`.")],
    parameters: Annotated[bool, Option("--parameters", help="Print every fitted parameter, as CSV.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show a model's columns, classes, loss, and its terms by how much they matter.

    Example: minrisk show loans.model
    """
    from minrisk.export.model_file import read_model
    from minrisk.models.description import Description, parameter_table
    from minrisk.tables.files.writer import table_writer

    classifier = read_model(model)
    if as_json:
        print_json(
            parameter_table(classifier).to_dicts() if parameters else Description.of(classifier).to_json()
        )
    elif parameters:
        with table_writer(None) as writer:
            writer.write(parameter_table(classifier))
    else:
        print(Description.of(classifier))
