"""How to read a file: the flags, declared once for every command, and the type for each kind of column."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from minrisk.files.options import ReadOptions

_FLAGS: dict[str, tuple[Any, str | None, str]] = {
    "encoding": (str | None, "NAME", "Text encoding, such as gbk."),
    "delimiter": (str | None, "CHAR", "What separates cells, such as ';' or tab."),
    "decimal": (str | None, "point|comma", "The decimal mark, which settles 1,234."),
    "date_order": (str | None, "dmy|mdy|ymd", "The order in a date such as 01/02/2024."),
    "header_row": (int | None, "N", "The line that names the columns; 0 if none does."),
    "footer_rows": (int | None, "N", "Rows at the end that are not data, such as totals."),
    "sheet": (str | None, "NAME", "The sheet of a workbook, by name or number."),
    "missing": (list[str] | None, "WORD", "Another spelling of a missing value. Repeatable."),
    "not_missing": (list[str] | None, "WORD", "A word such as NA that is a real value. Repeatable."),
    "letter_case": (str | None, "keep|ignore", "Whether Good and good are different values."),
    "allow_ragged": (bool, None, "Fill short rows with missing values, and cut long rows."),
    "rename_duplicates": (bool, None, "Read repeated column names as x, x_2, ..."),
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter `reading: ReadOptions` by one flag for each field."""

    @functools.wraps(command)
    def with_flags(*arguments: Any, **named: Any) -> None:
        given = {name: named.pop(name, None) for name in _FLAGS}
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in given.items()
            if value is not None
        }
        command(*arguments, reading=ReadOptions(**fields), **named)

    signature = inspect.signature(command, eval_str=True)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    parameters += [_flag(name, *declaration) for name, declaration in _FLAGS.items()]
    with_flags.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _flag(name: str, kind: Any, metavar: str | None, description: str) -> inspect.Parameter:
    option = typer.Option("--" + name.replace("_", "-"), metavar=metavar, help=description)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind, option],
    )
