"""What minrisk raises and what it remarks on."""

import sys
import traceback
import warnings
from collections.abc import Iterable
from importlib import import_module
from itertools import takewhile
from types import ModuleType


class MinriskError(Exception):
    """A mistake that the user can mend. The message names the cause and the remedy."""


class InputError(MinriskError, ValueError):
    """A bad value, table or argument."""


class FileError(MinriskError, OSError):
    """A file that cannot be opened or written."""


class MissingExtraError(MinriskError, ImportError):
    """A feature whose optional dependency is not installed."""


class MinriskNote(UserWarning):
    """Something done on the user's behalf, such as leaving out an ID column."""


def note(message: str) -> None:
    """Tell the user once: a warning at their own line in Python, a line on standard error from a command."""
    frames = traceback.walk_stack(sys._getframe())
    ours = takewhile(lambda found: found[0].f_globals.get("__name__", "").startswith("minrisk."), frames)
    warnings.warn(message, MinriskNote, stacklevel=1 + len(list(ours)))


def listed(values: Iterable[object], most: int = 12) -> str:
    """Values for a message: 'a, b, c', or 'a, b and 40 more'."""
    names = [str(value) for value in values]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def require_one_of(name: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a setting that is not among its choices."""
    allowed = list(choices)
    if not any(isinstance(value, type(choice)) and value == choice for choice in allowed):
        raise InputError(f"{name} must be one of {listed(map(repr, allowed), 20)}, not {value!r}.")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module}, which comes with minrisk's '{extra}' extra. "
            f'In a clone of minrisk, run: pip install ".[{extra}]"'
        ) from error
