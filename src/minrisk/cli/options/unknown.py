"""Flags for values that are not known yet."""

from typing import Annotated

from typer import Option

from minrisk.errors import InputError

UnknownOption = Annotated[
    list[str] | None,
    Option(metavar="COL", help="A gap in this column, or its absence, means 'not known yet'. Repeatable."),
]
HiddenOption = Annotated[
    list[str] | None, Option(metavar="COL", help="Hide this column from the held-out rows. Repeatable.")
]
TestOption = Annotated[
    list[str] | None,
    Option(
        metavar="COL[,COL]=PRICE",
        help="A test that reveals these columns. Its price is a number, a column or a formula. Repeatable.",
    ),
]


def priced_tests(settings: list[str] | None) -> dict[str, str] | None:
    """From COL[,COL]=PRICE."""
    tests: dict[str, str] = {}
    for setting in settings or ():
        columns, _, price = map(str.strip, setting.replace("＝", "=").partition("="))
        if not (columns and price):
            raise InputError(f"--test takes COL=PRICE or COL,COL=PRICE, not {setting!r}.")
        if columns in tests:
            raise InputError(f"--test names {columns!r} twice. Give it one price.")
        tests[columns] = price
    return tests or None
