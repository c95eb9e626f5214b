"""Run every kernel with bounds checks: without them, an index out of range reads other memory in silence."""

import os
import pkgutil
import sys
import tempfile
from importlib import import_module

import pytest

TESTS = [
    "tests/classifiers/test_constraints.py",
    "tests/classifiers/test_default.py",
    "tests/classifiers/test_hard_inputs.py",
    "tests/classifiers/test_naive.py",
    "tests/decision/test_capacity.py",
    "tests/dependent",
    "tests/model_files/test_kept_files.py",
    "tests/probability/test_bootstrap.py",
    "tests/quantities/test_regressor.py",
    "tests/text",
    "tests/unknown/test_information.py",
    "tests/unknown/test_summing.py",
]


def unreached_kernels() -> list[str]:
    """Those that were never compiled in this process. Inlined helpers are part of their callers."""
    from numba.extending import is_jitted

    names = [found.name for found in pkgutil.walk_packages(import_module("minrisk").__path__, "minrisk.")]
    kernels = {value for name in names for value in vars(import_module(name)).values() if is_jitted(value)}
    return sorted(
        f"{kernel.__module__}.{kernel.__name__}"
        for kernel in kernels
        if kernel.targetoptions.get("nogil") and not kernel.signatures
    )


if __name__ == "__main__":
    # Numba's cache does not record whether code was compiled with the checks.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=cache)
        status = pytest.main(["-q", "-n0", *TESTS])
        if unreached := unreached_kernels():
            sys.exit(f"No test in .ci/bounds.py reaches {', '.join(unreached)}. Add one that does.")
    sys.exit(status)
