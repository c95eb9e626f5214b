"""The one place that decides how kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
from numpy.typing import NDArray

from minrisk.compute.cache import KernelCache

Array = NDArray[Any]

# Full fastmath would assume that no value is NaN, and NaN is how a missing number is written.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}
_njit: Any = numba.njit  # its stubs lack the options for wrappers


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a serial loop that releases the GIL and may reorder its arithmetic.

    Threads come from `compute.threads`: Numba's own do not survive both forks and concurrent calls.
    """
    return _compiled(function, fastmath=_FASTMATH)


def exact_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """As `kernel`, with arithmetic done as written: for code that relies on its rounding."""
    return _compiled(function, fastmath=False)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small helper into the kernels that call it."""
    return _njit(
        function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


def _compiled[Function: Callable[..., Any]](function: Function, fastmath: set[str] | bool) -> Function:
    compiled = _njit(function, nogil=True, error_model="numpy", fastmath=fastmath, no_cfunc_wrapper=True)
    compiled._cache = KernelCache(function)
    return compiled
