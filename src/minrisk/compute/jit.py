"""The one place that decides how kernels are compiled."""

import logging
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import numba
from numba.core import event
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume that no value is NaN, and NaN is how a missing number is written.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_njit: Any = numba.njit  # its stubs lack the options for wrappers


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL and may reorder its arithmetic.

    Threads come from `compute.threads`: Numba's own do not survive both forks and concurrent calls.
    """
    return _compiled(function, fastmath=_FASTMATH)


def exact_kernel(function: Function) -> Function:
    """As `kernel`, with arithmetic done as written: for code that relies on its rounding."""
    return _compiled(function, fastmath=False)


def inline(function: Function) -> Function:
    """Compile a small helper into the kernels that call it. The cache misses edits to one in another file."""
    return _njit(
        function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


def skip_search_for_blas() -> None:
    """Numba imports scipy.linalg to learn whether there is a BLAS, which takes an eighth of a short command.

    No kernel here needs one. This hides it from Numba for the whole process, so it is not for library code.
    """
    if (name := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[name] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[name]


def _compiled(function: Function, fastmath: set[str] | bool) -> Function:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "no_cfunc_wrapper": True}
    try:
        return _njit(function, cache=True, **options)
    except RuntimeError:  # no folder is writable, so compile in each process
        return _njit(function, **options)


class _Announcer(event.Listener):
    """Explains the wait, once in a process. Loading a kernel from the cache is no such event."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith("minrisk."):
            self.has_spoken = True
            logging.getLogger("minrisk").warning(
                "minrisk is compiling for this machine. Later runs reuse the code, and are much faster."
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
