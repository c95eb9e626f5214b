"""The command as a process of its own: `minrisk` or `python -m minrisk`."""

import gc
import io
import os
import signal
import sys
from typing import TextIO


def run() -> None:
    """Run a command, with the settings that only the owner of a process may choose."""
    # Imports make many objects and no garbage. Searching them would take a quarter of a short run.
    gc.set_threshold(100_000)
    _unwind_when_stopped()
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Under PYTHONUNBUFFERED, the part of a write that does not fit is dropped without an error.
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), line_buffering=True)
    from minrisk.cli.app import main

    output = sys.stdout  # Typer puts another in its place once a pipe is closed
    try:
        main()
    finally:
        gc.freeze()
        _finish(output)


def _unwind_when_stopped() -> None:
    """So that temporary files are removed. A signal that is ignored, as under nohup, stays so."""
    for stop in signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM):
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))


def _finish(output: TextIO) -> None:
    """Output that cannot be written gives exit code 1, and Python must not try it again as it ends."""
    try:
        output.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
        sys.exit(1)


if __name__ == "__main__":
    run()
