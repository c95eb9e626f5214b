"""The one place that decides how kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume that no value is NaN, and NaN is how a missing number is written.
_FASTMATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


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
    return numba.njit(
        function, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )


def _compiled(function: Function, fastmath: set[str] | bool) -> Function:
    options = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # no folder is writable, so compile in each process
        return numba.njit(function, **options)
