"""Asking the processor for memory before a kernel needs it."""

from typing import Any

import numba
import numpy as np
from numba.core.cgutils import int32_t, ir, voidptr_t
from numba.extending import intrinsic

from minrisk.compute.jit import inline

_CACHE_LINE = np.uint64(64)


@inline
def prefetch(start: np.uint64, size: np.uint64) -> None:
    """Start loading `size` bytes. This changes no result, and is safe for any address."""
    for offset in range(np.uint64(0), size + _CACHE_LINE - np.uint64(1), _CACHE_LINE):
        _prefetch(start + offset)  # type: ignore[call-arg]


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        call_type = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], call_type)
        to_read, nearest_cache, as_data = int32_t(0), int32_t(3), int32_t(1)
        builder.call(function, [builder.inttoptr(arguments[0], voidptr_t), to_read, nearest_cache, as_data])

    return numba.void(numba.uint64), generate
