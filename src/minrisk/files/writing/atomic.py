"""Replacing a file in one step, so that a failure or a crash leaves the old one whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from minrisk.errors import FileError, MinriskError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block succeeds.

    A symbolic link is followed, and an existing file keeps its owner, group and permissions. A device or a
    pipe cannot be replaced, so it is sent the finished bytes.
    """
    path = Path(path)
    try:
        if path.is_dir():
            raise FileError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        with _sent_to(path) if _is_stream(path) else _renamed_over(path) as temporary:
            yield temporary
    except MinriskError, BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(
            f"Cannot write {path}: {error.strerror or error}. Check that its folder exists, "
            "is writable and has room, and that no other program has the file open."
        ) from error


def _is_stream(path: Path) -> bool:
    # /dev/stdout looks like a regular file when the shell has redirected it to one.
    descriptor = path.as_posix().startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (path.exists() and not path.is_file())


@contextmanager
def _sent_to(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="minrisk-") as folder:
        temporary = Path(folder, path.name)
        yield temporary
        with temporary.open("rb") as finished, path.open("ab") as stream:
            shutil.copyfileobj(finished, stream)


@contextmanager
def _renamed_over(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    exists = target.exists()
    if exists and not os.access(target, os.W_OK):
        raise FileError(f"Cannot write {path}: it is read-only. Make it writable, or choose another name.")
    temporary = target.with_name(f".minrisk-{os.urandom(6).hex()}{path.suffix}")
    # The new contents of a private file are private from the first byte.
    temporary.touch(0o600 if exists else 0o666, exist_ok=False)
    try:
        yield temporary
        _flush(temporary, os.O_RDWR)
        if exists:
            _copy_owner(target, temporary)
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # not every system can sync a folder
        _flush(target.parent, os.O_RDONLY)


def _copy_owner(old: Path, new: Path) -> None:
    """As far as this user may: only root can give a file away, while a group's members can keep the group."""
    found = old.stat()
    for owner, group in [(-1, found.st_gid), (found.st_uid, -1)] if hasattr(os, "chown") else ():
        with suppress(OSError):
            os.chown(new, owner, group)


def _flush(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
