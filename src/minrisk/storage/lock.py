"""Taking turns to change a model file."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from minrisk.errors import FileError


@contextmanager
def held(path: str | os.PathLike[str]) -> Iterator[None]:
    """Wait until no other process is changing this model file, and keep them waiting. A crash frees the lock.

    A path with no file has no rows to lose, and is not locked.
    """
    with ExitStack() as stack:
        try:
            if Path(path).is_file():
                stack.enter_context(_locked(Path(path).resolve()))
        except OSError as error:
            raise FileError(
                f"Cannot change {path}: {error.strerror}. Make it writable, or choose another name."
            ) from None
        yield


if sys.platform == "win32":

    def _locked(path: Path) -> AbstractContextManager[object]:
        """Windows cannot replace an open file, so the lock is a file beside it, removed on release."""
        from filelock import FileLock

        return FileLock(path.with_name(f".{path.name}.lock"))

else:
    import fcntl

    def _locked(path: Path) -> AbstractContextManager[object]:
        """The file itself, open and locked. If it was replaced during the wait, its successor is."""
        while True:
            with ExitStack() as stack:
                file = stack.enter_context(path.open("r+b"))
                fcntl.flock(file, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    return stack.pop_all()
