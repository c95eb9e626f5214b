"""`minrisk export`: a model and its loss as one SQL query."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from minrisk.cli.options.settings import LossOption, ModelArgument, RejectOption, stated_loss
from minrisk.files.options import ReadOptions


def export(
    model: ModelArgument,
    dialect: Annotated[str, Option(metavar="NAME", help="sqlite, duckdb or postgres.")] = "sqlite",
    table: Annotated[str, Option(metavar="T", help="The table or view of cases, or SCHEMA.TABLE.")] = "cases",
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Return only these of its columns. Repeatable.")
    ] = None,
    loss: LossOption = None,
    decimal: Annotated[
        str | None, Option(metavar="point|comma", help="The decimal mark of the loss file.")
    ] = None,
    reject: RejectOption = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="A file to write.")] = None,
) -> None:
    """Write one SELECT that decides inside a database.

    It gives the table's columns, then action, risk and p_<class>.

    Example: minrisk export loans.model --dialect postgres --table applications -o decide.sql
    """
    from minrisk.files.writing.atomic import replacing
    from minrisk.files.writing.writer import refuse_overwriting
    from minrisk.sql.query import to_sql
    from minrisk.storage.model_file import read_model

    classifier = read_model(model)
    costs = stated_loss(classifier, loss, reject, ReadOptions(decimal=decimal))
    query = f"{to_sql(replace(classifier, loss=costs), table, dialect, keep)}\n".encode()
    if output is None or str(output) == "-":
        sys.stdout.buffer.write(query)
        sys.stdout.flush()
        return
    refuse_overwriting(output, [model, *filter(None, [loss])])
    with replacing(output) as temporary:
        temporary.write_bytes(query)
