"""What commands print: results on standard output, notes and progress on standard error."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]


def say(message: str) -> None:
    """Print a note."""
    print(message, file=sys.stderr)


def print_json(figures: Any) -> None:
    """Print strict JSON: arrays become lists, and numbers that are not finite become null."""
    print(json.dumps(_plain(figures), indent=2, ensure_ascii=False, default=str))


@contextmanager
def progress(description: str) -> Iterator[Callable[[str], None]]:
    """On a terminal, show a spinner with the time taken. Yields a function that says how far the work is."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(description)
        yield lambda reached: display.update(task, description=f"{description}: {reached}")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
