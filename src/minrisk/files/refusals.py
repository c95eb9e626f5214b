"""The reader's errors whose remedy depends on who is reading."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from minrisk.errors import InputError
from minrisk.files.source import FLAGS_APPLY


class LayoutError(InputError):
    """Raised with two sentences: the fault with its remedy in the file, and the flag that also settles it."""

    def __str__(self) -> str:
        return " ".join(self.args)


class StrayWordError(InputError):
    """Raised with the message, and the name of the column of numbers or dates that has a word."""

    def __str__(self) -> str:
        return str(self.args[0])


@contextmanager
def without_flags() -> Iterator[None]:
    """For a file that the reading flags do not apply to."""
    token = FLAGS_APPLY.set(False)
    try:
        yield
    except LayoutError as error:
        raise InputError(error.args[0]) from None
    finally:
        FLAGS_APPLY.reset(token)


@contextmanager
def offering(flag: str, value: str) -> Iterator[None]:
    """For a command whose flag can make a column categorical. {} in the value stands for the column."""
    try:
        yield
    except StrayWordError as error:
        setting = shlex.quote(value.format(error.args[1]))
        raise InputError(f"{error} If the column holds categories, pass {flag} {setting}.") from None
