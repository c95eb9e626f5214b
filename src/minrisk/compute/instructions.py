"""Two processor instructions that Numba does not emit by itself."""

from typing import Any

import numba
import numpy as np
from numba.core.cgutils import int32_t, ir, voidptr_t
from numba.extending import intrinsic

from minrisk.compute.jit import Array, inline

_CACHE_LINE = np.uint64(64)


@inline
def prefetch(values: Array, first: int, count: int) -> None:
    """Start loading some items of a contiguous array. This changes no result, and is safe past its end."""
    start = np.uint64(values.ctypes.data) + np.uint64(first * values.itemsize)
    for offset in range(np.uint64(0), np.uint64(count * values.itemsize) + _CACHE_LINE, _CACHE_LINE):
        prefetch_address(start + offset)


def padded(by_class: Array) -> Array:
    """Rows x classes, with columns of zeros up to a multiple of four."""
    wide = np.zeros((len(by_class), -(-by_class.shape[1] // 4) * 4))
    wide[:, : by_class.shape[1]] = by_class
    return wide


@inline
def add_four(target: Array, at: int, source: Array, start: int, weight: float) -> None:
    """target.flat[at : at + 4] += weight * source.flat[start : start + 4], for float64 in C order."""
    _add_four(target.ctypes.data + np.uint64(8 * at), source.ctypes.data + np.uint64(8 * start), weight)


def _prefetching(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        call_type = ir.FunctionType(ir.VoidType(), [voidptr_t, int32_t, int32_t, int32_t])
        function = builder.module.declare_intrinsic("llvm.prefetch", [voidptr_t], call_type)
        to_read, nearest_cache, as_data = int32_t(0), int32_t(3), int32_t(1)
        builder.call(function, [builder.inttoptr(arguments[0], voidptr_t), to_read, nearest_cache, as_data])

    return numba.void(numba.uint64), generate


def _adding_four(typing_context: Any, target: Any, source: Any, weight: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        four = ir.VectorType(ir.DoubleType(), 4)
        target, source = (builder.inttoptr(address, four.as_pointer()) for address in arguments[:2])
        weights = four(None)
        for lane in range(4):
            weights = builder.insert_element(weights, arguments[2], int32_t(lane))
        product = builder.fmul(weights, builder.load(source, align=8))
        builder.store(builder.fadd(builder.load(target, align=8), product), target, align=8)

    return numba.void(numba.uint64, numba.uint64, numba.float64), generate


prefetch_address: Any = intrinsic(_prefetching)
_add_four: Any = intrinsic(_adding_four)
