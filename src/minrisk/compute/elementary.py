"""Elementary functions that vectorise inside a kernel, where the library's are scalar calls."""

import numpy as np

from minrisk.compute.jit import inline

_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD
_LOG_2 = float(np.log(2))


@inline
def log(x: float) -> float:
    """The logarithm of a positive normal number, to within a few units in the last place.

    With x = m 2^e, m in [sqrt(1/2), sqrt(2)) and s = (m - 1) / (m + 1): log x = e log 2 + 2 atanh s.
    """
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _BITS_OF_ROOT_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    q = s * s
    tail = 1 / 11 + q * (1 / 13 + q * (1 / 15 + q * (1 / 17 + q / 19)))
    return exponent * _LOG_2 + 2 * s * (1 + q * (1 / 3 + q * (1 / 5 + q * (1 / 7 + q * (1 / 9 + q * tail)))))
