"""Taking turns to change a model file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from minrisk.errors import FileError


@contextmanager
def held(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is changing this model file, and keep them waiting. A crash frees the lock.

    The lock is a file beside the model, since some systems cannot read or replace a locked file. A path with
    no file has no rows to lose, and is not locked.
    """
    model = Path(path).resolve()
    with ExitStack() as stack:
        if model.is_file():
            lock = model.with_name(f".{model.name}.lock")
            try:
                stack.enter_context(FileLock(lock, mode=model.stat().st_mode & 0o666 | 0o600))
            except OSError as error:
                raise FileError(
                    f"Cannot change {path}: {error.strerror}. Make its folder writable, or use a copy."
                ) from None
            stack.callback(_remove, lock)
        yield


def _remove(lock: Path) -> None:
    """While it is held, since filelock then makes waiters lock a new one. On Windows, filelock removes it."""
    with suppress(OSError):
        lock.unlink()
