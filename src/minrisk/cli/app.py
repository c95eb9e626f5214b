"""The `minrisk` command. Command modules import the library inside their functions, so that help is quick."""

import io
import sys
import warnings
from typing import Annotated

import typer

from minrisk import __version__
from minrisk.cli.commands.curve import curve
from minrisk.cli.commands.decide import decide
from minrisk.cli.commands.diagnose import diagnose
from minrisk.cli.commands.estimate import estimate
from minrisk.cli.commands.evaluate import evaluate
from minrisk.cli.commands.explain import explain
from minrisk.cli.commands.export import export
from minrisk.cli.commands.fit import fit
from minrisk.cli.commands.loss import loss
from minrisk.cli.commands.reasons import reasons
from minrisk.cli.commands.rule import rule
from minrisk.cli.commands.score import score
from minrisk.cli.commands.show import show
from minrisk.cli.commands.update import update
from minrisk.cli.console import say
from minrisk.errors import MinriskError, MinriskNote

app = typer.Typer(
    help="""Bayesian decisions: from a table and the cost of each mistake to the action of least risk.

    \b
    From past cases to a report and a list:
      minrisk loss past.xlsx --target status --actions call,skip -o loss.csv
      minrisk evaluate past.xlsx --target status --loss loss.csv --report report.html
      minrisk fit past.xlsx --target status --loss loss.csv -o my.model
      minrisk decide my.model new.xlsx --sort --reasons 3 -o list.xlsx
    """,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    loss,
    fit,
    decide,
    reasons,
    evaluate,
    score,
    update,
    show,
    export,
    explain,
    rule,
    diagnose,
    estimate,
    curve,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"minrisk {__version__}")
        raise typer.Exit


# Flushed here, a pipe that was closed early ends the command quietly.
@app.callback(result_callback=lambda *_, **__: sys.stdout.flush())
def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. A user's mistake gives one message and exit code 1; each note is said once."""
    said = set()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")

    def say_once(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in said:
            said.add(str(message))
            say(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", MinriskNote)
        warnings.showwarning = say_once
        try:
            app(prog_name="minrisk")
        except MinriskError as error:
            say(f"Error: {error}")
            sys.exit(1)
        except OSError as error:  # such as a full disk behind standard output
            say(f"Error: {error}.")
            sys.exit(1)
