"""Compiled kernels on disk. Numba's own cache misses a change to a helper, and raises on a damaged file."""

import logging
import pickle
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core import caching, serialize


class KernelCache(caching.NullCache):
    """One kernel's code, valid while no source file of the package changes. Any fault only costs time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = self._on_disk().load_overload(sig, target_context)
        except Exception:  # no folder to use, or a damaged file, which can raise anything
            compiled = None
        if compiled is None:
            _say("minrisk is compiling for this machine.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            self._on_disk().save_overload(sig, data)
        except OSError, RuntimeError:
            _say(
                "The compiled code cannot be saved, so each run will compile it again. "
                "Set NUMBA_CACHE_DIR to a folder that is writable and has room."
            )
        else:
            _say("Later runs reuse what is saved, and are much faster.")

    def _on_disk(self) -> Any:
        numbas = caching.FunctionCache(self._function)
        numbas._cache_file = _CheckedFiles(numbas.cache_path, numbas._impl.filename_base, package_digest())
        return numbas


class _CheckedFiles(caching.IndexDataCacheFile):
    """The index is written first, so after a full disk it can name an older kernel. A digest tells."""

    def save(self, key: Any, data: Any) -> None:
        code = serialize.dumps(data)
        super().save(key, (self._digest(key, code), code))

    def load(self, key: Any) -> Any:
        digest, code = super().load(key) or (None, b"")
        return pickle.loads(code) if digest == self._digest(key, code) else None

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # so that the next save mends it
            return {}

    def _digest(self, key: Any, code: bytes) -> bytes:
        return sha256(self._source_stamp + repr(key).encode() + code).digest()


@cache
def package_digest() -> bytes:
    """Of all the source, since a kernel takes in helpers and constants from any file."""
    files = sorted(map(str, Path(__file__).parents[1].rglob("*.py")))
    return sha256(b"".join(Path(file).read_bytes() for file in files)).digest()


@cache
def _say(message: str) -> None:
    """Once in a process."""
    logging.getLogger("minrisk").warning(message)
